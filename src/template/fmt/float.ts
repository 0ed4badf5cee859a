// Go's verbs for floats. JavaScript's toFixed will not do: it rounds ties up where Go rounds them to even, and it stops
// at 100 places and at 1e21. So rounding is done here, in integers, on the exact value of the double.

import type { Budget } from '../core/limits.ts';
import { type Directive, pad, padWithSpaces, signOf } from './directive.ts';

/** The value 0.DIGITS × 10^point, without trailing zeros. Zero has no digits. */
interface DecimalDigits {
  readonly digits: string;
  readonly point: number;
}

const DEFAULT_PRECISION = 6;
const FRACTION_BITS = 52;
const MIN_EXPONENT = -1074;
const STEPS_PER_FLOAT = 16;

/** Undefined if the verb does not apply to floats. */
export function formatFloat(value: number, directive: Directive, budget: Budget): string | undefined {
  const { verb, sharp, zero, left, width = 0 } = directive;
  if (!'vgGeEfFxXb'.includes(verb)) return undefined;
  const sign = signOf(value < 0 || Object.is(value, -0), directive);
  if (Number.isNaN(value)) return padWithSpaces(`${sign}NaN`, directive);
  if (!Number.isFinite(value)) return padWithSpaces(`${sign || '+'}Inf`, directive);

  // The exact expansion has about one digit for each unit of the binary exponent.
  budget.spend(STEPS_PER_FLOAT + Math.abs(Math.log2(Math.abs(value) || 1)));
  let text = formatMagnitude(Math.abs(value), directive);
  if (sharp && verb !== 'b') text = keepPointAndZeros(text, directive);
  if ('GEX'.includes(verb)) text = text.toUpperCase();
  return zero && !left ? sign + text.padStart(width - sign.length, '0') : pad(sign + text, directive);
}

function formatMagnitude(value: number, { verb, precision }: Directive): string {
  const places = precision ?? DEFAULT_PRECISION;
  switch (verb.toLowerCase()) {
    case 'b': {
      const { mantissa, exponent } = binaryParts(value);
      return `${mantissa}p${signed(exponent, 1)}`;
    }
    case 'x':
      return hexadecimal(value, precision);
    case 'e':
      return scientific(rounded(exact(value), places + 1), places);
    case 'f': {
      const decimal = exact(value);
      return positional(rounded(decimal, decimal.point + places), places);
    }
    default: {
      const significant = Math.max(places, 1);
      const decimal = precision === undefined ? shortest(value) : rounded(exact(value), significant);
      const { digits, point } = decimal;
      if (point < -3 || point > significant) return scientific(decimal, digits.length - 1);
      return positional(decimal, Math.max(digits.length - point, 0));
    }
  }
}

/** The value is mantissa × 2^exponent. */
function binaryParts(value: number): { mantissa: bigint; exponent: number } {
  const bits = new BigUint64Array(Float64Array.of(value).buffer)[0]!;
  const biased = Number(bits >> BigInt(FRACTION_BITS));
  const fraction = BigInt.asUintN(FRACTION_BITS, bits);
  if (biased === 0) return { mantissa: fraction, exponent: MIN_EXPONENT };
  return { mantissa: fraction + 2n ** BigInt(FRACTION_BITS), exponent: MIN_EXPONENT + biased - 1 };
}

function decimalOf(integer: string, powerOfTen: number): DecimalDigits {
  let length = integer.length;
  while (integer[length - 1] === '0') length--;
  return { digits: integer.slice(0, length), point: length === 0 ? 1 : integer.length + powerOfTen };
}

function exact(value: number): DecimalDigits {
  if (Number.isInteger(value)) return decimalOf(BigInt(value).toString(), 0);
  // Dividing by 2^n is multiplying by 5^n and moving the point n places.
  const { mantissa, exponent } = binaryParts(value);
  return decimalOf((mantissa * 5n ** BigInt(-exponent)).toString(), exponent);
}

/** The fewest digits that read back as the same double. */
function shortest(value: number): DecimalDigits {
  const [mantissa = '', exponent] = value.toExponential().split('e');
  const digits = mantissa.replace('.', '');
  return decimalOf(digits, Number(exponent) + 1 - digits.length);
}

function rounded(decimal: DecimalDigits, keptDigits: number): DecimalDigits {
  const dropped = decimal.digits.length - keptDigits;
  if (dropped <= 0) return decimal;
  const kept = divideToEven(BigInt(decimal.digits), 10n ** BigInt(dropped));
  return decimalOf(kept.toString(), decimal.point - keptDigits);
}

function divideToEven(dividend: bigint, divisor: bigint): bigint {
  const quotient = dividend / divisor;
  const twiceRemainder = 2n * (dividend % divisor);
  return twiceRemainder > divisor || (twiceRemainder === divisor && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

function positional({ digits, point }: DecimalDigits, places: number): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, '0') : '0';
  const fraction = point > 0 ? digits.slice(point) : '0'.repeat(-point) + digits;
  return places > 0 ? `${whole}.${fraction.padEnd(places, '0')}` : whole;
}

function scientific({ digits, point }: DecimalDigits, places: number): string {
  return `${positional({ digits, point: 1 }, places)}e${signed(point - 1, 2)}`;
}

function hexadecimal(value: number, precision: number | undefined): string {
  const allPlaces = FRACTION_BITS / 4;
  const places = Math.min(precision ?? allPlaces, allPlaces);
  const parts = binaryParts(value);

  // Shift until the leading 1 is the digit before the point, even for a subnormal; rounding may carry it to 2.
  const shift = FRACTION_BITS + 1 - parts.mantissa.toString(2).length;
  const mantissa = divideToEven(parts.mantissa << BigInt(shift), 16n ** BigInt(allPlaces - places)).toString(16);
  const exponent = value === 0 ? 0 : parts.exponent + FRACTION_BITS - shift + Number(mantissa.startsWith('2'));
  const fraction = mantissa
    .slice(1)
    .replace(/0+$/, '')
    .padEnd(precision ?? 0, '0');
  return `0x${value === 0 ? 0 : 1}${fraction && '.'}${fraction}p${signed(exponent, 2)}`;
}

function signed(exponent: number, minDigits: number): string {
  return (exponent < 0 ? '-' : '+') + String(Math.abs(exponent)).padStart(minDigits, '0');
}

/** The flag `#`: there is always a point, and `%g` and `%x` keep their trailing zeros. */
function keepPointAndZeros(text: string, { verb, precision = DEFAULT_PRECISION }: Directive): string {
  const exponentStart = text.search(/[ep][+-]/);
  const mantissa = exponentStart < 0 ? text : text.slice(0, exponentStart);
  const significant = mantissa === '0' ? 1 : mantissa.replace('.', '').replace(/^0+/, '').length;
  const zeros = 'vgGx'.includes(verb) ? '0'.repeat(Math.max(0, precision - significant)) : '';
  return mantissa + (mantissa.includes('.') ? '' : '.') + zeros + text.slice(mantissa.length);
}

// Durations as Go writes them (`2h45m`) and as the `ms` package does (`5 minutes`). A duration is a whole number of
// nanoseconds that fits a signed 64-bit integer, as in Go and CEL: some 292 years either way.

import ms from 'ms';

const MICROSECOND = 1_000n;
const MILLISECOND = 1_000n * MICROSECOND;
const SECOND = 1_000n * MILLISECOND;
const MINUTE = 60n * SECOND;
const HOUR = 60n * MINUTE;
const LIMIT_NS = 2n ** 63n;

const GO_UNITS_NS = new Map([
  ['ns', 1n],
  ['us', MICROSECOND],
  ['\u00b5s', MICROSECOND], // the micro sign
  ['\u03bcs', MICROSECOND], // the Greek letter, which looks the same
  ['ms', MILLISECOND],
  ['s', SECOND],
  ['m', MINUTE],
  ['h', HOUR],
]);

/** The shape of a Go duration: an optional sign, then `0` or a run of numbers with units. */
export const GO_DURATION = /^[-+]?(0|((\d+(\.\d*)?|\.\d+)([nuµμm]?s|m|h))+)$/;

/** The shape of one number with a unit in words. */
export const WORDED_DURATION = /^(\d*\.)?\d+ *[A-Za-z]+$/;

/** The milliseconds in each unit that the `ms` package knows, in lower case. */
export const WORDED_UNITS_MS: Readonly<Record<string, number>> = Object.fromEntries(
  ['millisecond', 'msec', 'second', 'sec', 'minute', 'min', 'hour', 'hr', 'day', 'week', 'year', 'yr']
    .flatMap((word) => [word, `${word}s`])
    .concat('ms', 's', 'm', 'h', 'd', 'w', 'y')
    .map((unit) => [unit, ms(`1${unit}` as ms.StringValue)]),
);

/** Nanoseconds in a duration of either kind, or undefined if the text is neither or overflows. */
export function parseDuration(text: string): bigint | undefined {
  return GO_DURATION.test(text) ? sumGoTerms(text) : parseWordedDuration(text);
}

/**
 * Nanoseconds in a duration as Go's `time.ParseDuration` reads it.
 * @throws SyntaxError if it is malformed, and RangeError if it overflows.
 */
export function parseGoDuration(text: string): bigint {
  if (!GO_DURATION.test(text)) {
    throw new SyntaxError(`invalid duration ${JSON.stringify(text)}: write numbers with units, such as 300ms or 2h45m`);
  }
  const ns = sumGoTerms(text);
  if (ns === undefined) throw new RangeError(`invalid duration ${JSON.stringify(text)}: longer than 292 years`);
  return ns;
}

/** A duration as Go prints it: `1m0s`, `1.5ms`. */
export function formatGoDuration(ns: bigint): string {
  if (ns < 0n) return `-${formatGoDuration(-ns)}`;
  if (ns === 0n) return '0s';
  if (ns < MICROSECOND) return `${ns}ns`;
  if (ns < MILLISECOND) return `${decimal(ns, MICROSECOND)}µs`;
  if (ns < SECOND) return `${decimal(ns, MILLISECOND)}ms`;
  const hours = ns >= HOUR ? `${ns / HOUR}h` : '';
  const minutes = ns >= MINUTE ? `${(ns % HOUR) / MINUTE}m` : '';
  return `${hours}${minutes}${decimal(ns % MINUTE, SECOND)}s`;
}

function decimal(ns: bigint, unitNs: bigint): string {
  // Adding the unit puts a 1 in front, which keeps the fraction's leading zeros.
  const fraction = String(unitNs + (ns % unitNs)).slice(1);
  return `${ns / unitNs}.${fraction}`.replace(/\.?0*$/, '');
}

function sumGoTerms(text: string): bigint | undefined {
  let totalNs = 0n;
  for (const [, whole = '', fraction = '', unit = ''] of text
    .replace(/^[-+]/, '')
    .matchAll(/(\d*)\.?(\d*)([^\d.]+)/gy)) {
    const unitNs = GO_UNITS_NS.get(unit);
    // The second test spares BigInt a huge number, which it reads in more than linear time.
    if (unitNs === undefined || Number(whole) > Number(LIMIT_NS)) return undefined;
    totalNs += BigInt(whole) * unitNs + fractionNs(fraction, unitNs);
  }
  const signedNs = text.startsWith('-') ? -totalNs : totalNs;
  return signedNs >= -LIMIT_NS && signedNs < LIMIT_NS ? signedNs : undefined;
}

/** Go keeps the digits that fit 63 bits and scales them in floating point. Exact arithmetic would differ by 1 ns. */
function fractionNs(digits: string, unitNs: bigint): bigint {
  let numerator = 0n;
  let denominator = 1;
  for (const digit of digits) {
    const longer = numerator * 10n + BigInt(digit);
    if (longer > LIMIT_NS) break;
    numerator = longer;
    denominator *= 10;
  }
  return BigInt(Math.trunc(Number(numerator) * (Number(unitNs) / denominator)));
}

function parseWordedDuration(text: string): bigint | undefined {
  // `ms` reads 1M as a minute, where its author may well have meant a month.
  if (!WORDED_DURATION.test(text) || text.endsWith('M')) return undefined;
  // For a unit that it does not know, `ms` returns undefined in spite of its type.
  const durationMs: number | undefined = ms(text as ms.StringValue);
  if (durationMs === undefined) return undefined;
  const ns = BigInt(Math.trunc(durationMs * 1e6 + 0.5));
  return ns < LIMIT_NS ? ns : undefined;
}

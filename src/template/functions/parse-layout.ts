// Reads text by a Go layout, as Go's time.Parse does. This is the reverse of layout.ts.

import { DAY_MS } from '../../formats/time-zone.ts';
import { excerpt, TemplateFault } from '../core/errors.ts';
import { MONTHS, parseOffset, PIECE, WEEKDAYS, writerFor } from './layout.ts';
import { fixedRule } from './zones.ts';

interface ParsedTime {
  /** The reading of the clock, as the milliseconds since 1970 of the same reading in UTC. */
  wallMs: number;
  offsetSeconds: number | undefined;
  /** What stood for `MST`. */
  abbreviation: string | undefined;
}

/** The text that was found for each part of a time. */
type Fields = Partial<Record<Field, string>>;
type Field =
  | ('year' | 'shortYear' | 'month' | 'monthName' | 'day' | 'dayOfYear' | 'weekday')
  | ('hour' | 'hourOf12' | 'amOrPm' | 'minute' | 'second' | 'fraction' | 'offset' | 'abbreviation');

/** What an error shows as a good time. Its day cannot be taken for a month. */
const EXAMPLE_MS = Date.parse('2030-01-31T09:30:00Z');

const TWO_DIGITS = /^\d\d/;
const ONE_OR_TWO_DIGITS = /^\d\d?/;
const FRACTION = /^[.,]\d+/;
const oneOf = (names: string[], length?: number): RegExp =>
  new RegExp(`^(?:${names.map((name) => name.slice(0, length)).join('|')})`, 'i');

/** For each piece of a layout, the field that it sets and the text that it takes. */
const READERS: Record<string, [Field, RegExp]> = {
  '2006': ['year', /^\d{4}/],
  '06': ['shortYear', TWO_DIGITS],
  January: ['monthName', oneOf(MONTHS)],
  Jan: ['monthName', oneOf(MONTHS, 3)],
  '01': ['month', TWO_DIGITS],
  '1': ['month', ONE_OR_TWO_DIGITS],
  Monday: ['weekday', oneOf(WEEKDAYS)],
  Mon: ['weekday', oneOf(WEEKDAYS, 3)],
  '02': ['day', TWO_DIGITS],
  _2: ['day', /^ ?\d\d?/],
  '2': ['day', ONE_OR_TWO_DIGITS],
  '002': ['dayOfYear', /^\d{3}/],
  __2: ['dayOfYear', /^ {0,2}\d{1,3}/],
  '15': ['hour', ONE_OR_TWO_DIGITS],
  '03': ['hourOf12', TWO_DIGITS],
  '3': ['hourOf12', ONE_OR_TWO_DIGITS],
  '04': ['minute', TWO_DIGITS],
  '4': ['minute', ONE_OR_TWO_DIGITS],
  '05': ['second', TWO_DIGITS],
  '5': ['second', ONE_OR_TWO_DIGITS],
  PM: ['amOrPm', /^[AP]M/],
  pm: ['amOrPm', /^[ap]m/],
  MST: ['abbreviation', /^[A-Z]{3,5}/],
};

export function parseByLayout(layout: string, text: string): ParsedTime {
  const fields = readFields(layout, text);
  const refusal = (reason: string): TemplateFault =>
    new TemplateFault(`${reason}; a good one is ${excerpt(writerFor(layout)(EXAMPLE_MS, fixedRule(0)))}`);
  if (!fields) throw refusal(`${excerpt(text)} does not fit the layout ${excerpt(layout)}`);
  if (!fields.year && !fields.shortYear) throw new TemplateFault(`the layout ${excerpt(layout)} has no year`);

  const wallMs = midnightMsOf(fields) + timeOfDayMsOf(fields);
  const offsetSeconds = fields.offset === undefined ? undefined : parseOffset(fields.offset);
  if (Number.isNaN(wallMs + (offsetSeconds ?? 0))) throw refusal(`there is no such time as ${excerpt(text)}`);
  return { wallMs, offsetSeconds, abbreviation: fields.abbreviation };
}

function readFields(layout: string, text: string): Fields | undefined {
  const pieces = layout.match(PIECE) ?? [];
  const literals = layout.split(PIECE);
  const fields: Fields = {};
  let rest = text;
  const take = (pattern: RegExp): string | undefined => {
    const found = pattern.exec(rest)?.[0];
    rest = rest.slice(found?.length ?? 0);
    return found;
  };

  for (const [index, literal] of literals.entries()) {
    // Any run of spaces in the layout matches any run in the text.
    for (const part of literal.match(/ +|[^ ]+/g) ?? []) {
      if (rest.startsWith(' ') && part.startsWith(' ')) take(/^ +/);
      else if (rest.startsWith(part)) rest = rest.slice(part.length);
      else return undefined;
    }
    const piece = pieces[index];
    if (piece === undefined) break;
    const [field, pattern] = readerOf(piece);
    const found = take(pattern);
    if (found === undefined) return undefined;
    fields[field] = found;
    // Seconds may have a fraction even where the layout shows none.
    if (field === 'second' && !/^[.,]/.test(pieces[index + 1] ?? '')) fields.fraction = take(FRACTION) ?? '';
  }
  return rest === '' ? fields : undefined;
}

function readerOf(piece: string): [Field, RegExp] {
  if (/^[.,]9/.test(piece)) return ['fraction', /^(?:[.,]\d+)?/];
  if (/^[.,]0/.test(piece)) return ['fraction', new RegExp(`^[.,]\\d{${piece.length - 1}}`)];
  if (!/^[-Z]/.test(piece)) return READERS[piece]!;
  const numeric = `[+-]${piece.slice(1).replaceAll(/\d/g, '\\d')}`;
  return ['offset', new RegExp(piece.startsWith('Z') ? `^(?:Z|${numeric})` : `^${numeric}`)];
}

/** NaN if there is no such date. */
function midnightMsOf({ year, shortYear, month, monthName, day, dayOfYear }: Fields): number {
  const fullYear = year ? Number(year) : Number(shortYear) + (Number(shortYear) >= 69 ? 1900 : 2000);
  const monthIndex = monthName
    ? MONTHS.findIndex((name) => name.toLowerCase().startsWith(monthName.toLowerCase()))
    : Number(month ?? 1) - 1;
  const date = new Date(0);
  if (dayOfYear) date.setUTCFullYear(fullYear, 0, Number(dayOfYear));
  else date.setUTCFullYear(fullYear, monthIndex, Number(day ?? 1));

  // Date carries a day or a month that is too large into the next field, so a real date is one that reads back the same.
  const isReal =
    date.getUTCFullYear() === fullYear &&
    ((month ?? monthName) === undefined || date.getUTCMonth() === monthIndex) &&
    (day === undefined || date.getUTCDate() === Number(day));
  return isReal ? date.getTime() : NaN;
}

/** NaN if there is no such time of day. */
function timeOfDayMsOf({ hour, hourOf12, amOrPm, minute = '0', second = '0', fraction = '' }: Fields): number {
  let hours = Number(hour ?? hourOf12 ?? 0);
  if (Number(hourOf12) > 12 || Number(minute) > 59 || Number(second) > 59) return NaN;
  if (amOrPm?.toUpperCase() === 'PM' && hours < 12) hours += 12;
  if (amOrPm?.toUpperCase() === 'AM' && hours === 12) hours = 0;
  const ms = (hours * 3600 + Number(minute) * 60 + Number(second)) * 1000 + Number(fraction.slice(1, 4).padEnd(3, '0'));
  return ms < DAY_MS ? ms : NaN;
}

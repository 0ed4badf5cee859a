// Finds what Go accepts in a layout and its author cannot have meant. Go copies whatever it does not know, so
// "YYYY-MM-DD" comes out as it is, and it reads the year in "January 2, 2023" as a day, a day and an hour.

import { excerpt } from '../core/errors.ts';
import { MONTHS, parseOffset, PIECE } from './layout.ts';

const ADVICE = 'a layout shows how Mon Jan 2 15:04:05 MST 2006 is written, as in "2006-01-02T15:04:05Z07:00"';

/** Go's constants and other well-known names, in capitals and with no punctuation. A template has no such names. */
const NAMED_LAYOUTS = new Map([
  ['RFC3339', '2006-01-02T15:04:05Z07:00'],
  ['ISO8601', '2006-01-02T15:04:05Z07:00'],
  ['RFC3339NANO', '2006-01-02T15:04:05.999999999Z07:00'],
  ['RFC1123', 'Mon, 02 Jan 2006 15:04:05 MST'],
  ['RFC1123Z', 'Mon, 02 Jan 2006 15:04:05 -0700'],
  ['RFC822', '02 Jan 06 15:04 MST'],
  ['DATETIME', '2006-01-02 15:04:05'],
  ['DATEONLY', '2006-01-02'],
  ['TIMEONLY', '15:04:05'],
  ['KITCHEN', '3:04PM'],
]);

/** Go's piece for each of those of strftime, Java and moment. Longer ones come before their prefixes. */
const TRANSLATIONS = new Map(
  Object.entries({
    '2006': '%Y YYYY yyyy',
    '06': '%y YY yy',
    January: '%B MMMM',
    Jan: '%b MMM',
    '01': '%m MM',
    Monday: '%A EEEE dddd',
    Mon: '%a EEE ddd',
    '02': '%d DD dd',
    _2: '%e',
    '002': '%j',
    '15': '%H HH',
    '03': '%I hh',
    '04': '%M mm',
    '05': '%S ss',
    '000': 'SSS',
    '000000': '%f',
    PM: '%p',
    MST: '%Z',
    '-0700': '%z',
    'Z07:00': 'XXX',
    '2006-01-02': '%F',
    '15:04:05': '%T',
  }).flatMap(([piece, foreign]) => foreign.split(' ').map((token) => [token, piece] as const)),
);
const FOREIGN_TOKEN = new RegExp([...TRANSLATIONS.keys()].join('|'), 'g');
/** With any equals sign after it, so that a key, as in the path "yyyy=2006/mm=01", is never taken for a piece. */
const WORD = /%?[a-z]+=?/gi;
/** An ordinal, a week, or a digit in a word such as "Q1" or "v2". Go takes its number for a part of the time. */
const NUMBER_IN_WORD = /(?<![a-z\d])(?:0?[1-3](?:st|nd|rd|th)(?![a-z])|(?:W0|[a-su-z])[1-5](?![\d:]))/i;

const MONTH = `(?:${MONTHS.flatMap((month) => [month, month.slice(0, 3)]).join('|')})`;
/** A month's name beside the day. Go knows only two, in exactly these capitals. */
const MONTH_BESIDE_DAY = new RegExp(`\\b0?2[ .-]+${MONTH}\\b|\\b${MONTH}[ .-]+0?2\\b`, 'i');

/** Common slips: how to find each, what it is, and what to write. */
const SLIPS: readonly [pattern: RegExp, what: string, advice: string][] = [
  [/2006-02-01/, 'has the day before the month', 'write "2006-01-02"'],
  [/2006[-/.]?04[-/.]?02/, 'has the minute in the place of the month', 'write 01 for the month'],
  [/15:01/, 'has the month in the place of the minute', 'write 04 for the minute'],
  [/\b0?3(?::04)?(?::05)? ?am\b/i, 'has AM, which is copied as text', 'write PM, which stands for both'],
  [/(?:UTC|GMT)[+-]0?[1-5]/, 'has an offset that Go takes for other parts of the time', 'write Z07:00'],
];

/** A zone that a layout spells out, so that Go copies it and does not read it: after the clock, Z, UTC, GMT or +09:00. */
const FIXED_ZONE =
  /\dZ(?![a-z\d])|\b(?:UTC|GMT)\b(?![+Z-])|:\d\d(?:[.,]\d{1,9})? ?(?:UTC|GMT)?(?!-07)([+-])(\d\d):?(\d\d)$/;

export interface FixedZone {
  readonly offsetSeconds: number;
  readonly written: string;
}

/** What is wrong with the layout, and what to write. Undefined if nothing is. */
export function layoutMistake(layout: string): string | undefined {
  const mistake = (what: string, advice = ADVICE): string => `the layout ${excerpt(layout)} ${what}; ${advice}`;
  const named = NAMED_LAYOUTS.get(
    layout
      .replace(/^time\./, '')
      .replaceAll(/[ _-]/g, '')
      .toUpperCase(),
  );
  if (named) return mistake('is a name', `write "${named}"`);
  const translated = layout.replace(WORD, translate);
  if (translated !== layout) return mistake("is not in Go's notation", `write ${excerpt(translated)}`);

  const pieces = [...layout.matchAll(PIECE)].map(({ 0: piece, index }) => ({ piece, index }));
  if (pieces.length === 0) return mistake('has no part of a time in it');
  if (fixedZoneIn(layout)?.written.match(PIECE))
    return mistake('has an offset that Go takes for other parts of the time', 'write Z07:00');
  const [word] = NUMBER_IN_WORD.exec(layout) ?? [];
  if (word !== undefined) {
    const what = `has "${word}", but Go has no ordinal, week or quarter, and takes the number for a part of the time`;
    return mistake(what, 'write other text outside the layout');
  }
  for (const [position, { piece, index }] of pieces.entries()) {
    const neighbours = layout.charAt(index - 1) + layout.charAt(index + 1);
    if (piece.length === 1 && /\d/.test(neighbours))
      return mistake('has a number that Go takes for other parts of the time');
    const before = pieces[position - 1];
    // A year is often a folder, as in "2006/2006-01-02".
    if (before?.piece === piece && piece !== '2006' && index - before.index <= piece.length + 1)
      return mistake(`has ${piece} twice in a row`);
  }
  const has = (...wanted: string[]): boolean => pieces.some(({ piece }) => wanted.includes(piece));
  if (has('2006', '06') && has('03', '3') && !has('PM', 'pm'))
    return mistake('has a 12-hour clock and no PM', 'write 15 for the hour');
  if (MONTH_BESIDE_DAY.test(layout) && !has('Jan', 'January', '01', '1'))
    return mistake("has a month's name that is copied as text", 'write Jan or January');
  const [, what, advice] = SLIPS.find(([pattern]) => pattern.test(layout)) ?? [];
  return what && mistake(what, advice);
}

export function fixedZoneIn(layout: string): FixedZone | undefined {
  const match = FIXED_ZONE.exec(layout);
  if (!match) return undefined;
  const [text, sign, hours, minutes] = match;
  if (sign === undefined) return { offsetSeconds: 0, written: text.replace(/^\d/, '') };
  const written = `${sign}${hours}:${minutes}`;
  return { offsetSeconds: parseOffset(written), written };
}

/** A word is foreign only if all of it is, apart from the T and the Z of RFC 3339. So "address" stays text. */
function translate(word: string): string {
  const isForeign = /^[TZ]*$/.test(word.replace(FOREIGN_TOKEN, ''));
  return isForeign ? word.replace(FOREIGN_TOKEN, (token) => TRANSLATIONS.get(token) ?? token) : word;
}

// Formats a time by a Go layout, which shows how the reference time, Mon Jan 2 15:04:05 MST 2006, would be written.
// Whatever is not a piece of that time is copied.

import { DAY_MS } from '../../formats/time-zone.ts';
import type { ZoneRule } from './zones.ts';

export const MONTHS = 'January February March April May June July August September October November December'.split(
  ' ',
);
export const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');

/** Longer pieces come before their prefixes. In `_2006` the underscore is text, and so is `Jan` in `Janet`. */
export const PIECE =
  /January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|2006|_2(?!006)|__2|002|0[1-6]|15|[1-5]|PM|pm|[-Z]07(?::00:00|0000|:00|00)?|[.,](?:0+|9+)(?!\d)/g;

/** Each reads a Date whose UTC fields are the wall clock in the zone. */
const CALENDAR_PIECES: Record<string, PieceWriter> = {
  '2006': (wall) => padded(wall.getUTCFullYear(), 4),
  '06': (wall) => padded(wall.getUTCFullYear() % 100),
  January: (wall) => MONTHS[wall.getUTCMonth()]!,
  Jan: (wall) => MONTHS[wall.getUTCMonth()]!.slice(0, 3),
  '01': (wall) => padded(wall.getUTCMonth() + 1),
  '1': (wall) => wall.getUTCMonth() + 1,
  Monday: (wall) => WEEKDAYS[wall.getUTCDay()]!,
  Mon: (wall) => WEEKDAYS[wall.getUTCDay()]!.slice(0, 3),
  '02': (wall) => padded(wall.getUTCDate()),
  _2: (wall) => padded(wall.getUTCDate(), 2, ' '),
  '2': (wall) => wall.getUTCDate(),
  '002': (wall) => padded(dayOfYear(wall), 3),
  __2: (wall) => padded(dayOfYear(wall), 3, ' '),
  '15': (wall) => padded(wall.getUTCHours()),
  '03': (wall) => padded(wall.getUTCHours() % 12 || 12),
  '3': (wall) => wall.getUTCHours() % 12 || 12,
  '04': (wall) => padded(wall.getUTCMinutes()),
  '4': (wall) => wall.getUTCMinutes(),
  '05': (wall) => padded(wall.getUTCSeconds()),
  '5': (wall) => wall.getUTCSeconds(),
  PM: (wall) => (wall.getUTCHours() < 12 ? 'AM' : 'PM'),
  pm: (wall) => (wall.getUTCHours() < 12 ? 'am' : 'pm'),
};

/** Writes a time in one layout. */
export type TimeWriter = (timeMs: number, zone: ZoneRule) => string;
type PieceWriter = (wall: Date, zone: ZoneRule) => string | number;

export function writerFor(layout: string): TimeWriter {
  const pieces = Array.from(layout.match(PIECE) ?? [], writerForPiece);
  const [start = '', ...literals] = layout.split(PIECE);
  return (timeMs, zone) => {
    const wall = new Date(timeMs + zone.offsetSeconds * 1000);
    return pieces.reduce((text, write, index) => `${text}${write(wall, zone)}${literals[index]}`, start);
  };
}

function writerForPiece(piece: string): PieceWriter {
  if (piece === 'MST') {
    return (_, zone) =>
      zone.abbreviation() ?? writeOffset(zone.offsetSeconds % 3600 ? '-0700' : '-07', zone.offsetSeconds);
  }
  if (/^[-Z]/.test(piece)) return (_, zone) => writeOffset(piece, zone.offsetSeconds);
  return CALENDAR_PIECES[piece] ?? ((wall) => fraction(piece, wall.getUTCMilliseconds()));
}

/** `piece` is the layout of the offset, such as `Z07:00`. */
export function writeOffset(piece: string, offsetSeconds: number): string {
  if (piece.startsWith('Z') && offsetSeconds === 0) return 'Z';
  const total = Math.abs(offsetSeconds);
  const fields = [Math.floor(total / 3600), Math.floor(total / 60) % 60, total % 60];
  return (offsetSeconds < 0 ? '-' : '+') + piece.slice(1).replace(/\d\d/g, () => padded(fields.shift() ?? 0));
}

/** The seconds in an offset such as `+09:00`, `-0330` or `Z`. NaN if RFC 3339 cannot write it. */
export function parseOffset(offset: string): number {
  const [hours = 0, minutes = 0, seconds = 0] = offset.match(/\d\d/g)?.map(Number) ?? [];
  if (hours > 23 || minutes > 59 || seconds > 0) return NaN;
  return (offset.startsWith('-') ? -60 : 60) * (hours * 60 + minutes);
}

/** Zeros ask for exactly that many digits, and nines for at most that many. */
function fraction(piece: string, milliseconds: number): string {
  const text = `${piece.charAt(0)}${padded(milliseconds, 3)}000000`.slice(0, piece.length);
  return piece.endsWith('9') ? text.replace(/[.,]?0*$/, '') : text;
}

export function dayOfYear(wall: Date): number {
  return (wall.getTime() - new Date(wall).setUTCMonth(0, 1)) / DAY_MS + 1;
}

function padded(number: number, width = 2, filler = '0'): string {
  return String(number).padStart(width, filler);
}

// Dates and times. `isDate` and `isDatetime` give the API server's verdicts, which admit some texts that name no
// moment, such as an offset of +99:99. The parsers take only the texts that do.

const DATE = /^\d{4}-\d\d-\d\d$/;
/** Kubernetes takes any character as the decimal point. */
const LENIENT_TIME = /^([01]\d|2[0-3]):[0-5]\d:[0-5]\d([^\n]\d+)?([Zz]|[+-]\d\d:\d\d)$/u;

/** RFC 3339 to the nanosecond. Its groups are the date, the time, the fraction and the offset. */
export const RFC_3339 = /^(\d{4}-\d\d-\d\d)[Tt](\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?([Zz]|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;

// The range of a CEL timestamp.
export const EARLIEST_DATETIME = '0001-01-01T00:00:00Z';
const LATEST_DATETIME = '9999-12-31T23:59:59Z';

export function isDate(text: string): boolean {
  if (!DATE.test(text)) return false;
  // Date rolls February 30 over into March, so a real day is one that comes back unchanged.
  const day = new Date(`${text}T00:00:00Z`);
  return !Number.isNaN(day.getTime()) && day.toISOString().startsWith(text);
}

export function isDatetime(text: string): boolean {
  // Kubernetes ignores whatever follows a second T.
  const [date = '', time = ''] = text.split(/[Tt]/, 2);
  return isDate(date) && LENIENT_TIME.test(time);
}

/** Nanoseconds since 1970, or undefined if the text is no RFC 3339 time in the years 1 to 9999. */
export function parseDatetimeNs(text: string): bigint | undefined {
  const match = RFC_3339.exec(text);
  if (match === null || !isDatetime(text)) return undefined;
  const [, date, time, fraction = '', offset] = match;
  const wholeSecondsMs = Date.parse(`${date}T${time}${offset}`.toUpperCase());
  if (wholeSecondsMs < Date.parse(EARLIEST_DATETIME) || wholeSecondsMs > Date.parse(LATEST_DATETIME)) return undefined;
  return BigInt(wholeSecondsMs) * 1_000_000n + BigInt(fraction.padEnd(9, '0'));
}

/** As `parseDatetimeNs`, in whole milliseconds. */
export function parseDatetimeMs(text: string): number | undefined {
  const ns = parseDatetimeNs(text);
  return ns === undefined ? undefined : Number(ns / 1_000_000n);
}

/** `toISOString` is slow, and the events of one second differ only in their milliseconds. */
const lastFormatted = { second: NaN, text: '' };

/** RFC 3339 in UTC, with milliseconds. Undefined if there is no time, or it is infinite. */
export function formatTime(timeMs: number | undefined): string | undefined {
  if (timeMs === undefined || !Number.isFinite(timeMs)) return undefined;
  const second = Math.floor(timeMs / 1000);
  if (second !== lastFormatted.second) {
    lastFormatted.text = new Date(1000 * second).toISOString().slice(0, -'000Z'.length);
    lastFormatted.second = second;
  }
  return `${lastFormatted.text}${String(Math.floor(timeMs) - 1000 * second).padStart(3, '0')}Z`;
}

// Units of time, and spans of it.

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const iso = (timeMs: number) => new Date(timeMs).toISOString();

export interface Span {
  fromMs: number;
  untilMs: number;
}

export const overlaps = (span: Span, fromMs: number, untilMs: number) =>
  span.fromMs <= untilMs && fromMs <= span.untilMs;

export const sorted = (...lists: Span[][]) => lists.flat().sort((a, b) => a.fromMs - b.fromMs);

/** The first moment from `atMs` on that is in none of these spans, which are sorted by their start. */
export function firstMomentOutside(spans: Span[], atMs: number) {
  return spans.reduce((ms, { fromMs, untilMs }) => (fromMs <= ms && ms < untilMs ? untilMs : ms), atMs);
}

/** Reads the few forms that the histories use: 700ms, 3s, 1m and PT1S. */
export function durationMs(text: string) {
  const [, amount, unit] = /^(?:PT)?([\d.]+)(ms|s|m)$/i.exec(text)!;
  return Number(amount) * { ms: 1, s: SECOND, m: MINUTE }[unit!.toLowerCase()]!;
}

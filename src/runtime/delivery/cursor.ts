// How far delivery has got. Every event below `next` is settled, except those in `unsettled`, and a settled event that
// is neither failed nor skipped was sent. So the totals always add up, however often the source changes replica.
import { clip, countIn, type Range } from './ranges.ts';

export interface Cursor {
  /** The lowest event that delivery has not taken up yet. */
  next: number;
  /** In rising order, and all below `next`. */
  unsettled: readonly Range[];
  /** Dead-lettered, or given up after an attempt. */
  failed: number;
  /** Given up with no attempt. */
  skipped: number;
}

export const NO_PROGRESS: Cursor = { next: 0, unsettled: [], failed: 0, skipped: 0 };

export function settledCount({ next, unsettled }: Cursor): number {
  return next - countIn(unsettled);
}

export function sentCount(cursor: Cursor): number {
  return settledCount(cursor) - cursor.failed - cursor.skipped;
}

export function firstUnsettled({ next, unsettled }: Cursor): number {
  return unsettled[0]?.from ?? next;
}

/**
 * Joins two records of the same series, each true but perhaps out of date. It takes the one that has settled more, or
 * `first` in a tie, and also settles every event below the other's first unsettled one.
 */
export function merge(first: Cursor, second: Cursor): Cursor {
  const [ahead, behind] = settledCount(second) > settledCount(first) ? [second, first] : [first, second];
  const floor = firstUnsettled(behind);
  if (firstUnsettled(ahead) >= floor) return ahead;
  return { ...ahead, next: Math.max(ahead.next, floor), unsettled: clip(ahead.unsettled, floor, Infinity) };
}

/** Forgets the events from this number on, so that they are taken up again. */
export function rewind(cursor: Cursor, index: number): Cursor {
  if (cursor.next <= index) return cursor;
  return withPossibleTotals({ ...cursor, next: index, unsettled: clip(cursor.unsettled, 0, index) });
}

/** Counts every unsettled event below this number as skipped. */
export function skipBelow(cursor: Cursor, index: number): Cursor {
  if (firstUnsettled(cursor) >= index) return cursor;
  const after = { ...cursor, next: Math.max(cursor.next, index), unsettled: clip(cursor.unsettled, index, Infinity) };
  return { ...after, skipped: cursor.skipped + settledCount(after) - settledCount(cursor) };
}

/**
 * A cursor with at most this many ranges, for a place with little room. The last range swallows all that follow it and
 * the settled events between them, which can cause repeats and never a loss.
 */
export function withFewerRanges(cursor: Cursor, maxRanges: number): Cursor {
  const { unsettled } = cursor;
  if (unsettled.length <= maxRanges) return cursor;
  const tail = unsettled.slice(maxRanges - 1);
  const attempts = tail.reduce((least, range) => Math.min(least, range.attempts), Infinity);
  const joined = { from: tail[0]!.from, to: tail.at(-1)!.to, attempts, retryAtMs: 0 };
  return withPossibleTotals({ ...cursor, unsettled: [...unsettled.slice(0, maxRanges - 1), joined] });
}

/** After events have become unsettled again, no more can be failed or skipped than are still settled. */
function withPossibleTotals(cursor: Cursor): Cursor {
  const settled = settledCount(cursor);
  const failed = Math.min(cursor.failed, settled);
  return { ...cursor, failed, skipped: Math.min(cursor.skipped, settled - failed) };
}

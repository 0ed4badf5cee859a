// A cursor as the totals that the status shows. They are a cursor too, if an older one than the checkpoint, and keep a
// completed source silent even if the Leases are lost.
import { type Cursor, NO_PROGRESS, sentCount, withFewerRanges } from '../../runtime/delivery/cursor.ts';
import { countIn, type Range, RangeList } from '../../runtime/delivery/ranges.ts';
import type { Totals } from '../api/status.ts';

const MAX_RANGES_IN_STATUS = 256;

export function totalsOf(exact: Cursor): Totals {
  const plain = new RangeList();
  for (const { from, to } of exact.unsettled) plain.add(tried(from, to));
  const cursor = withFewerRanges({ ...exact, unsettled: plain.ranges }, MAX_RANGES_IN_STATUS);
  const unsettled = cursor.unsettled.flatMap(({ from, to }) => (to - from === 1 ? [from] : [from, 1 - to]));
  const { failed, skipped } = cursor;
  return { sent: sentCount(cursor), failed, skipped, unsettled: unsettled.length > 0 ? unsettled : undefined };
}

/** Totals may have been edited. Those that make no sense, or go past `limit`, read as no progress. */
export function cursorFromTotals(totals: Totals | undefined, limit: number): Cursor {
  if (totals === undefined) return NO_PROGRESS;
  const { sent, failed, skipped, unsettled: numbers = [] } = totals;
  const unsettled = new RangeList();
  let end = 0;
  for (const number of numbers) {
    const range = number < 0 ? tried(end, 1 - number) : tried(number, number + 1);
    if (range.from < end || range.from >= range.to) return NO_PROGRESS;
    unsettled.add(range);
    end = range.to;
  }
  const next = sent + failed + skipped + countIn(unsettled.ranges);
  const isPossible = Math.min(sent, failed, skipped) >= 0 && end <= next && next <= limit;
  return isPossible ? { next, unsettled: unsettled.ranges, failed, skipped } : NO_PROGRESS;
}

/** The totals do not say how often a tick was tried. */
function tried(from: number, to: number): Range {
  return { from, to, attempts: 1, retryAtMs: 0 };
}

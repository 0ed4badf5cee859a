// The events that an Outbox has bound for the dead-letter sink. They have a lane of their own, and no deadline: each is
// tried until that sink takes it or rejects it. Other events wait for them only when there is no room for more.
import { type Demand, Lane } from './lane.ts';
import { maxRanges, type MemoryUser, type Range, RANGE_BYTES, type RangeList } from './ranges.ts';

/** Past this many ranges in a list, the body of the sink's answer is dropped, so that neighbours share a range. */
const MAX_DETAILED_RANGES = 64;
const DETAIL_BYTES = 1200;

export class DeadLetters extends Lane {
  constructor(private readonly owner: MemoryUser) {
    super();
  }

  get rangeCount(): number {
    return this.held.ranges.length + this.retrying.ranges.length;
  }

  get isFull(): boolean {
    return this.rangeCount >= maxRanges(this.owner);
  }

  get bytes(): number {
    return RANGE_BYTES * this.rangeCount + DETAIL_BYTES * Math.min(this.rangeCount, 2 * MAX_DETAILED_RANGES);
  }

  /** Dead letters start as held events. They stay there while the list of retries has no room for one that fails. */
  get demand(): Demand {
    const heldAtMs = this.retrying.ranges.length >= maxRanges(this.owner) ? Infinity : 0;
    return { next: 0, newAtMs: Infinity, heldAtMs, retryAtMs: 0, lastChanceAtMs: Infinity };
  }

  /** The range must have a refusal. */
  add(range: Range, list: RangeList = this.held): void {
    const keepsDetail = list.ranges.length < MAX_DETAILED_RANGES && !this.owner.isShortOfMemory;
    list.add(keepsDetail ? range : { ...range, refusal: { status: range.refusal!.status } });
  }
}

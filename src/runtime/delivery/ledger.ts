// Records where each event of a series is. An event is in exactly one place, and moves only down this list:
//
//   1. Not taken up yet: the numbers from `next` on.
//   2. In `lane`: held for its first attempt, in flight to the sink, or waiting for a retry.
//   3. In `deadLetters`: waiting for the dead-letter sink, or in flight to it.
//   4. Settled: counted, and reported to the listener.
//
// This class makes the moves, and the Outbox, which extends it, decides when.
import type { Cursor } from './cursor.ts';
import { DeadLetters } from './dead-letters.ts';
import { type EventSeries, firstNotDue, firstNotExpired } from './event-series.ts';
import { type Demand, Lane } from './lane.ts';
import {
  countIn,
  joinIgnoringAttempts,
  type Range,
  RANGE_BYTES,
  RangeList,
  type Refusal,
  untriedRange,
} from './ranges.ts';
import { CANCELLED, type Outcome, type Settlement, settlementOf } from './settlement.ts';
import { Throttle } from './throttle.ts';
import type { OpenRequest } from './window.ts';

/** Up to this many ranges, a cursor gives the attempts of every event. */
const MAX_EXACT_RANGES = 4;
export const EXPIRED: Refusal = {
  status: 0,
  detail: Buffer.from('the event passed its deadline before it could be sent'),
};

export abstract class Ledger {
  /** The Scheduler sets this while the namespace has used up its share of the memory for waiting events. */
  isShortOfMemory = false;
  protected readonly lane: Lane = new Lane();
  /** Most sources never have a dead letter. */
  protected deadLetters: DeadLetters | undefined;
  protected abstract readonly listener: { onSettled(settlement: Settlement): void };
  protected abstract readonly hasDeadLetterSink: boolean;
  #next: number;
  #failed: number;
  #skipped: number;

  constructor(
    protected readonly series: EventSeries,
    cursor: Cursor,
  ) {
    ({ next: this.#next, failed: this.#failed, skipped: this.#skipped } = cursor);
    for (const range of cursor.unsettled) {
      if (range.refusal) this.#addDeadLetters(range);
      else this.lane[range.attempts === 0 ? 'held' : 'retrying'].add(range);
    }
    // The previous owner held these for a sink that was failing, so they go on waiting for a success.
    if (!this.lane.held.isEmpty) this.lane.throttle = new Throttle(true);
  }

  // Where the events are.

  /** The lowest event that has not been taken up. */
  get next(): number {
    return this.#next;
  }

  /** The lowest event that is not settled. */
  get oldest(): number {
    return this.#unsettled().reduce((oldest, { from }) => Math.min(oldest, from), this.#next);
  }

  /** Requests to the sink and to the dead-letter sink. */
  get inFlight(): number {
    return this.inFlightToSink + (this.deadLetters?.window.requests.length ?? 0);
  }

  get inFlightToSink(): number {
    return this.lane.window.requests.length;
  }

  get inFlightBytes(): number {
    return this.lane.window.heldBytes + (this.deadLetters?.window.heldBytes ?? 0);
  }

  /** When the oldest request in flight to the sink started. */
  get firstStartMs(): number | undefined {
    return this.lane.window.requests[0]?.startedAtMs;
  }

  /** When the latest request in flight to the sink started. */
  get lastStartMs(): number | undefined {
    return this.lane.window.requests.at(-1)?.startedAtMs;
  }

  /** The memory that the waiting events take. Held events are neighbours, so their few ranges are not counted. */
  get waitingBytes(): number {
    return RANGE_BYTES * this.lane.retrying.ranges.length + (this.deadLetters?.bytes ?? 0);
  }

  /** Some event waits after a failure, at the sink or at the dead-letter sink. */
  get hasFailures(): boolean {
    return this.lane.hasFailures || this.deadLetters?.hasFailures === true;
  }

  /** How many events are due and not settled. */
  backlog(nowMs: number): number {
    return firstNotDue(this.series, this.#next, nowMs) - this.#next + countIn(this.#unsettled());
  }

  /** True if nothing waits for the sink, and at most one event is due. */
  isOnTime(nowMs: number): boolean {
    return this.lane.isEmpty && this.series.dueAtMs(this.#next + 1) > nowMs;
  }

  /** The cursor as it would be after `holdBelow(next)`. */
  protected cursorAt(next: number, needsAttempts: boolean): Cursor {
    const all = new RangeList();
    for (const range of this.#unsettled()) all.add(range);
    if (next > this.#next) all.add(untriedRange(this.#next, next));
    // Every probe splits a backlog's range, so exact attempts take much room in a checkpoint.
    const isExact = needsAttempts || all.ranges.length <= MAX_EXACT_RANGES;
    const unsettled = isExact ? all.ranges : joinIgnoringAttempts(all.ranges);
    return { next, unsettled, failed: this.#failed, skipped: this.#skipped };
  }

  #unsettled(): Range[] {
    return this.deadLetters ? [...this.lane.unsettled, ...this.deadLetters.unsettled] : this.lane.unsettled;
  }

  // Moving them.

  /** Takes out the event that the sink is to get now, if there is one. The caller must send it or give it up. */
  protected takeForSink(demand: Demand, nowMs: number): OpenRequest | undefined {
    const request = this.lane.choose(demand, nowMs);
    if (request !== undefined) this.#next = Math.max(this.#next, request.range.to);
    return request;
  }

  /** Puts the new events below this number in the lane, where age alone does not end them. */
  protected holdBelow(end: number): void {
    if (end > this.#next) this.lane.held.add(this.#takeUpBelow(end));
  }

  /** Gives up the new events that had reached their deadline at this time. */
  protected expireNew(timeMs: number): void {
    if (this.series.deadlineMs(this.#next) > timeMs) return;
    this.giveUp(this.#takeUpBelow(firstNotExpired(this.series, this.#next, timeMs)), EXPIRED, 'skipped');
  }

  /** Gives up the events in one of the lane's lists that had reached their deadline at this time. */
  protected expire(list: RangeList, timeMs: number, refusal: Refusal): void {
    if (list.isEmpty) return;
    const expired = list.takeBelow(firstNotExpired(this.series, list.firstFrom(0), timeMs));
    for (const range of expired) this.giveUp(range, refusal, range.attempts === 0 ? 'skipped' : 'failed');
  }

  /** The sink will not get these events. `outcome` is what they count as if there is no dead-letter sink. */
  protected giveUp(range: Range, refusal: Refusal, outcome: Outcome): void {
    if (this.hasDeadLetterSink) this.#addDeadLetters({ ...range, retryAtMs: 0, refusal });
    else this.settle(settlementOf(range, outcome, refusal.status));
  }

  /** Skips every event below this number that is not in flight, dead letters included. */
  protected skipAsCancelled(end: number): void {
    const ranges = [...(this.deadLetters?.takeBelow(end) ?? []), ...this.lane.takeBelow(end)];
    if (this.#next < end) ranges.push(this.#takeUpBelow(end));
    for (const range of ranges) this.settle({ ...settlementOf(range, 'skipped'), cause: CANCELLED });
  }

  protected settle(settlement: Settlement): void {
    const { from, to, outcome } = settlement;
    if (outcome === 'skipped') this.#skipped += to - from;
    else if (outcome !== 'sent') this.#failed += to - from;
    this.listener.onSettled(settlement);
  }

  #takeUpBelow(end: number): Range {
    const range = untriedRange(this.#next, end);
    this.#next = end;
    return range;
  }

  #addDeadLetters(range: Range): void {
    (this.deadLetters ??= new DeadLetters(this)).add(range);
  }
}

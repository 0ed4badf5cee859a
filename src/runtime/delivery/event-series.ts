// What an Outbox delivers: events numbered from 0, each with a time and a deadline. An event is made afresh for each
// request, so one that waits takes no memory.
import { bisect } from '../../formats/bisect.ts';
import type { Problem } from '../schema/problem.ts';
import type { OutgoingEvent } from '../http/event.ts';

export interface EventSeries {
  /** When this event is to be sent. Infinity if it does not exist, or not yet. */
  dueAtMs(index: number): number;
  /** Until when it is worth sending. It never falls as the index rises. */
  deadlineMs(index: number): number;
  /** Gives the same event each time, or the reason why it cannot be made. */
  eventAt(index: number): OutgoingEvent | Problem;
  /** What the dead-letter sink gets in place of an event that cannot be made. */
  placeholderAt(index: number): OutgoingEvent;
}

/** The first number from `start` on whose event is not due at this time. */
export function firstNotDue(series: EventSeries, start: number, timeMs: number): number {
  return firstWhere(start, (index) => series.dueAtMs(index) > timeMs);
}

/** The first number from `start` on whose event has not reached its deadline at this time. */
export function firstNotExpired(series: EventSeries, start: number, timeMs: number): number {
  return firstWhere(start, (index) => series.deadlineMs(index) > timeMs);
}

/** A binary search with no upper bound. It is quickest when the answer is near the start, as it mostly is. */
export function firstWhere(start: number, passes: (index: number) => boolean): number {
  let [low, high] = [start - 1, start];
  for (let step = 1; !passes(high); step *= 2) [low, high] = [high, high + step];
  return bisect(low, high, passes);
}

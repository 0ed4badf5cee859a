// The way to one endpoint: the events that wait for it, the order in which they are tried, and the requests in flight.
// New events, held events and retries take turns, so none of the three can starve the others.
import type { Answer } from '../http/transport.ts';
import { attempted, type Range, RangeList, untriedRange } from './ranges.ts';
import {
  backoffMs,
  DEFAULT_POLICY,
  type Failure,
  failureOf,
  isSuccess,
  retryAfterMs,
  type RetryPolicy,
} from './retry-policy.ts';
import { Throttle } from './throttle.ts';
import { type OpenRequest, Window } from './window.ts';

const TURNS = ['retry', 'held', 'new'] as const;
type Turn = (typeof TURNS)[number];

/** What the lane's owner wants to send, and from when. Infinity means that it must wait. */
export interface Demand {
  /** The number of the next new event, and from when it may start. */
  next: number;
  newAtMs: number;
  /** From when a held event may start, and a retry. */
  heldAtMs: number;
  retryAtMs: number;
  /** The deadline of the oldest failed event. */
  lastChanceAtMs: number;
}

/** Up to this many ranges, every counted retry has its exact time. */
const EXACT_RANGES = 32;

export class Lane {
  /** Events that wait for their first attempt here. */
  readonly held = new RangeList();
  /** Events that have failed here, and wait for a retry. */
  readonly retrying = new RangeList();
  readonly window = new Window();
  policy: RetryPolicy = DEFAULT_POLICY;
  throttle = new Throttle();
  #lastTurn = TURNS.length - 1;
  /**
   * Retries that are not counted go round the failed events, from `next` up to `end`. Only a probe starts a new round,
   * so no event is tried twice without a wait for the throttle's timer in between.
   */
  #round = { next: 0, end: 0 };

  get isEmpty(): boolean {
    return this.held.isEmpty && this.retrying.isEmpty;
  }

  /** Some event waits for a retry, or is being retried. */
  get hasFailures(): boolean {
    return !this.retrying.isEmpty || this.window.requests.some(({ isRetry }) => isRetry);
  }

  /** All its events, in no order. A request to the sink that is in flight counts as an attempt. */
  get unsettled(): Range[] {
    const inFlight = this.window.requests.map(({ range }) => (range.refusal ? range : attempted(range)));
    return [...this.held.ranges, ...this.retrying.ranges, ...inFlight];
  }

  /** A number of retries limits each event, in place of its deadline. */
  get countsRetries(): boolean {
    return this.policy.retries !== Infinity;
  }

  /** From when `choose` gives something. */
  readyAtMs(demand: Demand): number {
    if (this.window.isFull) return Infinity;
    return Math.min(this.#turnAtMs('retry', demand), this.#turnAtMs('held', demand), this.#turnAtMs('new', demand));
  }

  /** The request to make now, if there is one. Its event is taken out of the lists, and is not yet in the window. */
  choose(demand: Demand, nowMs: number): OpenRequest | undefined {
    if (this.window.isFull) return undefined;
    for (let tries = 0; tries < TURNS.length; tries++) {
      this.#lastTurn = (this.#lastTurn + 1) % TURNS.length;
      const turn = TURNS[this.#lastTurn]!;
      if (this.#turnAtMs(turn, demand) > nowMs) continue;
      const { throttle } = this;
      const isProbe = this.#freeAtMs(turn, demand) > nowMs;
      if (isProbe) throttle.onProbe(nowMs);
      const range = turn === 'new' ? untriedRange(demand.next, demand.next + 1) : this.#take(turn, isProbe, nowMs);
      return { range, isRetry: turn === 'retry', isProbe, throttle, startedAtMs: nowMs, posted: undefined };
    }
    return undefined;
  }

  /** Ends the request, and says how it failed, if it did. */
  onAnswer(request: OpenRequest, answer: Answer, nowMs: number): Failure | undefined {
    const { throttle, policy, window } = this;
    const failure = isSuccess(answer) ? undefined : failureOf(answer, nowMs - request.startedAtMs);
    window.remove(request);
    // An answer from an address that has since been replaced says nothing about the new one.
    if (request.throttle !== throttle) return failure;

    if (failure === undefined) {
      // After an outage, the backlog goes out oldest first, and slowly at first.
      if (throttle.failsEverything) [this.#round, window.slowStartSinceMs] = [{ next: 0, end: 0 }, nowMs];
      throttle.onSuccess(request, policy, nowMs);
    } else {
      throttle.onFailure(request, failure, this.retrying.isEmpty, policy, nowMs);
      const askedMs = failure === 'rejected' ? 0 : retryAfterMs(policy, answer, nowMs);
      if (askedMs > 0) throttle.pausedUntilMs = Math.max(throttle.pausedUntilMs, nowMs + askedMs);
    }
    return failure;
  }

  /** Puts an event that has failed back in the lane. */
  retryLater(range: Range, nowMs: number): void {
    if (!this.countsRetries) return this.retrying.add({ ...range, retryAtMs: 0 });
    const waitMs = backoffMs(this.policy, range.attempts);
    // In a long list, times are rounded up by as much as a quarter of the wait, so that neighbours share a range.
    const stepMs = this.retrying.ranges.length > EXACT_RANGES ? Math.max(1, Math.floor(waitMs / 4)) : 1;
    this.retrying.add({ ...range, retryAtMs: Math.ceil((nowMs + waitMs) / stepMs) * stepMs });
  }

  /** Takes out the waiting events below this number. */
  takeBelow(index: number): Range[] {
    return [...this.retrying.takeBelow(index), ...this.held.takeBelow(index)];
  }

  /** For a new address: what was known of the old one no longer holds, and nothing need wait. */
  reset(): void {
    this.throttle = new Throttle();
    for (const range of this.retrying.takeBelow(Infinity)) this.retrying.add({ ...range, retryAtMs: 0 });
  }

  #turnAtMs(turn: Turn, demand: Demand): number {
    const wantedAtMs = this.#wantedAtMs(turn, demand);
    if (wantedAtMs === Infinity) return Infinity;
    const { nextProbeAtMs, pausedUntilMs } = this.throttle;
    const slowStartAtMs = turn === 'new' ? 0 : this.window.slowStartAtMs;
    return Math.max(wantedAtMs, slowStartAtMs, pausedUntilMs, Math.min(this.#freeAtMs(turn, demand), nextProbeAtMs));
  }

  /** From when this turn has an event to send, whatever the state of the endpoint. */
  #wantedAtMs(turn: Turn, { newAtMs, heldAtMs, retryAtMs }: Demand): number {
    if (turn === 'new') return newAtMs;
    if (turn === 'held') return this.held.isEmpty ? Infinity : heldAtMs;
    if (this.retrying.isEmpty) return Infinity;
    if (!this.countsRetries) return retryAtMs;
    const earliestMs = this.retrying.ranges.reduce((least, range) => Math.min(least, range.retryAtMs), Infinity);
    return Math.max(retryAtMs, earliestMs);
  }

  /** From when this turn need not wait for the throttle's timer. */
  #freeAtMs(turn: Turn, { lastChanceAtMs }: Demand): number {
    const { downUntilMs, failsEverything } = this.throttle;
    if (turn === 'new' || this.countsRetries) return downUntilMs;
    if (failsEverything) return Infinity;
    return turn === 'held' || this.#canSpendCredit ? 0 : lastChanceAtMs;
  }

  get #canSpendCredit(): boolean {
    return this.throttle.credits > 0 && this.retrying.firstFrom(this.#round.next) < this.#round.end;
  }

  #take(turn: 'held' | 'retry', isProbe: boolean, nowMs: number): Range {
    const { held, retrying } = this;
    if (turn === 'held') return held.take(held.firstFrom(0));
    if (this.countsRetries) return retrying.take(retrying.ranges.find(({ retryAtMs }) => retryAtMs <= nowMs)!.from);

    if (isProbe) {
      const isOver = retrying.firstFrom(this.#round.next) === Infinity;
      this.#round = { next: isOver ? 0 : this.#round.next, end: retrying.ranges.at(-1)!.to };
    } else if (this.#canSpendCredit) {
      this.throttle.credits--;
    } else {
      // The oldest event is past its deadline, and this is its last chance.
      return retrying.take(retrying.firstFrom(0));
    }
    const range = retrying.take(retrying.firstFrom(this.#round.next));
    this.#round.next = range.to;
    return range;
  }
}

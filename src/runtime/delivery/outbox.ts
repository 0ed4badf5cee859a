// Decides the fate of every event of a series: when it is tried, waits, expires or is dead-lettered. docs/delivery.md
// states the rules, and ledger.ts the places that an event moves through. Two things make an event expire:
//
//   - A new event expires by age alone. One that a failing sink keeps waiting is held, and so is no longer new.
//   - A held event, or one that waits for a retry, expires only when a request that began after its deadline fails.
//
// An Outbox keeps no timer. It says when it can next act, and the Scheduler calls `step` then.
import type { Clock } from '../clock.ts';
import { type Endpoint, hasSameCredentials } from '../http/endpoint.ts';
import type { Answer } from '../http/transport.ts';
import { Problem } from '../schema/problem.ts';
import type { Cursor } from './cursor.ts';
import type { DeadLetters } from './dead-letters.ts';
import { type EventSeries, firstNotDue } from './event-series.ts';
import type { Demand } from './lane.ts';
import { EXPIRED, Ledger } from './ledger.ts';
import { attempted, maxRanges, type Range, type Refusal } from './ranges.ts';
import { type Failure, retryPolicy, SLOW_ANSWER_MS } from './retry-policy.ts';
import { type Settlement, settlementOf } from './settlement.ts';
import { refusalOf, type Sink } from './sink.ts';
import type { OpenRequest } from './window.ts';

export interface OutboxListener {
  onFirstAttempt(latenessMs: number): void;
  /** The sink has answered one event, or failed to. It is called before `onSettled` and `onFailure`. */
  onAnswer?(event: Range, answer: Answer, durationMs: number): void;
  onFailure(problem: Problem, isSinkUnavailable?: boolean): void;
  onSettled(settlement: Settlement): void;
}

export interface OutboxOptions {
  sink: Sink;
  /** The user has set the deadline, so it and not a default number of retries decides on dead letters. */
  hasChosenDeadline?: boolean;
  /** Asked each time that the sink answers an event with an error. True gives the event up. */
  isAtFault?(index: number): boolean;
  /** No event has its first attempt before those below it, even after an outage. */
  startsInOrder?: boolean;
  /** An event starts only when the sink is done with the one before it. */
  oneAtATime?: boolean;
  /** Holds requests to the sink back until the time that it returns. Call `wake` when that may have come nearer. */
  notBeforeMs?(isRetry: boolean): number;
}

/** An event that is later than this, which is longer than a handover takes, belongs to a backlog. */
const ON_TIME_MS = 2000;

export class Outbox extends Ledger {
  /** Undefined until the first `resume`. They outlast a pause, for the answers that come during it. */
  #options: OutboxOptions | undefined;
  /** The same options, but undefined while paused. */
  #running: OutboxOptions | undefined;
  /** The sink's endpoint as it was when the latest answer was 401 or 403. */
  #refusedAs: Endpoint | undefined;
  #cancelledBelow = 0;

  /** It starts paused. */
  constructor(
    private readonly clock: Clock,
    series: EventSeries,
    protected readonly listener: OutboxListener,
    cursor: Cursor,
    /** Makes the Scheduler ask `readyAtMs` again. Call it after the series has changed. */
    readonly wake: () => void,
  ) {
    super(series, cursor);
  }

  /** Some event is in flight to the sink, or waits to be tried there again. */
  get isBusy(): boolean {
    return this.inFlightToSink > 0 || (!this.lane.retrying.isEmpty && this.#running !== undefined);
  }

  /** When the oldest event that has not been tried is due. Infinity if there is none, or while paused. */
  get untriedDueAtMs(): number {
    return this.#running ? this.series.dueAtMs(Math.min(this.lane.held.firstFrom(0), this.next)) : Infinity;
  }

  /** A request in flight counts as an attempt that has failed, so whoever goes on from here makes it again. */
  get cursor(): Cursor {
    const mayCountRetries = this.#options === undefined || this.lane.countsRetries;
    // Record the events that a failing sink delayed, or the next replica would expire them untried.
    return this.cursorAt(this.#firstNotDelayed(this.clock.nowMs()), mayCountRetries);
  }

  protected get hasDeadLetterSink(): boolean {
    return this.#options?.sink.deadLetterEndpoint !== undefined;
  }

  /** Starts sending, or goes on with other options. Waiting events go to the new addresses at once. */
  resume(options: OutboxOptions): void {
    const [before, { sink }] = [this.#options?.sink, options];
    this.#holdWhatTheSinkDelays(this.clock.nowMs());
    if (before !== undefined && !isSameAddress(before.endpoint, sink.endpoint)) this.lane.reset();
    if (!isSameAddress(before?.deadLetterEndpoint, sink.deadLetterEndpoint)) this.deadLetters?.reset();
    this.#options = options;
    this.lane.policy = retryPolicy(sink.delivery, options.hasChosenDeadline ?? false);
    this.#applyUsersChanges();
    // The sink is not to blame for what fell due during the pause.
    if (!this.#running) this.expireNew(this.clock.nowMs());
    this.#running = options;
    this.wake();
  }

  /** Starts no further request. Those in flight end as usual, and all that is owed stays owed. */
  pause(): void {
    this.#holdWhatTheSinkDelays(this.clock.nowMs());
    this.#running = undefined;
    this.wake();
  }

  /** Skips the events below this number. A request in flight may still succeed, and is not made again if it fails. */
  cancelBelow(end: number): void {
    this.#cancelledBelow = end;
    this.skipAsCancelled(end);
    this.wake();
  }

  /** Breaks off the requests in flight, and settles nothing. */
  abort(): void {
    this.#running = undefined;
    this.lane.window.cancelAll();
    this.deadLetters?.window.cancelAll();
  }

  /** From when `step` has something to do. */
  readyAtMs(): number {
    const { deadLetters } = this;
    const options = this.#running;
    if (options === undefined) return Infinity;
    const deadLetterAtMs = deadLetters?.readyAtMs(deadLetters.demand) ?? Infinity;
    // Events that wait their turn behind a long request are given up at their deadline, a second's worth at a time.
    const expiryAtMs = options.oneAtATime ? Math.ceil(this.series.deadlineMs(this.next) / 1000) * 1000 : Infinity;
    return Math.min(this.lane.readyAtMs(this.#demand(options)), deadLetterAtMs, expiryAtMs);
  }

  /** Makes at most one request to each endpoint. */
  step(nowMs: number): void {
    const options = this.#running;
    if (options === undefined) return;
    this.#holdWhatTheSinkDelays(nowMs);
    this.expireNew(nowMs);
    this.#trySink(options, nowMs);
    if (this.deadLetters) this.#tryDeadLetterSink(this.deadLetters, options.sink, nowMs);
  }

  // Making requests.

  #demand(options: OutboxOptions): Demand {
    const { held, retrying, window } = this.lane;
    const isFull = retrying.ranges.length + (this.deadLetters?.rangeCount ?? 0) >= maxRanges(this);
    const startAtMs = isFull || (options.oneAtATime && this.isBusy) ? Infinity : (options.notBeforeMs?.(false) ?? 0);
    const dueAtMs = options.startsInOrder && !held.isEmpty ? Infinity : this.series.dueAtMs(this.next);
    const waitsForSlowStart = window.slowStartAtMs > 0 && dueAtMs < this.clock.nowMs() - ON_TIME_MS;
    return {
      next: this.next,
      newAtMs: Math.max(startAtMs, waitsForSlowStart ? window.slowStartAtMs : dueAtMs),
      heldAtMs: startAtMs,
      retryAtMs: this.#retriesAllowedAtMs(options),
      lastChanceAtMs: retrying.isEmpty ? Infinity : this.series.deadlineMs(retrying.firstFrom(0)),
    };
  }

  #retriesAllowedAtMs(options: OutboxOptions): number {
    // Any retry may end as one more dead letter.
    const mustWait = this.deadLetters?.isFull || (options.oneAtATime && this.inFlightToSink > 0);
    return mustWait ? Infinity : (options.notBeforeMs?.(true) ?? 0);
  }

  #trySink(options: OutboxOptions, nowMs: number): void {
    const request = this.takeForSink(this.#demand(options), nowMs);
    if (request === undefined) return;
    const { range } = request;
    if (range.attempts === 0) this.listener.onFirstAttempt(nowMs - this.series.dueAtMs(range.from));

    const event = this.series.eventAt(range.from);
    if (event instanceof Problem) {
      // No request is made, so the next event takes over this turn.
      if (request.isProbe) request.throttle.nextProbeAtMs = nowMs;
      this.listener.onFailure(event);
      return this.giveUp(range, refusalOf({ status: 0, error: event.message }), 'failed');
    }
    const { sink } = options;
    const posted = sink.post(event, (answer) => {
      this.#refusedAs = answer.status === 401 || answer.status === 403 ? sink.endpoint : undefined;
      const failure = this.#onSinkAnswer(request, answer, this.clock.nowMs());
      this.#applyUsersChanges();
      if (failure) this.listener.onFailure(sink.problemOf(answer, false), failure === 'unavailable');
      this.wake();
    });
    this.lane.window.add(request, posted);
  }

  #tryDeadLetterSink(deadLetters: DeadLetters, sink: Sink, nowMs: number): void {
    const request = deadLetters.choose(deadLetters.demand, nowMs);
    if (request === undefined) return;
    const { range } = request;
    const made = this.series.eventAt(range.from);
    const event = made instanceof Problem ? this.series.placeholderAt(range.from) : made;
    const posted = sink.postDeadLetter(event, range.refusal!, (answer) => {
      const failure = deadLetters.onAnswer(request, answer, this.clock.nowMs());
      if (failure === undefined) this.settle(settlementOf(range, 'dead_lettered'));
      else if (failure === 'rejected') this.settle(settlementOf(range, 'failed'));
      else deadLetters.add(range, deadLetters.retrying);
      this.#applyUsersChanges();
      if (failure) this.listener.onFailure(sink.problemOf(answer, true));
      this.wake();
    });
    deadLetters.window.add(request, posted);
  }

  // Handling answers.

  #onSinkAnswer(request: OpenRequest, answer: Answer, nowMs: number): Failure | undefined {
    const range = attempted(request.range);
    const durationMs = nowMs - request.startedAtMs;
    this.listener.onAnswer?.(range, answer, durationMs);
    this.#holdWhatTheSinkDelays(nowMs);
    // The events behind a slow request waited for their turn, not for an outage, so their deadline stands.
    if (this.#options?.oneAtATime && durationMs > SLOW_ANSWER_MS) this.expire(this.lane.held, nowMs, EXPIRED);

    const failure = this.lane.onAnswer(request, answer, nowMs);
    if (failure === undefined) this.settle(settlementOf(range, 'sent', answer.status));
    else this.#onSinkFailure(request, failure, refusalOf(answer), nowMs);
    return failure;
  }

  #onSinkFailure(request: OpenRequest, failure: Failure, refusal: Refusal, nowMs: number): void {
    const { lane } = this;
    const { startedAtMs } = request;
    const range = attempted(request.range);
    // Requests that hang can fill the window. Hold the events that this made late, and go on with the newest.
    const mayHaveDelayedNext =
      this.#running && !this.#running.oneAtATime && this.series.dueAtMs(this.next) > startedAtMs;
    if (mayHaveDelayedNext) this.holdBelow(this.#newestAt(nowMs - ON_TIME_MS));

    const wentToCurrentSink = request.throttle === lane.throttle;
    const wasLastAttempt = lane.countsRetries
      ? range.attempts > lane.policy.retries
      : startedAtMs >= this.series.deadlineMs(range.from) && wentToCurrentSink;
    const isAtFault = failure === 'error' && this.#options?.isAtFault?.(range.from) === true;
    // The sink is not to blame, so the next retry need not wait.
    if (isAtFault) lane.throttle.nextProbeAtMs = nowMs;
    if (failure === 'rejected' || wasLastAttempt || isAtFault) this.giveUp(range, refusal, 'failed');
    else lane.retryLater(range, nowMs);

    // This request was the last chance of the events that were past their deadline when it began. If the sink takes
    // other events, one that has failed gets a last chance of its own, and counted retries are never cut short.
    const { failsEverything } = lane.throttle;
    if (wentToCurrentSink && (failure !== 'rejected' || failsEverything)) {
      this.expire(lane.held, startedAtMs, refusal);
      if (failsEverything && !lane.countsRetries) this.expire(lane.retrying, startedAtMs, refusal);
    }
  }

  /** It also runs after each answer, because the event may have been in flight when the user made the change. */
  #applyUsersChanges(): void {
    if (this.#cancelledBelow > 0) this.skipAsCancelled(this.#cancelledBelow);
    if (this.deadLetters && !this.hasDeadLetterSink) {
      for (const range of this.deadLetters.takeBelow(Infinity)) this.settle(settlementOf(range, 'failed'));
    }
    // A backoff is over once the credentials that the sink refused have been replaced. Attempts stay counted.
    if (this.#refusedAs && this.#options && !hasSameCredentials(this.#refusedAs, this.#options.sink.endpoint)) {
      this.#refusedAs = undefined;
      this.lane.reset();
    }
  }

  // Holding the events that a failing sink delays.

  #holdWhatTheSinkDelays(nowMs: number): void {
    // Until a retry was allowed, they waited for another request and not for the sink.
    if (this.#running?.oneAtATime) this.expireNew(Math.min(nowMs, this.#retriesAllowedAtMs(this.#running)));
    this.holdBelow(this.#firstNotDelayed(nowMs));
  }

  /** The events from `next` up to this one have not been tried because the sink is failing. */
  #firstNotDelayed(nowMs: number): number {
    const options = this.#running;
    if (options === undefined) return this.next;
    const { retrying, held, throttle } = this.lane;
    const isBackingOff = !retrying.isEmpty || (!held.isEmpty && throttle.failsEverything);
    const isBehindRetry = isBackingOff && options.oneAtATime && this.#retriesAllowedAtMs(options) <= nowMs;
    const delayedUntilMs = isBehindRetry ? nowMs : Math.max(throttle.downUntilMs, throttle.pausedUntilMs);
    return delayedUntilMs > 0 ? this.#newestAt(Math.min(nowMs, delayedUntilMs)) : this.next;
  }

  /** The newest event that was due at this time, which is to stay new and go first. If it has expired, the one after. */
  #newestAt(timeMs: number): number {
    const newest = firstNotDue(this.series, this.next, timeMs) - 1;
    if (newest < this.next) return this.next;
    return this.series.deadlineMs(newest) <= this.clock.nowMs() ? newest + 1 : newest;
  }
}

function isSameAddress(first: Endpoint | undefined, second: Endpoint | undefined): boolean {
  return first?.origin === second?.origin && first?.path === second?.path && first?.caCerts === second?.caCerts;
}

// What stands behind `send` and `save` in one call of `run`: an Outbox, and the events that wait in it.
import type { WorkerContext } from '../runtime/controller/worker.ts';
import type { Settled } from '../runtime/status/losses.ts';
import { NO_PROGRESS } from '../runtime/delivery/cursor.ts';
import type { Outbox, OutboxListener } from '../runtime/delivery/outbox.ts';
import { failureOf } from '../runtime/delivery/retry-policy.ts';
import type { Settlement } from '../runtime/delivery/settlement.ts';
import type { Sink } from '../runtime/delivery/sink.ts';
import type { OutgoingEvent } from '../runtime/http/event.ts';
import { Problem } from '../runtime/schema/problem.ts';
import { Blame } from './blame.ts';
import type { EventInput, SendResult } from './definition.ts';
import type { EventMemory } from './event-memory.ts';
import { type EventDefaults, toOutgoing } from './event.ts';
import { PendingEvents } from './pending-events.ts';
import { SendError } from './send-error.ts';
import { describeError, type Mask } from './source-log.ts';

/** A refusal takes this long. If it came at once, a loop that ignores errors would never let the event loop turn. */
const REFUSAL_MS = 20;
const TOO_MANY = 'too many events are waiting for their sink; await send before sending more';
const SENT: SendResult = Object.freeze({ outcome: 'sent' });
const DEAD_LETTERED: SendResult = Object.freeze({ outcome: 'dead_lettered' });

export interface SendingListener {
  /** For what is reported of an invalid event. */
  mask: Mask | undefined;
  /** Every event that was sent before this checkpoint was saved is now settled. */
  onCheckpoint(json: string): void;
  onFailure(problem: Problem): void;
  onSettled(settled: Settled): void;
}

export class Sending {
  readonly outbox: Outbox;
  /** Set once an event has found no room. All later ones are refused too, or they would overtake it. */
  overflow: SendError | undefined;
  readonly #pending: PendingEvents;
  readonly #blame = new Blame();
  #hasRefused = false;
  /** Refusals that come together share one promise, so that a flood of them takes no memory. */
  #refusal: { reason: unknown; promise: Promise<never> } | undefined;

  constructor(
    private readonly context: WorkerContext,
    private readonly memory: EventMemory,
    private readonly defaults: EventDefaults,
    private readonly listener: SendingListener,
  ) {
    const onCheckpoint = (json: string): void => listener.onCheckpoint(json);
    this.#pending = new PendingEvents(context.clock, memory, onCheckpoint, () => this.outbox.wake());
    const outboxListener: OutboxListener = {
      onFirstAttempt: (latenessMs) => context.onFirstAttempt(latenessMs),
      onFailure: (problem) => listener.onFailure(problem),
      onSettled: (settlement) => this.#onSettled(settlement),
    };
    this.outbox = context.scheduler.open(context, this.#pending, outboxListener, NO_PROGRESS);
  }

  get backlog(): number {
    return this.#pending.size;
  }

  /** Events wait while there is no sink. */
  useSink(sink: Sink | undefined): void {
    if (sink === undefined) return this.outbox.pause();
    // With a dead-letter sink and no `retry`, the Outbox would give up any event after a few attempts, even in an outage.
    // `hasChosenDeadline` turns that off, and Blame decides instead.
    const usesBlame = sink.deadLetterEndpoint !== undefined && sink.delivery?.retry === undefined;
    const isAtFault = (index: number): boolean => this.#blame.onError(index, this.context.clock.monotonicMs());
    this.outbox.resume({ sink, hasChosenDeadline: true, isAtFault: usesBlame ? isAtFault : undefined });
  }

  send(input: EventInput): Promise<SendResult> {
    if (!this.memory.admit()) this.overflow ??= new SendError('TooManyWaiting', TOO_MANY);
    if (this.overflow !== undefined) {
      this.countAsFailed(TOO_MANY);
      return this.refuse(this.overflow);
    }
    let event: OutgoingEvent;
    try {
      event = toOutgoing(input, this.defaults, this.context.clock.nowMs());
    } catch (error) {
      this.countAsFailed(describeError(error, this.listener.mask));
      return this.#rejectSoon(error);
    }
    const settled = this.#pending.add(event);
    this.outbox.wake();
    return mayGoUnawaited(settled);
  }

  /** Turns down a valid event. The next call of `run` must meet it again, so no later checkpoint is taken. */
  refuse(reason: unknown): Promise<never> {
    this.#hasRefused = true;
    return this.#rejectSoon(reason);
  }

  /** Returns false if the checkpoint would lie past an event that was refused. */
  save(json: string): boolean {
    if (!this.#hasRefused) this.#pending.save(json);
    return !this.#hasRefused;
  }

  /** Breaks off the requests in flight, and rejects every event that is not settled. */
  close(reason: unknown): void {
    this.#hasRefused = true;
    this.context.scheduler.close(this.outbox);
    this.#pending.rejectAll(reason);
  }

  /** The event is counted and announced like any that is given up, since the author may not await the rejection. */
  countAsFailed(message: string): void {
    const loss = { firstMs: undefined, lastMs: undefined, cause: message };
    this.listener.onFailure(Problem.at(['spec'], 'SendFailed', message));
    this.listener.onSettled({ outcome: 'failed', count: 1, loss });
  }

  #rejectSoon(reason: unknown): Promise<never> {
    if (this.#refusal !== undefined && this.#refusal.reason === reason) return this.#refusal.promise;
    const promise = new Promise<never>((_, reject) => {
      this.context.clock.after(REFUSAL_MS, () => {
        this.#refusal = undefined;
        reject(reason);
      });
    });
    this.#refusal = { reason, promise };
    return mayGoUnawaited(promise);
  }

  #onSettled(settlement: Settlement): void {
    const { from, to, outcome, cause } = settlement;
    const timeMsAt = (index: number): number => Date.parse(this.#pending.eventAt(index).attributes.time ?? '');
    const loss = cause === undefined ? undefined : { firstMs: timeMsAt(from), lastMs: timeMsAt(to - 1), cause };
    for (let index = from; index < to; index++) {
      this.#blame.onSettled(index, outcome === 'sent');
      this.#pending.settle(index, resultOf(settlement, this.#pending.eventAt(index)));
    }
    this.listener.onSettled({ outcome, count: to - from, loss });
  }
}

function resultOf({ outcome, status, cause }: Settlement, { attributes }: OutgoingEvent): SendResult | SendError {
  if (outcome === 'sent') return SENT;
  if (outcome === 'dead_lettered') return DEAD_LETTERED;
  const reason = failureOf({ status }) === 'rejected' ? 'Rejected' : 'RetriesExhausted';
  return new SendError(reason, `the event ${attributes.id} was given up: ${cause}`, status || undefined);
}

/** Node does not report the rejection of a promise that has a handler, and whoever awaits it still gets the error. */
function mayGoUnawaited<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}

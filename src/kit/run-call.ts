// One call of the author's code. It goes through these states, and never back:
//
//   running   Sends and saves are taken. If the code returns, this lasts until its events are settled.
//   aborted   Sends are refused. Requests in flight get their answers, and what the code then saves is taken.
//   closed    Saves are refused too. The code has some time to clean up before the next call.
//   ended     The worker has been told. Whatever the code still does has no effect.
import type { Cancel } from '../runtime/clock.ts';
import type { WorkerContext } from '../runtime/controller/worker.ts';
import type { Sink } from '../runtime/delivery/sink.ts';
import type { Quota } from '../runtime/fairness/quota.ts';
import type { Log } from '../runtime/telemetry/log.ts';
import type { EventInput, RunContext, SendResult } from './definition.ts';
import { EventMemory } from './event-memory.ts';
import type { EventDefaults } from './event.ts';
import { checkpointJson } from './saved-state.ts';
import { Sending, type SendingListener } from './sending.ts';
import { describeError } from './source-log.ts';
import { withUncaughtErrorsTo } from './uncaught-errors.ts';

/** How long an aborted call waits for the answers to its requests, and then for the code to return. */
const DRAIN_MS = 2000;
const CLEAN_UP_MS = 10_000;
const POLL_MS = 10;

export type Ending = 'completed' | 'aborted' | { error: unknown };

export interface CallListener extends SendingListener {
  onEnded(ending: Ending): void;
  /** Something that the code left behind, such as a listener, has called `send` after the call completed. */
  onSendAfterCompletion(): void;
}

type Controls = Pick<RunContext, 'send' | 'save' | 'signal'>;

export class RunCall {
  readonly sending: Sending;
  readonly #abort = new AbortController();
  #state: 'running' | 'aborted' | 'closed' | 'ended' = 'running';
  #ending: Ending = 'aborted';
  #hasReturned = false;
  #hasWarned = false;
  #cancelTimer: Cancel | undefined;

  constructor(
    private readonly context: WorkerContext,
    eventMemory: Quota,
    private readonly log: Log,
    defaults: EventDefaults,
    private readonly listener: CallListener,
  ) {
    this.sending = new Sending(context, new EventMemory(eventMemory, context.namespace), defaults, {
      ...listener,
      onSettled: (settled) => {
        listener.onSettled(settled);
        this.#endIfDone();
      },
    });
  }

  get isRunning(): boolean {
    return this.#state === 'running';
  }

  start(code: (controls: Controls) => unknown): void {
    const controls: Controls = {
      // The timers that sending sets serve all sources, so they must not count as this call's.
      send: (event) => withUncaughtErrorsTo(undefined, () => this.#send(event)),
      save: (value) => withUncaughtErrorsTo(undefined, () => this.#save(value)),
      signal: this.#abort.signal,
    };
    const returned = withUncaughtErrorsTo(this.fail, async () => code(controls));
    void returned.catch(this.fail).then(() => {
      this.#hasReturned = true;
      this.#endIfDone();
    });
  }

  /** Events wait while there is no sink, and the code goes on. */
  useSink(sink: Sink | undefined): void {
    if (this.isRunning) this.sending.useSink(sink);
  }

  /** Aborts the signal. `onEnded` follows within DRAIN_MS and CLEAN_UP_MS, whatever the code does. */
  abort(): void {
    if (!this.isRunning) return;
    this.#state = 'aborted';
    this.sending.useSink(undefined);
    this.#abortSignal();
    const close = (): void => {
      this.#close('closed');
      this.#waitFor(() => this.#hasReturned, CLEAN_UP_MS, end);
    };
    const end = (): void => {
      this.#state = 'ended';
      if (!this.#hasReturned) this.log.warn('the call has not returned, although its signal was aborted');
      this.listener.onEnded(this.#ending);
    };
    this.#waitFor(() => this.sending.outbox.inFlight === 0, DRAIN_MS, close);
  }

  /** Aborts the call, which then ends with this error. */
  readonly fail = (error: unknown): void => {
    // An error after the abort is mostly the abort itself, on its way up through the code.
    if (!this.isRunning) return this.log.debug({ cause: describeError(error) }, 'thrown after the abort');
    this.#ending = { error };
    this.abort();
  };

  /** Ends at once, and tells nobody. For a source that is gone, or is no longer this replica's. */
  stop(): void {
    this.#cancelTimer?.();
    this.#close('ended');
  }

  #send(input: EventInput): Promise<SendResult> {
    if (this.isRunning) return this.sending.send(input);
    if (this.#ending === 'completed') {
      this.sending.countAsFailed('send was called after run had returned');
      this.listener.onSendAfterCompletion();
    }
    return this.sending.refuse(this.#abort.signal.reason);
  }

  #save(value: unknown): boolean {
    const isTaken = this.sending.save(checkpointJson(value));
    if (!isTaken && !this.#hasWarned)
      this.log.warn('a save was refused, because run was aborted or a send was refused');
    this.#hasWarned ||= !isTaken;
    return isTaken;
  }

  /** Once no event waits, the call is over if the code has returned, or if its events found no room. */
  #endIfDone(): void {
    const { sending } = this;
    const isDone = (): boolean =>
      this.isRunning && sending.backlog === 0 && (this.#hasReturned || sending.overflow !== undefined);
    if (!isDone()) return;
    // What was chained to the last send gets its turn first, and may send more.
    this.#after(0, () => {
      if (!isDone()) return;
      // The next call starts from the checkpoint, and so sends the events that were refused.
      if (sending.overflow !== undefined) return this.fail(sending.overflow);
      this.#close('ended');
      this.#ending = 'completed';
      this.listener.onEnded('completed');
    });
  }

  #close(state: 'closed' | 'ended'): void {
    this.#state = state;
    this.#abortSignal();
    this.sending.close(this.#abort.signal.reason);
  }

  /** The signal's listeners are the author's code. */
  #abortSignal(): void {
    withUncaughtErrorsTo(this.fail, () => this.#abort.abort());
  }

  #waitFor(condition: () => boolean, longestMs: number, then: () => void): void {
    const giveUpAtMs = this.context.clock.monotonicMs() + longestMs;
    const check = (): void => {
      if (condition() || this.context.clock.monotonicMs() >= giveUpAtMs) then();
      else this.#after(POLL_MS, check);
    };
    this.#after(POLL_MS, check);
  }

  #after(delayMs: number, callback: () => void): void {
    this.#cancelTimer?.();
    this.#cancelTimer = this.context.clock.after(delayMs, callback);
  }
}

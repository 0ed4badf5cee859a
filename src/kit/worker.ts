// The worker of one source of a kit's kind. It keeps at most one call of the author's code going, for the latest spec,
// and reports on it. `#nextStep` decides which call that is. After any change, `#keepRunning` asks it and starts the call.
import { isDeepStrictEqual } from 'node:util';
import type { Cancel } from '../runtime/clock.ts';
import type { Plan, Reading, Worker, WorkerContext } from '../runtime/controller/worker.ts';
import type { Quota } from '../runtime/fairness/quota.ts';
import { keyOf } from '../runtime/kube/api.ts';
import { editionOf, type SourceObject } from '../runtime/kube/source-object.ts';
import type { Inputs } from '../runtime/resolve/inputs.ts';
import { Problem } from '../runtime/schema/problem.ts';
import type { SourceSpec } from '../runtime/schema/source-fields.ts';
import type { Log } from '../runtime/telemetry/log.ts';
import { callAuthor, maskOf, secretValuesIn, type Step } from './author-code.ts';
import type { SourceDefinition } from './definition.ts';
import type { EventDefaults } from './event.ts';
import { Failures } from './failures.ts';
import { LeaseRoom } from './lease-room.ts';
import { OwnStatus } from './own-status.ts';
import { type CallListener, type Ending, RunCall } from './run-call.ts';
import { SavedState } from './saved-state.ts';
import { describeError, framesOf, logOfSource } from './source-log.ts';
import type { KitStatus } from './status.ts';

export interface KitTypes {
  source: { spec: SourceSpec; defaults: EventDefaults };
  prepared: true;
  status: KitStatus;
  plan: Plan<KitTypes>;
}

/** How long a new owner waits for its watch to bring the checkpoint that the Lease says is in the status. */
const STATUS_WAIT_MS = 5000;
const RECOVERY_CHECK_MS = 1000;
/** For `initialCheckpoint` and `finalize`, which a user waits for. `run` may last for ever. */
const STEP_TIMEOUT_MS = 60_000;
const RETURNED_EARLY = Problem.at(
  ['spec'],
  'RunFailed',
  "send was called after run had returned; if a listener sends, end run with: await once(signal, 'abort')",
);
/** Without `finalize`, the controller may not patch its sources, and so cannot remove a finalizer that it once added. */
const NO_FINALIZE = Problem.at(
  ['spec'],
  'FinalizeFailed',
  'this controller has no finalize; install one that has, or give up by removing metadata.finalizers',
);
/** Every source of a bucket stops when its handover is planned, so none may keep the others waiting for long. */
const HANDOVER_DELAY_MS = 20_000;

export class KitWorker implements Worker<KitTypes> {
  readonly uid: string;
  readonly #log: Log;
  readonly #state: SavedState;
  readonly #room: LeaseRoom;
  readonly #ownStatus: OwnStatus;
  readonly #failures = new Failures();
  #inputs: Inputs<KitTypes> | undefined;
  #call: RunCall | undefined;
  #hasCalledAuthor = false;
  #isFinalized = false;
  /** Between calls, this timer delays the next one. During a call, it checks for a recovery or a timeout. */
  #cancelTimer: Cancel | undefined;

  constructor(
    private readonly definition: SourceDefinition,
    private readonly eventMemory: Quota,
    object: SourceObject<KitStatus>,
    private readonly context: WorkerContext,
  ) {
    const { metadata, status } = object;
    this.uid = metadata.uid;
    this.#log = logOfSource(context.log, keyOf(object));
    this.#state = new SavedState(context.takeCheckpoint());
    this.#state.readStatus(status?.progress, false);
    this.#room = new LeaseRoom(this.#state, context, this.#log);
    this.#ownStatus = new OwnStatus(definition, status);
    if (this.#state.isBehind) this.#after(STATUS_WAIT_MS, () => this.#keepRunning());
  }

  get inFlight(): number {
    return this.#call?.sending.outbox.inFlight ?? 0;
  }

  observe(status: KitStatus | undefined): void {
    const wasWaiting = this.#state.isBehind && !this.#hasCalledAuthor;
    this.#state.readStatus(status?.progress, this.#hasCalledAuthor);
    if (wasWaiting && !this.#state.isBehind) this.#stopTimer();
  }

  plan(inputs: Inputs<KitTypes>): Plan<KitTypes> {
    const { object, source } = inputs;
    const failure = this.#needsNewCall(inputs) ? undefined : this.#failures.problem;
    return {
      inputs,
      fields: {
        ...this.#ownStatus.fields,
        ceAttributes: source && this.definition.eventTypes.map((type) => ({ type, source: source.defaults.source })),
        progress: this.#state.progress,
      },
      problem: isDeleted(object) && this.definition.finalize === undefined ? NO_FINALIZE : failure,
      isStarting: this.#nextStep(inputs) === 'initialCheckpoint',
      completed: this.#state.hasCompleted(generationOf(object))
        ? { status: 'True', reason: 'RunReturned', message: 'the source has no more to send' }
        : { status: 'False', reason: 'NotFinished' },
      isSuspended: source?.spec.suspend === true,
      mustBeStored: this.#state.isFirstUnstored || (this.context.handover === 'planned' && this.#room.isAtRisk),
      needsFinalizer: this.#needsFinalizer(inputs),
    };
  }

  follow({ inputs }: Plan<KitTypes>): void {
    if (this.#needsNewCall(inputs) || inputs.source === undefined) {
      // An edit may have mended the source, so it does not wait out a backoff.
      if (this.#failures.problem !== undefined) this.#stopTimer();
      this.#failures.clear();
      this.#call?.abort();
    }
    this.#inputs = inputs;
    this.#call?.useSink(inputs.sink);
    this.#keepRunning();
  }

  read(): Reading {
    return { backlog: this.#call?.sending.backlog ?? 0, hasFailures: this.#call?.sending.outbox.hasFailures ?? false };
  }

  stop(): void {
    this.#inputs = undefined;
    this.#stopTimer();
    this.#call?.stop();
  }

  // The Lease and handovers.

  get handoverDelayMs(): number {
    return this.#call !== undefined || this.#room.isAtRisk ? HANDOVER_DELAY_MS : 0;
  }

  onHandoverPlanned(maxBytes: number): void {
    this.#room.maxBytes = maxBytes;
    this.#call?.abort();
    if (this.#room.isAtRisk) this.context.onChange();
  }

  checkpoint(maxBytes: number): Uint8Array | undefined {
    return this.#room.entry(maxBytes);
  }

  onLeftOut(): void {
    this.#room.onLeftOut();
  }

  // Deciding what to call.

  /** The source was edited or deleted, or one of its Secrets has changed. */
  #needsNewCall(inputs: Inputs<KitTypes>): boolean {
    const compared = (each: Inputs): unknown => [editionOf(each.object), isDeleted(each.object), secretValuesIn(each)];
    return this.#inputs !== undefined && !isDeepStrictEqual(compared(this.#inputs), compared(inputs));
  }

  #nextStep({ object, source, sink, secrets }: Inputs<KitTypes>): Step | undefined {
    if (source === undefined) return undefined;
    if (isDeleted(object)) return this.#isFinalized || secrets === undefined ? undefined : 'finalize';
    if (sink === undefined || source.spec.suspend || this.#state.hasCompleted(generationOf(object))) return undefined;
    const lacksCheckpoint = !this.#state.hasCheckpoint && !this.#state.isBehind;
    return this.definition.initialCheckpoint && lacksCheckpoint ? 'initialCheckpoint' : 'run';
  }

  /** A source that can run, or has run, needs it until `finalize` has ended. Undefined leaves the finalizer as it is. */
  #needsFinalizer({ object, sink }: Inputs<KitTypes>): boolean | undefined {
    if (this.definition.finalize === undefined) return undefined;
    if (isDeleted(object)) return !this.#isFinalized;
    return sink !== undefined || this.#state.hasProgress ? true : undefined;
  }

  #keepRunning(): void {
    const inputs = this.#inputs;
    const isWaiting = this.#call !== undefined || this.#cancelTimer !== undefined || this.context.handover !== 'none';
    if (inputs?.source === undefined || isWaiting || this.#failures.problem === RETURNED_EARLY) return;
    // If `run` started from a checkpoint that a crash then lost, the next owner would start from a later one.
    if (this.definition.initialCheckpoint && this.#state.isFirstUnstored) return;
    const step = this.#nextStep(inputs);
    if (step !== undefined) this.#start(step, inputs, inputs.source);
  }

  // One call.

  #start(step: Step, inputs: Inputs<KitTypes>, { spec, defaults }: KitTypes['source']): void {
    const { definition, context } = this;
    if (this.#state.isBehind)
      this.#log.warn('the latest checkpoint is missing from the status; events may be repeated');
    this.#hasCalledAuthor = true;
    const mask = maskOf(inputs);
    const log = logOfSource(context.log, keyOf(inputs.object), mask);
    const call = new RunCall(context, this.eventMemory, log, defaults, { mask, ...this.#listenerFor(step, inputs) });
    this.#call = call;
    call.useSink(inputs.sink);
    if (step !== 'run') this.#after(STEP_TIMEOUT_MS, () => call.fail(new Error('it took more than a minute')));
    else if (this.#failures.problem !== undefined) this.#awaitRecovery(call, this.#state.sent);

    const setStatus = (fields: object): void => {
      const change = call.isRunning ? this.#ownStatus.set(fields, mask) : undefined;
      if (change !== undefined) context.onProgress(change === 'fields');
    };
    const { checkpoint } = this.#state;
    call.start((controls) =>
      callAuthor(definition, step, inputs, context, { ...controls, spec, checkpoint, log, setStatus }),
    );
  }

  #listenerFor(step: Step, inputs: Inputs<KitTypes>): Omit<CallListener, 'mask'> {
    const startMs = this.context.clock.monotonicMs();
    return {
      onCheckpoint: (json) => {
        const isFirst = !this.#state.hasCheckpoint;
        this.#state.save(json);
        if (isFirst) this.context.onChange();
        else this.context.onProgress();
      },
      onFailure: (problem) => this.context.onFailure(problem),
      onSettled: (settled) => {
        this.#state[settled.outcome === 'sent' ? 'sent' : 'failed'] += settled.count;
        this.context.onSettled(settled);
      },
      onEnded: (ending) => this.#onEnded(step, inputs, ending, this.context.clock.monotonicMs() - startMs),
      onSendAfterCompletion: () => this.#onSendAfterCompletion(inputs),
    };
  }

  #awaitRecovery(call: RunCall, sentBefore: number, lastedMs: number = RECOVERY_CHECK_MS): void {
    this.#after(RECOVERY_CHECK_MS, () => {
      if (!call.isRunning) return;
      if (!this.#failures.hasRecovered(lastedMs, this.#state.sent > sentBefore)) {
        return this.#awaitRecovery(call, sentBefore, lastedMs + RECOVERY_CHECK_MS);
      }
      this.#failures.clear();
      this.context.onChange();
    });
  }

  #onEnded(step: Step, inputs: Inputs<KitTypes>, ending: Ending, lastedMs: number): void {
    this.#call = undefined;
    this.#stopTimer();
    if (ending === 'completed') {
      this.#failures.clear();
      if (step === 'run') this.#state.complete(generationOf(inputs.object));
      if (step === 'finalize') this.#isFinalized = true;
    } else if (ending !== 'aborted' && !this.#needsNewCall(inputs)) {
      this.#onFailed(step, inputs, ending.error, lastedMs);
    }
    this.#keepRunning();
    this.context.onChange();
  }

  #onFailed(step: Step, inputs: Inputs<KitTypes>, error: unknown, lastedMs: number): void {
    const cause = describeError(error, maskOf(inputs));
    if (step === 'finalize' && inputs.secrets instanceof Problem) void this.#giveUpIfNamespaceIsDeleted(cause);
    const reason = step === 'finalize' ? 'FinalizeFailed' : 'RunFailed';
    const delayMs = this.#failures.add(Problem.at(['spec'], reason, `${step} failed: ${cause}`), lastedMs);
    this.#log.warn({ cause, delayMs, stack: framesOf(error) }, `${step} failed`);
    // The cause may be a password that has just been rotated.
    inputs.sink?.endpoint.onUnauthorized?.();
    this.#after(delayMs, () => this.#keepRunning());
  }

  /** Such a namespace has lost its Secrets for good, and must not be held up. In any other, a user can restore them. */
  async #giveUpIfNamespaceIsDeleted(cause: string): Promise<void> {
    // If the API server does not answer, the next failure asks again.
    if (!(await this.context.isNamespaceDeleted().catch(() => false))) return;
    this.#isFinalized = true;
    this.#log.warn({ cause }, 'finalize is given up, because the namespace is being deleted and a Secret is gone');
    this.context.onChange();
  }

  /** Another call would only leave another listener behind, so none is made until an edit or a restart. */
  #onSendAfterCompletion({ object }: Inputs<KitTypes>): void {
    if (this.#inputs === undefined || !this.#state.hasCompleted(generationOf(object))) return;
    if (generationOf(this.#inputs.object) !== generationOf(object)) return;
    this.#state.complete(0);
    this.#failures.problem = RETURNED_EARLY;
    this.#log.warn({ cause: RETURNED_EARLY.message }, 'run failed');
    this.context.onChange();
  }

  #after(delayMs: number, callback: () => void): void {
    this.#cancelTimer = this.context.clock.after(delayMs, () => {
      this.#cancelTimer = undefined;
      callback();
    });
  }

  #stopTimer(): void {
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
  }
}

function generationOf({ metadata }: SourceObject): number {
  return metadata.generation ?? 1;
}

function isDeleted({ metadata }: SourceObject): boolean {
  return metadata.deletionTimestamp !== undefined;
}

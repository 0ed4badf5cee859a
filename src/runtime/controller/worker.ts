// The contract between the runtime and the code that runs one source. A worker exists on the replica that owns its
// source, Ready or not, from the first reconcile there until the source is deleted or handed over.
import type { Clock } from '../clock.ts';
import type { Scheduler, Sender } from '../delivery/scheduler.ts';
import type { Notice } from '../kube/recorder.ts';
import type { Inputs, SpecTypes } from '../resolve/inputs.ts';
import type { Problem } from '../schema/problem.ts';
import type { Handover, Member } from '../sharding/bucket.ts';
import type { Health } from '../status/health.ts';
import type { Settled } from '../status/losses.ts';
import type { WorkerReport } from '../status/status.ts';
import type { Log } from '../telemetry/log.ts';

export interface KindTypes extends SpecTypes {
  plan: Plan<SpecTypes>;
}

/** What a worker would do, and what the status would say then. A kind adds whatever its `follow` needs. */
export interface Plan<T extends SpecTypes> extends WorkerReport<T> {
  /** The worker may follow it only once it is in the status, because every replica must agree on it. */
  mustBeStored: boolean;
  /** For a kind with a finalizer: true before the worker creates anything to clean up, and false once it has cleaned up. */
  needsFinalizer?: boolean;
}

/** How a source's events stand at this moment. */
export interface Reading {
  /** How many are due and not settled. */
  backlog: number;
  /** Some wait for a retry. */
  hasFailures: boolean;
  /** Set if they are too far behind for the source to count as delivering, even though none has failed. */
  lag?: Problem;
  nextDueMs?: number;
  /** Set for a job: a source that keeps a history of its runs. */
  job?: JobReading;
  /** Time has brought something that the status should show soon. */
  hasNews?: boolean;
}

/** Both times are cleared by the next success, and survive a change of replica. */
export interface JobReading {
  /** When its sends began to fail. Cancelling the runs that fail clears it too. */
  failingSinceMs: number | undefined;
  /** When a run was last given up, dead-lettered or skipped. One that a user cancelled does not count. */
  givenUpAtMs: number | undefined;
  /** A request to its sink is open. */
  isRunning: boolean;
}

export interface Worker<T extends KindTypes> extends Member {
  /** Takes in the status as it is stored now. The runtime calls it before each `plan`, and after each write. */
  observe(status: T['status'] | undefined): void;
  /** Changes nothing. */
  plan(inputs: Inputs<T>): T['plan'];
  follow(plan: T['plan']): void;
  /** Changes nothing. It is called often, so it must be quick. */
  read(): Reading;
  /** Breaks off all that it does, for good. */
  stop(): void;
}

export interface WorkerContext extends Sender {
  readonly clock: Clock;
  readonly log: Log;
  readonly scheduler: Scheduler;
  /** For requests other than events. It keeps to the deny list, the proxies and the trust bundles. */
  readonly fetch: typeof fetch;
  readonly health: Health;
  readonly handover: Handover;
  /** While a handover is planned: how long a request may take that is to start now. */
  readonly drainAllowanceMs: number;
  /** What the previous owner's worker last gave as its checkpoint, if that is known. Call it once, at the start. */
  takeCheckpoint(): Uint8Array | undefined;
  /** Asks the API server whether the source's namespace is being deleted. The kind's install must grant that right. */
  isNamespaceDeleted(): Promise<boolean>;
  /** Asks for a reconcile, because the worker would now make another plan. */
  onChange(): void;
  /** Asks for a write of `status.progress`: within seconds if it is urgent, and otherwise whenever there is time. */
  onProgress(isUrgent?: boolean): void;
  /** Records a Kubernetes Event about the source. */
  announce(notice: Notice): void;
  onFirstAttempt(latenessMs: number): void;
  onFailure(problem: Problem): void;
  onSettled(settled: Settled): void;
}

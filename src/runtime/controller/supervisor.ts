// Stands between the reconcile loop and one source's worker, and does what is the same for every kind: it says when the
// worker may send, and it keeps the source's health, from which the Delivering condition comes.
import { formatTime } from '../../formats/datetime.ts';
import type { Clock } from '../clock.ts';
import type { Scheduler } from '../delivery/scheduler.ts';
import type { Notice, Subject } from '../kube/recorder.ts';
import { editionOf, type SourceObject } from '../kube/source-object.ts';
import type { Inputs } from '../resolve/inputs.ts';
import type { Problem } from '../schema/problem.ts';
import { findCondition, isReady } from '../schema/source-status.ts';
import type { Bucket, Handover } from '../sharding/bucket.ts';
import { type Cause, Health } from '../status/health.ts';
import type { Settled } from '../status/losses.ts';
import type { Report } from '../status/status.ts';
import type { JobTrouble } from '../telemetry/job-series.ts';
import type { Log } from '../telemetry/log.ts';
import type { SourceKind } from './kind.ts';
import { type Stall, stallIn, troubleOf } from './trouble.ts';
import type { KindTypes, Reading, Worker, WorkerContext } from './worker.ts';

/** What all supervisors of a process share. */
export interface Services {
  clock: Clock;
  log: Log;
  scheduler: Scheduler;
  fetch: typeof fetch;
  onChange(key: string): void;
  onProgress(key: string, isUrgent: boolean): void;
  onFirstAttempt(latenessMs: number): void;
  onSettled(source: Subject, settled: Settled): void;
  /** Records a Kubernetes Event, if there is a cluster. */
  announce?(source: Subject, notice: Notice): void;
  isNamespaceDeleted?(namespace: string): Promise<boolean>;
}

/** What a source needs of the bucket that it runs in. */
export type Ownership = Pick<Bucket, 'maySend' | 'handover' | 'inheritedCheckpoint'> &
  Partial<Pick<Bucket, 'isStalled' | 'drainAllowanceMs'>>;

const LEASE_EXPIRED = {
  reason: 'LeaseExpired',
  message: 'its replica has stopped sending, because the API server does not let it renew its Lease',
};

export class Supervisor<T extends KindTypes> implements WorkerContext, Subject {
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly health: Health;
  readonly worker: Worker<T>;
  /** The edition of the spec that the API server has now. Undefined once the source is deleted. */
  latestEdition: string | undefined;
  /** These six are for metrics. The first three are as of the last `check`. */
  backlog = 0;
  hasObstacle = false;
  trouble: JobTrouble | undefined;
  wantsMetrics = false;
  isReady = false;
  hasStarted = false;
  #stall: Stall | undefined;
  #followedEdition: string | undefined;
  #storedDeliveringReason: string | undefined;
  #hasAskedForProgress = false;
  #isStopped = false;

  constructor(
    kind: SourceKind<T>,
    object: SourceObject<T['status']>,
    readonly ownership: Ownership,
    private readonly services: Services,
  ) {
    ({ namespace: this.namespace, name: this.name, uid: this.uid } = object.metadata);
    this.latestEdition = editionOf(object);
    this.health = new Health(object.status);
    this.worker = kind.createWorker(object, this);
  }

  observe(status: T['status'] | undefined): void {
    this.isReady = isReady(status);
    this.hasStarted ||= this.isReady;
    this.#storedDeliveringReason = findCondition(status?.conditions, 'Delivering')?.reason;
    this.#stall = stallIn(status);
    this.worker.observe(status);
  }

  /** The worker's plan, with the source's health added. */
  plan(inputs: Inputs<T>): T['plan'] & Report {
    const plan = this.worker.plan(inputs);
    const reading = this.worker.read();
    const failure = this.health.failureAt(this.clock.nowMs(), reading.hasFailures);
    return {
      ...plan,
      delivering: this.health.verdictOn(this.#obstacleIn(reading)),
      lastSuccessTime: formatTime(this.health.lastSuccessMs || undefined),
      lastError: (plan.problem ?? failure)?.message,
    };
  }

  follow(plan: T['plan']): void {
    if (this.#isStopped) return;
    this.#followedEdition = editionOf(plan.inputs.object);
    this.#hasAskedForProgress = false;
    this.worker.follow(plan);
    // Following it may have settled events, as when they had expired. The plan's status does not show those.
    if (this.#hasAskedForProgress) this.onChange();
  }

  /** Notices the changes that come with time and not with an event, as when a source falls behind or has recovered. */
  check(): void {
    const reading = this.worker.read();
    const cause = this.#obstacleIn(reading);
    this.backlog = reading.backlog;
    // A failure stays in the status until the next success, which may never come. It counts only while events wait.
    this.hasObstacle = cause !== undefined && (reading.backlog > 0 || reading.lag !== undefined);
    if (reading.job || this.wantsMetrics || this.trouble) this.#checkForTrouble(reading);
    if (reading.hasNews || cause?.reason !== this.#storedDeliveringReason) this.onProgress(true);
    else if (reading.backlog > 0) this.onProgress();
  }

  stop(): void {
    this.#isStopped = true;
    this.worker.stop();
  }

  /** Why the source is not delivering, if it is not. */
  #obstacleIn({ backlog, hasFailures, lag }: Reading): Cause | undefined {
    if (this.ownership.isStalled && backlog > 0) return LEASE_EXPIRED;
    return this.health.failureAt(this.clock.nowMs(), hasFailures) ?? lag;
  }

  /** A source that asks for metrics is watched as a job is. Once it has been in trouble, its recovery is reported too. */
  #checkForTrouble(reading: Reading): void {
    const times = troubleOf(reading, this.#stall, this.health.lastSuccessMs, this.clock.nowMs());
    if (!times.failingSinceMs && !times.givenUpAtMs && !this.trouble) return;
    this.trouble = { namespace: this.namespace, name: this.name, ...times };
  }

  // What the worker sees.

  get clock(): Clock {
    return this.services.clock;
  }

  get log(): Log {
    return this.services.log;
  }

  get scheduler(): Scheduler {
    return this.services.scheduler;
  }

  get fetch(): typeof fetch {
    return this.services.fetch;
  }

  get handover(): Handover {
    return this.ownership.handover;
  }

  get drainAllowanceMs(): number {
    return this.ownership.drainAllowanceMs ?? 0;
  }

  /** An edit stops the source at once, however long its reconcile takes, so nothing is sent from an old spec. */
  maySend(): boolean {
    return this.#followedEdition === this.latestEdition && this.ownership.maySend();
  }

  takeCheckpoint(): Uint8Array | undefined {
    return this.ownership.inheritedCheckpoint(this.uid);
  }

  async isNamespaceDeleted(): Promise<boolean> {
    return this.services.isNamespaceDeleted?.(this.namespace) ?? false;
  }

  onChange(): void {
    this.services.onChange(`${this.namespace}/${this.name}`);
  }

  onProgress(isUrgent: boolean = false): void {
    if (this.#isStopped || (this.#hasAskedForProgress && !isUrgent)) return;
    this.#hasAskedForProgress = true;
    this.services.onProgress(`${this.namespace}/${this.name}`, isUrgent);
  }

  announce(notice: Notice): void {
    this.services.announce?.(this, notice);
  }

  onFirstAttempt(latenessMs: number): void {
    this.services.onFirstAttempt(latenessMs);
  }

  onFailure(problem: Problem): void {
    const isNews = this.health.onFailure(problem, this.clock.nowMs());
    this.onProgress(isNews);
  }

  onSettled(settled: Settled): void {
    if (settled.outcome === 'sent') this.health.onSuccess(this.clock.nowMs());
    this.services.onSettled(this, settled);
    this.onProgress();
  }
}

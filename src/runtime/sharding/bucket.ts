// A sixteenth of all sources, and the Lease that says which replica runs them. Each write of the Lease carries their
// checkpoints. A checkpoint is never ahead of the truth, so the next holder may repeat an event but cannot miss one.
import { type Clock, sleep } from '../clock.ts';
import type { Leases, WriteResult } from '../kube/leases.ts';
import type { Log } from '../telemetry/log.ts';
import {
  checkpointId,
  type Checkpoints,
  checkpointsThatFit,
  decodeCheckpoints,
  encodeCheckpoints,
  fairCheckpointBytes,
} from './checkpoint-format.ts';

/** This bounds the repeats after a crash. It also sets the rate of Lease writes. */
export const RENEW_INTERVAL_MS = 3400;
export const RETRY_INTERVAL_MS = 500;
/** How long a holder goes on sending while it cannot reach the API server. */
export const OUTAGE_GRACE_MS = 300_000;
/** The longest that members can delay a handover. The pod's grace period follows from it. */
export const MAX_DRAIN_MS = 300_000;
/** How long a release waits for answers, once all sending has stopped. */
const LAST_ANSWERS_MS = 1000;
/** A wait that has lasted longer than that is checked less often. */
const POLL_MS = { atFirst: 10, later: 100 };
const RELEASE_ATTEMPTS = 10;
const RELEASE_RETRY_MS = 100;
/** By then the holder has seen every source that exists, so a checkpoint that none has claimed is a deleted one's. */
const KEEP_INHERITED_MS = 300_000;

/** While a handover is `planned`, sources still send. Once it is `final`, the next checkpoint is the last. */
export type Handover = 'none' | 'planned' | 'final';

/** What a bucket needs of a source that runs in it. */
export interface Member {
  readonly uid: string;
  readonly inFlight: number;
  /** How long it would like a planned handover to wait for it, counted from the plan. 0 once it is ready. */
  readonly handoverDelayMs: number;
  /** If it delays a handover for open requests: when the oldest of them started. */
  readonly openSinceMs?: number;
  /** All that its next owner needs, in `maxBytes` if it can. Undefined if it has nothing to add to what it inherited. */
  checkpoint(maxBytes: number): Uint8Array | undefined;
  /** The checkpoint that it has just given was over `maxBytes`, and the Lease had no room for it. */
  onLeftOut?(): void;
  /** `maxBytes` is what its last checkpoint will be asked to fit in. */
  onHandoverPlanned?(maxBytes: number): void;
}

export interface BucketContext {
  clock: Clock;
  log: Log;
  leases: Leases;
  identity: string;
  annotation: string;
  membersOf(bucket: Bucket): Member[];
  migrateCheckpoints(annotation: string): Checkpoints | undefined;
  /** The bucket was gained or lost. */
  onHandover(bucket: Bucket): void;
  /** Its sources may send again, after a time in which they could not. */
  onResume(bucket: Bucket): void;
}

export class Bucket {
  state: 'elsewhere' | 'acquiring' | 'held' = 'elsewhere';
  isReleasing = false;
  handover: Handover = 'none';
  /**
   * While a handover is planned: how long a request may take that is to start now. It is the age of the oldest open
   * request. That one will probably stay open for as long again, so a quicker one does not delay the handover.
   */
  drainAllowanceMs = 0;
  /** The operation on the Lease that is under way, if there is one. */
  pending: Promise<void> | undefined;
  /** On the monotonic clock, like the times below: when the Lease may next be written. */
  writeAtMs = 0;
  /** Its sources have stopped, because the Lease could not be renewed for the whole grace period. */
  isStalled = false;
  #acquiredAtMs = 0;
  #confirmedAtMs = 0;
  #sendUntilMs = 0;
  /** From earlier holders, for the sources that have given no checkpoint of their own here. */
  #inherited: Checkpoints = new Map();

  constructor(
    readonly index: number,
    readonly leaseName: string,
    private readonly context: BucketContext,
  ) {}

  get isMine(): boolean {
    return this.state === 'held';
  }

  /** False after a pause of the process that outlasted the Lease, until the API server has been asked. */
  maySend(): boolean {
    return this.isMine && this.handover !== 'final' && this.context.clock.monotonicMs() < this.#sendUntilMs;
  }

  inheritedCheckpoint(uid: string): Uint8Array | undefined {
    return this.#inherited.get(checkpointId(uid));
  }

  /** Gives the bucket up the moment that its Lease names someone else, or nobody. */
  checkHolder(): void {
    const lease = this.context.leases.get(this.leaseName);
    if (!this.isMine || lease === undefined || lease.spec.holderIdentity === this.context.identity) return;
    this.state = 'elsewhere';
    this.isStalled = false;
    this.#inherited.clear();
    this.context.onHandover(this);
  }

  /** Buckets that are acquired together get different first delays, so that their renewals are spread out. */
  async acquire(firstRenewalMs: number): Promise<void> {
    const { context } = this;
    this.state = 'acquiring';
    const stored = context.leases.get(this.leaseName)?.metadata.annotations?.[context.annotation] ?? '';
    this.#inherited = decodeCheckpoints(stored) ?? context.migrateCheckpoints(stored) ?? new Map();
    this.#acquiredAtMs = context.clock.monotonicMs();
    const result = await this.#write(context.identity);
    this.state = result === 'written' ? 'held' : 'elsewhere';
    if (!this.isMine) return this.#inherited.clear();
    this.writeAtMs = this.#acquiredAtMs + firstRenewalMs;
    context.onHandover(this);
  }

  async renew(): Promise<void> {
    await this.#write(this.context.identity);
  }

  /** Waits this long, and for the members that ask for it. Then it stops all sending, stores the checkpoints and lets go. */
  async release(delayMs: number): Promise<void> {
    this.isReleasing = true;
    await this.#waitWhile(delayMs, () => true);
    this.handover = 'planned';
    const members = this.context.membersOf(this);
    const maxBytes = fairCheckpointBytes(members.length + this.#inherited.size);
    for (const member of members) member.onHandoverPlanned?.(maxBytes);
    const jobs = members.filter(({ openSinceMs = Infinity }) => openSinceMs < Infinity).length;
    if (jobs > 0) this.context.log.info({ lease: this.leaseName, jobs }, 'waiting for open requests before a handover');
    await this.#waitWhile(MAX_DRAIN_MS, (waitedMs) => this.#isDraining(waitedMs));
    this.handover = 'final';
    this.drainAllowanceMs = 0;
    await this.#waitWhile(LAST_ANSWERS_MS, () => this.context.membersOf(this).some(({ inFlight }) => inFlight > 0));

    const giveUpAtMs = this.context.clock.monotonicMs() + LAST_ANSWERS_MS;
    for (let attempts = 0; attempts < RELEASE_ATTEMPTS && this.isMine; attempts++) {
      // A conflict that leaves the bucket ours was with a late write of our own, and is retried at once.
      if ((await this.#write(undefined)) !== 'unreachable') continue;
      if (this.context.clock.monotonicMs() >= giveUpAtMs) break;
      await sleep(this.context.clock, RELEASE_RETRY_MS);
    }
    this.handover = 'none';
    this.isReleasing = false;
    if (this.isMine) this.context.onResume(this);
  }

  /** True if some member still delays the handover. It also brings `drainAllowanceMs` up to date. */
  #isDraining(waitedMs: number): boolean {
    const busy = this.context.membersOf(this).filter(({ handoverDelayMs }) => waitedMs < handoverDelayMs);
    const oldestMs = busy.reduce((least, { openSinceMs = Infinity }) => Math.min(least, openSinceMs), Infinity);
    this.drainAllowanceMs = Math.max(0, Math.min(this.context.clock.nowMs() - oldestMs, MAX_DRAIN_MS - waitedMs));
    return busy.length > 0;
  }

  async #waitWhile(longestMs: number, isBusy: (waitedMs: number) => boolean): Promise<void> {
    const { clock } = this.context;
    const startMs = clock.monotonicMs();
    for (let waitedMs = 0; waitedMs < longestMs && this.isMine; waitedMs = clock.monotonicMs() - startMs) {
      if (!isBusy(waitedMs)) return;
      if (this.handover !== 'final' && clock.monotonicMs() >= this.writeAtMs) await this.renew();
      else await sleep(clock, waitedMs < LAST_ANSWERS_MS ? POLL_MS.atFirst : POLL_MS.later);
    }
  }

  async #write(holder: string | undefined): Promise<WriteResult> {
    const { leases, clock, annotation } = this.context;
    const [startMs, durationMs] = [clock.monotonicMs(), leases.durationMs];
    const annotations = { [annotation]: this.#encodeCheckpoints(startMs) };
    // Measure the Lease from when the request started. If the process froze meanwhile, the answer is already stale.
    const extend = (): void => {
      this.#sendUntilMs = Math.min(startMs + durationMs, this.#confirmedAtMs + OUTAGE_GRACE_MS);
    };
    // Sources that are sending go on while a slow API server takes its time to answer.
    if (this.maySend()) extend();
    const result = await leases.write(this.leaseName, holder, { annotations });
    const wasSending = this.maySend();
    if (result === 'written') this.#confirmedAtMs = startMs;
    if (result !== 'conflict') extend();
    this.isStalled =
      this.isMine && result !== 'written' && clock.monotonicMs() >= this.#confirmedAtMs + OUTAGE_GRACE_MS;
    this.writeAtMs = result === 'written' && holder ? startMs + RENEW_INTERVAL_MS : startMs + RETRY_INTERVAL_MS;
    this.checkHolder();
    if (!wasSending && this.maySend()) this.context.onResume(this);
    return result;
  }

  #encodeCheckpoints(monotonicMs: number): string {
    const members = this.context.membersOf(this);
    const isPruning = monotonicMs - this.#acquiredAtMs > KEEP_INHERITED_MS;
    const checkpoints: Checkpoints = new Map(isPruning ? [] : this.#inherited);
    const maxBytes = fairCheckpointBytes(Math.max(members.length, checkpoints.size));
    for (const member of members) {
      const id = checkpointId(member.uid);
      const own = member.checkpoint(maxBytes);
      if (own !== undefined) this.#inherited.delete(id);
      const checkpoint = own ?? this.#inherited.get(id);
      if (checkpoint !== undefined) checkpoints.set(id, checkpoint);
    }
    const fitting = checkpointsThatFit(checkpoints);
    if (fitting.size < checkpoints.size) {
      for (const member of members) if (!fitting.has(checkpointId(member.uid))) member.onLeftOut?.();
    }
    return encodeCheckpoints(fitting);
  }
}

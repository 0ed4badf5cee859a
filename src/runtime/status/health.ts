// Whether a source's events arrive. A failure shows at once and a recovery only once it has lasted, so that a flaky
// sink does not turn each event into a status write.
import type { Problem } from '../schema/problem.ts';
import { findCondition, type SourceStatus } from '../schema/source-status.ts';
import type { Verdict } from './conditions.ts';

export type Cause = Pick<Problem, 'reason' | 'message'>;

/** A recovery needs a success, and then this long with no failure. */
const QUIET_MS = 2000;
const MIN_TIME_BETWEEN_RECOVERIES_MS = 10_000;

/** These reasons are no failures, and need no success to end them. Each replica sees for itself whether they hold. */
const DELAYS = ['Lagging', 'ClockBehind', 'LeaseExpired'];

export class Health {
  /** 0 before the first. It starts as a number, so that V8 updates it in place and allocates nothing for an event. */
  lastSuccessMs = 0;
  #latestFailure: Cause | undefined;
  #recoversAtMs = Infinity;
  #recoveredAtMs = -Infinity;

  /** Goes on from what an earlier replica knew. */
  constructor(status: SourceStatus | undefined) {
    const { status: delivering, reason = '', message = '' } = findCondition(status?.conditions, 'Delivering') ?? {};
    if (delivering === 'False' && !DELAYS.includes(reason)) this.#latestFailure = { reason, message };
    this.lastSuccessMs = Date.parse(status?.progress?.lastSuccessTime ?? '') || 0;
  }

  /** The latest failure, unless the source has recovered. It does not recover while some event waits for a retry. */
  failureAt(nowMs: number, hasFailures: boolean): Cause | undefined {
    return nowMs >= this.#recoversAtMs && !hasFailures ? undefined : this.#latestFailure;
  }

  /** The Delivering condition, given what is wrong, if anything. */
  verdictOn(cause: Cause | undefined): Verdict {
    if (cause !== undefined) return { status: 'False', reason: cause.reason, message: cause.message };
    return { status: this.lastSuccessMs > 0 ? 'True' : 'Unknown' };
  }

  onSuccess(nowMs: number): void {
    this.lastSuccessMs = nowMs;
    if (this.#latestFailure === undefined || this.#recoversAtMs < Infinity) return;
    this.#recoversAtMs = Math.max(nowMs + QUIET_MS, this.#recoveredAtMs + MIN_TIME_BETWEEN_RECOVERIES_MS);
  }

  /** Returns true if the source was not failing before. */
  onFailure(problem: Problem, nowMs: number): boolean {
    const isNew = this.failureAt(nowMs, false) === undefined;
    if (nowMs >= this.#recoversAtMs) this.#recoveredAtMs = this.#recoversAtMs;
    this.#latestFailure = problem;
    this.#recoversAtMs = Infinity;
    return isNew;
  }
}

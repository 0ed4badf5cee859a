// Whether a source's events arrive. A failure shows at once and a recovery only once it has lasted, so that a flaky
// sink does not turn each event into a status write.
import type { Problem } from '../schema/problem.ts';

/** The reason and message of the latest failure, or else whether anything has ever been delivered. */
export type HealthState = Pick<Problem, 'reason' | 'message'> | 'delivering' | 'unknown';

/** A recovery needs a success, and then this long with no failure. */
const QUIET_MS = 2000;
const MIN_TIME_BETWEEN_RECOVERIES_MS = 10_000;

export class Health {
  /** 0 before the first. It starts as a number, so that V8 updates it in place and allocates nothing for an event. */
  lastSuccessMs = 0;
  #state: HealthState;
  #recoversAtMs = Infinity;
  #recoveredAtMs = -Infinity;

  /** Goes on from what an earlier replica knew. */
  constructor(state: HealthState, lastSuccessMs: number) {
    this.#state = state;
    this.lastSuccessMs = lastSuccessMs;
  }

  /** A source does not recover while some event still waits for a retry. */
  stateAt(nowMs: number, hasFailures: boolean): HealthState {
    if (nowMs >= this.#recoversAtMs && !hasFailures) {
      this.#state = 'delivering';
      this.#recoveredAtMs = nowMs;
      this.#recoversAtMs = Infinity;
    }
    return this.#state;
  }

  onSuccess(nowMs: number): void {
    this.lastSuccessMs = nowMs;
    if (typeof this.#state === 'string') {
      this.#state = 'delivering';
    } else if (this.#recoversAtMs === Infinity) {
      this.#recoversAtMs = Math.max(nowMs + QUIET_MS, this.#recoveredAtMs + MIN_TIME_BETWEEN_RECOVERIES_MS);
    }
  }

  /** Returns true if the source was not failing before. */
  onFailure(problem: Problem): boolean {
    const isNew = typeof this.#state === 'string';
    this.#state = problem;
    this.#recoversAtMs = Infinity;
    return isNew;
  }
}

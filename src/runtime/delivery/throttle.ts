// One source's view of one endpoint: whether it is down, and how soon it may be tried again.
//
// Retries share one timer, so a thousand waiting events load a failing endpoint no more than one does. A request that
// waited for the timer is a probe. Each retry that succeeds earns credits for a few more that need not wait, which is
// how the failed events drain once the endpoint is back.
import { type Failure, probeWaitMs, type RetryPolicy, SLOW_ANSWER_MS } from './retry-policy.ts';

/** When this many events fail with no success between them, the endpoint is taken to be at fault, not the events. */
const FAILURES_IN_A_ROW = 4;
const CREDITS_PER_SUCCESS = 4;
const MAX_CREDITS = 64;
/** A probe that is open for this long has reached an endpoint that works on it. Connecting would have failed by then. */
const PROBE_PATIENCE_MS = SLOW_ANSWER_MS + 2000;

export interface Attempt {
  /** The event has failed at this endpoint before. */
  isRetry: boolean;
  isProbe: boolean;
}

export class Throttle {
  /** When the timer next lets a probe through. Infinity while one is open. */
  nextProbeAtMs = 0;
  /** Until then the endpoint is down, and gets only probes. */
  downUntilMs = 0;
  /** The end of the wait that the endpoint asked for with Retry-After. */
  pausedUntilMs = 0;
  /** How many retries may go without waiting for the timer. */
  credits = 0;
  /** Only first attempts count here, so that one event that always fails cannot take the endpoint down. */
  #failuresInARow: number;
  #failedProbes = 0;

  constructor(failsEverything = false) {
    this.#failuresInARow = failsEverything ? FAILURES_IN_A_ROW : 0;
  }

  get failsEverything(): boolean {
    return this.#failuresInARow >= FAILURES_IN_A_ROW;
  }

  onProbe(nowMs: number): void {
    this.nextProbeAtMs = Infinity;
    this.credits = 0;
    if (this.downUntilMs > nowMs) this.downUntilMs = nowMs + PROBE_PATIENCE_MS;
  }

  onSuccess({ isRetry, isProbe }: Attempt, policy: RetryPolicy, nowMs: number): void {
    if (isRetry || isProbe) {
      this.#failedProbes = 0;
      this.credits = Math.min(MAX_CREDITS, this.credits + CREDITS_PER_SUCCESS);
      this.nextProbeAtMs = nowMs + policy.delayMs;
    }
    if (this.failsEverything) this.nextProbeAtMs = nowMs;
    this.#failuresInARow = this.downUntilMs = 0;
  }

  /** `isAlone`: no other event waits for a retry. */
  onFailure(attempt: Attempt, failure: Failure, isAlone: boolean, policy: RetryPolicy, nowMs: number): void {
    const wasDown = this.downUntilMs > nowMs;
    if (wasDown && !attempt.isProbe) return;
    if (!attempt.isRetry) this.#failuresInARow++;
    // An endpoint that fails in any other way has seen the event. A Broker's healthy subscribers may even have it.
    const isDown = failure === 'unavailable' && this.failsEverything;
    this.downUntilMs = isDown ? Infinity : 0;

    const isFirstFailure = isAlone && !attempt.isRetry && this.nextProbeAtMs < Infinity;
    const startsBackoff = isDown ? !wasDown : isFirstFailure && !attempt.isProbe;
    if (startsBackoff) this.#failedProbes = this.credits = 0;
    else if (attempt.isProbe) this.#failedProbes++;
    else return;
    this.nextProbeAtMs = nowMs + probeWaitMs(policy, this.#failedProbes);
  }
}

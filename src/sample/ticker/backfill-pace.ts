// Keeps the events of a backfill in order. They are all due at once, so each starts only when the one before is
// settled. The waits are bounded, so that one slow or failing event cannot use up the deadline of the rest.
import type { Clock } from '../../runtime/clock.ts';
import type { Outbox, OutboxListener, OutboxOptions } from '../../runtime/delivery/outbox.ts';

/** A request that is still open after this long has surely arrived. */
const SURELY_ARRIVED_MS = 1000;
/** How long an event that finds the sink unavailable holds back the next. An error such as a 500 holds back none. */
const OUTAGE_MS = 300_000;

export class BackfillPace {
  /**
   * Until when an outage holds back the next event. It is set when the sink is first unavailable, and retries do
   * not extend it. It is 0 from when an event is settled until the next starts, and then undefined.
   */
  #heldUntilMs: number | undefined;

  constructor(private readonly clock: Clock) {}

  /** Gives a listener that informs this pace, and then `listener`. */
  watch(listener: OutboxListener): OutboxListener {
    return {
      onFirstAttempt: (latenessMs) => {
        this.#heldUntilMs = undefined;
        listener.onFirstAttempt(latenessMs);
      },
      onAnswer: (range, answer, durationMs) => listener.onAnswer?.(range, answer, durationMs),
      onFailure: (problem, isSinkUnavailable) => {
        if (isSinkUnavailable) this.#heldUntilMs ??= this.clock.nowMs() + OUTAGE_MS;
        listener.onFailure(problem, isSinkUnavailable);
      },
      onSettled: (settlement) => {
        this.#heldUntilMs = 0;
        listener.onSettled(settlement);
      },
    };
  }

  optionsFor(outbox: Outbox): Partial<OutboxOptions> {
    const notBeforeMs = (isRetry: boolean): number => {
      const afterLatestMs = (outbox.lastStartMs ?? -Infinity) + SURELY_ARRIVED_MS;
      // An event that was just given up waits for no retry, so it holds back nothing.
      return isRetry || !outbox.isBusy ? afterLatestMs : Math.max(afterLatestMs, this.#heldUntilMs ?? 0);
    };
    return { startsInOrder: true, notBeforeMs };
  }
}

// Tells an event that the sink cannot process from a sink that can process nothing. Both answer 500, but only the event
// belongs in the dead-letter sink. The evidence is what the sink does with later events.

/** While the sink accepts later events, one that it has failed for this long is at fault. */
const EVENT_PATIENCE_MS = 5000;
/**
 * A `run` that awaits each `send` has no later event, so after this long one event is given up, to try the next. If that
 * fails too, the sink is probably at fault. So the wait doubles each time, until the sink accepts an event.
 */
const FIRST_SINK_PATIENCE_MS = 30_000;

/** Events are known by their number in the series. */
export class Blame {
  /** Of each unsettled event that the sink has failed. */
  readonly #firstErrorMs = new Map<number, number>();
  #highestAccepted = -1;
  #sinkPatienceMs = FIRST_SINK_PATIENCE_MS;
  /** When an event was last given up for lack of evidence. */
  #lastGuessMs = -Infinity;

  onSettled(index: number, isAccepted: boolean): void {
    this.#firstErrorMs.delete(index);
    if (!isAccepted) return;
    this.#highestAccepted = Math.max(this.#highestAccepted, index);
    this.#sinkPatienceMs = FIRST_SINK_PATIENCE_MS;
  }

  /** Takes note that the sink has answered this event with an error. Returns true if the event is to be given up. */
  onError(index: number, nowMs: number): boolean {
    const firstErrorMs = this.#firstErrorMs.get(index) ?? nowMs;
    this.#firstErrorMs.set(index, firstErrorMs);
    if (index < this.#highestAccepted) return nowMs - firstErrorMs >= EVENT_PATIENCE_MS && !this.#failsNewestEvents();

    if (nowMs - Math.max(this.#lastGuessMs, firstErrorMs) < this.#sinkPatienceMs) return false;
    this.#lastGuessMs = nowMs;
    this.#sinkPatienceMs *= 2;
    return true;
  }

  /** Then an outage may have begun while earlier events were still in flight. */
  #failsNewestEvents(): boolean {
    for (const index of this.#firstErrorMs.keys()) if (index > this.#highestAccepted) return true;
    return false;
  }
}

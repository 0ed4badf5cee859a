// Keeps a run from being started while another request of its source may still be at work. It guards a job's runs, and
// every event of a source with `concurrencyPolicy: Forbid`.
//
// - A planned handover waits for the guarded requests that are open, so that the next owner need not repeat them.
// - If it cannot wait long enough, the next owner holds its repeat back until the request would have timed out.
// - Under `Forbid`, each outbox keeps its own events apart, and the gate makes the outboxes take turns.
import type { WorkerContext } from '../../runtime/controller/worker.ts';
import type { Outbox, OutboxOptions } from '../../runtime/delivery/outbox.ts';
import type { RunLog } from './run-log.ts';
import type { Track } from './tick-series.ts';

/** Under `Forbid` a timeout would start a run again that may still be at work, so it comes late. */
export const FORBID_TIMEOUT_MS = 3600_000;

/** During a handover, a run is expected to need twice as long as the slowest that is known, and at least this long. */
const MIN_EXPECTED_MS = 1000;
/** How often a run that a handover holds back asks again. */
const ASK_AGAIN_MS = 100;
/** A handover holds no tick back past this long before its deadline. */
const LAST_CHANCE_MS = 15_000;

export class RunGate {
  /** What it guards: the schedule first, and then the manual runs in the order in which they were accepted. */
  tracks: readonly Track[] = [];
  isForbid = false;
  /** How long a request may stay open. */
  timeoutMs = 0;
  /** How long the latest request took. */
  lastDurationMs = 0;

  constructor(
    private readonly context: WorkerContext,
    private readonly source: { readonly log: RunLog | undefined },
    /** Until when the sink may still be at work on a request that the previous owner broke off. */
    private readonly busyUntilMs: number = 0,
  ) {}

  /** When the oldest open request started. Infinity if none is open. */
  get openSinceMs(): number {
    return this.tracks.reduce((oldestMs, { outbox }) => Math.min(oldestMs, outbox.firstStartMs ?? Infinity), Infinity);
  }

  /** Under `Forbid`: ticks are waiting their turn behind a run. */
  get isOccupied(): boolean {
    return this.isForbid && this.tracks.some(({ outbox }) => outbox.isBusy);
  }

  /** For the checkpoint. 0 if the next owner need not wait. */
  get busyUntilForNextOwnerMs(): number {
    const brokenOff = this.context.handover === 'final' ? this.tracks : [];
    const timeoutsMs = brokenOff.map(({ outbox }) => (outbox.lastStartMs ?? -Infinity) + this.timeoutMs);
    const untilMs = Math.max(this.busyUntilMs, ...timeoutsMs);
    return untilMs > this.context.clock.nowMs() ? untilMs : 0;
  }

  /** Adds the gate to the options that the outbox would have without it. */
  guard(track: Track, options: Partial<OutboxOptions> = {}): Partial<OutboxOptions> {
    if (!this.tracks.some(({ outbox }) => outbox === track.outbox)) return options;
    if (this.isForbid) {
      const notBeforeMs = (isRetry: boolean): number =>
        this.#isTurnOf(track.outbox, isRetry) ? this.#freeAtMs() : Infinity;
      return { oneAtATime: true, startsInOrder: true, notBeforeMs };
    }
    const notBeforeMs = (isRetry: boolean): number =>
      Math.max(options.notBeforeMs?.(isRetry) ?? 0, isRetry ? this.#freeAtMs() : this.#startAtMs(track));
    return { ...options, notBeforeMs };
  }

  /** Call it when an outbox has had an answer or was paused, since that may let another go. */
  passTurn(): void {
    if (this.isForbid) for (const { outbox } of this.tracks) outbox.wake();
  }

  /** From when neither the previous owner's request nor a handover stands in the way. */
  #freeAtMs(): number {
    return Math.max(this.busyUntilMs, this.#handoverAllowsAtMs());
  }

  /** Without `Forbid`, a new run may overlap the previous owner's request, so only a handover holds it back. */
  #startAtMs({ series, outbox }: Track): number {
    const allowedAtMs = this.#handoverAllowsAtMs();
    return allowedAtMs && Math.min(allowedAtMs, series.deadlineMs(outbox.next) - LAST_CHANCE_MS);
  }

  /** 0 if a run may start now. Quick runs go on while a handover waits for a slow one. Any other is left to the next owner. */
  #handoverAllowsAtMs(): number {
    const { handover, drainAllowanceMs, clock, health } = this.context;
    if (handover === 'none') return 0;
    const nowMs = clock.nowMs();
    const slowestMs = Math.max(this.source.log?.slowestRunMs ?? 0, this.lastDurationMs, nowMs - this.openSinceMs);
    // Until a run has succeeded, nothing tells how long one takes.
    const expectedMs = health.lastSuccessMs > 0 ? Math.max(MIN_EXPECTED_MS, 2 * slowestMs) : Infinity;
    return expectedMs <= drainAllowanceMs ? 0 : nowMs + ASK_AGAIN_MS;
  }

  /** The event that has been due for longest goes first, once no other is under way. */
  #isTurnOf(outbox: Outbox, isRetry: boolean): boolean {
    const outboxes = this.tracks.map((track) => track.outbox);
    const [position, dueAtMs] = [outboxes.indexOf(outbox), outbox.untriedDueAtMs];
    const goesFirst = (other: Outbox, index: number): boolean => {
      if (isRetry) return other.inFlightToSink > 0;
      return other.isBusy || other.untriedDueAtMs < dueAtMs || (other.untriedDueAtMs === dueAtMs && index < position);
    };
    return !outboxes.some((other, index) => other !== outbox && goesFirst(other, index));
  }
}

// The events that one call of `run` has sent and that are not settled, as a series for an Outbox. It keeps two promises
// that the Outbox knows nothing of:
//
//   - An event joins the series only when the previous one with its `partitionkey` is settled.
//   - A checkpoint takes effect only when every event that was sent before it is settled.
import type { Clock } from '../runtime/clock.ts';
import type { EventSeries } from '../runtime/delivery/event-series.ts';
import type { OutgoingEvent } from '../runtime/http/event.ts';
import type { SendResult } from './definition.ts';
import type { EventMemory } from './event-memory.ts';

/** Roughly what an event's objects and promises take, besides its text. */
const OVERHEAD_BYTES = 1024;
/**
 * After `send` has rejected, the next event with that key waits this long. If the error ends `run`, even through a
 * `finally` that awaits, the next call sends both again, and the second must not have arrived before the first.
 */
const HOLD_AFTER_ERROR_MS = 2000;

interface Pending {
  event: OutgoingEvent;
  bytes: number;
  /** When it joined the series. */
  dueAtMs: number;
  resolve(result: SendResult): void;
  reject(error: unknown): void;
  /** Its neighbours among the unsettled events, in the order of the calls of `send`. */
  earlier: Pending | undefined;
  later: Pending | undefined;
  /** The next event with the same `partitionkey`, which waits for this one. */
  nextOfKey: Pending | undefined;
  /** The checkpoint that waits for this event and for all earlier ones, as JSON. */
  checkpoint: string | undefined;
}

export class PendingEvents implements EventSeries {
  size = 0;
  /** By their number in the series. */
  readonly #series = new Map<number, Pending>();
  readonly #lastOfKey = new Map<string, Pending>();
  #last: Pending | undefined;
  #nextIndex = 0;

  constructor(
    private readonly clock: Clock,
    private readonly memory: EventMemory,
    private readonly onCheckpoint: (json: string) => void,
    /** An event has joined the series after a wait. */
    private readonly onReleased: () => void,
  ) {}

  add(event: OutgoingEvent): Promise<SendResult> {
    const bytes = OVERHEAD_BYTES + Buffer.byteLength(event.body) + Object.values(event.attributes).join('').length;
    this.memory.add(bytes);
    this.size++;
    return new Promise((resolve, reject) => {
      const links = { earlier: this.#last, later: undefined, nextOfKey: undefined };
      const pending: Pending = { event, bytes, dueAtMs: Infinity, resolve, reject, checkpoint: undefined, ...links };
      if (this.#last !== undefined) this.#last.later = pending;
      this.#last = pending;

      const key = event.attributes.partitionkey;
      const previousOfKey = key === undefined ? undefined : this.#lastOfKey.get(key);
      if (key !== undefined) this.#lastOfKey.set(key, pending);
      if (previousOfKey === undefined) this.#addToSeries(pending);
      else previousOfKey.nextOfKey = pending;
    });
  }

  /** Calls `onCheckpoint` once every event so far is settled, unless a newer checkpoint is ready by then. */
  save(json: string): void {
    this.#saveAfter(this.#last, json);
  }

  /** Resolves or rejects one event's promise, and releases the checkpoint and the next event that waited for it. */
  settle(index: number, result: SendResult | Error): void {
    const pending = this.#at(index);
    const { event, earlier, later, nextOfKey, checkpoint } = pending;
    this.#series.delete(index);
    this.memory.add(-pending.bytes);
    this.size--;
    if (earlier !== undefined) earlier.later = later;
    if (later !== undefined) later.earlier = earlier;
    else this.#last = earlier;

    if (checkpoint !== undefined) this.#saveAfter(earlier, checkpoint);
    if (nextOfKey !== undefined && result instanceof Error) this.#addToSeriesLater(nextOfKey);
    else if (nextOfKey !== undefined) this.#addToSeries(nextOfKey);
    else if (event.attributes.partitionkey !== undefined) this.#lastOfKey.delete(event.attributes.partitionkey);
    if (result instanceof Error) pending.reject(result);
    else pending.resolve(result);
  }

  /** The checkpoints that wait for these events never take effect. */
  rejectAll(reason: unknown): void {
    for (let pending = this.#last; pending !== undefined; pending = pending.earlier) {
      this.memory.add(-pending.bytes);
      pending.reject(reason);
    }
    this.#series.clear();
    this.#lastOfKey.clear();
    this.#last = undefined;
    this.size = 0;
  }

  /** An event is due as soon as it joins the series, even if the clock has since stepped back. */
  dueAtMs(index: number): number {
    return index < this.#nextIndex ? Math.min(this.#series.get(index)?.dueAtMs ?? 0, this.clock.nowMs()) : Infinity;
  }

  /** Only the author knows when an event has lost its worth, so it is tried until `run` is aborted. */
  deadlineMs(): number {
    return Infinity;
  }

  eventAt(index: number): OutgoingEvent {
    return this.#at(index).event;
  }

  placeholderAt(index: number): OutgoingEvent {
    return this.eventAt(index);
  }

  #addToSeries(pending: Pending): void {
    pending.dueAtMs = this.clock.nowMs();
    this.#series.set(this.#nextIndex++, pending);
  }

  #addToSeriesLater(pending: Pending): void {
    this.clock.after(HOLD_AFTER_ERROR_MS, () => {
      const wasRejected = this.size === 0;
      if (wasRejected) return;
      this.#addToSeries(pending);
      this.onReleased();
    });
  }

  #saveAfter(pending: Pending | undefined, json: string): void {
    if (pending === undefined) this.onCheckpoint(json);
    else pending.checkpoint = json;
  }

  #at(index: number): Pending {
    const pending = this.#series.get(index);
    if (pending === undefined) throw new Error(`event ${index} is not waiting`);
    return pending;
  }
}

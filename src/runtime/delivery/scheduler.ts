// Runs every Outbox of the process. An outbox is always in one of three states: waiting on a timer, ready in the fair
// queue, or idle until it is woken by an answer or a reconcile. A request starts only while its namespace has room in
// the quota of bytes in flight.
import type { Clock } from '../clock.ts';
import { FairQueue } from '../fairness/fair-queue.ts';
import { IN_FLIGHT_BYTES, MIN_IN_FLIGHT_BYTES, WAITING_EVENT_BYTES } from '../fairness/limits.ts';
import { Quota } from '../fairness/quota.ts';
import type { Cursor } from './cursor.ts';
import type { EventSeries } from './event-series.ts';
import { Outbox, type OutboxListener } from './outbox.ts';
import { Ramp } from './ramp.ts';
import { type Timer, TimerHeap } from './timer-heap.ts';

/** The source that an outbox belongs to. */
export interface Sender {
  namespace: string;
  /** Asked before every request. After a no, the outbox is idle until somebody calls its `wake`. */
  maySend(): boolean;
}

interface Entry extends Timer {
  readonly outbox: Outbox;
  readonly sender: Sender;
  readonly ramp: Ramp;
  /** While it is in the queue: whether it goes ahead of its namespace's backlogs. */
  queuedAs: 'on time' | 'backlog' | undefined;
  /** These three are the outbox's own, as last counted. */
  inFlight: number;
  inFlightBytes: number;
  waitingBytes: number;
}

/** A backlog may use only this part of the namespace's bytes in flight, so that events that are on time find room. */
const BACKLOG_PART = 0.75;

export class Scheduler {
  readonly #entries = new Map<Outbox, Entry>();
  readonly #ramps = new Map<string, Ramp>();
  readonly #timers: TimerHeap<Entry>;
  readonly #ready: FairQueue<Entry>;
  readonly #inFlightBytes = new Quota(IN_FLIGHT_BYTES, MIN_IN_FLIGHT_BYTES);
  readonly #waitingBytes = new Quota(WAITING_EVENT_BYTES);

  constructor(private readonly clock: Clock) {
    this.#timers = new TimerHeap(clock, (entry) => this.#enqueue(entry));
    this.#ready = new FairQueue(clock, {
      namespaceOf: ({ sender }) => sender.namespace,
      waitMs: (entry) => this.#waitMs(entry),
      work: (entry) => this.#step(entry),
    });
  }

  /** A paused outbox that goes on from the cursor. */
  open(sender: Sender, series: EventSeries, listener: OutboxListener, cursor: Cursor): Outbox {
    const ramp = this.#ramps.get(sender.namespace) ?? new Ramp(this.clock);
    this.#ramps.set(sender.namespace, ramp);
    ramp.outboxCount++;
    const outbox = new Outbox(this.clock, series, listener, cursor, () => this.#review(entry));
    const entry: Entry = {
      outbox,
      sender,
      ramp,
      queuedAs: undefined,
      inFlight: 0,
      inFlightBytes: 0,
      waitingBytes: 0,
      timerId: -1,
    };
    this.#entries.set(outbox, entry);
    return outbox;
  }

  /** Stops an outbox for good, and breaks off its requests. */
  close(outbox: Outbox): void {
    const entry = this.#entries.get(outbox);
    if (entry === undefined) return;
    this.#entries.delete(outbox);
    outbox.abort();
    this.#ready.delete(entry);
    this.#review(entry);
    if (--entry.ramp.outboxCount === 0) this.#ramps.delete(entry.sender.namespace);
  }

  /** Sets the outbox's timer or queues it, after anything that may have changed when it is next ready. */
  #review(entry: Entry): void {
    this.#count(entry);
    if (entry.queuedAs === undefined) {
      const readyAtMs = entry.outbox.readyAtMs();
      const isReady = readyAtMs <= this.clock.nowMs();
      this.#timers.set(entry, isReady ? Infinity : readyAtMs);
      if (isReady) this.#enqueue(entry);
    }
    // An answer has made room, which another outbox may be waiting for.
    this.#ready.wake();
  }

  #enqueue(entry: Entry): void {
    // When room is short, a source that already has a request in flight gives way to those that have none.
    const isOnTime =
      entry.outbox.isOnTime(this.clock.nowMs()) && (entry.inFlight === 0 || this.#hasRoom(entry, BACKLOG_PART));
    entry.queuedAs = isOnTime ? 'on time' : 'backlog';
    if (isOnTime) this.#ready.addUrgent(entry);
    else this.#ready.add(entry);
  }

  #waitMs(entry: Entry): number {
    const isOnTime = entry.queuedAs === 'on time';
    return this.#hasRoom(entry, isOnTime ? 1 : BACKLOG_PART) ? entry.ramp.waitMs(isOnTime) : Infinity;
  }

  #hasRoom({ sender }: Entry, part: number): boolean {
    return this.#inFlightBytes.hasRoom(sender.namespace, 1, part);
  }

  #step(entry: Entry): void {
    const maySend = entry.sender.maySend();
    // It counts as queued until the step is over, so that it is not queued again halfway through.
    if (maySend) entry.outbox.step(this.clock.nowMs());
    entry.queuedAs = undefined;
    if (maySend) this.#review(entry);
  }

  /** Charges the namespace for what the outbox has started, and gives back what has ended. */
  #count(entry: Entry): void {
    const { outbox, ramp } = entry;
    const { namespace } = entry.sender;
    const { inFlight, inFlightBytes } = outbox;
    ramp.onInFlight(inFlight - entry.inFlight);
    this.#inFlightBytes.add(namespace, inFlightBytes - entry.inFlightBytes);
    entry.inFlight = inFlight;
    entry.inFlightBytes = inFlightBytes;

    // An outbox that is closed still lists its events, and most that are open have none waiting.
    const waitingBytes = outbox.waitingBytes > 0 && this.#entries.has(outbox) ? outbox.waitingBytes : 0;
    if (waitingBytes === 0 && entry.waitingBytes === 0) return;
    this.#waitingBytes.add(namespace, waitingBytes - entry.waitingBytes);
    entry.waitingBytes = waitingBytes;
    outbox.isShortOfMemory = waitingBytes > 0 && !this.#waitingBytes.hasRoom(namespace);
  }
}

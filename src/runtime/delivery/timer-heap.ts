// Any number of timers behind one real timer, as a binary heap ordered by time.
// No timer fires before its time on the wall clock, even if the real timer is early or the clock steps back.
import type { Cancel, Clock } from '../clock.ts';

export interface Timer {
  /** The number under which the heap knows it, or -1 if it is not set. Only the heap changes it. */
  timerId: number;
}

/** Real timers run on monotonic time, so this is how long a forward step of the wall clock can go unnoticed. */
const LONGEST_SLEEP_MS = 1000;
/**
 * When several timers fire together, wait a moment before the next wake-up, so that it too handles a batch. Waking the
 * process costs about as much as sending an event.
 */
const BATCH_SIZE = 3;
const BATCH_WAIT_MS = 5;

export class TimerHeap<T extends Timer> {
  // The heap holds numbers alone, because visiting the timers on each step of a sift would miss the processor's cache.
  /** The heap: the id and the time of the timer at each position. */
  readonly #ids: number[] = [];
  readonly #timesMs: number[] = [];
  /** By id. */
  readonly #timers: (T | undefined)[] = [];
  readonly #positions: number[] = [];
  readonly #freeIds: number[] = [];
  #wakeAtMs = Infinity;
  #cancelWake: Cancel | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly fire: (timer: T) => void,
  ) {}

  /** Replaces any earlier time of this timer. Infinity clears it. */
  set(timer: T, fireAtMs: number): void {
    if (fireAtMs === Infinity) {
      this.#remove(timer);
    } else if (timer.timerId < 0) {
      timer.timerId = this.#freeIds.pop() ?? this.#timers.length;
      this.#timers[timer.timerId] = timer;
      this.#sift(timer.timerId, fireAtMs, this.#ids.length);
    } else {
      this.#sift(timer.timerId, fireAtMs, this.#positions[timer.timerId]!);
    }
    if (fireAtMs < this.#wakeAtMs || this.#ids.length === 0) this.#planWake(0);
  }

  get #firstTimeMs(): number {
    return this.#timesMs[0] ?? Infinity;
  }

  readonly #wake = (): void => {
    const nowMs = this.clock.nowMs();
    let fired = 0;
    while (this.#firstTimeMs <= nowMs) {
      const first = this.#timers[this.#ids[0]!]!;
      this.#remove(first);
      this.fire(first);
      fired++;
    }
    this.#planWake(fired >= BATCH_SIZE ? BATCH_WAIT_MS : 0);
  };

  #planWake(shortestSleepMs: number): void {
    this.#cancelWake?.();
    this.#wakeAtMs = this.#firstTimeMs;
    const delayMs = Math.max(shortestSleepMs, Math.min(this.#wakeAtMs - this.clock.nowMs(), LONGEST_SLEEP_MS));
    this.#cancelWake = this.#ids.length > 0 ? this.clock.after(delayMs, this.#wake) : undefined;
  }

  #remove(timer: T): void {
    const id = timer.timerId;
    if (id < 0) return;
    const lastId = this.#ids.pop()!;
    const lastTimeMs = this.#timesMs.pop()!;
    if (lastId !== id) this.#sift(lastId, lastTimeMs, this.#positions[id]!);
    this.#timers[id] = undefined;
    this.#freeIds.push(id);
    timer.timerId = -1;
  }

  /** Moves a timer up or down from this position to where its time belongs. */
  #sift(id: number, timeMs: number, position: number): void {
    const ids = this.#ids;
    const timesMs = this.#timesMs;
    while (position > 0 && timesMs[(position - 1) >> 1]! > timeMs) {
      const parent = (position - 1) >> 1;
      this.#place(ids[parent]!, timesMs[parent]!, position);
      position = parent;
    }
    for (let child = 2 * position + 1; child < ids.length; child = 2 * position + 1) {
      if (child + 1 < ids.length && timesMs[child + 1]! < timesMs[child]!) child++;
      if (timesMs[child]! >= timeMs) break;
      this.#place(ids[child]!, timesMs[child]!, position);
      position = child;
    }
    this.#place(id, timeMs, position);
  }

  #place(id: number, timeMs: number, position: number): void {
    this.#ids[position] = id;
    this.#timesMs[position] = timeMs;
    this.#positions[id] = position;
  }
}

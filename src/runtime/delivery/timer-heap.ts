// Any number of timers behind one real timer, as a binary heap ordered by time.
// No timer fires before its time on the wall clock, even if the real timer is early or the clock steps back.
import type { Cancel, Clock } from '../clock.ts';

export interface Timer {
  /** The timer's position in the heap, or -1 if it is not set. Only the heap changes it. */
  heapIndex: number;
}

/** Real timers run on monotonic time, so this is how long a forward step of the wall clock can go unnoticed. */
const LONGEST_SLEEP_MS = 1000;
/** When many timers fire together, wait a moment before the next wake-up, so that it too handles a batch. */
const BATCH_SIZE = 8;
const BATCH_WAIT_MS = 3;

export class TimerHeap<T extends Timer> {
  readonly #heap: T[] = [];
  /** The time of each timer in `#heap`. Comparing them here is much quicker than visiting thousands of timers. */
  readonly #timesMs: number[] = [];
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
    } else {
      this.#sift(timer, fireAtMs, timer.heapIndex < 0 ? this.#heap.length : timer.heapIndex);
    }
    if (fireAtMs < this.#wakeAtMs || this.#heap.length === 0) this.#planWake(0);
  }

  get #firstTimeMs(): number {
    return this.#timesMs[0] ?? Infinity;
  }

  readonly #wake = (): void => {
    const nowMs = this.clock.nowMs();
    let fired = 0;
    while (this.#firstTimeMs <= nowMs) {
      const first = this.#heap[0]!;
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
    this.#cancelWake = this.#heap.length > 0 ? this.clock.after(delayMs, this.#wake) : undefined;
  }

  #remove(timer: T): void {
    if (timer.heapIndex < 0) return;
    const last = this.#heap.pop()!;
    const lastTimeMs = this.#timesMs.pop()!;
    if (last !== timer) this.#sift(last, lastTimeMs, timer.heapIndex);
    timer.heapIndex = -1;
  }

  /** Moves a timer up or down from this position to where its time belongs. */
  #sift(timer: T, timeMs: number, index: number): void {
    const heap = this.#heap;
    const timesMs = this.#timesMs;
    while (index > 0 && timesMs[(index - 1) >> 1]! > timeMs) {
      const parent = (index - 1) >> 1;
      this.#place(heap[parent]!, timesMs[parent]!, index);
      index = parent;
    }
    for (let child = 2 * index + 1; child < heap.length; child = 2 * index + 1) {
      if (child + 1 < heap.length && timesMs[child + 1]! < timesMs[child]!) child++;
      if (timesMs[child]! >= timeMs) break;
      this.#place(heap[child]!, timesMs[child]!, index);
      index = child;
    }
    this.#place(timer, timeMs, index);
  }

  #place(timer: T, timeMs: number, index: number): void {
    this.#heap[index] = timer;
    this.#timesMs[index] = timeMs;
    timer.heapIndex = index;
  }
}

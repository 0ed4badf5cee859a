// Who wakes when: a binary heap behind a single timer, however many sources there are.
// Nobody is woken before their time on the wall clock, even if the timer is early or the clock steps back.
import type { Cancel, Clock } from '../clock.ts';

export interface Sleeper {
  wakeAtMs: number;
  /** Its place in the heap, or -1. Only the agenda sets these two. */
  heapIndex: number;
}

/** Timers run on monotonic time, so this is how long a forward step of the wall clock can go unnoticed. */
const LONGEST_NAP_MS = 1000;

export class Agenda<T extends Sleeper> {
  readonly #heap: T[] = [];
  #alarmAtMs = Infinity;
  #cancelAlarm: Cancel | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly wake: (sleeper: T) => void,
  ) {}

  /** Replaces any earlier time for this sleeper. Infinity takes it off the agenda. */
  set(sleeper: T, wakeAtMs: number): void {
    if (wakeAtMs === Infinity) {
      this.#remove(sleeper);
    } else if (sleeper.heapIndex < 0 || sleeper.wakeAtMs !== wakeAtMs) {
      sleeper.wakeAtMs = wakeAtMs;
      this.#sift(sleeper, sleeper.heapIndex < 0 ? this.#heap.push(sleeper) - 1 : sleeper.heapIndex);
    }
    if (wakeAtMs < this.#alarmAtMs || this.#heap.length === 0) this.#setAlarm();
  }

  readonly #ring = (): void => {
    const nowMs = this.clock.nowMs();
    for (let first = this.#heap[0]; first !== undefined && first.wakeAtMs <= nowMs; first = this.#heap[0]) {
      this.#remove(first);
      this.wake(first);
    }
    this.#setAlarm();
  };

  #setAlarm(): void {
    this.#cancelAlarm?.();
    this.#alarmAtMs = this.#heap[0]?.wakeAtMs ?? Infinity;
    const delayMs = Math.min(this.#alarmAtMs - this.clock.nowMs(), LONGEST_NAP_MS);
    this.#cancelAlarm = this.#heap.length > 0 ? this.clock.after(delayMs, this.#ring) : undefined;
  }

  #remove(sleeper: T): void {
    if (sleeper.heapIndex < 0) return;
    const last = this.#heap.pop()!;
    if (last !== sleeper) this.#sift(last, sleeper.heapIndex);
    sleeper.heapIndex = -1;
  }

  /** Moves a sleeper up or down from this index to where it belongs. */
  #sift(sleeper: T, index: number): void {
    const heap = this.#heap;
    while (index > 0 && heap[(index - 1) >> 1]!.wakeAtMs > sleeper.wakeAtMs) {
      index = this.#fill(index, (index - 1) >> 1);
    }
    for (let child = 2 * index + 1; child < heap.length; child = 2 * index + 1) {
      if (child + 1 < heap.length && heap[child + 1]!.wakeAtMs < heap[child]!.wakeAtMs) child++;
      if (heap[child]!.wakeAtMs >= sleeper.wakeAtMs) break;
      index = this.#fill(index, child);
    }
    heap[index] = sleeper;
    sleeper.heapIndex = index;
  }

  /** Fills a gap from another place, and returns that place as the new gap. */
  #fill(gap: number, from: number): number {
    const moved = this.#heap[from]!;
    this.#heap[gap] = moved;
    moved.heapIndex = gap;
    return from;
  }
}

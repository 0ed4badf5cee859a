// Decides whose progress is written next. Progress changes with every event, and the API server must not feel that:
// it is written at most every 10 s for one source, and 5 times a second for all of them together.
import { type Clock, sleep } from '../clock.ts';

const PACE_MS = 200;
const PER_SOURCE_MS = 10_000;

export class ProgressPacer {
  /** In the order in which they fell behind. */
  readonly #behind = new Set<string>();
  readonly #due = new Set<string>();
  readonly #writtenAtMs = new Map<string, number>();

  constructor(
    private readonly clock: Clock,
    private readonly onDue: (key: string) => void,
  ) {}

  progressed(key: string): void {
    this.#behind.add(key);
  }

  isDue(key: string): boolean {
    return this.#due.has(key);
  }

  /** Call this as the progress is read, so that what happens during the write is not missed. */
  writing(key: string): void {
    this.#behind.delete(key);
    this.#writtenAtMs.set(key, this.clock.monotonicMs());
  }

  written(key: string): void {
    this.#due.delete(key);
  }

  forget(key: string): void {
    this.#behind.delete(key);
    this.#due.delete(key);
    this.#writtenAtMs.delete(key);
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      // During an outage the writes fail, and would pile up into a burst.
      if (this.#due.size < 1000 / PACE_MS) this.#pickNext();
      await sleep(this.clock, PACE_MS, signal);
    }
  }

  #pickNext(): void {
    const latestMs = this.clock.monotonicMs() - PER_SOURCE_MS;
    for (const key of this.#behind) {
      if (this.#due.has(key) || (this.#writtenAtMs.get(key) ?? -Infinity) > latestMs) continue;
      this.#due.add(key);
      return this.onDue(key);
    }
  }
}

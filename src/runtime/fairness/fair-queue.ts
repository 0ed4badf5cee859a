// A queue in which namespaces take turns, so that one with much work delays only itself. Reconciles, status writes,
// Events, polls and the sending of events each go through one of these. An item waits at most once.
//
// A turn lasts about a millisecond. Work cannot be interrupted, so a turn can overrun. After a long one, all namespaces
// with such slow work wait for as long again. Together they take at most half of the process, and in the other half it
// reads its watches and sends everybody's events.
import type { Cancel, Clock } from '../clock.ts';

export interface FairQueueOptions<T> {
  namespaceOf(item: T): string;
  /** Only the time until its first `await` counts towards a turn. It must not throw or reject. */
  work(item: T): void | Promise<void>;
  perSecond?: number;
  /** How many results of `work` may be pending, in all and for one namespace. */
  concurrency?: { total: number; perNamespace: number };
  /** How long the next item of a namespace must still wait. Infinity: until `wake` is called. */
  waitMs?(item: T): number;
}

const TURN = { ms: 1, items: 32 };
/** After this much work, the event loop gets to handle timers and answers. */
const BATCH = { ms: 4, items: 64 };
const SLOW_TURN_MS = 10;

export function namespaceOf(key: string): string {
  return key.slice(0, key.indexOf('/'));
}

export class FairQueue<T> {
  /** In the order of their turns. */
  readonly #lines = new Map<string, Line<T>>();
  readonly #delayed = new Map<T, { atMs: number; cancel: Cancel }>();
  #pendingCount = 0;
  /** Both are on the monotonic clock. The first keeps the rate, and the second holds back slow namespaces. */
  #nextStartMs = 0;
  #restUntilMs = 0;
  #nextBatch: { atMs: number; cancel: Cancel } | undefined;
  #isStopped = false;

  constructor(
    private readonly clock: Clock,
    private readonly options: FairQueueOptions<T>,
  ) {}

  get length(): number {
    return [...this.#lines.values()].reduce((sum, { urgent, ordinary }) => sum + urgent.size + ordinary.size, 0);
  }

  get isStopped(): boolean {
    return this.#isStopped;
  }

  add(item: T): void {
    const line = this.#enter(item);
    if (!line.urgent.has(item)) line.ordinary.add(item);
  }

  /** Puts the item ahead of its namespace's others. */
  addUrgent(item: T): void {
    const line = this.#enter(item);
    line.ordinary.delete(item);
    line.urgent.add(item);
  }

  /** Does nothing if the item would come sooner anyway. */
  addAfter(item: T, delayMs: number): void {
    if (delayMs <= 0) return this.add(item);
    const atMs = this.clock.monotonicMs() + delayMs;
    const isSooner = atMs < (this.#delayed.get(item)?.atMs ?? Infinity);
    if (this.#isStopped || !isSooner || this.#lines.get(this.options.namespaceOf(item))?.has(item)) return;
    this.#cancelDelay(item);
    this.#delayed.set(item, { atMs, cancel: this.clock.after(delayMs, () => this.add(item)) });
  }

  delete(item: T): void {
    this.#cancelDelay(item);
    this.#lines.get(this.options.namespaceOf(item))?.delete(item);
  }

  /** Gives a namespace no turn for this long. It is for work that costs others more than its time here shows. */
  holdBack(namespace: string, durationMs: number): void {
    const line = this.#lineOf(namespace);
    line.notBeforeMs = Math.max(line.notBeforeMs, this.clock.monotonicMs()) + durationMs;
  }

  /** Call it when `waitMs` may give a shorter wait than it did. */
  wake(): void {
    if (this.#lines.size > 0) this.#planBatch(0);
  }

  stop(): void {
    this.#isStopped = true;
    this.#nextBatch?.cancel();
    for (const item of this.#delayed.keys()) this.#cancelDelay(item);
  }

  #enter(item: T): Line<T> {
    this.#cancelDelay(item);
    this.#planBatch(0);
    return this.#lineOf(this.options.namespaceOf(item));
  }

  #lineOf(namespace: string): Line<T> {
    const line = this.#lines.get(namespace) ?? new Line<T>(namespace);
    this.#lines.set(namespace, line);
    return line;
  }

  #cancelDelay(item: T): void {
    this.#delayed.get(item)?.cancel();
    this.#delayed.delete(item);
  }

  #planBatch(delayMs: number): void {
    const atMs = delayMs > 0 ? this.clock.monotonicMs() + delayMs : 0;
    if (this.#isStopped || atMs >= (this.#nextBatch?.atMs ?? Infinity)) return;
    this.#nextBatch?.cancel();
    this.#nextBatch = { atMs, cancel: this.clock.after(delayMs, this.#runBatch) };
  }

  readonly #runBatch = (): void => {
    // Items that are added meanwhile need plan no batch, because the last line does.
    this.#nextBatch = { atMs: 0, cancel() {} };
    const startMs = this.clock.monotonicMs();
    const startCpuMs = this.clock.cpuMs();
    let next = this.#nextLine();
    for (let count = 0; next instanceof Line && count < BATCH.items; next = this.#nextLine()) {
      if (this.clock.monotonicMs() - startMs >= BATCH.ms) break;
      count += this.#takeTurn(next, startCpuMs);
    }
    this.#nextBatch = undefined;
    this.#planBatch(next instanceof Line ? 0 : next);
  };

  /** The first line that can take its turn, or else how long it is until one can. */
  #nextLine(): Line<T> | number {
    const nowMs = this.clock.monotonicMs();
    let shortestMs = Infinity;
    for (const line of this.#lines.values()) {
      const waitMs = this.#waitMsOf(line, nowMs);
      if (waitMs <= 0) return line;
      shortestMs = Math.min(shortestMs, waitMs);
      const isIdle = line.first === undefined && line.pendingCount === 0 && this.#heldUntilMs(line) <= nowMs;
      if (isIdle) this.#lines.delete(line.namespace);
    }
    return shortestMs;
  }

  #waitMsOf(line: Line<T>, nowMs: number): number {
    const { first } = line;
    const { concurrency } = this.options;
    if (first === undefined || this.#isStopped) return Infinity;
    if (concurrency && (this.#pendingCount >= concurrency.total || line.pendingCount >= concurrency.perNamespace)) {
      return Infinity;
    }
    return Math.max(this.#nextStartMs - nowMs, this.#heldUntilMs(line) - nowMs, this.options.waitMs?.(first) ?? 0);
  }

  #heldUntilMs({ notBeforeMs, isSlow }: Line<T>): number {
    return isSlow ? Math.max(notBeforeMs, this.#restUntilMs) : notBeforeMs;
  }

  /** Returns how many items it has started. */
  #takeTurn(line: Line<T>, batchStartCpuMs: number): number {
    this.#lines.delete(line.namespace);
    this.#lines.set(line.namespace, line);
    const startMs = this.clock.monotonicMs();
    let [count, nowMs] = [0, startMs];
    while (count < TURN.items && nowMs - startMs < TURN.ms && this.#waitMsOf(line, nowMs) <= 0) {
      this.#start(line, line.first!, nowMs);
      count++;
      nowMs = this.clock.monotonicMs();
    }
    // A turn also looks slow if the machine ran something else meanwhile, so the processor's time must agree.
    const tookMs = nowMs - startMs > SLOW_TURN_MS ? Math.min(nowMs - startMs, this.clock.cpuMs() - batchStartCpuMs) : 0;
    line.isSlow = tookMs > SLOW_TURN_MS;
    if (line.isSlow) this.#restUntilMs = nowMs + tookMs;
    return Math.max(1, count);
  }

  #start(line: Line<T>, item: T, nowMs: number): void {
    const { perSecond } = this.options;
    line.delete(item);
    if (perSecond !== undefined) this.#nextStartMs = nowMs + 1000 / perSecond;
    const pending = this.options.work(item);
    if (pending === undefined) return;
    this.#countPending(line, 1);
    void pending.then(() => {
      this.#countPending(line, -1);
      this.wake();
    });
  }

  #countPending(line: Line<T>, change: number): void {
    this.#pendingCount += change;
    line.pendingCount += change;
  }
}

/** One namespace's items. */
class Line<T> {
  readonly urgent = new OrderedSet<T>();
  readonly ordinary = new OrderedSet<T>();
  pendingCount = 0;
  notBeforeMs = 0;
  isSlow = false;

  constructor(readonly namespace: string) {}

  get first(): T | undefined {
    return this.urgent.first ?? this.ordinary.first;
  }

  has(item: T): boolean {
    return this.urgent.has(item) || this.ordinary.has(item);
  }

  delete(item: T): void {
    if (!this.urgent.delete(item)) this.ordinary.delete(item);
  }
}

/** A Set whose oldest item is quick to find. A new iterator would first step over every item that was deleted. */
class OrderedSet<T> extends Set<T> {
  #rest: Iterator<T, undefined> | undefined;
  #first: T | undefined;

  get first(): T | undefined {
    if (this.size === 0) return undefined;
    return (this.#first ??= (this.#rest ??= this.values()).next().value);
  }

  override delete(item: T): boolean {
    if (item === this.#first) this.#first = undefined;
    return super.delete(item);
  }
}

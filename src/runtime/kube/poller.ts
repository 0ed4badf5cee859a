// Keeps values fresh that cannot be watched, such as tokens and Secrets, by asking for them again and again.
// A value's first request is made at once. All later ones wait in a rate-limited queue in which namespaces take turns,
// so the load on the API server has a fixed bound, and a namespace with very many values slows only its own.
import { CREDENTIAL_RETRIES_PER_SECOND } from '../fairness/limits.ts';
import { FairQueue, namespaceOf } from '../fairness/fair-queue.ts';
import { delayAfterMs } from './api.ts';
import { type FailedLookup, lookupFailureOf, type Loader, type Lookup, Tracker } from './tracker.ts';
import type { Cluster } from './watch.ts';

export interface Pollable<Ref, T> {
  /** Starts with "NAMESPACE/". */
  keyOf(ref: Ref): string;
  /** Rejects with an ApiError if the server refuses. `cost` counts a large answer as several requests. */
  fetch(ref: Ref): Promise<{ value: T; cost?: number }>;
  refreshAfterMs: number;
  /** `refreshSoon` waits until the value is this old. */
  minAgeMs: number;
  refreshesPerSecond: number;
}

interface Entry<Ref> {
  ref: Ref;
  /** What the owners have been given. Undefined during the first fetch, and during one that jumps the queue. */
  state: 'loaded' | FailedLookup['failure'] | undefined;
  askedAtMs: number;
  isFailing: boolean;
  refusalsInARow: number;
  isLoading: boolean;
}

const RETRY_AFTER_MS = 3000;
/** An API server that is starting briefly answers 403 or 404 to anything, so a value outlasts a few such answers. */
const REFUSALS_UNTIL_BELIEVED = 3;

export class Poller<Ref, T> implements Loader<Ref, T> {
  readonly tracker: Tracker<Ref, T>;
  readonly #entries = new Map<string, Entry<Ref>>();
  /** Values that are in use and values that are missing have separate queues, so that neither delays the other. */
  readonly #refreshes: FairQueue<string>;
  readonly #retries: FairQueue<string>;

  constructor(
    private readonly cluster: Cluster,
    private readonly pollable: Pollable<Ref, T>,
    onChange: (owner: string) => void,
  ) {
    this.tracker = new Tracker(cluster, this, onChange);
    const work = (key: string): void => this.tracker.reload(this.#entries.get(key)!.ref);
    this.#refreshes = new FairQueue(cluster.clock, { namespaceOf, work, perSecond: pollable.refreshesPerSecond });
    this.#retries = new FairQueue(cluster.clock, { namespaceOf, work, perSecond: CREDENTIAL_RETRIES_PER_SECOND });
  }

  /** For a value that seems to be out of date. It is safe to call this any number of times. */
  refreshSoon(ref: Ref): void {
    const entry = this.#entries.get(this.keyOf(ref));
    if (entry === undefined || entry.isLoading) return;
    this.#askAgain(entry, entry.askedAtMs + this.pollable.minAgeMs - this.cluster.clock.monotonicMs());
  }

  keyOf(ref: Ref): string {
    return this.pollable.keyOf(ref);
  }

  onTracked(ref: Ref): void {
    const entry = {
      ref,
      state: undefined,
      askedAtMs: 0,
      isFailing: false,
      refusalsInARow: 0,
      isLoading: true,
    };
    this.#entries.set(this.keyOf(ref), entry);
  }

  onDropped(ref: Ref): void {
    this.#cancelNext(this.#entries.get(this.keyOf(ref))!);
    this.#entries.delete(this.keyOf(ref));
  }

  async load(ref: Ref): Promise<Lookup<T> | undefined> {
    const key = this.keyOf(ref);
    const entry = this.#entries.get(key)!;
    this.#cancelNext(entry);
    entry.askedAtMs = this.cluster.clock.monotonicMs();
    entry.isLoading = true;
    try {
      const { value, cost = 1 } = await this.pollable.fetch(ref);
      // A large value uses up several of its own namespace's turns, which costs other namespaces nothing.
      if (cost > 1) this.#refreshes.holdBack(namespaceOf(key), (1000 * cost) / this.pollable.refreshesPerSecond);
      this.#onLoaded(entry);
      return { value };
    } catch (error) {
      return this.#onFailed(entry, error as Error);
    } finally {
      entry.isLoading = false;
    }
  }

  #onLoaded(entry: Entry<Ref>): void {
    const before = entry.state;
    entry.state = 'loaded';
    entry.isFailing = false;
    entry.refusalsInARow = 0;
    this.#askAgain(entry, this.pollable.refreshAfterMs);
    if (before !== 'Forbidden' && before !== 'Unavailable') return;

    // A new RoleBinding, or the end of an outage, probably helps the rest of the namespace too.
    const namespace = namespaceOf(this.keyOf(entry.ref));
    for (const [key, other] of this.#entries) {
      if (other.state !== before || namespaceOf(key) !== namespace) continue;
      other.state = undefined;
      this.tracker.reload(other.ref);
    }
  }

  /** Undefined if the value that was loaded before stays in use. */
  #onFailed(entry: Entry<Ref>, error: Error): FailedLookup | undefined {
    const failure = lookupFailureOf(error);
    entry.refusalsInARow = failure === 'Unavailable' ? 0 : entry.refusalsInARow + 1;
    const keepsValue = entry.state === 'loaded' && entry.refusalsInARow < REFUSALS_UNTIL_BELIEVED;
    if (!keepsValue) entry.state = failure;
    this.#askAgain(entry, delayAfterMs(error, RETRY_AFTER_MS));
    // The owners show a failure in their status. While they keep the old value, only the log can tell.
    if (keepsValue && !entry.isFailing)
      this.cluster.log.warn({ key: this.keyOf(entry.ref), error: error.message }, 'will retry');
    entry.isFailing = true;
    return keepsValue ? undefined : { failure, message: error.message };
  }

  #askAgain(entry: Entry<Ref>, delayMs: number): void {
    const key = this.keyOf(entry.ref);
    // Its last owner may have left while the request was under way.
    if (this.#entries.get(key) !== entry) return;
    (entry.state === 'loaded' ? this.#refreshes : this.#retries).addAfter(key, delayMs);
  }

  #cancelNext(entry: Entry<Ref>): void {
    for (const queue of [this.#refreshes, this.#retries]) queue.delete(this.keyOf(entry.ref));
  }
}

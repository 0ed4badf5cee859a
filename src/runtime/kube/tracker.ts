// A cache of things that owners depend on. It holds only what some owner tracks, loads it in the background, and
// tells the owners when it changes. Reading never waits, so a slow lookup holds up nobody else's reconcile.
// Each value is charged to its namespace. One that there is no memory for is loaded again when there is.
import { isDeepStrictEqual } from 'node:util';
import { Charge, describeLackOfMemory } from '../fairness/admission.ts';
import type { FairQueue } from '../fairness/fair-queue.ts';
import { sizeOfUserData } from '../fairness/size.ts';
import { hasStatus } from './api.ts';
import type { Cluster } from './watch.ts';
import { workQueue } from './work-queue.ts';

export interface FailedLookup {
  failure: 'NotFound' | 'Forbidden' | 'Unavailable' | 'NamespaceFull';
  message: string;
}

export type Lookup<T> = { value: T } | FailedLookup;

export function lookupFailureOf(error: unknown): FailedLookup['failure'] {
  return hasStatus(error, 404) ? 'NotFound' : hasStatus(error, 403) ? 'Forbidden' : 'Unavailable';
}

export interface Loader<Ref, T> {
  /** Starts with "NAMESPACE/", which is the namespace that pays for it. */
  keyOf(ref: Ref): string;
  /** With no result, things stay as they are. If it rejects, it is retried, and what was loaded before stays. */
  load(ref: Ref): Promise<Lookup<T> | undefined>;
  onTracked?(ref: Ref): void;
  onDropped?(ref: Ref): void;
}

interface Entry<Ref, T> {
  ref: Ref;
  owners: Set<string>;
  lookup: Lookup<T> | undefined;
  charge: Charge;
}

/** An entry itself, with its key and what its loader keeps of it. */
const ENTRY_BYTES = 800;

export class Tracker<Ref, T> {
  readonly #entries = new Map<string, Entry<Ref, T>>();
  readonly #keysOfOwner = new Map<string, string[]>();
  readonly #queue: FairQueue<string>;

  constructor(
    private readonly cluster: Cluster,
    private readonly loader: Loader<Ref, T>,
    private readonly onChange: (owner: string) => void,
  ) {
    this.#queue = workQueue(cluster, (key) => this.#load(key));
  }

  /** Sets all that the owner depends on. Returns false while any of it is being loaded for the first time. */
  track(owner: string, refs: Ref[]): boolean {
    const keys = refs.map((ref) => this.#add(owner, ref));
    for (const key of this.#keysOfOwner.get(owner) ?? []) {
      if (!keys.includes(key)) this.#drop(owner, key);
    }
    if (keys.length > 0) this.#keysOfOwner.set(owner, keys);
    else this.#keysOfOwner.delete(owner);
    return keys.every((key) => this.#entries.get(key)!.lookup !== undefined);
  }

  /** For a ref that is tracked and loaded. */
  get(ref: Ref): Lookup<T> {
    return this.#entries.get(this.loader.keyOf(ref))!.lookup!;
  }

  reload(ref: Ref): void {
    const key = this.loader.keyOf(ref);
    if (this.#entries.has(key)) this.#queue.add(key);
  }

  reloadWhere(matches: (ref: Ref) => boolean): void {
    for (const [key, { ref }] of this.#entries) {
      if (matches(ref)) this.#queue.add(key);
    }
  }

  stop(): void {
    this.#queue.stop();
    for (const owner of this.#keysOfOwner.keys()) this.track(owner, []);
  }

  #add(owner: string, ref: Ref): string {
    const key = this.loader.keyOf(ref);
    if (!this.#entries.has(key)) {
      this.#entries.set(key, { ref, owners: new Set(), lookup: undefined, charge: new Charge(key, this.#onRoom) });
      this.loader.onTracked?.(ref);
      this.#queue.add(key);
    }
    this.#entries.get(key)!.owners.add(owner);
    return key;
  }

  #drop(owner: string, key: string): void {
    const entry = this.#entries.get(key);
    if (!entry?.owners.delete(owner) || entry.owners.size > 0) return;
    this.#entries.delete(key);
    this.cluster.admission?.release(entry.charge);
    this.loader.onDropped?.(entry.ref);
  }

  async #load(key: string): Promise<void> {
    const entry = this.#entries.get(key);
    if (entry === undefined) return;
    try {
      const lookup = await this.loader.load(entry.ref);
      if (lookup !== undefined) this.#set(entry, lookup);
    } catch (error) {
      if (entry.lookup === undefined) this.#set(entry, { failure: 'Unavailable', message: (error as Error).message });
      throw error;
    }
  }

  #set(entry: Entry<Ref, T>, loaded: Lookup<T>): void {
    // Its last owner may have left while it was being loaded.
    if (this.#entries.get(entry.charge.key) !== entry) return;
    const need = { bytes: ENTRY_BYTES + sizeOfUserData(loaded), slots: 0 };
    const shortage = this.cluster.admission?.request(entry.charge, need, entry.owners);
    if (shortage === 'turn') return;
    const lookup = shortage
      ? { failure: 'NamespaceFull' as const, message: describeLackOfMemory('what it names', need) }
      : loaded;
    if (isDeepStrictEqual(entry.lookup, lookup)) return;
    entry.lookup = lookup;
    for (const owner of entry.owners) this.onChange(owner);
  }

  readonly #onRoom = (key: string): void => this.#queue.add(key);
}

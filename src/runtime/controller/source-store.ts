// A live copy of all sources, kept up to date by a watch. It holds other replicas' sources too, so that it can take
// them over at once.
//
// It knows every source's version, and keeps its JSON as text if the namespace has room for that. What it lacks is read
// from the API server when it is needed: by a list of the namespace after a takeover, and otherwise by itself.
import { type FairQueue, namespaceOf } from '../fairness/fair-queue.ts';
import { STORED_TEXT_BYTES } from '../fairness/limits.ts';
import { Quota } from '../fairness/quota.ts';
import { sizeOfText } from '../fairness/size.ts';
import { hasStatus, keyOf } from '../kube/api.ts';
import { hasFinalizer } from '../kube/finalizers.ts';
import { editionOf, pathOfSource, pathOfSources, type SourceObject, trimSource } from '../kube/source-object.ts';
import { type Cluster, listAndWatch, listPages, type Watch } from '../kube/watch.ts';
import { workQueue } from '../kube/work-queue.ts';
import { apiVersionOf, type KindNames } from '../schema/names.ts';
import { findCondition, type SourceStatus } from '../schema/source-status.ts';
import { bucketIndexOf } from '../sharding/shares.ts';

interface Entry {
  readonly key: string;
  readonly bucketIndex: number;
  version: number;
  /** What its Ready condition says: "True", or else the reason. */
  readiness: string | undefined;
  text: string | undefined;
  /** The quota that pays for the text. With none, the text was fetched for one `get`. */
  quota: Quota | undefined;
  /** The number of the last full list during which the source was seen. */
  seenInList: number;
}

export type SourceSummary = Pick<Entry, 'key' | 'readiness'>;

export interface StoreListener {
  isMine(bucketIndex: number): boolean;
  /** One of this replica's sources has changed. There is no edition if it was deleted. */
  onChange(key: string, edition: string | undefined): void;
  /** This replica has gained the source's bucket. It is called once the source has been read, if it had to be. */
  onTakenOver(source: SourceSummary): void;
  /** A source that was lacking has been fetched. */
  onFetched(key: string): void;
}

export class SourceStore<Status extends SourceStatus> {
  /** True once the first list has arrived. */
  synced = false;
  /** Says so if the API server does not know the kind, or this version of it. */
  notServed: string | undefined;
  readonly #entries = new Map<string, Entry>();
  readonly #ownText = new Quota(STORED_TEXT_BYTES);
  readonly #othersText = new Quota(STORED_TEXT_BYTES);
  /** Its keys are "NAMESPACE/". */
  readonly #namespacesToList: FairQueue<string>;
  #listNumber = 0;

  constructor(
    private readonly cluster: Cluster,
    private readonly kind: { names: KindNames; finalizer?: string },
    /** The one namespace served, if not all. */
    private readonly namespace: string | undefined,
    private readonly listener: StoreListener,
  ) {
    this.#namespacesToList = workQueue(cluster, (key) => this.#listNamespace(namespaceOf(key)));
  }

  async run(signal: AbortSignal): Promise<void> {
    const watch: Watch<SourceObject> = {
      path: pathOfSources(this.kind.names, this.namespace),
      onListStart: () => this.#listNumber++,
      onPage: (objects) => objects.forEach((object) => this.#onListed(object)),
      onList: () => {
        for (const entry of this.#entries.values()) if (entry.seenInList < this.#listNumber) this.#delete(entry);
        this.synced = true;
        this.notServed = undefined;
      },
      onError: (error) => this.#onWatchError(error),
      onChange: (object, deleted) => {
        const known = this.#entries.get(keyOf(object));
        if (known !== undefined && versionOf(object) <= known.version) return;
        if (!deleted) this.#announce(this.#put(object), object);
        else if (known !== undefined) this.#delete(known);
      },
    };
    await listAndWatch(this.cluster, watch, signal);
    this.#namespacesToList.stop();
  }

  /** Undefined if the source is deleted, or another replica's. If the store `lacks` it, `fetch` must come first. */
  get(key: string): SourceObject<Status> | undefined {
    const entry = this.#entries.get(key);
    if (entry?.text === undefined) return undefined;
    const object = JSON.parse(entry.text) as SourceObject<Status>;
    if (entry.quota === undefined) entry.text = undefined;
    const isGone = object.metadata.deletionTimestamp !== undefined && !hasFinalizer(object, this.kind.finalizer);
    return this.listener.isMine(entry.bucketIndex) && !isGone ? object : undefined;
  }

  lacks(key: string): boolean {
    const entry = this.#entries.get(key);
    return entry !== undefined && entry.text === undefined && this.listener.isMine(entry.bucketIndex);
  }

  /** Reads a source for the next `get`, which must follow soon. If the source is gone, the watch will say so. */
  async fetch(key: string): Promise<void> {
    const versionBefore = this.#entries.get(key)?.version;
    const path = pathOfSource(this.kind.names, key);
    const object = await this.cluster.api.request<SourceObject>('GET', path).catch((error: unknown) => {
      if (!hasStatus(error, 404)) throw error;
    });
    const entry = this.#entries.get(key);
    if (entry === undefined || object === undefined) return;
    // The watch may have brought a newer version meanwhile.
    if (entry.version === versionBefore || versionOf(object) >= entry.version) {
      this.#put(object).text ??= this.#textOf(object);
      this.#announce(entry, object);
    }
    this.listener.onFetched(key);
  }

  /** Takes the server's answer to a write, so that the next `get` need not wait for the watch. */
  updated(object: SourceObject): void {
    const entry = this.#entries.get(keyOf(object));
    if (entry !== undefined && versionOf(object) > entry.version) this.#put(object);
  }

  /** Call it when a bucket was gained or lost. */
  onHandover(bucketIndex: number): void {
    for (const entry of this.#entries.values()) {
      if (entry.bucketIndex !== bucketIndex) continue;
      this.#keep(entry, entry.text);
      if (this.lacks(entry.key)) this.#namespacesToList.add(`${namespaceOf(entry.key)}/`);
      else if (this.listener.isMine(bucketIndex)) this.listener.onTakenOver(entry);
    }
  }

  /** Some Ready source is in a bucket that this replica does not hold. */
  get hasReadySourcesElsewhere(): boolean {
    const isReadyElsewhere = (entry: Entry): boolean =>
      entry.readiness === 'True' && !this.listener.isMine(entry.bucketIndex);
    return [...this.#entries.values()].some(isReadyElsewhere);
  }

  inBucket(bucketIndex: number): SourceSummary[] {
    return [...this.#entries.values()].filter((entry) => entry.bucketIndex === bucketIndex);
  }

  async #listNamespace(namespace: string): Promise<void> {
    await listPages<SourceObject>(this.cluster, { path: pathOfSources(this.kind.names, namespace) }, (objects) => {
      for (const object of objects) {
        const entry = this.#entries.get(keyOf(object));
        if (entry === undefined || !this.lacks(entry.key)) continue;
        if (versionOf(object) < entry.version) continue;
        const isChanged = versionOf(object) > entry.version;
        this.#put(object);
        if (isChanged) this.#announce(entry, object);
        else this.listener.onTakenOver(entry);
      }
    });
  }

  #onWatchError(error: Error): void {
    const { names } = this.kind;
    const cause =
      `the cluster serves no ${names.kind} in ${apiVersionOf(names)}; apply its CRD. ` +
      'If that is refused because the version has changed, list the old one in previousVersions';
    const isNotServed = hasStatus(error, 404) && !this.synced;
    if (isNotServed && this.notServed === undefined) this.cluster.log.warn({ cause }, 'cannot read the sources');
    this.notServed = isNotServed ? cause : undefined;
  }

  /** A full list replaces what was known, whatever its version, because etcd may have been restored from a backup. */
  #onListed(object: SourceObject): void {
    const known = this.#entries.get(keyOf(object));
    if (known?.seenInList === this.#listNumber && known.version >= versionOf(object)) return;
    const textBefore = known?.text;
    const entry = this.#put(object);
    if (textBefore === undefined || entry.text !== textBefore) this.#announce(entry, object);
  }

  #put(object: SourceObject): Entry {
    const key = keyOf(object);
    const entry = this.#entries.get(key) ?? newEntry(key);
    this.#entries.set(entry.key, entry);
    entry.version = versionOf(object);
    const ready = findCondition(object.status?.conditions, 'Ready');
    entry.readiness = ready?.reason ?? ready?.status;
    entry.seenInList = this.#listNumber;
    this.#keep(entry, this.#textOf(object));
    return entry;
  }

  #delete(entry: Entry): void {
    this.#keep(entry, undefined);
    this.#entries.delete(entry.key);
    this.#announce(entry, undefined);
  }

  #announce({ key, bucketIndex }: Entry, object: SourceObject | undefined): void {
    if (this.listener.isMine(bucketIndex)) this.listener.onChange(key, object && editionOf(object));
  }

  /** Replaces the entry's text, or drops it if there is no room. */
  #keep(entry: Entry, text: string | undefined): void {
    const namespace = namespaceOf(entry.key);
    if (entry.text !== undefined) entry.quota?.add(namespace, -sizeOfText(entry.text));
    [entry.text, entry.quota] = [undefined, undefined];
    if (text === undefined) return;
    const quota = this.listener.isMine(entry.bucketIndex) ? this.#ownText : this.#othersText;
    const bytes = sizeOfText(text);
    if (!quota.hasRoom(namespace, bytes)) return;
    quota.add(namespace, bytes);
    [entry.text, entry.quota] = [text, quota];
  }

  #textOf(object: SourceObject): string {
    return JSON.stringify(trimSource(object, this.kind.names.group));
  }
}

function newEntry(key: string): Entry {
  const bucketIndex = bucketIndexOf(key);
  return { key, bucketIndex, version: 0, readiness: undefined, text: undefined, quota: undefined, seenInList: 0 };
}

function versionOf({ metadata }: SourceObject): number {
  return Number(metadata.resourceVersion);
}

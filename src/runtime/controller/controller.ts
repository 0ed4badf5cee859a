// The controller's wiring. Everything that can change a source's fate puts its key on one queue, and the queue calls
// `reconcile`. Time and the network are arguments, so a simulation can run all of this on a virtual clock.
import { Scheduler } from '../delivery/scheduler.ts';
import { CANCELLED } from '../delivery/settlement.ts';
import { Admission } from '../fairness/admission.ts';
import type { FairQueue } from '../fairness/fair-queue.ts';
import { ROLLOUT_MS, sourceMemoryBytes } from '../fairness/limits.ts';
import type { Transport } from '../http/transport.ts';
import { keyOf } from '../kube/api.ts';
import { Finalizers, isNamespaceDeleted } from '../kube/finalizers.ts';
import { Recorder } from '../kube/recorder.ts';
import type { Cluster } from '../kube/watch.ts';
import { workQueue } from '../kube/work-queue.ts';
import { Resolver } from '../resolve/resolver.ts';
import { TrustBundles } from '../resolve/trust-bundles.ts';
import { apiVersionOf, controllerNameOf } from '../schema/names.ts';
import { type Bucket, RENEW_INTERVAL_MS } from '../sharding/bucket.ts';
import { Sharder } from '../sharding/sharder.ts';
import { Losses } from '../status/losses.ts';
import { StatusWriter } from '../status/status-writer.ts';
import type { Gauges, Meter } from '../telemetry/metrics.ts';
import type { SourceKind } from './kind.ts';
import { type Parts, reconcile } from './reconcile.ts';
import { SourceStore } from './source-store.ts';
import type { Services } from './supervisor.ts';
import type { KindTypes } from './worker.ts';
import { Workers } from './workers.ts';

export interface Outside extends Cluster {
  transport: Transport;
  fetch: typeof fetch;
  meter: Meter;
  /** Takes the certificates that every source is to trust. */
  trust(bundles: string[]): void;
}

/** What the operator decides about one controller process. */
export interface Settings {
  /** Unique to this process. */
  identity: string;
  /** Holds the Leases and the trust bundles. */
  systemNamespace: string;
  /** The one namespace served, if not all. */
  namespace: string | undefined;
  /** The DNS suffix of Services, such as cluster.local. */
  clusterDomain: string;
  /** With this many sources, a replica starts no new one. */
  maxSources: number;
  /** The memory that namespaces share for their sources. By default it follows from `maxSources`. */
  sourceMemoryBytes?: number;
}

export class Controller<T extends KindTypes> {
  readonly #parts: Parts<T>;
  readonly #queue: FairQueue<string>;
  readonly #sharder: Sharder;
  readonly #admission: Admission;
  readonly #recorder: Recorder;
  readonly #losses: Losses;
  readonly #trustBundles: TrustBundles;

  constructor(outside: Outside, settings: Settings, kind: SourceKind<T>) {
    const { api, clock, log, transport, meter } = outside;
    const { names } = kind;
    const { maxSources } = settings;

    // If the store had no room for a source, it is fetched first. Its arrival puts the key on the queue again.
    const queue = workQueue(outside, (key) =>
      sources.lacks(key) ? sources.fetch(key) : meter.reconciling(reconcile(key, this.#parts)),
    );
    const enqueue = (key: string): void => queue.add(key);
    const admission = new Admission(clock, settings.sourceMemoryBytes ?? sourceMemoryBytes(maxSources), maxSources);
    const recorder = new Recorder(outside, controllerNameOf(names), {
      apiVersion: apiVersionOf(names),
      kind: names.kind,
    });
    const losses = new Losses(clock, log, recorder);

    const sources = new SourceStore<T['status']>(outside, kind, settings.namespace, {
      isMine: (bucketIndex) => sharder.bucketAt(bucketIndex).isMine,
      onChange: (key, edition) => {
        const supervisor = workers.get(key);
        if (supervisor !== undefined) supervisor.latestEdition = edition;
        enqueue(key);
      },
      // A source that was refused must not take the room of one that ran, whose bucket may come later in the rollout.
      onTakenOver: ({ key, readiness }) => queue.addAfter(key, readiness === 'NamespaceFull' ? ROLLOUT_MS : 0),
      onFetched: (key) => queue.addUrgent(key),
    });
    const resolver = new Resolver(kind, { api, clock, log, admission }, transport, settings, enqueue);
    const statuses = new StatusWriter(kind, outside, recorder, {
      // A source that has stopped for want of a Lease still tries to say so.
      mayWrite: (key) => sharder.bucketOf(key).maySend() || sharder.bucketOf(key).isStalled,
      onTurn: (key) => queue.addUrgent(key),
      onWritten: (object) => {
        sources.updated(object);
        const supervisor = workers.get(keyOf(object));
        if (supervisor?.uid === object.metadata.uid) supervisor.observe(object.status);
      },
    });
    const services: Services = {
      clock,
      log,
      scheduler: new Scheduler(clock),
      fetch: outside.fetch,
      onChange: enqueue,
      onProgress: (key, isUrgent) => statuses.requestTurn(key, isUrgent),
      onFirstAttempt: (latenessMs) => meter.started(latenessMs),
      onSettled: (source, settled) => {
        // The alerts watch this metric, and what a user has cancelled is no reason for one.
        const { outcome, count, loss } = settled;
        if (loss?.cause !== CANCELLED) meter.settled(source.namespace, outcome, count, source.name);
        losses.add(source, settled);
      },
      announce: (source, notice) => recorder.record(source, notice),
      isNamespaceDeleted: (namespace) => isNamespaceDeleted(api, namespace),
    };
    const workers: Workers<T> = new Workers(kind, services, meter, (key) => sharder.bucketOf(key));
    const sharder: Sharder = new Sharder(outside, {
      ...settings,
      names,
      isPrepared: () => sources.synced && this.#trustBundles.synced,
      membersOf: (bucket) => workers.membersOf(bucket),
      migrateCheckpoints: (annotation) => kind.migrateCheckpoints?.(annotation),
      onHandover: (bucket) => this.#onHandover(bucket),
      onResume: (bucket) => sources.inBucket(bucket.index).forEach(({ key }) => enqueue(key)),
    });

    this.#parts = { sources, resolver, workers, statuses, finalizers: new Finalizers(api, kind) };
    this.#queue = queue;
    this.#sharder = sharder;
    this.#admission = admission;
    this.#recorder = recorder;
    this.#losses = losses;
    this.#trustBundles = new TrustBundles(outside, settings.systemNamespace, (bundles) => outside.trust(bundles));
  }

  /** It has read every source, has joined the other replicas, and may send. */
  get isReady(): boolean {
    return this.#sharder.isInTouch;
  }

  get whyNotReady(): string {
    return this.#parts.sources.notServed ?? 'not in touch with the API server';
  }

  /** A restart cannot mend the API server, so an outage does not count against this. */
  get isAlive(): boolean {
    return this.#sharder.isRunning;
  }

  /** Brings the gauges up to date, as far as that can be done in a second. */
  refreshGauges(): Promise<void> {
    return this.#parts.workers.refresh();
  }

  gauges(): Gauges {
    return {
      ...this.#parts.workers.totals(),
      bucketsHeld: this.#sharder.heldCount,
      queueLength: this.#queue.length,
      memoryUsedBytes: this.#admission.memory.used,
      memoryBudgetBytes: this.#admission.memory.total,
    };
  }

  /** Runs until the signal, and resolves once its buckets are handed over. */
  async run(signal: AbortSignal): Promise<void> {
    const { sources, resolver, workers, statuses } = this.#parts;
    // Sources go on running while their buckets are being handed over, so the other loops end after the sharder.
    const handedOver = new AbortController();
    const running = Promise.all([sources, workers, this.#trustBundles].map((loop) => loop.run(handedOver.signal)));
    await Promise.race([this.#sharder.run(signal), running]);
    for (const part of [this.#queue, statuses, resolver, this.#admission]) part.stop();
    handedOver.abort();
    await running;
    this.#losses.stop();
    await this.#recorder.stop();
  }

  #onHandover(bucket: Bucket): void {
    const { sources, workers } = this.#parts;
    const summaries = sources.inBucket(bucket.index);
    if (bucket.isMine) {
      for (const { key, readiness } of summaries) if (readiness === 'True') this.#admission.expect(key);
      // The Leases of a dead replica expire one after another, as they were renewed.
      if (sources.hasReadySourcesElsewhere) this.#admission.expectMore(RENEW_INTERVAL_MS);
    } else {
      this.#admission.keepFreedRoom();
      for (const { key } of summaries) {
        // The worker stops now. The reconcile finds that the source is another replica's, and forgets the rest.
        workers.stop(key);
        this.#queue.add(key);
      }
    }
    sources.onHandover(bucket.index);
  }
}

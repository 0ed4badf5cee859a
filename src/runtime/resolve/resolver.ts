// Turns a stored source into the Inputs that its worker needs: it checks the spec, prepares it with its ConfigMap,
// finds the sink, and asks for room on this replica. It never waits. What it has not fetched yet is fetched in the
// background, and `onChange` reports when that arrives, and whenever anything that a source names changes.
import type { Clock } from '../clock.ts';
import { Sink } from '../delivery/sink.ts';
import { type Admission, Charge, describeLackOfMemory, type Need, type Shortage } from '../fairness/admission.ts';
import { PREPARE_TIMEOUT_MS, RUNNING_SOURCE_BYTES } from '../fairness/limits.ts';
import { type Size, sizeOf, sumOf } from '../fairness/size.ts';
import { withTimeLimit } from '../fairness/time-limit.ts';
import type { Transport } from '../http/transport.ts';
import { keyOf } from '../kube/api.ts';
import { editionOf, isObserved, type SourceObject } from '../kube/source-object.ts';
import type { Cluster } from '../kube/watch.ts';
import { Problem } from '../schema/problem.ts';
import { isReady } from '../schema/source-status.ts';
import { ConfigMaps } from './config-maps.ts';
import type { ConfigMapContent, Inputs, SpecRules, SpecTypes } from './inputs.ts';
import { type SinkSettings, Sinks, sizeOfSinks } from './sinks.ts';

interface Prepared<T extends SpecTypes> {
  source: T['source'];
  result: T['prepared'] | Problem;
  size: Size;
}

interface Entry<T extends SpecTypes> {
  readonly charge: Charge;
  /** Preparing is slow, so its outcome is kept for as long as the spec and the ConfigMap stay the same. */
  kept?: {
    edition: string;
    /** Weak, so that an old ConfigMap can be freed. */
    configMap: WeakRef<ConfigMapContent | Problem>;
    /** A Problem if there was no room for it. */
    outcome: Prepared<T> | Problem;
  };
}

export class Resolver<T extends SpecTypes> {
  readonly #entries = new Map<string, Entry<T>>();
  readonly #configMaps: ConfigMaps;
  readonly #sinks: Sinks;
  readonly #clock: Clock;
  readonly #admission: Admission;

  constructor(
    private readonly kind: SpecRules<T>,
    cluster: Cluster & { admission: Admission },
    private readonly transport: Transport,
    settings: SinkSettings,
    private readonly onChange: (key: string) => void,
  ) {
    this.#configMaps = new ConfigMaps(cluster, settings.namespace, onChange);
    this.#sinks = new Sinks(cluster, settings, kind, onChange);
    this.#clock = cluster.clock;
    this.#admission = cluster.admission;
  }

  /** Undefined while something is being fetched for the first time. */
  resolve(object: SourceObject<T['status']>): Inputs<T> | undefined {
    const key = keyOf(object);
    const entry = this.#entries.get(key) ?? { charge: new Charge(key, this.#onRoom) };
    this.#entries.set(key, entry);
    const inputs = this.#inputsOf(key, entry, object);
    if (inputs !== undefined) this.#admission.stopExpecting(key);
    return inputs;
  }

  forget(key: string): void {
    const entry = this.#entries.get(key);
    if (entry !== undefined) this.#admission.release(entry.charge);
    this.#entries.delete(key);
    this.#admission.stopExpecting(key);
    this.#configMaps.forget(key);
    this.#sinks.forget(key);
  }

  stop(): void {
    this.#configMaps.stop();
    this.#sinks.stop();
  }

  #inputsOf(key: string, entry: Entry<T>, object: SourceObject<T['status']>): Inputs<T> | undefined {
    const edition = editionOf(object);
    if (entry.kept?.edition !== edition) entry.kept = undefined;
    const before = entry.kept?.outcome;
    const source = before === undefined || before instanceof Problem ? this.kind.parse(object) : before.source;
    if (source instanceof Problem) return { object, problems: { source } };

    const configMap = this.#configMaps.resolve(key, this.kind.configMapOf?.(source));
    const kept = configMap !== 'loading' && entry.kept?.configMap.deref() === configMap ? before : undefined;
    if (kept instanceof Problem) return { object, problems: { source: kept } };
    const sinks = this.#sinks.resolve(key, object, source.spec);
    if (configMap === 'loading' || sinks === 'loading') return undefined;

    const lackOfRoom = [configMap, sinks].map(problemIn).find((problem) => problem?.reason === 'NamespaceFull');
    if (lackOfRoom !== undefined) return { object, problems: { source: lackOfRoom } };

    const prepared = kept ?? this.#prepare(object, source, configMap);
    const { result } = prepared;
    const addresses = sinks instanceof Problem ? undefined : sinks;
    const worker = { bytes: RUNNING_SOURCE_BYTES + (this.kind.sizeOfWorker?.(object) ?? 0) };
    // A deleted source only cleans up, which a full replica must not prevent.
    const maySend = addresses !== undefined && !(result instanceof Problem) && !object.metadata.deletionTimestamp;
    const need = { ...sumOf([worker, prepared.size, sizeOfSinks(addresses)]), slots: maySend ? 1 : 0 };
    const shortage = this.#admission.request(entry.charge, need);
    if (shortage === 'turn') return undefined;

    const refusal = shortage && this.#refusalFor(shortage, need);
    entry.kept = { edition, configMap: new WeakRef(configMap), outcome: refusal ?? prepared };
    if (refusal !== undefined) {
      this.#releaseSinks(key, entry.charge);
      return { object, problems: { source: refusal } };
    }
    const { sink, deadLetterSink } = addresses ?? {};
    return {
      object,
      source,
      prepared: result instanceof Problem ? undefined : result,
      sink: sink && new Sink(this.transport, sink.endpoint, deadLetterSink?.endpoint, source.spec.delivery),
      addresses,
      secrets: this.#sinks.ownSecrets(object, source.spec),
      problems: { prepared: problemIn(result), sink: problemIn(sinks) },
    };
  }

  #prepare(object: SourceObject<T['status']>, source: T['source'], configMap: ConfigMapContent | Problem): Prepared<T> {
    const result = configMap instanceof Problem ? configMap : this.#prepareInTime(object, source, configMap);
    const size = result instanceof Problem ? undefined : this.kind.sizeOfPrepared?.(result);
    return { source, result, size: sumOf([{ bytes: sizeOf(source) }, size ?? { bytes: sizeOf(result) }]) };
  }

  #prepareInTime(
    object: SourceObject<T['status']>,
    source: T['source'],
    configMap: ConfigMapContent,
  ): T['prepared'] | Problem {
    const prepare = (): T['prepared'] | Problem => this.kind.prepare(source, configMap, object, this.#clock.nowMs());
    // The time limit starts a thread, which would double the time that a takeover needs on a busy machine. A spec that
    // is Ready has been prepared in time before, but its ConfigMap may have changed since.
    const isProven = isReady(object.status) && isObserved(object);
    if (isProven && this.kind.configMapOf?.(source) === undefined) return prepare();
    const tooSlow = `takes over ${PREPARE_TIMEOUT_MS / 1000} s to prepare; make it simpler`;
    return withTimeLimit(this.#clock, PREPARE_TIMEOUT_MS, prepare) ?? Problem.at(['spec'], 'InvalidSpec', tooSlow);
  }

  /** A refused source will need this room again. If it counted as free, the source would be tried in vain for ever. */
  #releaseSinks(key: string, charge: Charge): void {
    const usedBytes = this.#admission.memory.used;
    this.#sinks.forget(key);
    this.#admission.waitForMore(charge, usedBytes - this.#admission.memory.used);
  }

  #refusalFor(shortage: Shortage, need: Need): Problem {
    if (shortage === 'memory') return Problem.at(['spec'], 'NamespaceFull', describeLackOfMemory('the source', need));
    const { maxSources } = this.#admission;
    const message = `its replica already runs the maximum of ${maxSources} sources; add a replica or delete sources`;
    return Problem.at(['spec'], 'ReplicaFull', message);
  }

  readonly #onRoom = (key: string): void => {
    const entry = this.#entries.get(key);
    if (entry !== undefined) entry.kept = undefined;
    this.onChange(key);
  };
}

function problemIn(result: unknown): Problem | undefined {
  return result instanceof Problem ? result : undefined;
}

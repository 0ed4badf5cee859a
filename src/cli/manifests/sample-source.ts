// Puts a SampleSource manifest through the reconciler's own steps: parse, resolve and compile.
import { suggestion } from '../../formats/suggest.ts';
import type { SourceObject } from '../../runtime/kube/source-object.ts';
import type { ManifestSet } from '../../runtime/manifests/manifest-set.ts';
import type { Manifest } from '../../runtime/manifests/manifest.ts';
import type { ManifestKind } from '../../runtime/manifests/object-faults.ts';
import { isRecord } from '../../runtime/manifests/yaml-values.ts';
import { addressOfRef, addressOfUri, destinationsOf } from '../../runtime/resolve/destination.ts';
import { authorizationConflict } from '../../runtime/resolve/webhook.ts';
import { Problem } from '../../runtime/schema/problem.ts';
import { SecretTexts } from '../../runtime/schema/secret-fields.ts';
import type { Fault } from '../../runtime/schema/validate.ts';
import { ANNOTATION_RULES } from '../../sample/api/manual-runs.ts';
import { API_VERSION, KIND } from '../../sample/api/resource.ts';
import { specJsonSchema } from '../../sample/api/spec.ts';
import { EventMaker, type Source } from '../../sample/event/event.ts';
import { parseSource } from '../../sample/event/source.ts';
import { syntaxFaults } from '../../sample/event/syntax.ts';
import type { ConfigMapData } from '../../sample/event/variables.ts';
import { fromFile } from '../../template/core/bytes.ts';

export const SAMPLE_SOURCE: ManifestKind = {
  apiVersion: API_VERSION,
  kind: KIND,
  fields: { spec: specJsonSchema, status: {} },
  hints: {
    'spec.data': "PingSource's data is messageTemplate here; `sample-source convert` rewrites a PingSource",
    'spec.dataBase64':
      "PingSource's dataBase64 is messageTemplate with messageEncoding: base64 here; `sample-source convert` rewrites a PingSource",
    'spec.jsonData': "PingSource's jsonData is messageTemplate here",
  },
};

/** Stands for an address that only a cluster knows. Nothing is ever sent to it. */
const UNKNOWN_URL = 'http://unknown.invalid';

export class SourceChecker {
  /** By `namespace/name`. Sources that name the same ConfigMap share one copy of its text. */
  readonly #configMaps = new Map<string, ConfigMapData>();

  constructor(private readonly manifests: ManifestSet) {
    for (const [key, data] of manifests.configMaps) {
      this.#configMaps.set(key, new Map(Array.from(data, ([name, bytes]) => [name, fromFile(bytes)])));
    }
  }

  /** Reports the manifest's faults. Undefined if it can make no events. */
  check(manifest: Manifest, object: SourceObject = this.manifests.asNewObject(manifest)): EventMaker | undefined {
    manifest.report(annotationFaults(manifest));
    const source = parseSource(object);
    manifest.report(source instanceof Problem ? source.faults : sinkFaults(source));
    if (source instanceof Problem) return undefined;
    const result = this.compile(source);
    if (result instanceof EventMaker) return result;
    manifest.report([...result.faults, ...syntaxFaults(source.spec)]);
    return undefined;
  }

  compile(source: Source): EventMaker | Problem {
    const name = source.spec.configMapRef?.name;
    const key = `${source.namespace}/${name}`;
    const data = name === undefined ? new Map() : this.#configMaps.get(key);
    if (data !== undefined) return EventMaker.compile(source, data);
    const keys = [...this.#configMaps.keys()];
    const elsewhere = keys.find((other) => other.endsWith(`/${name}`));
    const names = keys.map((other) => other.split('/')[1]!);
    const hint = elsewhere ? `, but ${elsewhere} is; see --namespace` : suggestion(name!, names) || '; add it with -f';
    const message = `ConfigMap ${key} is not among the files${hint}`;
    return Problem.at(['spec', 'configMapRef', 'name'], 'ConfigMapNotFound', message);
  }
}

function annotationFaults({ fields: { metadata } }: Manifest): Fault[] {
  const annotations = isRecord(metadata) && isRecord(metadata.annotations) ? metadata.annotations : {};
  return Object.entries(ANNOTATION_RULES).flatMap(([name, { check, message }]) => {
    const value = annotations[name];
    const isMalformed = typeof value === 'string' && value !== '' && !check(value);
    return isMalformed ? { path: ['metadata', 'annotations', name], message } : [];
  });
}

function sinkFaults({ spec, namespace }: Source): Fault[] {
  const results = destinationsOf(spec).map((field) => {
    const { ref, uriFrom, audience } = field.destination;
    if (uriFrom !== undefined) return { url: UNKNOWN_URL, audience };
    if (ref === undefined) return addressOfUri(field, new SecretTexts());
    const referent = { addresses: [{ name: ref.address, url: UNKNOWN_URL }] };
    return addressOfRef(field, referent, { namespace, clusterDomain: 'invalid' });
  });
  const sink = results[0]!;
  const conflict = sink instanceof Problem ? undefined : authorizationConflict(spec.headers ?? [], sink);
  return [...results, conflict].flatMap((result) => (result instanceof Problem ? result.faults : []));
}

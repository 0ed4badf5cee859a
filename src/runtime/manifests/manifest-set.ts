// From `-f` to the sources of one kind, and the ConfigMaps and Secrets beside them. Other kinds are passed over.
// Reading goes on after a fault, so that one run reports them all.
import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { validateFormat } from '../../formats/formats.ts';
import { suggestion } from '../../formats/suggest.ts';
import type { SourceObject } from '../kube/source-object.ts';
import { type FileInput, type FileOptions, KUSTOMIZATION_NAMES, type ManifestFile, readFiles } from './files.ts';
import { type Manifest, manifestsIn } from './manifest.ts';
import { CONFIG_MAP, type ManifestKind, objectChecker, SECRET } from './object-faults.ts';
import { isRecord, textOf } from './yaml-values.ts';

export interface ManifestOptions extends FileOptions {
  /** Of the manifests that name none. */
  namespace: string;
}

export async function readManifests(
  kind: ManifestKind,
  options: ManifestOptions,
  input: FileInput,
): Promise<ManifestSet> {
  checkNamespaceOption(options.namespace);
  return new ManifestSet(kind, await readFiles(options, input), options.namespace);
}

export function checkNamespaceOption(namespace: string): void {
  const [complaint] = validateFormat('dns1123Label', namespace);
  if (complaint !== undefined) throw new Error(`--namespace: ${complaint}`);
}

export class ManifestSet {
  /** Their type, metadata and field names have been checked. The values in `spec` are the caller's to check. */
  readonly sources: Manifest[];
  /** By `namespace/name`. */
  readonly configMaps: Map<string, Map<string, Buffer>>;
  readonly #secrets: Manifest[];

  constructor(
    kind: ManifestKind,
    readonly files: ManifestFile[],
    private readonly defaultNamespace: string,
  ) {
    // A kustomization is no Kubernetes object, and needs no apiVersion or kind.
    const all = files.flatMap(manifestsIn).filter(({ file }) => !KUSTOMIZATION_NAMES.includes(basename(file.name)));
    for (const manifest of all) checkType(manifest, [kind, CONFIG_MAP]);
    const ofKind = (wanted: ManifestKind): Manifest[] => all.filter((manifest) => isMeantAs(wanted, manifest));
    this.sources = this.#check(kind, ofKind(kind));
    const configMaps = this.#check(CONFIG_MAP, ofKind(CONFIG_MAP));
    this.configMaps = new Map(configMaps.map((each) => [this.keyOf(each), dataOf(each, 'binaryData', 'data')]));
    this.#secrets = all.filter(({ fields }) => fields.apiVersion === 'v1' && fields.kind === 'Secret');
  }

  /** One line for each, as `file:line:column: field: message`. */
  get faults(): string[] {
    return this.files.flatMap((file) => file.faults);
  }

  keyOf(manifest: Manifest): string {
    return `${this.#namespaceOf(manifest)}/${manifest.metadata('name')}`;
  }

  /** As if it had just been created. Event ids come from the uid, so a new one keeps ours apart from a controller's. */
  asNewObject(manifest: Manifest): SourceObject<never> {
    const names = { name: manifest.metadata('name'), namespace: this.#namespaceOf(manifest), uid: randomUUID() };
    const metadata = { ...names, creationTimestamp: new Date().toISOString(), generation: 1, resourceVersion: '1' };
    return { metadata, spec: manifest.fields.spec };
  }

  /** A Secret adds to `faults` only once it is asked for, as a repository may hold encrypted ones. */
  secret(namespace: string, name: string): Map<string, Buffer> | undefined {
    const named = this.#secrets.filter((manifest) => this.keyOf(manifest) === `${namespace}/${name}`);
    const [secret] = this.#check(SECRET, named);
    return secret && dataOf(secret, 'data', 'stringData');
  }

  #namespaceOf(manifest: Manifest): string {
    return manifest.metadata('namespace') || this.defaultNamespace;
  }

  #check(kind: ManifestKind, manifests: Manifest[]): Manifest[] {
    const faultsOf = objectChecker(kind);
    const firsts = new Map(manifests.toReversed().map((manifest) => [this.keyOf(manifest), manifest]));
    for (const manifest of manifests) {
      manifest.report(faultsOf(manifest.fields));
      const first = firsts.get(this.keyOf(manifest))!;
      if (first === manifest || manifest.metadata('name') === '') continue;
      // Files that are each meant to stand alone may all carry the same ConfigMap or Secret.
      if ((kind === CONFIG_MAP || kind === SECRET) && isDeepStrictEqual(first.fields, manifest.fields)) continue;
      const message = `${kind.kind} ${this.keyOf(first)} is already defined at ${first.placeOf([])}`;
      manifest.report([{ path: ['metadata', 'name'], message }]);
    }
    return manifests;
  }
}

/** A key whose value has a fault is kept, so that templates that use it add no faults of their own. */
function dataOf(manifest: Manifest, base64Field: string, textField: string): Map<string, Buffer> {
  const decode = (map: unknown, encoding: BufferEncoding): [string, Buffer][] =>
    Object.entries(isRecord(map) ? map : {}).map(([key, value]) => [key, Buffer.from(textOf(value), encoding)]);
  const { fields } = manifest;
  const data = new Map([...decode(fields[base64Field], 'base64'), ...decode(fields[textField], 'utf8')]);
  const size = [...data.values()].reduce((sum, { length }) => sum + length, 0);
  if (size > 2 ** 20) manifest.report([{ path: ['data'], message: 'must be at most 1 MiB in all' }]);
  return data;
}

/** Other groups have kinds a few letters from ours, such as CamelSource, so a likeness counts only in the same group. */
function isMeantAs(known: ManifestKind, { fields }: Manifest): boolean {
  const kind = textOf(fields.kind);
  const isInGroup = textOf(fields.apiVersion).split('/')[0] === known.apiVersion.split('/')[0];
  return kind.toLowerCase() === known.kind.toLowerCase() || (isInGroup && suggestion(kind, [known.kind]) !== '');
}

function checkType(manifest: Manifest, kinds: ManifestKind[]): void {
  const meant = kinds.find((known) => isMeantAs(known, manifest));
  for (const field of ['apiVersion', 'kind'] as const) {
    const actual = textOf(manifest.fields[field]);
    const isPrevious = field === 'apiVersion' && meant?.previousApiVersions?.includes(actual);
    const hint =
      meant === undefined || actual === meant[field] || isPrevious ? '' : `; did you mean "${meant[field]}"?`;
    if (actual === '') manifest.report([{ path: [field], message: `is required${hint}` }]);
    else if (hint !== '') manifest.report([{ path: [field], message: `"${actual}" is unknown${hint}` }]);
  }
}

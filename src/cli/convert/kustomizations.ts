// Finds out how kustomize uses a file. A patch can look like a whole PingSource, but the defaults that a conversion
// writes into it would replace the schedule and the data of its base. And a resource can get another namespace or name,
// both of which are part of its events' source.
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { type FileInput, KUSTOMIZATION_NAMES, type ManifestFile, readFiles } from '../../runtime/manifests/files.ts';
import { isRecord, textOf, valuesOf } from '../../runtime/manifests/yaml-values.ts';

/** What `kustomize build FOLDER` does to a resource's namespace and name. Empty text changes nothing. */
export interface Build {
  folder: string;
  namespace: string;
  prefix: string;
  suffix: string;
}

/** Paths are absolute. */
export interface Kustomization extends Build {
  resources: string[];
  patches: string[];
}

/** kustomize takes files only from a kustomization's own folder and below, so this looks in each file's and above it. */
export async function kustomizationsAround(files: ManifestFile[], input: FileInput): Promise<Kustomization[]> {
  const folders = new Set(files.flatMap(({ name }) => foldersAbove(resolve(name))));
  const candidates = [...folders].flatMap((folder) => KUSTOMIZATION_NAMES.map((name) => join(folder, name)));
  const found = await readFiles({ filename: candidates.filter(existsSync), recursive: false }, input);
  return found.flatMap((file) =>
    Array.from(valuesOf(file), ({ value }) => value)
      .filter(isRecord)
      .map((fields) => kustomizationIn(dirname(file.name), fields)),
  );
}

/** A build for each outermost kustomization that includes this file or folder as a resource. */
export function buildsOf(path: string, kustomizations: Kustomization[]): Build[] {
  return kustomizations
    .filter(({ resources }) => resources.includes(path))
    .flatMap((inner) => {
      const others = kustomizations.filter((other) => other !== inner);
      const builds = buildsOf(inner.folder, others).map((outer) => ({
        folder: outer.folder,
        namespace: outer.namespace || inner.namespace,
        prefix: outer.prefix + inner.prefix,
        suffix: inner.suffix + outer.suffix,
      }));
      return builds.length > 0 ? builds : [inner];
    });
}

function foldersAbove(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...foldersAbove(parent)];
}

function kustomizationIn(folder: string, fields: Record<string, unknown>): Kustomization {
  const pathsIn = (...lists: unknown[]): string[] =>
    lists
      .flat()
      .map((entry) => (isRecord(entry) ? entry.path : entry))
      .filter((path) => typeof path === 'string')
      .map((path) => resolve(folder, path));
  return {
    folder,
    namespace: textOf(fields.namespace),
    prefix: textOf(fields.namePrefix),
    suffix: textOf(fields.nameSuffix),
    resources: pathsIn(fields.resources, fields.bases, fields.components),
    patches: pathsIn(fields.patches, fields.patchesStrategicMerge),
  };
}

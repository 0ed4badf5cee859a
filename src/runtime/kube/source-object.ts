// A source as the API server stores it. Its spec is not yet checked: a bad one must stall only itself.
import { crc32 } from 'node:zlib';
import { apiVersionOf, type KindNames } from '../schema/names.ts';
import type { SourceStatus } from '../schema/source-status.ts';
import { type KubeObject, pathOf } from './api.ts';
import { type EditTimes, editTimesOf } from './edit-times.ts';

export interface SourceObject<Status extends SourceStatus = SourceStatus> extends KubeObject {
  spec?: unknown;
  status?: Status;
  /** What `trimSource` keeps of `managedFields`, until the status has taken in every edit. */
  edits?: EditTimes;
}

/** The path of a kind's sources, in one namespace or, with none, in all. */
export function pathOfSources(names: KindNames, namespace: string | undefined): string {
  return pathOf(apiVersionOf(names), names.plural, namespace);
}

export function pathOfSource(names: KindNames, key: string): string {
  const [namespace, name] = key.split('/');
  return `${pathOfSources(names, namespace)}/${name}`;
}

/** The status describes the latest spec. */
export function isObserved({ metadata, status }: SourceObject): boolean {
  return status?.observedGeneration === metadata.generation;
}

/** Tells one state of a source's spec from another. After a restore of etcd, a generation can stand for another spec. */
export function editionOf({ metadata, spec }: SourceObject): string {
  return `${metadata.generation}/${crc32(metadata.uid + JSON.stringify(spec))}`;
}

/** Drops what the controller never reads. Field managers and other tools' annotations are most of an object's size. */
export function trimSource({ metadata, spec, status }: SourceObject, group: string): SourceObject {
  const { name, namespace, uid, resourceVersion, generation, creationTimestamp, deletionTimestamp } = metadata;
  const [labels, annotations] = [ofGroup(metadata.labels, group), ofGroup(metadata.annotations, group)];
  const unobserved = (generation ?? 1) - (status?.observedGeneration ?? 0);
  const isEdited = unobserved > 0 && generation !== 1;
  return {
    metadata: {
      name,
      namespace,
      uid,
      resourceVersion,
      generation,
      creationTimestamp,
      deletionTimestamp,
      finalizers: metadata.finalizers,
      labels,
      annotations,
    },
    spec,
    status,
    edits: isEdited ? editTimesOf(metadata.managedFields ?? [], unobserved) : undefined,
  };
}

function ofGroup(entries: Record<string, string> | undefined, group: string): Record<string, string> | undefined {
  const own = Object.entries(entries ?? {}).filter(([key]) => key.startsWith(`${group}/`));
  return own.length > 0 ? Object.fromEntries(own) : undefined;
}

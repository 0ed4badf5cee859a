// From `-f` to sources that are ready to make events. `validate`, `render` and `run` all come through here, so they
// refuse the same manifests in the same words.
import { throwOnFaults } from '../../runtime/command/faults.ts';
import type { SourceObject } from '../../runtime/kube/source-object.ts';
import { type ManifestOptions, type ManifestSet, readManifests } from '../../runtime/manifests/manifest-set.ts';
import type { Manifest } from '../../runtime/manifests/manifest.ts';
import { KIND } from '../../sample/api/resource.ts';
import type { EventMaker } from '../../sample/event/event.ts';
import type { Invocation } from '../../runtime/command/invocation.ts';
import { counted } from '../../runtime/command/output.ts';
import { SAMPLE_SOURCE, SourceChecker } from './sample-source.ts';

export interface LoadedSource {
  maker: EventMaker;
  manifest: Manifest;
  object: SourceObject<never>;
}

/**
 * The sources as if they had just been created. `checkFurther` may report more faults of each. If there is any fault,
 * prints them all and throws.
 */
export async function loadManifests(
  options: ManifestOptions,
  invocation: Invocation,
  checkFurther: (source: LoadedSource) => void = () => {},
): Promise<{ sources: LoadedSource[]; manifests: ManifestSet; checker: SourceChecker }> {
  const manifests = await readManifests(SAMPLE_SOURCE, options, invocation);
  const checker = new SourceChecker(manifests);
  const sources = manifests.sources.flatMap((manifest) => {
    const object = manifests.asNewObject(manifest);
    const maker = checker.check(manifest, object);
    return maker === undefined ? [] : { maker, manifest, object };
  });
  sources.forEach(checkFurther);
  await throwOnFaults(manifests.faults, invocation);
  if (sources.length === 0) throw new Error(`found no ${KIND} in ${counted(manifests.files.length, 'file')}`);
  return { sources, manifests, checker };
}

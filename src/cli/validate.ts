// `sample-source validate`: says what the API server and the reconciler would say of some manifests.
import type { Manifest } from '../runtime/manifests/manifest.ts';
import type { Fault } from '../runtime/schema/validate.ts';
import { KIND } from '../sample/api/resource.ts';
import { RenderError } from '../sample/event/event.ts';
import { FULL_TRIAL } from '../sample/event/trial.ts';
import { warningsFor } from '../sample/event/warnings.ts';
import type { Invocation } from '../runtime/command/invocation.ts';
import type { ManifestOptions } from '../runtime/manifests/manifest-set.ts';
import { type LoadedSource, loadManifests } from './manifests/load.ts';
import { counted } from '../runtime/command/output.ts';
import { scheduleLines, scheduleWarnings, warningLines } from './schedule-words.ts';

export async function validate(options: ManifestOptions, invocation: Invocation): Promise<void> {
  const trialWarnings = new Map<Manifest, Fault[]>();
  const { sources } = await loadManifests(options, invocation, (source) =>
    trialWarnings.set(source.manifest, tryInFull(source)),
  );
  for (const { maker, manifest } of sources) {
    const { name, spec, timing } = maker.source;
    const warnings = [
      ...warningsFor(name, spec),
      ...scheduleWarnings(spec, timing),
      ...(trialWarnings.get(manifest) ?? []),
    ];
    await invocation.stdout.print(scheduleLines(maker.source));
    await invocation.stderr.print(warningLines(manifest, warnings));
  }
  const { length } = sources;
  await invocation.stdout.print([
    { style: 'green', text: `${counted(length, KIND)} ${length === 1 ? 'is' : 'are'} valid` },
  ]);
}

/** Reports the first tick that does not render, of many more than the controller tries. Gives any warning. */
function tryInFull({ maker, manifest }: LoadedSource): Fault[] {
  try {
    const tried = maker.tryTicks(FULL_TRIAL);
    if (tried === undefined) return [];
    return [{ path: ['spec'], message: `its templates are costly, so only their first ${tried} ticks were tried` }];
  } catch (error) {
    if (!(error instanceof RenderError)) throw error;
    manifest.report(error.problem.faults);
    return [];
  }
}

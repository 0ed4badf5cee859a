// `sample-source run`: the controller's tickers, fed from files.
import type { Invocation } from '../runtime/command/invocation.ts';
import type { ManifestOptions } from '../runtime/manifests/manifest-set.ts';
import { type LocalOptions, runLocally } from '../runtime/command/run-locally.ts';
import { SILENT_LOG } from '../runtime/telemetry/log.ts';
import type { Source } from '../sample/event/event.ts';
import { sampleSourceKind } from '../sample/kind.ts';
import { catchUpMsOf } from '../sample/ticker/scheduled-series.ts';
import { firstSchedule, whyNoEvents } from './fresh-source.ts';
import { loadManifests } from './manifests/load.ts';

export type RunOptions = ManifestOptions & LocalOptions;

export async function run(options: RunOptions, invocation: Invocation): Promise<void> {
  const { sources: loaded, manifests } = await loadManifests(options, invocation);
  const sources = loaded.map(({ maker, object }) => ({ object, source: maker.source, prepared: maker }));
  for (const { source } of sources) {
    if (!hasEvents(source)) void invocation.stderr.print([{ style: 'yellow', text: whyNoEvents(source) }]);
  }
  await runLocally(sampleSourceKind, sources, manifests, SILENT_LOG, options, invocation);
}

function hasEvents(source: Source): boolean {
  const schedule = firstSchedule(source, Date.now());
  return schedule.timeMs(schedule.firstAfter(source.createdMs - catchUpMsOf(source.spec) - 1)) < Infinity;
}

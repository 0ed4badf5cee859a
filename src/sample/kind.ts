// SampleSource as a kind of source: all that the runtime needs in order to run it.
import type { SourceKind } from '../runtime/controller/kind.ts';
import { isObserved, type SourceObject } from '../runtime/kube/source-object.ts';
import type { ConfigMapContent } from '../runtime/resolve/inputs.ts';
import { findCondition } from '../runtime/schema/source-status.ts';
import { NAMES } from './api/resource.ts';
import type { Status } from './api/status.ts';
import { EventMaker } from './event/event.ts';
import { parseSource, type Source } from './event/source.ts';
import type { Standing } from './event/trial.ts';
import { type ConfigMapData, configMapData } from './event/variables.ts';
import { asksToSuspend } from './schedule/edits.ts';
import { migrateCursors } from './ticker/cursors-v1.ts';
import { catchUpMsOf } from './ticker/scheduled-series.ts';
import { type SampleTypes, sizeOfTicker, Ticker } from './ticker/ticker.ts';

const TEMPLATE_READY = 'TemplateReady';

/** The sources that name one ConfigMap share its variables. Those are freed once no source pays for them. */
const dataByConfigMap = new WeakMap<ConfigMapContent, WeakRef<ConfigMapData>>();

export const sampleSourceKind: SourceKind<SampleTypes> = {
  names: NAMES,
  hasWebhookFields: true,
  metricWording: {
    backlog: { name: 'backlog_ticks', help: 'Ticks that are due and not settled.' },
    nextDue: { name: 'next_tick_timestamp_seconds', help: 'When the next tick is due.' },
  },
  parse: parseSource,
  configMapOf: ({ spec }) => spec.configMapRef?.name,
  prepare(source, configMap, object, nowMs) {
    const data = dataByConfigMap.get(configMap)?.deref() ?? configMapData(configMap);
    dataByConfigMap.set(configMap, new WeakRef(data));
    return EventMaker.compile(source, data, standingOf(source, object, nowMs));
  },
  preparedCondition: TEMPLATE_READY,
  sizeOfPrepared: (maker) => maker.size,
  sizeOfWorker: sizeOfTicker,
  createWorker: (object, context) => new Ticker(object, context),
  migrateCheckpoints: migrateCursors,
};

function standingOf({ spec }: Source, object: SourceObject<Status>, nowMs: number): Standing {
  const { status } = object;
  const { sent = 0, failed = 0, skipped = 0 } = status?.progress ?? {};
  const verdict = findCondition(status?.conditions, TEMPLATE_READY);
  // Suspending and resuming change no event, so they must not stop a source whose next ticks render.
  const isToggled = asksToSuspend(object) !== (status?.status === 'Suspended');
  return {
    nowMs,
    owedFromMs: nowMs - catchUpMsOf(spec),
    wasAccepted: sent + failed > 0 || verdict?.status === 'True',
    isInQuestion: (!isObserved(object) && !isToggled) || verdict?.reason === 'InvalidTemplate',
    sequence: sent + failed + skipped,
  };
}

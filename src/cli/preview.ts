// Decides which ticks `render` shows for a manifest. One from `kubectl get` has the uid and the anchor that the
// controller works from, so its events are the real ones. Any other is shown as if it were applied at the first moment
// of the preview.
import { validateFormat } from '../formats/formats.ts';
import type { Manifest } from '../runtime/manifests/manifest.ts';
import { isRecord } from '../runtime/manifests/yaml-values.ts';
import { Problem } from '../runtime/schema/problem.ts';
import { type Anchor, statusSchema } from '../sample/api/status.ts';
import type { EventMaker, Source } from '../sample/event/event.ts';
import { idNamespaceOf } from '../sample/event/id.ts';
import { anchorFor } from '../sample/schedule/anchor.ts';
import { rulesOf } from '../sample/schedule/rules.ts';
import { Schedule } from '../sample/schedule/schedule.ts';
import { originOf, timesAround } from '../sample/schedule/timing-grid.ts';
import { firstSchedule } from './fresh-source.ts';
import type { LoadedSource } from './manifests/load.ts';
import type { SourceChecker } from './manifests/sample-source.ts';

interface Preview {
  maker: EventMaker;
  schedule: Schedule;
  notice?: string;
}

/** Throws if the manifest's anchor cannot be read. */
export function previewOf(loaded: LoadedSource, checker: SourceChecker, nowMs: number, fromMs: number): Preview {
  const { maker, manifest } = loaded;
  const uid = manifest.metadata('uid');
  const hasUid = validateFormat('uuid', uid).length === 0;
  const createdMs = Date.parse(manifest.metadata('creationTimestamp'));
  const withOwnUid = (): EventMaker => {
    const result = checker.compile({ ...maker.source, uid, idNamespace: idNamespaceOf(uid) });
    if (result instanceof Problem) throw new Error(`${manifest.placeOf([])}: ${result.message}`);
    return result;
  };

  const schedule = hasUid
    ? storedSchedule(manifest, { ...maker.source, createdMs: createdMs || nowMs }, nowMs)
    : undefined;
  if (schedule === undefined) {
    // A uid written by hand makes ids and random values repeatable. A stored object's would repeat ids already sent.
    const isHandWritten = hasUid && Number.isNaN(createdMs);
    const fresh = firstSchedule({ ...maker.source, createdMs: fromMs }, fromMs);
    return { maker: isHandWritten ? withOwnUid() : maker, schedule: fresh };
  }

  const earlier = extendedBackTo(fromMs, schedule.anchor);
  if (earlier === undefined) return { maker: withOwnUid(), schedule };
  const notice = `its present schedule began at ${schedule.anchor.time}, so these ids and numbers are only examples`;
  return { maker, schedule: new Schedule(earlier), notice };
}

/** The schedule that the controller has, or would have if the manifest's spec were applied now. */
function storedSchedule(manifest: Manifest, { timing, createdMs }: Source, nowMs: number): Schedule | undefined {
  const { metadata, status } = manifest.fields;
  if (!isRecord(metadata) || !isRecord(status) || !status.anchor) return undefined;
  const stored = Number(metadata.generation) || 1;
  // The generation matters only if the timing differs from the anchor's. Applying that edit would raise it.
  const generation = status.observedGeneration === stored ? stored + 1 : stored;
  try {
    const { data: anchor } = statusSchema.shape.anchor.safeParse(status.anchor);
    if (anchor === undefined) throw new Error('it is not as the controller writes it');
    return new Schedule(anchorFor(timing, anchor, { nowMs, generation, createdMs, unstarted: 0 }));
  } catch (error) {
    throw new Error(`${manifest.placeOf(['status', 'anchor'])}: status.anchor: ${(error as Error).message}`);
  }
}

/** The anchor moved back to the schedule's first time from `fromMs` on. Undefined if that is not before it. */
function extendedBackTo(fromMs: number, anchor: Anchor): Anchor | undefined {
  const { timing } = anchor;
  const anchorMs = Date.parse(anchor.time);
  // An edit can put the anchor ahead of now, but the schedule has no tick between the previous one and the anchor.
  if (fromMs >= anchorMs || fromMs > Date.parse(anchor.previousTime ?? '')) return undefined;
  const startMs = timing.startAt === undefined ? fromMs : Math.max(fromMs, Date.parse(timing.startAt));
  const firstMs = timesAround(timing, originOf(anchor), startMs, rulesOf(anchor)).timeMs(0);
  const { originTime = anchor.time } = anchor;
  return firstMs < anchorMs ? { ...anchor, sequence: 0, time: new Date(firstMs).toISOString(), originTime } : undefined;
}

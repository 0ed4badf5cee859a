// The ticks of a source's schedule: which anchors they follow, and how far their delivery has got.
//
// Three things tell how far that is: this replica's own outbox, the checkpoint of the previous owner, and the status.
// Each is true but may be out of date, and after a restore of etcd the status may even be the oldest of them.
import { isDeepStrictEqual } from 'node:util';
import { type Cursor, firstUnsettled, merge, NO_PROGRESS, rewind, skipBelow } from '../../runtime/delivery/cursor.ts';
import { firstWhere } from '../../runtime/delivery/event-series.ts';
import type { Outbox, OutboxListener } from '../../runtime/delivery/outbox.ts';
import type { WorkerContext } from '../../runtime/controller/worker.ts';
import type { SourceObject } from '../../runtime/kube/source-object.ts';
import type { Settled } from '../../runtime/status/losses.ts';
import type { Progress, Status } from '../api/status.ts';
import type { Timing } from '../api/timing.ts';
import type { Source } from '../event/event.ts';
import { anchorFor, type Moment, replacementAnchor, startsByItself } from '../schedule/anchor.ts';
import type { KnownTick } from '../schedule/anchor-rules.ts';
import { asksToSuspend, timelineFor, wasSuspended, withSuspend } from '../schedule/edits.ts';
import { Timeline } from '../schedule/timeline.ts';
import type { Position } from './checkpoint.ts';
import { cursorFromTotals } from './progress.ts';
import { catchUpMsOf, ScheduledSeries } from './scheduled-series.ts';
import { LAST_TICK_PATIENCE_MS } from './tick-series.ts';

/** No replica's clock is taken to be further ahead than this. */
const MAX_CLOCK_LEAD_MS = 3600_000;

/** Which schedule to follow, and from where. */
export interface SchedulePlan {
  timeline: Timeline;
  cursor: Cursor;
  /** What the status says is settled. */
  stored: Cursor;
}

export class ScheduledRuns {
  /** Both exist from the first anchor on. */
  series: ScheduledSeries | undefined;
  outbox: Outbox | undefined;

  constructor(
    private readonly uid: string,
    private readonly context: WorkerContext,
    private readonly listenerFor: (series: ScheduledSeries) => OutboxListener,
    /** From the previous owner's checkpoint. */
    private inherited: Position | undefined,
  ) {}

  get position(): Position | undefined {
    const { series, outbox } = this;
    if (series === undefined || outbox === undefined) return this.inherited;
    const { cursor } = outbox;
    return { epoch: series.timeline.current.epoch, cursor, resumeMs: series.timeMs(firstUnsettled(cursor)) };
  }

  /**
   * The timeline that the spec calls for, which must be stored before it is followed. Undefined for a source that is
   * not to start yet. Of a spec that cannot be used, only `suspend` counts. It throws if the stored anchor is unusable.
   */
  plan(object: SourceObject<Status>, source: Source | undefined, isReady: boolean): SchedulePlan | undefined {
    const { generation = 1, creationTimestamp } = object.metadata;
    const moment = {
      nowMs: this.context.clock.nowMs(),
      generation,
      createdMs: Date.parse(creationTimestamp),
      unstarted: 0,
    };
    const { timeline: latest, stored } = this.#latestKnown(object.status);
    const known = latest ?? (source && this.#firstTimeline(object, source.timing, moment, isReady));
    if (known === undefined) return undefined;

    const timing = source?.timing ?? withSuspend(known.current.anchor.timing, asksToSuspend(object));
    const { cursor } = this.#cursorOn(known, stored, source);
    const timeline = timelineFor(timing, known, object, { ...moment, unstarted: cursor.next }, firstUnsettled(cursor));
    return { timeline, stored, cursor: timeline === known ? cursor : this.#cursorOn(timeline, stored, source).cursor };
  }

  /** Goes on with a timeline that is stored. The outbox is replaced, and so paused, only if its cursor must move. */
  follow({ timeline, stored }: SchedulePlan, source: Source): void {
    const { position, context } = this;
    // Answers may have come while the plan was being stored, so the cursor is worked out again.
    const { cursor, skips } = this.#cursorOn(timeline, stored, source, position);
    const series = (this.series ??= new ScheduledSeries(this.uid, timeline));
    series.follow(timeline, source.spec);
    this.inherited = undefined;
    for (const skip of skips) context.onSettled(skip);

    if (this.outbox !== undefined && cursor === position?.cursor) return;
    this.stop();
    this.outbox = context.scheduler.open(context, series, this.listenerFor(series), cursor);
  }

  stop(): void {
    if (this.outbox) this.context.scheduler.close(this.outbox);
  }

  #firstTimeline(object: SourceObject, timing: Timing, moment: Moment, isReady: boolean): Timeline | undefined {
    // The status lacks the anchor that the checkpoint speaks of. Either this replica's copy is stale, and then the write
    // will be refused, or the anchor is really lost.
    if (this.inherited !== undefined) {
      const { epoch, cursor, resumeMs } = this.inherited;
      const lost = { epoch, sequence: firstUnsettled(cursor), timeMs: resumeMs };
      return Timeline.of(replacementAnchor(timing, lost, moment.nowMs));
    }
    if (!startsByItself(timing)) return isReady ? Timeline.of(anchorFor(timing, undefined, moment)) : undefined;
    const running = Timeline.of(anchorFor(withSuspend(timing, false), undefined, moment));
    // A one-off whose deadline has passed since its creation has lost its status, and has most likely been sent. Its tick
    // keeps its time, and so expires. A suspension that counted from the creation would move the tick to the resumption.
    const dueMs = timing.count === 1 ? running.timeMs(0) : Infinity;
    if (moment.createdMs <= dueMs && dueMs + LAST_TICK_PATIENCE_MS < moment.nowMs) return running;
    if (timing.suspend) return Timeline.of(anchorFor(timing, undefined, moment));
    if (!wasSuspended(object)) return running;
    // It was suspended, and resumed before it had an anchor. This anchor has no ticks.
    // Its epoch is the creation, so that the resumption can count from any time since.
    return Timeline.of({ ...anchorFor(withSuspend(timing, true), undefined, moment), epoch: moment.createdMs });
  }

  /** The anchors and the progress of the status, unless this replica knows of a later epoch. */
  #latestKnown(status: Status | undefined): { timeline: Timeline | undefined; stored: Cursor } {
    const { anchor, pastAnchors, progress } = status ?? {};
    const own = this.series?.timeline;
    const knownEpoch = own?.current.epoch ?? this.inherited?.epoch ?? 0;
    if (anchor === undefined || anchor.epoch < knownEpoch || isDeepStrictEqual(anchor, own?.current.anchor)) {
      return { timeline: own, stored: NO_PROGRESS };
    }
    const timeline =
      anchor.epoch === own?.current.epoch
        ? own.with(anchor, this.outbox?.oldest ?? 0)
        : Timeline.of(anchor, pastAnchors, knownTicks(this.inherited, progress));
    const limit = timeline.current.firstAfter(this.context.clock.nowMs() + MAX_CLOCK_LEAD_MS);
    return { timeline, stored: cursorFromTotals(progress, limit) };
  }

  /** Where delivery stands on this timeline. `skips` cannot be sent or are not owed, and so are not dead-lettered. */
  #cursorOn(
    timeline: Timeline,
    stored: Cursor,
    source: Source | undefined,
    position: Position | undefined = this.position,
  ): { cursor: Cursor; skips: Settled[] } {
    // A replica with a stale cache may have run past the end of an epoch. Those numbers belong to the next one.
    let cursor = merge(position ? rewind(position.cursor, timeline.endOf(position.epoch)) : NO_PROGRESS, stored);
    const skips: Settled[] = [];
    const timeOf = (index: number): number | undefined => (index < timeline.first ? undefined : timeline.timeMs(index));
    const skip = (end: number, cause: string): void => {
      const before = cursor;
      cursor = skipBelow(before, end);
      if (cursor === before) return;
      const loss = { firstMs: timeOf(firstUnsettled(before)), lastMs: timeOf(end - 1), cause };
      skips.push({ outcome: 'skipped', count: cursor.skipped - before.skipped, loss });
    };

    skip(timeline.first, 'the schedule that they belong to is no longer stored');
    const lastUnsettled = cursor.unsettled.at(-1);
    const isPastEnd = (index: number): boolean => timeline.timeMs(index) === Infinity;
    // A restore may have brought back an earlier end of the schedule.
    if (lastUnsettled && isPastEnd(lastUnsettled.to - 1))
      cursor = rewind(cursor, firstWhere(firstUnsettled(cursor), isPastEnd));
    const owedFromMs = source ? source.createdMs - catchUpMsOf(source.spec) : -Infinity;
    if (timeline.timeMs(firstUnsettled(cursor)) < owedFromMs) {
      const firstOwed = timeline.scheduleOf(firstUnsettled(cursor)).firstAfter(owedFromMs - 1);
      skip(firstOwed, 'they were due more than catchUp before the source was created');
    }
    return { cursor, skips };
  }
}

/** The ticks whose times the previous owner wrote down. */
function knownTicks(position: Position | undefined, progress: Progress | undefined): KnownTick[] {
  const first = { timeMs: position?.resumeMs ?? NaN, sequence: position && firstUnsettled(position.cursor) };
  return [first, { timeMs: Date.parse(progress?.nextTickTime ?? '') }].filter(({ timeMs }) => Number.isFinite(timeMs));
}

// What the conditions Completed and Delivering say of a SampleSource's ticks.
import type { Cursor } from '../../runtime/delivery/cursor.ts';
import { Problem } from '../../runtime/schema/problem.ts';
import type { Verdict } from '../../runtime/status/conditions.ts';
import { annotationOf } from '../api/manual-runs.ts';
import type { Source } from '../event/event.ts';
import type { Schedule } from '../schedule/schedule.ts';
import { catchUpMsOf, type ScheduledSeries } from './scheduled-series.ts';

/** A source is lagging when its oldest unsettled tick is later than this. One that is under way has two periods. */
const LAGGING_AFTER_MS = 10_000;
const UNITS = [
  { name: 'd', ms: 86_400_000 },
  { name: 'h', ms: 3600_000 },
  { name: 'm', ms: 60_000 },
];

/** `isUnderWay`: the oldest tick has been started, or waits its turn behind a run that has. */
export function lagOf(
  series: ScheduledSeries,
  oldestUnsettled: number,
  isUnderWay: boolean,
  nowMs: number,
): Problem | undefined {
  const behindMs = nowMs - series.dueAtMs(oldestUnsettled);
  if (behindMs <= LAGGING_AFTER_MS) return undefined;
  const tick = series.tick(oldestUnsettled);
  // The only tick of a one-off has no period, although its grid does.
  const periodMs = series.timeline.current.isOneOff ? 0 : (tick.nextMs() ?? tick.timeMs) - tick.timeMs;
  if (isUnderWay && behindMs <= 2 * periodMs) return undefined;
  const message = `the oldest tick that is not settled is ${formatAge(behindMs)} late`;
  return Problem.at(['status', 'progress', 'behind'], 'Lagging', message);
}

/** After the cluster's clock has stepped back, a source is silent until the clock has caught up with it. */
export function clockLagOf(series: ScheduledSeries, next: number, nowMs: number): Problem | undefined {
  const waitMs = series.dueAtMs(next) - nowMs;
  if (waitMs <= LAGGING_AFTER_MS || waitMs === Infinity) return undefined;
  const { current } = series.timeline;
  const reachedMs = Math.max(current.epoch, next > current.first ? current.timeMs(next - 1) : 0);
  if (reachedMs - nowMs <= LAGGING_AFTER_MS) return undefined;
  const message = `the clock has gone back, and the schedule had already reached ${new Date(reachedMs).toISOString()}`;
  return Problem.at(['status', 'progress', 'nextTickTime'], 'ClockBehind', message);
}

/** In one unit, as kubectl shows an age, so that it changes ever more seldom. */
export function formatAge(ageMs: number): string {
  const { name, ms } = UNITS.find((unit) => ageMs >= 2 * unit.ms) ?? { name: 's', ms: 1000 };
  return `${Math.floor(ageMs / ms)}${name}`;
}

export function completed(schedule: Schedule, cursor: Cursor, source: Source): Verdict {
  const { count = Infinity, endAt = '' } = schedule.anchor.timing;
  const settled = cursor.unsettled.length === 0 && cursor.next >= schedule.first;
  if (settled && cursor.next >= count) {
    return {
      status: 'True',
      reason: 'CountReached',
      message: howItEnded(schedule, cursor, source) + adviceOnCount(schedule),
    };
  }
  if (!settled || schedule.suspended || schedule.timeMs(cursor.next) < Infinity) {
    return { status: 'False', reason: 'TicksRemain' };
  }
  if (cursor.next > 0) {
    return { status: 'True', reason: 'EndReached', message: howItEnded(schedule, cursor, source) };
  }
  const message =
    Date.parse(endAt) < source.createdMs
      ? `the schedule ended at ${endAt}, before the source was created; ${annotationOf('backfill')} can send its ticks`
      : `the schedule never fires: it has no tick from its start until ${endAt || 'the year 9999'}`;
  return { status: 'True', reason: 'NeverFires', message };
}

function howItEnded({ anchor }: Schedule, { next, failed, skipped }: Cursor, { spec, createdMs }: Source): string {
  if (failed + skipped === 0) return `every tick is settled, ${next} in all`;
  const totals = `not every tick was sent: ${failed} failed and ${skipped} skipped, of ${next}`;
  const { interval, startAt = '' } = anchor.timing;
  const wasTooOld = skipped > 0 && interval !== undefined && Date.parse(startAt) < createdMs - catchUpMsOf(spec);
  return wasTooOld ? `${totals}; spec.startAt was more than catchUp before the source was created` : totals;
}

/** `count` is for the source's whole life, so a new `startAt` does not bring it back. */
function adviceOnCount({ anchor: { timing, sequence, previousTime = '' } }: Schedule): string {
  const isUsedUp = sequence >= (timing.count ?? Infinity);
  if (!isUsedUp || !(Date.parse(timing.startAt ?? '') > Date.parse(previousTime))) return '';
  return `; to send from the new spec.startAt, raise spec.count to ${sequence + 1} or more`;
}

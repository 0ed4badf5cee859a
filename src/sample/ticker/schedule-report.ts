// What a source's schedule contributes to its status and its readings. Both functions change nothing.
import { formatTime } from '../../formats/datetime.ts';
import type { Plan, Reading } from '../../runtime/controller/worker.ts';
import { firstUnsettled } from '../../runtime/delivery/cursor.ts';
import { firstNotDue } from '../../runtime/delivery/event-series.ts';
import type { Inputs } from '../../runtime/resolve/inputs.ts';
import { Problem } from '../../runtime/schema/problem.ts';
import { storedVerdict } from '../../runtime/status/conditions.ts';
import type { Status } from '../api/status.ts';
import type { EventMaker, Source } from '../event/event.ts';
import { hasSameTicks } from '../schedule/anchor.ts';
import { asksToSuspend, TOO_MANY_EDITS } from '../schedule/edits.ts';
import { totalsOf } from './progress.ts';
import type { ScheduledRuns, SchedulePlan } from './scheduled-runs.ts';
import { clockLagOf, completed, formatAge, lagOf } from './verdicts.ts';

export interface SampleSpecTypes {
  source: Source;
  prepared: EventMaker;
  status: Status;
}

export interface ScheduleReport extends Omit<Plan<SampleSpecTypes>, 'inputs' | 'fields'> {
  /** Undefined if the ticker is to stand still. */
  schedule?: SchedulePlan;
  fields: Pick<Status, 'anchor' | 'pastAnchors' | 'progress'>;
}

const EDIT_WAITS = Problem.at(
  ['status', 'pastAnchors'],
  TOO_MANY_EDITS,
  'is full, so the latest edit of the schedule waits until ticks of the earlier schedules are settled',
);

export function planSchedule(scheduled: ScheduledRuns, inputs: Inputs<SampleSpecTypes>, nowMs: number): ScheduleReport {
  const { object, source, prepared, sink } = inputs;
  const { anchor, pastAnchors, progress } = object.status ?? {};
  const isSuspended = asksToSuspend(object);
  // The source sends nothing, and what is stored of its past stays as it is.
  const standStill = (): ScheduleReport => ({
    fields: { anchor, pastAnchors, progress },
    completed: storedVerdict(object.status, 'Completed'),
    isSuspended,
    mustBeStored: false,
  });

  let schedule: SchedulePlan | undefined;
  try {
    schedule = scheduled.plan(object, source, Boolean(prepared && sink));
  } catch (error) {
    const cause = `cannot be used: ${(error as Error).message}`;
    return { ...standStill(), problem: Problem.at(['status', 'anchor'], 'UnknownAnchor', cause) };
  }
  if (schedule === undefined) return standStill();
  const fields = fieldsOn(scheduled, schedule, isSuspended, nowMs);
  const { current } = schedule.timeline;
  // Of a spec that cannot be used, only `suspend` is obeyed.
  if (source === undefined) {
    const isToggled = current.suspended !== (anchor?.timing.suspend === true);
    return isToggled ? { ...standStill(), fields, mustBeStored: true } : standStill();
  }
  return {
    schedule,
    fields,
    completed: completed(current, schedule.cursor, source),
    isSuspended,
    problem: current.suspended && !isSuspended ? EDIT_WAITS : undefined,
    mustBeStored: !hasSameTicks(current.anchor, anchor),
  };
}

/** `isQueued`: its ticks wait their turn behind a run that is under way. */
export function readSchedule(
  { series, outbox }: ScheduledRuns,
  isQueued: boolean,
  nowMs: number,
): Pick<Reading, 'nextDueMs' | 'lag'> {
  if (series === undefined || outbox === undefined || series.timeline.current.suspended) return {};
  const { oldest, next } = outbox;
  const nextDueMs = series.dueAtMs(firstNotDue(series, next, nowMs));
  return {
    nextDueMs: nextDueMs === Infinity ? undefined : nextDueMs,
    lag: lagOf(series, oldest, oldest < next || isQueued, nowMs) ?? clockLagOf(series, next, nowMs),
  };
}

function fieldsOn(
  { series, outbox }: ScheduledRuns,
  { timeline, cursor }: SchedulePlan,
  isSuspended: boolean,
  nowMs: number,
): ScheduleReport['fields'] {
  const { current } = timeline;
  const pastAnchors = timeline.pastAnchors(firstUnsettled(cursor));
  const behindMs = series && outbox && !isSuspended ? nowMs - series.dueAtMs(outbox.oldest) : 0;
  // A replica whose clock is ahead may have sent ticks that are not yet due on this one's.
  const next = Math.max(current.firstAfter(nowMs), cursor.next);
  return {
    anchor: current.anchor,
    pastAnchors: pastAnchors.length > 0 ? pastAnchors : undefined,
    progress: {
      ...totalsOf(cursor),
      nextTickTime: formatTime(current.timeMs(next)),
      behind: formatAge(Math.max(0, behindMs)),
    },
  };
}

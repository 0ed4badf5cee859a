// How a timeline takes in an edit. The edit counts from when its author made it, so a job does the same whether or not
// a replica was running then, and whether or not the spec was valid.
//
// An edit waits if the status has no room for another schedule. The timeline is then suspended although the spec is
// not, so that no tick of the replaced schedule falls due, and the ticks that are owed go on being sent.
import { isDeepStrictEqual } from 'node:util';
import { timeOfChange } from '../../runtime/kube/edit-times.ts';
import type { SourceObject } from '../../runtime/kube/source-object.ts';
import { findCondition } from '../../runtime/schema/source-status.ts';
import type { Anchor } from '../api/status.ts';
import { type Timing, timingSchema } from '../api/timing.ts';
import { anchorFor, type Moment } from './anchor.ts';
import type { Timeline } from './timeline.ts';

const TIMING_FIELDS = timingSchema.keyof().options;
const PATTERN_FIELDS = ['interval', 'schedule', 'timezone'];

/** The reason of the condition Deployed while an edit waits. */
export const TOO_MANY_EDITS = 'TooManyEdits';

/** The timeline that goes on with this timing. It is `known` itself if nothing has changed. */
export function timelineFor(
  timing: Timing,
  known: Timeline,
  object: SourceObject,
  moment: Moment,
  oldestUnsettled: number,
): Timeline {
  const follow = (timeline: Timeline, next: Timing, editedMs: number | undefined): Timeline =>
    timeline.with(anchorFor(next, timeline.current.anchor, { ...moment, editedMs }), oldestUnsettled);
  const { anchor } = known.current;
  if (isDeepStrictEqual(anchor.timing, timing)) return follow(known, timing, undefined);

  let timeline = known;
  if (wasCreatedSuspendedAfterItsStart(anchor, moment.createdMs) && timing.startAt === anchor.timing.startAt) {
    // The suspension began with the creation. The ticks before that count, as they would in any other source.
    const unsuspended = known.with({ ...anchor, timing: withSuspend(anchor.timing, false) }, oldestUnsettled);
    timeline = follow(unsuspended, anchor.timing, moment.createdMs - 1);
  }
  // The anchor was made from an earlier spec, whatever a restored object or another machine's clock says.
  const edited = follow(timeline, timing, Math.max(editedMsOf(object, anchor.timing, timing), anchor.epoch));
  // A suspension has no ticks, so it takes no room once it is replaced, and need not wait.
  const mustWait = !timing.suspend && edited.isFull(oldestUnsettled);
  return mustWait ? follow(known, withSuspend(anchor.timing, true), undefined) : edited;
}

export function withSuspend(timing: Timing, isSuspended: boolean): Timing {
  const result: Timing = { ...timing, suspend: true };
  if (!isSuspended) delete result.suspend;
  return result;
}

/** Reads a spec that may be invalid. */
export function asksToSuspend({ spec }: SourceObject): boolean {
  return (spec as { suspend?: unknown } | undefined)?.suspend === true;
}

/** For a source with no anchor yet: true if it has been suspended, even if it no longer is. */
export function wasSuspended({ status, edits }: SourceObject): boolean {
  const { suspend = 0, sink = Infinity } = edits?.byField ?? {};
  return status?.status === 'Suspended' || suspend > sink;
}

/** Infinity if it is not known. */
function editedMsOf({ edits, status }: SourceObject, before: Timing, after: Timing): number {
  const changed = TIMING_FIELDS.filter((field) => !isDeepStrictEqual(before[field], after[field]));
  // A new interval or schedule replaces the other, and may bring a zone with it, so its time stands for theirs.
  const hasTime = (field: string): boolean => edits?.byField[field] !== undefined;
  const hasNewPattern = changed.some((field) => PATTERN_FIELDS.includes(field) && hasTime(field));
  const timed = changed.filter((field) => hasTime(field) || !(hasNewPattern && PATTERN_FIELDS.includes(field)));
  const editedMs = (edits && timeOfChange(after.suspend && !before.suspend ? ['suspend'] : timed, edits)) ?? Infinity;
  const { reason, lastTransitionTime = '' } = findCondition(status?.conditions, 'Deployed') ?? {};
  const refusedMs = Date.parse(lastTransitionTime) || Infinity;
  if (reason === TOO_MANY_EDITS) return refusedMs;
  // An edit that mends a typo completes the edit that made it.
  const isMending = reason === 'InvalidSpec' && before.suspend === after.suspend;
  return isMending ? Math.min(editedMs, refusedMs + 999) : editedMs;
}

function wasCreatedSuspendedAfterItsStart(
  { timing, time, sequence, previousEpoch }: Anchor,
  createdMs: number,
): boolean {
  return timing.suspend === true && sequence === 0 && previousEpoch === undefined && Date.parse(time) < createdMs;
}

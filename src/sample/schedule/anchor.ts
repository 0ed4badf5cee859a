// Where a source's ticks are counted from. An anchor changes only when its timing or its rules do, and a new epoch
// starts at a number that the old one cannot have used yet, so that no tick is sent under two ids.
//
// An epoch is the time at which its anchor was made, in ms. A counter would start again after a restore of etcd or a
// wiped status, and then give the ids of earlier ticks to new ones. Release 0.1.0 stored the generation there.
//
// Tick n of an interval is due at `time` + (n − `sequence`) × `interval`. Calendar days take their days and time of day
// from the first of `startAt`, `originTime` and `time`. Each of `status.pastAnchors` ends where the next begins.
import { isDeepStrictEqual } from 'node:util';
import type { Anchor } from '../api/status.ts';
import type { Timing } from '../api/timing.ts';
import { followsLatestRules, rulesAfter, withLongerRecord, withRecordedRules } from './anchor-rules.ts';
import { Schedule } from './schedule.ts';
import { earliestStartAfter, originAfter } from './timing-grid.ts';

export interface Moment {
  nowMs: number;
  /** When the timing was edited, if that was earlier. */
  editedMs?: number;
  /** The source's `metadata.generation`. */
  generation: number;
  /** The source's `metadata.creationTimestamp`. */
  createdMs: number;
  /** The lowest tick that is not known to have been started. */
  unstarted: number;
}

/** The anchor for this timing. It is `previous` itself if nothing has changed. */
export function anchorFor(timing: Timing, previous: Anchor | undefined, moment: Moment): Anchor {
  if (previous === undefined) return firstAnchor(timing, moment);
  const isSameTiming = isDeepStrictEqual(previous.timing, timing);
  const hasLatestRules = followsLatestRules(previous, moment.nowMs);
  if (isSameTiming && hasLatestRules) return withLongerRecord(previous, moment.nowMs);

  const old = new Schedule(previous);
  // An edit counts from when it was made, but never from before the last tick that was started.
  const startedMs = moment.unstarted > previous.sequence ? old.timeMs(moment.unstarted - 1) : -Infinity;
  const fromMs = Math.min(moment.nowMs, Math.max(moment.editedMs ?? Infinity, startedMs));
  const sequence = Math.max(old.firstAfter(fromMs), moment.unstarted);
  const isRunning = old.timeMs(sequence) < Infinity;
  // New rules change nothing for a schedule that is suspended or has ended.
  if (isSameTiming && !isRunning) return previous;

  // Moving the end of a schedule that is still running moves no tick.
  const rebounded = { ...previous, timing };
  const movesOnlyEnd = hasLatestRules && isDeepStrictEqual(withoutEnd(previous.timing), withoutEnd(timing));
  if (movesOnlyEnd && isRunning && new Schedule(rebounded).timeMs(sequence) < Infinity) {
    return withLongerRecord(rebounded, moment.nowMs);
  }

  const lastTickMs = sequence > previous.sequence ? old.timeMs(sequence - 1) : timeOrNever(previous.previousTime);
  const previousMs = sequence > previous.sequence ? Math.min(lastTickMs, fromMs) : lastTickMs;
  // The old rules held for as long as the old schedule ran.
  const endedMs = Math.max(previousMs + 1, isRunning ? fromMs : Math.min(fromMs, Date.parse(previous.time)));
  const rules = rulesAfter(previous, timing, endedMs);
  const originMs = originAfter(timing, previous, previousMs, rules);
  // A `startAt` that is still to come is kept to, however soon after the last tick it is.
  const startMs = timeOrNever(timing.startAt);
  const isStillToCome = startMs > Math.max(fromMs, lastTickMs);
  const earliestMs = isStillToCome ? startMs : earliestStartAfter(timing, previousMs, fromMs, originMs, rules);
  const anchor = {
    epoch: Math.max(moment.nowMs, previous.epoch + 1),
    sequence,
    time: new Date(Math.max(fromMs, earliestMs, startMs)).toISOString(),
    ...(originMs !== undefined && { originTime: new Date(originMs).toISOString() }),
    previousEpoch: previous.epoch,
    ...(previousMs > -Infinity && { previousTime: new Date(previousMs).toISOString() }),
    timing,
  };
  return withRecordedRules(anchor, moment.nowMs, rules);
}

/** True if `anchor` is the stored one, with at most a longer record of its zone's offsets. */
export function hasSameTicks(anchor: Anchor, stored: Anchor | undefined): boolean {
  return isDeepStrictEqual({ ...anchor, offsets: undefined }, { ...stored, offsets: undefined });
}

/** False for an interval with no `startAt`, which starts when its source is first Ready. */
export function startsByItself({ interval, startAt }: Timing): boolean {
  return interval === undefined || startAt !== undefined;
}

/** What is known of a source whose anchor is lost: its epoch, and the first tick that it has not settled. */
export interface LostAnchor {
  epoch: number;
  sequence: number;
  /** Infinity if the lost anchor had no such tick, and undefined if that is not known. */
  timeMs: number | undefined;
}

/** An anchor that goes on from where a lost one stood. It waits no longer than one interval, whatever that one did. */
export function replacementAnchor(timing: Timing, lost: LostAnchor, nowMs: number): Anchor {
  const resumeMs = Math.min(lost.timeMs ?? nowMs, earliestStartAfter(timing, nowMs));
  const time = new Date(Math.max(resumeMs, timeOrNever(timing.startAt))).toISOString();
  const epoch = Math.max(nowMs, lost.epoch + 1);
  return withRecordedRules({ epoch, sequence: lost.sequence, time, timing }, nowMs);
}

function firstAnchor(timing: Timing, { nowMs, generation, createdMs }: Moment): Anchor {
  let timeMs = startsByItself(timing) ? timeOrNever(timing.startAt) : nowMs;
  // Cron has a grid of its own, and so owes nothing from before the source existed. Nor does a window that had closed.
  const closedEarlier = timing.endAt !== undefined && Date.parse(timing.endAt) < createdMs;
  if (timing.interval === undefined || closedEarlier) timeMs = Math.max(timeMs, createdMs);
  // This anchor follows from the unedited object alone. If it is ever made again, it gives the same ids again.
  const epoch = generation === 1 && startsByItself(timing) ? createdMs : nowMs;
  return withRecordedRules({ epoch, sequence: 0, time: new Date(timeMs).toISOString(), timing }, nowMs);
}

function withoutEnd(timing: Timing): Timing {
  return { ...timing, count: undefined, endAt: undefined };
}

function timeOrNever(time: string | undefined): number {
  return time === undefined ? -Infinity : Date.parse(time);
}

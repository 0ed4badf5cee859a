// How anchors keep up with the rules. An anchor records its zone's offsets for some years ahead. While a release agrees
// with that record, it only makes the record longer. If it does not, the source goes on from a new anchor.
import { DAY_MS, ZoneClock } from '../../formats/time-zone.ts';
import { offsetsAgree, RecordedOffsets, spliceOffsets } from '../../schedule/recorded-offsets.ts';
import type { Anchor } from '../api/status.ts';
import type { Timing } from '../api/timing.ts';
import { earlierOffsetsOf } from './earlier-offsets.ts';
import { latestRules, recordOf, recordRules, type Rules, rulesOf, type TimeSpan, versionFor, zoneOf } from './rules.ts';
import { Schedule } from './schedule.ts';
import type { TickOrigin } from './tick.ts';

const YEAR_MS = 365 * DAY_MS;
const RECORD_AHEAD_MS = 3 * YEAR_MS;
/** A record with less than this left is made longer. */
const MIN_AHEAD_MS = YEAR_MS;
const MAX_BEHIND_MS = 100 * YEAR_MS;

type AnchorWithoutRules = Omit<Anchor, 'version' | 'offsets'>;

/** A tick as the replica that ran a source last computed it. */
export interface KnownTick {
  timeMs: number;
  /** Absent if only its time is known. */
  sequence?: number;
}

/** A new anchor, with the record of its rules. */
export function withRecordedRules(
  anchor: AnchorWithoutRules,
  nowMs: number,
  { zone } = latestRules(anchor.timing),
): Anchor {
  const { version, offsets } = recordRules(anchor.timing, zone.rules, spanOf(anchor, nowMs));
  return { version, ...anchor, ...(offsets !== undefined && { offsets }) };
}

/** True if the anchor's ticks to come are those that this release would give it. */
export function followsLatestRules(anchor: Anchor, nowMs: number): boolean {
  const { version, time, timing } = anchor;
  const span = { fromMs: wholeSecondFrom(Math.max(nowMs, Date.parse(time))), untilMs: nowMs + RECORD_AHEAD_MS };
  const offsets = zoneOf(timing).rules;
  if (!offsetsAgree(rulesOf(anchor).zone.rules, offsets, span.fromMs, span.untilMs)) return false;
  // Version 2 holds all that version 1 does, and means the same by it.
  return version >= 3 || versionFor(timing, offsets, span) < 3;
}

/** The anchor, with a longer record if it needs one. That moves no tick. */
export function withLongerRecord(anchor: Anchor, nowMs: number): Anchor {
  if (zoneOf(anchor.timing).isUtc) return anchor;
  const { rules: offsets } = rulesOf(anchor).zone;
  const recordedUntilMs = anchor.offsets !== undefined && offsets instanceof RecordedOffsets ? offsets.untilMs : 0;
  return recordedUntilMs > nowMs + MIN_AHEAD_MS
    ? anchor
    : { ...anchor, offsets: recordOf(offsets, spanOf(anchor, nowMs)) };
}

/**
 * The rules for an anchor that follows `previous` at this time. They keep its offsets up to then, so a change of zone
 * rules acts as one more change of the clock. A time of day that has had its tick gets no second one, and one that the
 * change jumps over has its tick at once.
 */
export function rulesAfter(previous: Anchor, timing: Timing, atMs: number): Rules {
  const [latest, zone] = [latestRules(timing), zoneOf(timing)];
  // A new `startAt` means what it would in a new source.
  if (zone !== zoneOf(previous.timing) || timing.startAt !== previous.timing.startAt) return latest;
  const offsets = spliceOffsets(rulesOf(previous).zone.rules, wholeSecondFrom(atMs), zone.rules);
  return { ...latest, zone: new ZoneClock(offsets) };
}

/**
 * An anchor with no record of its offsets is read by those in earlier-offsets.ts. But the release that stored it may have
 * run on a Node with newer zone rules. If a known tick fits only the rules that this release ships, record those instead.
 */
export function withRulesShownBy(known: KnownTick[], anchors: Anchor[]): Anchor[] {
  const recorded = anchors.map(withShippedOffsets);
  if (recorded.every((anchor, index) => anchor === anchors[index])) return anchors;
  return known.some((tick) => !hasTick(anchors, tick) && hasTick(recorded, tick)) ? recorded : anchors;
}

/** Changes only an anchor with no record, in a zone whose rules have changed. */
export function withShippedOffsets<Stored extends TickOrigin>(anchor: Stored): Stored {
  const zone = zoneOf(anchor.timing);
  if (anchor.offsets !== undefined || earlierOffsetsOf(zone) === zone.rules) return anchor;
  // A short record is enough, because the shipped offsets apply outside it.
  const timeMs = Date.parse(anchor.time);
  return { ...anchor, offsets: recordOf(zone.rules, { fromMs: timeMs, untilMs: timeMs }) };
}

function hasTick(anchors: Anchor[], { timeMs, sequence }: KnownTick): boolean {
  const anchor = anchors.findLast((each) => each.sequence <= (sequence ?? Infinity));
  if (anchor === undefined) return false;
  const schedule = new Schedule(anchor);
  return schedule.timeMs(sequence ?? schedule.firstAfter(timeMs - 1)) === timeMs;
}

/** From the earliest time that the anchor's ticks, or the one before them, depend on. */
function spanOf({ time, originTime, previousTime, timing }: AnchorWithoutRules, nowMs: number): TimeSpan {
  const origin = timing.interval === undefined ? undefined : (timing.startAt ?? originTime);
  const timesMs = [time, origin ?? time, previousTime ?? time].map(Date.parse);
  return { fromMs: Math.max(nowMs - MAX_BEHIND_MS, Math.min(nowMs, ...timesMs)), untilMs: nowMs + RECORD_AHEAD_MS };
}

/** Cron's ticks, and changes of the clock, fall on whole seconds. */
function wholeSecondFrom(timeMs: number): number {
  return Math.ceil(timeMs / 1000) * 1000;
}

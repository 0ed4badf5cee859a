// The rules that turn a timing into ticks: its zone's offsets, and what cron means. Both can change from one release to
// the next. So an anchor, and the plan of a backfill, store the rules that they were made under, and are always read by
// those. A tick that may have been sent then keeps its number and its time, whichever release asks.
//
// In versions 1 and 2, `W` ignores excluded dates, and only a cron expression that matches every hour follows real time
// through a change of the clock. Outside the span of the stored `offsets`, the shipped zone rules apply. With no stored
// offsets, versions 1 and 2 go by IANA's 2025c, unless the cursor's time or `nextTickTime` fits only the shipped rules.
import { parseGoDuration } from '../../formats/duration.ts';
import { DAY_MS, TimeZone, ZoneClock } from '../../formats/time-zone.ts';
import type { Offsets } from '../../formats/zone-rules.ts';
import { CronGrid } from '../../schedule/cron-grid.ts';
import { CronMatches } from '../../schedule/cron-matches.ts';
import { ExcludedDays } from '../../schedule/excluded-days.ts';
import { offsetsAgree, RecordedOffsets, recordOffsets } from '../../schedule/recorded-offsets.ts';
import type { Timing } from '../api/timing.ts';
import { earlierOffsetsOf } from './earlier-offsets.ts';

/**
 * The newest anchor format that this release reads. Version 2 added calendar days and excluded dates. Version 3 is for
 * any anchor whose ticks a release that knows only version 2 would get wrong.
 */
const LATEST_ANCHOR_VERSION = 3;

const DAY_NS = BigInt(DAY_MS) * 1_000_000n;
/** A record starts this long before the first time that matters, because a day's ticks depend on the day before. */
const MARGIN_MS = 2 * DAY_MS;

export interface Rules {
  zone: ZoneClock;
  /** True for what cron meant in versions 1 and 2. */
  hasFirstMeaning: boolean;
}

/** Rules as they are stored. */
export interface RulesRecord {
  version: number;
  /** Absent if the ticks depend on no zone, or if a release up to 0.2.0 stored them. */
  offsets?: string;
}

/** A span of time, [fromMs, untilMs). */
export interface TimeSpan {
  fromMs: number;
  untilMs: number;
}

/** A template that uses `nextTime` asks for its anchor's rules on every tick. */
const rulesByRecord = new WeakMap<object, Rules>();

/** The rules of this release. */
export function latestRules(timing: Timing): Rules {
  return { zone: zoneOf(timing), hasFirstMeaning: false };
}

/** The rules that were stored, or with no version the latest. Throws a RangeError if they cannot be read. */
export function rulesOf(stored: Partial<RulesRecord> & { timing: Timing }): Rules {
  const { version = LATEST_ANCHOR_VERSION, offsets, timing } = stored;
  if (version > LATEST_ANCHOR_VERSION)
    throw new RangeError(`its format, version ${version}, is unknown to this release`);
  const [zone, hasFirstMeaning] = [zoneOf(timing), version < 3];
  if (offsets === undefined) {
    return { zone: hasFirstMeaning ? new ZoneClock(earlierOffsetsOf(zone)) : zone, hasFirstMeaning };
  }
  const rules = rulesByRecord.get(stored) ?? {
    zone: new ZoneClock(new RecordedOffsets(offsets, zone.rules)),
    hasFirstMeaning,
  };
  rulesByRecord.set(stored, rules);
  return rules;
}

/** What to store for the ticks in this span, by these offsets and cron's latest meaning. */
export function recordRules(timing: Timing, offsets: Offsets, span: TimeSpan): RulesRecord {
  const version = versionFor(timing, offsets, span);
  return zoneOf(timing).isUtc ? { version } : { version, offsets: recordOf(offsets, span) };
}

export function recordOf(offsets: Offsets, { fromMs, untilMs }: TimeSpan): string {
  const startMs = Math.max(0, Math.floor((fromMs - MARGIN_MS) / DAY_MS) * DAY_MS);
  return recordOffsets(offsets, startMs, Math.max(startMs + DAY_MS, Math.ceil(untilMs / DAY_MS) * DAY_MS));
}

/**
 * The oldest format that can hold the ticks of this span. A release that does not know the format leaves the source
 * alone, and one that does know it finds the same ticks.
 */
export function versionFor(timing: Timing, offsets: Offsets, span: TimeSpan): number {
  const { schedule, excludeDates } = timing;
  if (!offsetsAgree(offsets, earlierOffsetsOf(zoneOf(timing)), span.fromMs, span.untilMs)) return 3;
  if (schedule !== undefined && needsLatestMeaning(CronMatches.parse(schedule), excludeDates, offsets, span)) return 3;
  return excludeDates !== undefined || calendarDaysOf(timing) !== undefined ? 2 : 1;
}

/** The interval in days, if it is whole days on a calendar. With no zone and no excluded dates, `1d` is just 24 hours. */
export function calendarDaysOf({ interval, timezone, excludeDates }: Timing): number | undefined {
  if (interval === undefined || (timezone === undefined && excludeDates === undefined)) return undefined;
  const intervalNs = parseGoDuration(interval);
  return intervalNs > 0n && intervalNs % DAY_NS === 0n ? Number(intervalNs / DAY_NS) : undefined;
}

/** The zone that the ticks depend on. For a fixed interval that is UTC, whatever zone its templates use. */
export function zoneOf(timing: Timing): TimeZone {
  const isFixed = timing.interval !== undefined && calendarDaysOf(timing) === undefined;
  const timeZone = isFixed ? 'UTC' : (timing.timezone ?? 'UTC');
  // Release 0.1.0 stored any name that Intl takes, such as BST for Asia/Dhaka.
  return (
    TimeZone.find(timeZone) ?? TimeZone.named(new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone)
  );
}

function needsLatestMeaning(
  matches: CronMatches,
  excludeDates: string[] | undefined,
  offsets: Offsets,
  span: TimeSpan,
): boolean {
  const { expressions } = matches;
  if (expressions.length > 1 || (excludeDates && expressions.some(({ namesWorkdays }) => namesWorkdays))) return true;
  if (!expressions.some(({ hasMinuteStep }) => hasMinuteStep)) return false;

  // The meanings then differ only if a change of the clock repeats or skips a time that the expression matches.
  const pattern = { matches, zone: new ZoneClock(offsets), excluded: ExcludedDays.of(excludeDates) };
  for (let changeMs = offsets.nextChangeMs(span.fromMs - DAY_MS); changeMs < span.untilMs;) {
    const countAround = (hasFirstMeaning: boolean): number =>
      new CronGrid({ ...pattern, hasFirstMeaning }, Math.max(0, changeMs)).countUntil(changeMs + DAY_MS);
    if (countAround(true) !== countAround(false)) return true;
    changeMs = offsets.nextChangeMs(changeMs);
  }
  return false;
}

// Times as template values. A time is RFC 3339 text, like the built-in `time`. A date alone and a number of seconds
// since 1970 are read as times too.
//
// Go's times carry a zone, which their methods use. Here a time that ends in Z belongs to the source's zone, and one
// that is written with an offset, even +00:00, keeps that offset.

import { LRUCache } from 'lru-cache';
import { formatTime, isDate } from '../../formats/datetime.ts';
import { DAY_MS, type TimeZone } from '../../formats/time-zone.ts';
import { excerpt, TemplateFault } from '../core/errors.ts';
import type { Budget } from '../core/limits.ts';
import { asNumber } from '../core/values.ts';
import { addToWall, type Period, type ShortMonth, timeOfWall } from './calendar.ts';
import type { Arguments } from './definition.ts';
import { type FixedZone, fixedZoneIn, layoutMistake } from './layout-mistakes.ts';
import { writeOffset, parseOffset, type TimeWriter, writerFor } from './layout.ts';
import { localZone, spendOnLookups, type ZoneRule } from './zones.ts';

export interface Time {
  readonly timeMs: number;
  /** The offset that the time was written with, if any. */
  readonly offsetSeconds?: number | undefined;
}

interface Layout {
  readonly text: string;
  readonly write: TimeWriter;
  readonly mistake: string | undefined;
  readonly fixedZone: FixedZone | undefined;
}

/** Examining a layout takes several times as long as writing a time in it. A layout's size here is its length. */
const layouts = new LRUCache<string, Layout>({ maxSize: 16_384, sizeCalculation: ({ text }) => text.length + 1 });

const TIME_TEXT = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|([+-]\d\d:\d\d)))?$/i;
const EARLIEST_MS = Date.parse('0001-01-01T00:00:00Z');
const LATEST_MS = Date.parse('9999-12-31T23:59:59.999Z');
/** As seconds since 1970, a number outside these is before 1973 or after 5137. It is far likelier to be something else. */
const PLAUSIBLE_SECONDS = { min: 1e8, max: 1e11 };
const NOT_SECONDS =
  'read 20300315 with toDate "20060102", a spreadsheet\'s day N with addDate 0 0 N "1899-12-30", and milliseconds with div X 1000';
const STEPS_PER_TIME = 25;
const LOOKUPS_PER_CALENDAR_OPERATION = 4;

export function isTimeText(value: unknown): value is string {
  return typeof value === 'string' && TIME_TEXT.test(value);
}

/** The moment that a text with a date and a time of day stands for. Undefined for any other text. */
export function instantMsOf(text: string, budget: Budget): number | undefined {
  if (!TIME_TEXT.exec(text)?.[2]) return undefined;
  budget.spend(STEPS_PER_TIME);
  const timeMs = Date.parse(text);
  return Number.isNaN(timeMs) ? undefined : timeMs;
}

export function readTime(args: Arguments, index: number): Time {
  args.budget.spend(STEPS_PER_TIME);
  const value = args.values[index];
  // Most times are the tick's own, which need not be parsed.
  const { timeMs } = args.rendering.context;
  if (value === formatTime(timeMs)) return { timeMs };
  const time = isTimeText(value) ? parseTimeText(value, args) : { timeMs: readSeconds(args, index) * 1000 };
  if (isInRange(time.timeMs)) return time;
  const wanted = 'an RFC 3339 time such as 2030-01-31T09:00:00Z, a date such as 2030-01-31, or seconds since 1970';
  throw args.mismatch(index, wanted, 'toDate reads other forms');
}

/** NaN if the argument is no number. */
function readSeconds(args: Arguments, index: number): number {
  const seconds = Number(asNumber(args.values[index]));
  if (args.rendering.isEvent && (Math.abs(seconds) < PLAUSIBLE_SECONDS.min || seconds >= PLAUSIBLE_SECONDS.max)) {
    throw args.mismatch(index, 'a time, or seconds since 1970 in 9 to 11 digits', NOT_SECONDS);
  }
  return seconds;
}

export function writeTime({ budget }: Arguments, { timeMs, offsetSeconds }: Time): string {
  budget.spend(STEPS_PER_TIME);
  const wall = formatTime(checkedMs(checkedMs(timeMs) + (offsetSeconds ?? 0) * 1000)) ?? '';
  return offsetSeconds === undefined ? wall : wall.slice(0, -1) + writeOffset('-07:00', offsetSeconds);
}

/** The layout that is the first argument. */
export function readLayout(args: Arguments): Layout {
  const text = args.costlyText(0);
  args.budget.spend(4 * text.length);
  // The copy is for the cache, in which a part of a long text would keep all of that text alive.
  const layout = layouts.get(text) ?? addLayout(structuredClone(text));
  if (args.rendering.isEvent && layout.mistake !== undefined) throw new TemplateFault(layout.mistake);
  return layout;
}

function addLayout(text: string): Layout {
  const layout = { text, write: writerFor(text), mistake: layoutMistake(text), fixedZone: fixedZoneIn(text) };
  layouts.set(text, layout);
  return layout;
}

/** The time in the layout that is the first argument, in the zone that `ruleAt` describes. */
export function formatByLayout(args: Arguments, timeMs: number, ruleAt: (timeMs: number) => ZoneRule): string {
  const layout = readLayout(args);
  const rule = ruleAt(timeMs);
  const fixed = args.rendering.isEvent ? layout.fixedZone : undefined;
  // London is at UTC in winter. Looking half a year ahead shows the mistake now, and not when the clocks change.
  if (
    fixed &&
    [rule, ruleAt(timeMs + 182 * DAY_MS)].some(({ offsetSeconds }) => offsetSeconds !== fixed.offsetSeconds)
  ) {
    throw new TemplateFault(
      `the layout ${excerpt(layout.text)} has a bare ${fixed.written}, which is copied as text, and the time is in another zone; ` +
        'write Z07:00 for its offset, or use dateInZone with "UTC"',
    );
  }
  return layout.write(timeMs, rule);
}

/** The source's zone, with one calendar operation in it paid for. */
export function calendarZone({ rendering, budget }: Arguments): TimeZone {
  const zone = localZone(rendering);
  budget.spend(STEPS_PER_TIME);
  spendOnLookups(zone, LOOKUPS_PER_CALENDAR_OPERATION, budget);
  return zone;
}

/** The years, months and days in the first three arguments. */
export function readPeriod(args: Arguments): Period {
  return { years: args.int(0), months: args.int(1), days: args.int(2) };
}

/** The same time of day in the source's zone, a period later. */
export function addPeriod(args: Arguments, timeMs: number, period: Period, shortMonth: ShortMonth): number {
  const zone = calendarZone(args);
  const wallMs = zone.wallMsAt(timeMs);
  const movedWallMs = checkedMs(addToWall(wallMs, period, shortMonth));
  // In an hour that happens twice, adding nothing must not move a time from the second pass to the first.
  return movedWallMs === wallMs ? timeMs : timeOfWall(movedWallMs, zone);
}

function parseTimeText(text: string, args: Arguments): Time {
  const [, date = '', timeOfDay, offset] = TIME_TEXT.exec(text)!;
  // Date would read 30 February as a day in March.
  if (!isDate(date)) return { timeMs: NaN };
  if (timeOfDay === undefined) return { timeMs: calendarZone(args).firstTimeMsAt(Date.parse(date)) };
  return { timeMs: Date.parse(text), offsetSeconds: offset === undefined ? undefined : parseOffset(offset) };
}

function checkedMs(timeMs: number): number {
  if (!isInRange(timeMs)) throw new TemplateFault('the result is outside the years 1 to 9999');
  return timeMs;
}

function isInRange(timeMs: number): boolean {
  return timeMs >= EARLIEST_MS && timeMs <= LATEST_MS;
}

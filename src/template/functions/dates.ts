// Dates. A time is RFC 3339 text, like the built-in `time`, or a number of seconds since 1970. "Now" is the tick's
// scheduled time and never the clock, so a repeat has the same bytes.

import { parseGoDuration } from '../../formats/duration.ts';
import { type Arguments, asNumber, type FunctionEntry } from './definition.ts';
import { formatTime } from './layout.ts';
import { zoneRuleAt } from './zones.ts';

const RFC_3339 = /^\d{4}-\d\d-\d\d(?:T\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d))?$/i;
const EARLIEST_MS = Date.parse('0001-01-01T00:00:00Z');
const LATEST_MS = Date.parse('9999-12-31T23:59:59.999Z');
const MAX_DURATION_LENGTH = 64;
const STEPS_PER_TIME = 25;

export const dateFunctions: readonly FunctionEntry[] = [
  {
    name: 'now',
    usage: '',
    description: "The tick's scheduled time, in RFC 3339.",
    example: ['{{now}}', '2026-03-01T12:00:00.000Z'],
    run: (args) => timeText(args, args.rendering.occasion.timeMs),
  },
  {
    name: 'date',
    usage: 'LAYOUT TIME',
    description: 'The time in UTC, in a Go layout: the way `Mon Jan 2 15:04:05 MST 2006` would be written.',
    example: ['{{date "2 Jan 2006" now}}', '1 Mar 2026'],
    run: (args) => formatInZone(args, 'UTC'),
  },
  {
    name: 'dateInZone',
    usage: 'LAYOUT TIME ZONE',
    description: 'As `date`, in an IANA time zone.',
    example: ['{{dateInZone "15:04 MST" now "Europe/Berlin"}}', '13:00 CET'],
    run: (args) => formatInZone(args, args.text(2)),
  },
  {
    name: 'dateModify',
    usage: 'DURATION TIME',
    description: 'The time, moved by a Go duration.',
    example: ['{{dateModify "-1h30m" now}}', '2026-03-01T10:30:00.000Z'],
    run: (args) => {
      const movedMs = durationMs(args, 0) + timeMs(args, 1);
      if (!isInRange(movedMs)) throw args.mismatch(0, 'a duration that stays within the years 1 to 9999');
      return timeText(args, movedMs);
    },
  },
  {
    name: 'unixEpoch',
    usage: 'TIME',
    description: 'The seconds since 1970.',
    example: ['{{unixEpoch now}}', '1772366400'],
    run: (args) => Math.floor(timeMs(args, 0) / 1000),
  },
];

function formatInZone(args: Arguments, zone: string): string {
  const [layout, atMs] = [args.costlyText(0), timeMs(args, 1)];
  args.budget.spend(4 * layout.length);
  return formatTime(layout, atMs, zoneRuleAt(zone, atMs, args.budget));
}

function timeText({ budget }: Arguments, atMs: number): string {
  budget.spend(STEPS_PER_TIME);
  return new Date(atMs).toISOString();
}

function timeMs(args: Arguments, index: number): number {
  args.budget.spend(STEPS_PER_TIME);
  const value = args.values[index];
  const atMs = typeof value === 'string' && RFC_3339.test(value) ? Date.parse(value) : Number(asNumber(value)) * 1000;
  if (!isInRange(atMs)) throw args.mismatch(index, 'an RFC 3339 time, or seconds since 1970');
  return atMs;
}

function isInRange(atMs: number): boolean {
  return atMs >= EARLIEST_MS && atMs <= LATEST_MS;
}

function durationMs(args: Arguments, index: number): number {
  const text = args.text(index);
  args.budget.spend(STEPS_PER_TIME + 8 * text.length);
  try {
    return Number(parseGoDuration(text.length > MAX_DURATION_LENGTH ? '' : text) / 1_000_000n);
  } catch {
    throw args.mismatch(index, 'a duration such as -1h30m');
  }
}

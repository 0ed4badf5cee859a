// Calendar arithmetic in a time zone. It works on the zone's clock, so a day is 23 or 25 hours long when the clock
// changes.

import { DAY_MS, type TimeZone } from '../../formats/time-zone.ts';

const HOUR_MS = 3_600_000;

export const UNITS = ['hour', 'day', 'week', 'month', 'year'] as const;
type Unit = (typeof UNITS)[number];

export interface Period {
  years: number;
  months: number;
  days: number;
}

/** What one month after 31 January is: the last day of February or, as in Go, the day that 31 February would be. */
export type ShortMonth = 'clamp' | 'overflow';

/** Moves a reading of the clock by a period. NaN if the result is beyond what a Date holds. */
export function addToWall(wallMs: number, { years, months, days }: Period, shortMonth: ShortMonth): number {
  const wall = new Date(wallMs);
  const dayOfMonth = wall.getUTCDate();
  wall.setUTCMonth(wall.getUTCMonth() + 12 * years + months);
  // Day 0 of a month is the last day of the month before.
  if (shortMonth === 'clamp' && wall.getUTCDate() !== dayOfMonth) wall.setUTCDate(0);
  return wall.setUTCDate(wall.getUTCDate() + days);
}

/**
 * The time at which the zone's clock shows `wallMs`; of two, the first. A reading that the clock jumps over moves on by
 * the length of the jump, so 02:30 becomes 03:30, unless that would change its date: then it moves back.
 */
export function timeOfWall(wallMs: number, zone: TimeZone): number {
  const timeMs = zone.firstTimeMsAt(wallMs);
  if (zone.wallMsAt(timeMs) === wallMs) return timeMs;
  const laterMs = wallMs - zone.offsetMsAt(timeMs - 1);
  const keepsDate = floorTo(zone.wallMsAt(laterMs), DAY_MS) === floorTo(wallMs, DAY_MS);
  return keepsDate ? laterMs : wallMs - zone.offsetMsAt(timeMs);
}

/** The first moment of the hour, day, week (from Monday), month or year that the time is in. */
export function startOf(unit: Unit, timeMs: number, zone: TimeZone): number {
  const wallMs = zone.wallMsAt(timeMs);
  const startWallMs = startOfWall(unit, wallMs);
  // When the clock goes back an hour happens twice, and each pass is an hour of its own.
  const samePassMs = timeMs - (wallMs - startWallMs);
  return unit === 'hour' && zone.wallMsAt(samePassMs) === startWallMs ? samePassMs : zone.firstTimeMsAt(startWallMs);
}

function startOfWall(unit: Unit, wallMs: number): number {
  const midnight = new Date(floorTo(wallMs, DAY_MS));
  switch (unit) {
    case 'hour':
      return floorTo(wallMs, HOUR_MS);
    case 'day':
      return midnight.getTime();
    case 'week':
      return midnight.getTime() - ((midnight.getUTCDay() + 6) % 7) * DAY_MS;
    case 'month':
      return midnight.setUTCDate(1);
    case 'year':
      return midnight.setUTCMonth(0, 1);
  }
}

function floorTo(ms: number, unitMs: number): number {
  return Math.floor(ms / unitMs) * unitMs;
}

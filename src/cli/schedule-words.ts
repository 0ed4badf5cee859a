// A schedule in words, and warnings about schedules that are valid and rarely meant. Nothing here changes a tick.
import { createRequire } from 'node:module';
import { TimeZone } from '../formats/time-zone.ts';
import type { Line } from '../runtime/command/output.ts';
import type { Manifest } from '../runtime/manifests/manifest.ts';
import { type Fault, formatFault } from '../runtime/schema/validate.ts';
import type { Spec } from '../sample/api/spec.ts';
import type { Timing } from '../sample/api/timing.ts';
import type { Source } from '../sample/event/event.ts';
import { calendarDaysOf } from '../sample/schedule/rules.ts';
import { CronExpression } from '../schedule/cron-expression.ts';
import { keyOf } from './fresh-source.ts';

/** An expression's six fields. `second` is undefined where it has five. */
interface Fields {
  second: string | undefined;
  minute: string;
  hour: string;
  day: string;
  month: string;
  weekday: string;
}

/** The fields in which a step can be uneven: their first value, how many they have, and their unit in an `interval`. */
const CYCLES = [
  { field: 'second', first: 0, length: 60, within: 'minute', unit: 's' },
  { field: 'minute', first: 0, length: 60, within: 'hour', unit: 'm' },
  { field: 'hour', first: 0, length: 24, within: 'day', unit: 'h' },
  { field: 'day', first: 1, length: 31, within: 'month', unit: 'd' },
  { field: 'month', first: 1, length: 12, within: 'year', unit: undefined },
  { field: 'weekday', first: 0, length: 7, within: 'week', unit: 'd' },
] as const;
type Cycle = (typeof CYCLES)[number];

const STEP = /^(?:[*?]|(\d+)(?:-(\d+))?)\/(\d+)$/;
const WEEKS_OF_MONTH = ['1-7', '8-14', '15-21', '22-28'];

const require = createRequire(import.meta.url);

/** Such as `At 09:00, Monday through Friday (Europe/Berlin)`. Undefined for a fixed interval, which says itself. */
export function scheduleInWords(timing: Timing): string | undefined {
  const { schedule, timezone = 'UTC' } = timing;
  if (schedule !== undefined) {
    const sentences = schedule.split('\n').flatMap(lineInWords);
    const words = sentences.reduce((all, next) => `${all}; and ${next.charAt(0).toLowerCase()}${next.slice(1)}`);
    return `${words} (${timezone})`;
  }
  const days = calendarDaysOf(timing);
  if (days === undefined) return undefined;
  return `Every ${days === 1 ? 'day' : `${days} days`}, at the same time of day (${timezone})`;
}

/** The words after the source's name, for a command that shows many sources. */
export function scheduleLines(source: Source): Line[] {
  const words = scheduleInWords(source.timing);
  return words === undefined ? [] : [`${keyOf(source)}: ${words}`];
}

export function warningLines(manifest: Manifest, warnings: Fault[]): Line[] {
  return warnings.map((each) => ({
    style: 'yellow',
    text: `${manifest.placeOf(each.path)}: warning: ${formatFault(each)}`,
  }));
}

export function scheduleWarnings(spec: Pick<Spec, 'timezone'>, { schedule, timezone }: Timing): Fault[] {
  const zoneWarning = timezone === undefined ? undefined : warningAboutZone(timezone);
  const lineWarnings = schedule?.split('\n').flatMap((line) => [...warningsAbout(line)]) ?? [];
  return [
    ...lineWarnings.map((message) => ({ path: ['spec', 'schedule'], message })),
    ...(zoneWarning ? [{ path: ['spec', spec.timezone ? 'timezone' : 'schedule'], message: zoneWarning }] : []),
  ];
}

function lineInWords(line: string): string[] {
  const fields = fieldsOf(line);
  if (fields === undefined) return [inWords(line)];
  // The library would call `*/45` "every 45 minutes", so it is given the minutes as a list. It has good words for days.
  for (const cycle of CYCLES) {
    const uneven = unevenStepIn(fields, cycle);
    if (uneven && cycle.field !== 'day') fields[cycle.field] = uneven.values.join();
  }
  // It takes a `W` only on its own.
  const days = /w/i.test(fields.day) ? fields.day.split(',') : [fields.day];
  return days.map((day) => inWords(textOf({ ...fields, day })));
}

function inWords(expression: string): string {
  // Loaded here, so that a command on sources with no cron schedule starts sooner.
  const cronstrue: typeof import('cronstrue').default = require('cronstrue');
  try {
    const words = cronstrue.toString(expression, { use24HourTimeFormat: true });
    return /^At [\d:]+(,? (and )?[\d:]+)*$/.test(words) ? `${words}, every day` : words;
  } catch {
    // The library does not know a few rare spellings, such as `5#L`.
    return `As "${expression}" says`;
  }
}

function* warningsAbout(line: string): Generator<string> {
  const fields = fieldsOf(line);
  if (fields === undefined) return;
  const { second, minute, hour, day, weekday } = fields;
  const rewritten = (change: Partial<Fields>): string => `"${textOf({ ...fields, ...change })}"`;

  if (isStar(second) && !(isStar(minute) && isStar(hour))) {
    const once = rewritten({ second: '0', minute: isStar(minute) ? '0' : minute });
    yield `"${line}" fires every second of each minute that it matches; to fire once, write ${once}`;
  } else if (isStar(minute) && /^\d+$|\//.test(hour) && !isStar(hour)) {
    yield `"${line}" fires every minute of each hour that it matches; to fire once, write ${rewritten({ minute: '0' })}`;
  }

  for (const cycle of CYCLES) {
    const { field, within, unit } = cycle;
    const step = unevenStepIn(fields, cycle)?.step;
    if (step === undefined) continue;
    // An interval cannot keep to some hours or days, as `*/45 9-17 * * *` does.
    const isAllTheTime = CYCLES.slice(CYCLES.indexOf(cycle) + 1).every((longer) => isStar(fields[longer.field]));
    const advice = unit !== undefined && isAllTheTime ? `; for even gaps, write interval: ${step}${unit}` : '';
    yield `"${line}" has uneven gaps, because ${fields[field]} starts again with each ${within}${advice}`;
  }

  if (new CronExpression(line).takesEitherDayField) {
    const week = /^(\d|[a-z]{3})$/i.test(weekday) ? WEEKS_OF_MONTH.indexOf(day) + 1 : 0;
    const advice =
      week > 0
        ? `for the one day that matches both, write ${rewritten({ day: '*', weekday: `${weekday}#${week}` })}`
        : 'if you mean that, give each field a line of its own';
    yield `"${line}" fires on every day that matches ${day}, and also on every weekday that matches ${weekday}; ${advice}`;
  }
}

function warningAboutZone(timezone: string): string | undefined {
  const name = TimeZone.find(timezone)?.name ?? timezone;
  if (name !== timezone && name !== 'UTC') return `the API server refuses "${timezone}" in a new source; write ${name}`;
  const [, sign, hours] = /^Etc\/GMT([+-])([1-9]\d?)$/.exec(name) ?? [];
  if (sign === undefined) return undefined;
  const opposite = sign === '+' ? '-' : '+';
  const meant = TimeZone.find(`Etc/GMT${opposite}${hours}`);
  const advice = meant ? `; for UTC${sign}${hours}, write ${meant.name} or the zone of a city` : '';
  return `the sign in ${name} is inverted, so it is UTC${opposite}${hours}${advice}`;
}

/** A step that does not divide its field. One in a part of the field, as in `9-17/3`, is not expected to come round. */
function unevenStepIn(fields: Fields, { field, first, length }: Cycle): { step: number; values: number[] } | undefined {
  const [, fromText, toText, stepText = 1] = STEP.exec(fields[field] ?? '') ?? [];
  const [from, step] = [Number(fromText ?? first), Number(stepText)];
  // Sunday is also weekday 7.
  const to = Number(toText ?? (field === 'weekday' ? 7 : first + length - 1));
  if (length % step === 0 || (toText !== undefined && to - from + 1 < length)) return undefined;
  const values = Array.from({ length: Math.floor((to - from) / step) + 1 }, (_, index) => from + index * step);
  return { step, values };
}

function isStar(field: string | undefined): boolean {
  return /^[*?](\/1)?$/.test(field ?? '');
}

/** Undefined for a word such as `@daily`. */
function fieldsOf(line: string): Fields | undefined {
  const [weekday, month, day, hour, minute, second] = line.split(' ').reverse();
  return minute && hour && day && month && weekday ? { second, minute, hour, day, month, weekday } : undefined;
}

function textOf({ second, minute, hour, day, month, weekday }: Fields): string {
  return [second, minute, hour, day, month, weekday].join(' ').trimStart();
}

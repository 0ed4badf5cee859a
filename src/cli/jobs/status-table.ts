// Lays out the table of `sample-source status` with no name: a line for each source.
import { shorten } from '../../formats/excerpt.ts';
import type { Line } from '../../runtime/command/output.ts';
import { formatDistance, formatTiming } from './format.ts';
import type { StoredSource } from './source-client.ts';
import {
  hasRunningTick,
  nextTimesMs,
  problemOf,
  runningRequests,
  stalenessOf,
  latestTimingOf,
} from './stored-source.ts';

const COLUMNS = ['NAMESPACE', 'NAME', 'STATE', 'SCHEDULE', 'NEXT-RUN', 'LAST-SUCCESS', 'RUNNING'] as const;
/** So that one long schedule does not widen every line. */
const MAX_SCHEDULE_LENGTH = 48;

export type StatusRow = Record<(typeof COLUMNS)[number] | 'PROBLEM', string>;

export function rowOf(source: StoredSource, nowMs: number): StatusRow {
  const { metadata, status } = source;
  const timing = latestTimingOf(source);
  const schedule = timing ? formatTiming(timing) : '-';
  const next = nextTimesMs(source, nowMs, 1);
  const lastSuccessMs = Date.parse(status?.progress?.lastSuccessTime ?? '');
  return {
    NAMESPACE: metadata.namespace,
    NAME: metadata.name,
    STATE: status?.status ?? '-',
    SCHEDULE: shorten(schedule, MAX_SCHEDULE_LENGTH),
    'NEXT-RUN': typeof next === 'string' ? '-' : next.map((timeMs) => formatDistance(timeMs, nowMs)).join(),
    'LAST-SUCCESS': lastSuccessMs ? formatDistance(lastSuccessMs, nowMs) : 'never',
    RUNNING: runningNow(source).join(',') || '-',
    PROBLEM: worstProblemOf(source, nowMs) ?? '',
  };
}

export function statusTable(rows: StatusRow[], showsNamespace: boolean): Line[] {
  const columns = COLUMNS.slice(showsNamespace ? 0 : 1).map((title) => ({
    title,
    width: 3 + rows.reduce((widest, row) => Math.max(widest, row[title].length), title.length),
  }));
  const header = `${columns.map(({ title, width }) => title.padEnd(width)).join('')}PROBLEM`;
  const lines = rows.map((row): Line => {
    const cells = columns.map(({ title, width }) => row[title].padEnd(width)).join('');
    return row.PROBLEM ? [cells, { style: 'red', text: row.PROBLEM }] : cells.trimEnd();
  });
  return [header, ...lines];
}

function runningNow(source: StoredSource): string[] {
  return [...(hasRunningTick(source) ? ['tick'] : []), ...new Set(runningRequests(source).map(({ kind }) => kind))];
}

function worstProblemOf(source: StoredSource, nowMs: number): string | undefined {
  const { status } = source;
  if (status?.status === undefined) return 'no controller has seen it';
  const givenUpMs = Date.parse(status.progress?.givenUpTime ?? '');
  return (
    stalenessOf(source, nowMs) ??
    problemOf(source, 'Ready') ??
    problemOf(source, 'Delivering') ??
    (givenUpMs ? `a run was given up ${formatDistance(givenUpMs, nowMs)}` : undefined)
  );
}

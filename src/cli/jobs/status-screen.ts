// Lays out the screen of `sample-source status`. Every time on it is in the source's zone.
import { counted, type Line, type Span } from '../../runtime/command/output.ts';
import { keyOf } from '../../runtime/kube/api.ts';
import { findCondition } from '../../runtime/schema/source-status.ts';
import type { Spec } from '../../sample/api/spec.ts';
import type { Run } from '../../sample/api/status.ts';
import { MAX_RUNS } from '../../sample/ticker/history.ts';
import { formatAge } from '../../sample/ticker/verdicts.ts';
import { scheduleInWords, scheduleWarnings } from '../schedule-words.ts';
import { formatDistance, formatLocal, formatTiming, formatTotals } from './format.ts';
import type { StoredSource } from './source-client.ts';
import {
  CHECK_CONTROLLER,
  nextTimesMs,
  problemOf,
  stalenessOf,
  latestTimingOf,
  waitingCancel,
  waitingRequests,
  displayZoneOf,
} from './stored-source.ts';

type When = (timeMs: number) => string;

const NEXT_RUNS = 5;
const LABEL_WIDTH = 14;

export function statusScreen(source: StoredSource, nowMs: number): Line[] {
  const { status } = source;
  const zone = displayZoneOf(source);
  const when: When = (timeMs) =>
    Number.isNaN(timeMs)
      ? 'at an unknown time'
      : `${formatLocal(timeMs, zone)}  ${formatDistance(timeMs, nowMs).padEnd(8)}`;
  const { lastSuccessTime, failingSince, givenUpTime } = status?.progress ?? {};
  const alarming = (time: string | undefined): Span[] =>
    time ? [{ style: 'red', text: when(Date.parse(time)).trimEnd() }] : [];
  const runs = (isWanted: (run: Run) => boolean): Span[] =>
    status?.history?.filter(isWanted).flatMap((run) => formatRun(run, when)) ?? [];
  const sections: [string, Span[]][] = [
    ['Source', [{ style: 'bold', text: keyOf(source) }]],
    ['State', stateOf(source, nowMs)],
    ['Schedule', [scheduleOf(source), ...notesOnSchedule(source)]],
    ['Sink', status?.sinkUriWithoutQuery ? [status.sinkUriWithoutQuery] : []],
    ['Totals', totalsOf(source)],
    ['Last success', [lastSuccessTime ? when(Date.parse(lastSuccessTime)) : 'never']],
    ['Failing since', alarming(failingSince)],
    ['Gave up a run', alarming(givenUpTime)],
    ['Running now', runs(({ outcome }) => outcome === 'running')],
    ['Next runs', nextRuns(source, nowMs, when)],
    ['Recent runs', runs(({ outcome }) => outcome !== 'running')],
    ['Missed', missedRuns(source)],
    ['Requests', requestsOf(source)],
  ];
  return sections.flatMap(([label, rows]) =>
    rows.map((row, index) => [
      (index === 0 ? label : '').padEnd(LABEL_WIDTH),
      typeof row === 'string' ? row.trimEnd() : row,
    ]),
  );
}

function stateOf(source: StoredSource, nowMs: number): Span[] {
  const { status } = source;
  if (status?.status === undefined) return [{ style: 'red', text: `no controller has seen it: ${CHECK_CONTROLLER}` }];
  const [notReady, notDelivering] = [problemOf(source, 'Ready'), problemOf(source, 'Delivering')];
  const rows: Span[] = [`${status.status}, ${notReady ? 'not Ready' : 'Ready'}`];
  if (notReady) rows.push({ style: 'red', text: notReady });
  if (notDelivering) rows.push({ style: 'red', text: `not delivering: ${notDelivering}` });

  const completed = findCondition(status.conditions, 'Completed');
  if (completed?.status === 'True' && completed.message) {
    rows.push(status.status === 'Incomplete' ? { style: 'red', text: completed.message } : completed.message);
  }
  const staleness = stalenessOf(source, nowMs);
  if (staleness) rows.push({ style: 'yellow', text: `${staleness}: ${CHECK_CONTROLLER}` });
  return rows;
}

function scheduleOf(source: StoredSource): string {
  const timing = latestTimingOf(source);
  if (timing === undefined) return 'unknown, because the spec is invalid';
  const { count, endAt, excludeDates } = timing;
  return [
    formatTiming(timing),
    excludeDates && counted(excludeDates.length, 'excluded date'),
    count && `${counted(count, 'tick')} in all`,
    endAt && `until ${endAt}`,
    (source.spec as Spec).concurrencyPolicy === 'Forbid' && 'no overlap',
  ]
    .filter(Boolean)
    .join(', ');
}

function notesOnSchedule(source: StoredSource): Span[] {
  const timing = latestTimingOf(source);
  if (timing === undefined) return [];
  const words = scheduleInWords(timing);
  const warnings = scheduleWarnings(source.spec as Spec, timing);
  return [...(words ? [words] : []), ...warnings.map(({ message }): Span => ({ style: 'yellow', text: message }))];
}

function totalsOf({ status }: StoredSource): Span[] {
  if (status?.progress === undefined) return [];
  const { sent, failed, skipped, behind = '0s' } = status.progress;
  return [`${sent} sent, ${failed} failed, ${skipped} skipped${behind === '0s' ? '' : `, ${behind} behind`}`];
}

function nextRuns(source: StoredSource, nowMs: number, when: When): Span[] {
  const next = nextTimesMs(source, nowMs, NEXT_RUNS);
  return typeof next === 'string' ? [next] : next.map(when);
}

/** A line for the run, and another for what its receiver answered. */
function formatRun({ time, outcome, attempts, code, answer, durationMs, manual }: Run, when: When): Span[] {
  const details = [
    manual,
    code && `HTTP ${code}`,
    attempts > 1 && counted(attempts, 'attempt'),
    durationMs !== undefined && `took ${durationMs < 2000 ? `${durationMs}ms` : formatAge(durationMs)}`,
  ];
  const isFailing = outcome === 'running' && Boolean(code ?? answer);
  const word = isFailing ? 'retrying' : outcome;
  const text = `${when(Date.parse(time))}  ${[word, ...details].filter(Boolean).join(', ')}`;
  const line: Span = ['sent', 'running'].includes(word) ? text : { style: word === 'missed' ? 'yellow' : 'red', text };
  return answer ? [line, `  ${code ? 'answer' : 'error'}: ${answer}`] : [line];
}

/** How to send the runs that the latest suspension missed, unless a backfill has been made of them. */
function missedRuns({ metadata, status }: StoredSource): Span[] {
  const history = status?.history ?? [];
  const ticks = history.filter(({ manual }) => manual === undefined);
  const start = ticks.findIndex(({ outcome }) => outcome === 'missed');
  const end = ticks.findIndex(({ outcome }, index) => index > start && outcome !== 'missed');
  const isBackfilled = ({ time }: Run): boolean => history.some((run) => run.manual && run.time === time);
  const missed = start < 0 ? [] : ticks.slice(start, end < 0 ? undefined : end).filter((run) => !isBackfilled(run));
  const [last, first] = [missed[0], missed.at(-1)];
  if (last === undefined || first === undefined) return [];

  const mayBeMore = end < 0 && ticks.length >= MAX_RUNS;
  const count = mayBeMore ? `${missed.length} or more runs` : counted(missed.length, 'run');
  return [
    {
      style: 'yellow',
      text: `${count} while it was suspended. To send ${mayBeMore ? 'the latest' : 'what it missed'}:`,
    },
    `kubectl samplesource backfill ${metadata.name} -n ${metadata.namespace} --from ${first.time} --to ${last.time}`,
  ];
}

/** Those that are under way, and the latest if it went wrong. What the others sent is among the recent runs. */
function requestsOf(source: StoredSource): Span[] {
  const requests = source.status?.requests ?? [];
  const known = requests
    .filter(({ state }, index) => state === 'Running' || (state !== 'Succeeded' && index === requests.length - 1))
    .map((each) => `${each.kind} ${each.request}  ${each.state}: ${each.message ?? formatTotals(each)}`);
  const cancel = waitingCancel(source);
  return [
    ...known,
    ...waitingRequests(source).map(({ kind, request }) => `${kind} ${request}  not accepted yet`),
    ...(cancel ? [`cancel ${cancel}  not carried out yet`] : []),
  ];
}

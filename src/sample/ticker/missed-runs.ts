// The runs that a job would have had while it was suspended. They are not ticks: they have no numbers, and are in no
// total. They follow from the suspended anchor and the time alone, so it does not matter which replica notices them.
import type { WorkerContext } from '../../runtime/controller/worker.ts';
import type { SourceObject } from '../../runtime/kube/source-object.ts';
import type { Anchor, Run, Status } from '../api/status.ts';
import { startsByItself } from '../schedule/anchor.ts';
import { withSuspend } from '../schedule/edits.ts';
import { Schedule } from '../schedule/schedule.ts';
import { MAX_RUNS } from './history.ts';

/** Kubernetes deletes an Event after this long. */
const EVENT_LIFETIME_MS = 3600_000;

export interface MissedPlan {
  /** Those that the history lacks, newest first. */
  runs: Run[];
  /** When the suspension will miss its next run. */
  nextMs: number;
  /** Set when a suspension has missed its first run, and when it ends. */
  announcement?: string;
}

/** `anchor` is the one that the status is to have next. Undefined unless a job is suspended, or was until now. */
export function planMissed(
  { metadata, status }: SourceObject<Status>,
  anchor: Anchor | undefined,
  nowMs: number,
): MissedPlan | undefined {
  if (anchor === undefined) return undefined;
  const stored = status?.anchor;
  const isReplaced = stored !== undefined && stored.epoch !== anchor.epoch;
  const ahead = scheduleHeldBackBy(anchor);
  const behind = isReplaced ? scheduleHeldBackBy(stored) : ahead;
  if (ahead === undefined && behind === undefined) return undefined;
  // A new anchor may count from an edit that was made a while ago.
  const nextMs = ahead?.timeMs(isReplaced ? ahead.first : ahead.firstAfter(nowMs)) ?? Infinity;
  if (behind === undefined) return { runs: [], nextMs };

  const first = behind.firstAfter(Date.parse(metadata.creationTimestamp) - 1);
  const end = behind.firstAfter(isReplaced ? Math.min(nowMs, Date.parse(anchor.time) - 1) : nowMs);
  if (end <= first) return { runs: [], nextMs };
  const timeOf = (index: number): string => new Date(behind.timeMs(index)).toISOString();
  const latestShown = status?.history?.find(({ outcome }) => outcome === 'missed')?.time ?? '';
  const runs = Array.from({ length: Math.min(MAX_RUNS, end - first) }, (_, back) => timeOf(end - 1 - back))
    .filter((time) => time > latestShown)
    .map((time) => ({ time, outcome: 'missed', attempts: 0 }));
  if (!isReplaced && latestShown >= timeOf(first)) return { runs, nextMs };

  const [count, span] = [end - first, `--from ${timeOf(first)} --to ${timeOf(end - 1)}`];
  const announcement =
    `the suspension has missed ${count === 1 ? '1 run; to send it' : `${count} runs; to send them`}: ` +
    `kubectl samplesource backfill ${metadata.name} -n ${metadata.namespace} ${span}`;
  return { runs, nextMs, announcement };
}

/** Remembers what a ticker needs between two plans. */
export class MissedRuns {
  nextMs = Infinity;
  #announced: { message: string; atMs: number } | undefined;

  constructor(private readonly context: WorkerContext) {}

  follow({ nextMs, announcement: message }: MissedPlan): void {
    this.nextMs = nextMs;
    const atMs = this.context.clock.nowMs();
    const before = this.#announced;
    if (message === undefined || (before?.message === message && atMs - before.atMs < EVENT_LIFETIME_MS)) return;
    this.#announced = { message, atMs };
    this.context.announce({ type: 'Warning', reason: 'RunsMissed', message });
  }
}

/** What this anchor's schedule would be without its suspension, if that makes a job miss runs. */
function scheduleHeldBackBy(anchor: Anchor): Schedule | undefined {
  const { timing, previousTime } = anchor;
  // An interval that never began has no times yet.
  const hasTimes = startsByItself(timing) || previousTime !== undefined;
  if (!timing.suspend || !hasTimes) return undefined;
  try {
    const schedule = new Schedule({ ...anchor, timing: withSuspend(timing, false) });
    const isSentOnResume = schedule.isOneOff && timing.schedule === undefined;
    return schedule.isSparse && !isSentOnResume ? schedule : undefined;
  } catch {
    // The plan for the schedule reports an anchor that cannot be used.
    return undefined;
  }
}

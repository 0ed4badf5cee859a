// Tells whether a job is in trouble, for the alerts that name it. Its worker knows when its attempts began to fail. But a
// source with a bad spec or no sink makes no attempt, and then only its stored conditions say since when.
import { findCondition, type SourceStatus } from '../schema/source-status.ts';
import type { JobTrouble } from '../telemetry/job-series.ts';
import type { Reading } from './worker.ts';

/** A time in which a source has been unable to send. */
export interface Stall {
  sinceMs: number;
  /** From this time on, an event is due even if the worker counts none. With a bad spec, it cannot count them. */
  dueMs: number;
}

export function stallIn(
  status: (SourceStatus & { progress?: { nextTickTime?: string } }) | undefined,
): Stall | undefined {
  // A source that is suspended or completed need not be Ready.
  const isPending = status?.status === 'Pending';
  const condition = findCondition(status?.conditions, isPending ? 'Ready' : 'Delivering');
  if (condition?.status !== 'False') return undefined;
  return {
    sinceMs: Date.parse(condition.lastTransitionTime ?? '') || 0,
    dueMs: isPending ? Date.parse(status.progress?.nextTickTime ?? '') || 0 : Infinity,
  };
}

/** Both times are 0 if all is well. */
export function troubleOf(
  { backlog, job }: Reading,
  stall: Stall | undefined,
  lastSuccessMs: number,
  nowMs: number,
): Pick<JobTrouble, 'failingSinceMs' | 'givenUpAtMs'> {
  // A run that takes long is no trouble.
  const missesRun = stall && !job?.isRunning && (backlog > 0 || nowMs >= stall.dueMs);
  return {
    failingSinceMs: job?.failingSinceMs ?? (missesRun ? Math.max(stall.sinceMs, lastSuccessMs) : 0),
    givenUpAtMs: job?.givenUpAtMs ?? 0,
  };
}

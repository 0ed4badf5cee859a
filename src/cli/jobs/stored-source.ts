// What the commands read off a SampleSource as the cluster stores it.
import { parseDuration } from '../../formats/duration.ts';
import { TimeZone } from '../../formats/time-zone.ts';
import { isObserved } from '../../runtime/kube/source-object.ts';
import { findCondition } from '../../runtime/schema/source-status.ts';
import { Problem } from '../../runtime/schema/problem.ts';
import {
  cancelRequestIn,
  type ManualRequest,
  manualRequestsIn,
  type RequestName,
} from '../../sample/api/manual-runs.ts';
import { NAMES, SYSTEM_NAMESPACE } from '../../sample/api/resource.ts';
import type { Spec } from '../../sample/api/spec.ts';
import type { RequestStatus } from '../../sample/api/status.ts';
import type { Timing } from '../../sample/api/timing.ts';
import { parseSource } from '../../sample/event/source.ts';
import { TOO_MANY_EDITS } from '../../sample/schedule/edits.ts';
import { Schedule } from '../../sample/schedule/schedule.ts';
import { formatAge } from '../../sample/ticker/verdicts.ts';
import type { StoredSource } from './source-client.ts';

export const CHECK_CONTROLLER = `is the ${NAMES.component} controller running? Try: kubectl -n ${SYSTEM_NAMESPACE} get pods`;

/** A controller has normally reported on a tick by this long after it. */
const REPORT_DELAY_MS = 60_000;

/** The timing of the spec or, while that is invalid, the last one that was valid. */
export function latestTimingOf(source: StoredSource): Timing | undefined {
  const parsed = parseSource(source);
  return parsed instanceof Problem ? source.status?.anchor?.timing : parsed.timing;
}

export function displayZoneOf(source: StoredSource): TimeZone {
  return TimeZone.find(latestTimingOf(source)?.timezone ?? 'UTC') ?? TimeZone.named('UTC');
}

/** The reason and message of a condition that is False. */
export function problemOf({ status }: StoredSource, type: 'Ready' | 'Delivering'): string | undefined {
  const condition = findCondition(status?.conditions, type);
  return condition?.status === 'False' ? `${condition.reason}: ${condition.message}` : undefined;
}

/** Why the source is not Ready, if a controller has said so of its latest spec. */
export function whyNotReady(source: StoredSource): string | undefined {
  return isObserved(source) ? problemOf(source, 'Ready') : undefined;
}

export function runningRequests({ status }: StoredSource): RequestStatus[] {
  return status?.requests?.filter(({ state }) => state === 'Running') ?? [];
}

/** A tick of its schedule is being sent or retried. */
export function hasRunningTick({ status }: StoredSource): boolean {
  return status?.history?.some(({ outcome, manual }) => outcome === 'running' && !manual) ?? false;
}

export function isSameRequest(first: RequestName, second: RequestName): boolean {
  return first.kind === second.kind && first.request === second.request;
}

/** The requests that stand only in an annotation so far. The API server lets no other request overwrite one. */
export function waitingRequests({ metadata, status }: StoredSource): ManualRequest[] {
  return manualRequestsIn(metadata.annotations)
    .filter(({ times }) => times !== undefined)
    .filter((request) => !status?.requests?.some((known) => isSameRequest(known, request)));
}

/** The value of a cancel that stands only in its annotation so far. */
export function waitingCancel({ metadata, status }: StoredSource): string | undefined {
  const request = cancelRequestIn(metadata.annotations)?.request;
  return request === status?.lastCancel?.request ? undefined : request;
}

/** Why the status may be out of date, if there is a sign of that. */
export function stalenessOf(source: StoredSource, nowMs: number): string | undefined {
  if (!isObserved(source)) return 'this is from before the last edit';
  // A source with a bad spec stands still, and its progress with it.
  if (problemOf(source, 'Ready')) return undefined;
  const jitterMs = Number(parseDuration((source.spec as Spec).jitter || '0') ?? 0n) / 1e6;
  const overdueMs = nowMs - Date.parse(source.status?.progress?.nextTickTime ?? '') - jitterMs;
  return overdueMs > REPORT_DELAY_MS ? `no report on the last ${formatAge(overdueMs)}` : undefined;
}

/** The times of up to `count` next ticks, or why there are none. */
export function nextTimesMs({ status }: StoredSource, nowMs: number, count: number): number[] | string {
  const editWaits = findCondition(status?.conditions, 'Deployed')?.reason === TOO_MANY_EDITS;
  if (status?.anchor === undefined || editWaits) return 'not known until the source is Ready';
  let schedule: Schedule;
  try {
    schedule = new Schedule(status.anchor);
  } catch (error) {
    return `not known: status.anchor: ${(error as Error).message}`;
  }
  const first = schedule.firstAfter(nowMs);
  const timesMs = Array.from({ length: count }, (_, index) => schedule.timeMs(first + index)).filter(Number.isFinite);
  if (timesMs.length > 0) return timesMs;
  return schedule.suspended ? 'none while it is suspended' : 'none: the schedule has ended';
}

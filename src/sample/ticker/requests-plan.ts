// What becomes of the requests in a source's annotations and status: which are accepted, cancelled, over or forgotten.
// Pure: ManualRuns says how far each has got, and carries the plan out.
import { hash } from 'node:crypto';
import { parseDatetimeMs } from '../../formats/datetime.ts';
import { type Cursor, settledCount, skipBelow } from '../../runtime/delivery/cursor.ts';
import type { SourceObject } from '../../runtime/kube/source-object.ts';
import {
  cancelRequestIn,
  type ManualRequest,
  manualRequestsIn,
  MAX_RUNNING_REQUESTS,
  type RequestName,
} from '../api/manual-runs.ts';
import type { Anchor, CancelStatus, RequestStatus, Status } from '../api/status.ts';
import { declined, ignoredIfOlder, ManualTicks, planRequest } from '../schedule/manual-plan.ts';
import { totalsOf } from './progress.ts';

/** The status keeps this many of the requests that ended last, and as many of those with the latest NOW. */
const MAX_FINISHED = 8;

export interface RequestsPlan {
  /** All that the worker is to know of, in the order in which they were accepted or, once over, ended. */
  known: RequestStatus[];
  /** What `status.requests` should be. */
  shown: RequestStatus[];
  /** Those that this plan cancels, as they were while they ran. */
  cancelled: RequestStatus[];
  lastCancel: CancelStatus | undefined;
  /** Some are new, and must be stored before they are carried out. */
  hasNew: boolean;
}

/** What a worker knows of its requests, which may be more than the status does. */
export interface KnownRequests extends Pick<RequestsPlan, 'known' | 'lastCancel'> {
  cursorOf(request: RequestStatus): Cursor;
}

export function hasRequests({ metadata: { annotations }, status }: SourceObject<Status>): boolean {
  const isAsked = manualRequestsIn(annotations).length > 0 || cancelRequestIn(annotations) !== undefined;
  return isAsked || status?.requests !== undefined || status?.lastCancel !== undefined;
}

/** Up to when `NOW all` has dropped the scheduled ticks. */
export function ticksCancelledUpToMs(lastCancel: CancelStatus | undefined): number | undefined {
  return (lastCancel?.request.endsWith(' all') && parseDatetimeMs(lastCancel.time)) || undefined;
}

/** `anchor` is the schedule that a new backfill follows. Without one, requests can be cancelled but not accepted. */
export function planRequests(
  { metadata, status }: SourceObject<Status>,
  own: KnownRequests,
  anchor: Anchor | undefined,
  nowMs: number,
): RequestsPlan {
  const [asked, stored] = [manualRequestsIn(metadata.annotations), status?.requests ?? []];
  const createdMs = Date.parse(metadata.creationTimestamp);
  const { lastCancel, upToMs } = planCancel(metadata.annotations, own.lastCancel ?? status?.lastCancel, nowMs);
  const isCancelled = (request: RequestName & Pick<RequestStatus, 'plan'>): boolean => madeMsOf(request) <= upToMs;

  const ownIds = new Set(own.known.map(idOf));
  const adopted = stored
    .filter((request) => !ownIds.has(idOf(request)))
    // Some backup tools restore the status too, with the requests that were running then.
    .map((request) => (request.plan && (ignoredIfOlder(request, createdMs) ?? refusedIfUnusable(request))) ?? request);
  const earlier = withProgress([...own.known, ...adopted], own, isCancelled);
  const finished = earlier.filter(({ plan }) => plan === undefined);

  const earlierIds = new Set(earlier.map(idOf));
  let room = MAX_RUNNING_REQUESTS - (earlier.length - finished.length);
  const answerTo = (request: ManualRequest): RequestStatus | undefined => {
    const { kind, request: now } = request;
    if (latestOf(finished, nowMs).filter((other) => nowMsOf(other) >= nowMsOf(request)).length === MAX_FINISHED) {
      return declined(request, 'Ignored', `its NOW is older than that of the last ${MAX_FINISHED} requests`);
    }
    if (anchor && (isCancelled(request) || room-- > 0)) return planRequest(request, anchor, createdMs, nowMs);
    return isCancelled(request) ? { kind, request: now, state: 'Cancelled', count: 0 } : undefined;
  };
  const answered = asked.filter((each) => !earlierIds.has(idOf(each))).flatMap((each) => answerTo(each) ?? []);

  // Those that an annotation still names stay. One that is forgotten has 8 later ones, and so is ignored if it returns.
  const [askedIds, storedIds] = [new Set(asked.map(idOf)), new Set(stored.map(idOf))];
  const over = finished.filter((request) => !askedIds.has(idOf(request)));
  const latest = latestOf(over, nowMs);
  const dropped = new Set(over.slice(0, -MAX_FINISHED).filter((request) => !latest.includes(request)));
  // After a status was wiped, the checkpoint may say that a request which looks new is done.
  const all = [...earlier, ...withProgress(answered, own, isCancelled)];
  return {
    // Remember a dropped request until the status has dropped it too, or the next plan would adopt and repeat it.
    known: all.filter((request) => !dropped.has(request) || storedIds.has(idOf(request))),
    shown: all.filter((request) => !dropped.has(request)),
    cancelled: [...own.known, ...adopted, ...answered].filter((request) => request.plan && isCancelled(request)),
    lastCancel,
    hasNew: answered.length > 0,
  };
}

/** 32 bits are plenty to tell one source's requests apart, and are small enough for a checkpoint. */
export function idOf({ kind, request }: RequestName): number {
  return parseInt(hash('sha256', `${kind}/${request}`).slice(0, 8), 16);
}

/** The requests that were made up to `upToMs` are cancelled. */
function planCancel(
  annotations: Record<string, string> | undefined,
  lastCancel: CancelStatus | undefined,
  nowMs: number,
): { lastCancel: CancelStatus | undefined; upToMs: number } {
  const asked = cancelRequestIn(annotations);
  if (asked === undefined || asked.request === lastCancel?.request) {
    // A request that comes after the cancel was carried out may have a NOW that was rounded down to the same second.
    return { lastCancel, upToMs: Math.floor(Date.parse(lastCancel?.time ?? '') / 1000) * 1000 - 1 };
  }
  // A NOW in whole seconds stands for all of that second.
  const upToMs = asked.nowMs % 1000 === 0 ? asked.nowMs + 999 : asked.nowMs;
  // A NOW that lies ahead must not go on cancelling until then.
  return { lastCancel: { request: asked.request, time: new Date(Math.min(upToMs, nowMs)).toISOString() }, upToMs };
}

/** Brings the totals up to date, and moves the requests that have just ended to the end of the list. */
function withProgress(
  requests: RequestStatus[],
  own: KnownRequests,
  isCancelled: (request: RequestStatus) => boolean,
): RequestStatus[] {
  const [others, ended]: [RequestStatus[], RequestStatus[]] = [[], []];
  for (const request of requests) {
    const { plan, count, state } = request;
    if (plan === undefined && state !== 'Cancelled') {
      others.push(request);
      continue;
    }
    const cursor = own.cursorOf(request);
    const hasUnsent = settledCount(cursor) < count || cursor.skipped > 0;
    if (state === 'Cancelled' || (hasUnsent && isCancelled(request))) {
      // An event whose request is still open counts as skipped, unless and until the sink takes it.
      const progress = totalsOf(skipBelow(cursor, count));
      (plan ? ended : others).push({ ...request, state: 'Cancelled', progress, plan: undefined });
    } else if (settledCount(cursor) < count) {
      others.push({ ...request, progress: totalsOf(cursor) });
    } else {
      const end = cursor.failed + cursor.skipped === 0 ? 'Succeeded' : 'Failed';
      ended.push({ ...request, state: end, progress: totalsOf(cursor), plan: undefined });
    }
  }
  return [...others, ...ended];
}

/** Those with the latest NOW. A NOW that lies ahead is a mistake, and says nothing about the order. */
function latestOf(requests: RequestStatus[], nowMs: number): RequestStatus[] {
  const past = requests.filter((request) => nowMsOf(request) <= nowMs);
  return past.sort((first, second) => nowMsOf(first) - nowMsOf(second)).slice(-MAX_FINISHED);
}

/** NaN if it is malformed. */
function nowMsOf({ request }: RequestName): number {
  return parseDatetimeMs(request) ?? NaN;
}

/** A request cannot have been made after it was accepted, whatever its NOW says. */
function madeMsOf(request: RequestName & Pick<RequestStatus, 'plan'>): number {
  return Math.min(nowMsOf(request), request.plan ? Date.parse(request.plan.acceptedTime) : Infinity);
}

/** A plan may have been edited, or written by a newer release. */
function refusedIfUnusable(request: RequestStatus): RequestStatus | undefined {
  try {
    if (request.plan) new ManualTicks(request, request.plan);
    return undefined;
  } catch (error) {
    const message = `status.requests: its plan cannot be used: ${(error as Error).message}`;
    return { ...request, state: 'Refused', message, plan: undefined };
  }
}

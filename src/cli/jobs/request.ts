// What `trigger`, `backfill` and `cancel` share: they write a request into an annotation, and follow it in the status.
// An annotation holds one request, and the API server refuses to overwrite one that the controller has not accepted. So
// a new request waits for the one before, and is written only if the source has not changed since it was read.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Invocation } from '../../runtime/command/invocation.ts';
import { counted } from '../../runtime/command/output.ts';
import { ExitError } from '../../runtime/command/process.ts';
import { ApiError, hasStatus, keyOf } from '../../runtime/kube/api.ts';
import type { KubeFlags } from '../../runtime/kube/kubeconfig.ts';
import {
  annotationOf,
  cancelRequestIn,
  type ManualKind,
  manualRequestsIn,
  MAX_RUNNING_REQUESTS,
} from '../../sample/api/manual-runs.ts';
import type { RequestStatus } from '../../sample/api/status.ts';
import { formatTotals } from './format.ts';
import type { SourceClient, StoredSource } from './source-client.ts';
import {
  CHECK_CONTROLLER,
  isSameRequest,
  problemOf,
  runningRequests,
  waitingCancel,
  waitingRequests,
  whyNotReady,
} from './stored-source.ts';

export interface FollowOptions extends KubeFlags {
  wait?: boolean;
  /** In milliseconds. */
  timeout: number;
}

/** A request that has been written, and its source as it was just before. */
interface Submitted<Kind = ManualKind> {
  kind: Kind;
  request: string;
  source: StoredSource;
}

/** A controller takes a fraction of a second to accept a request. */
export const ACCEPT_MS = 5000;
export const POLL_MS = { least: 100, most: 1000 };
/** An earlier request whose NOW is further ahead than this was mistyped, so a new NOW need not come after it. */
const MAX_LEAD_MS = 10_000;
/** The exit code when the outcome is not known. A script must not simply ask again, as it may after a failure. */
const OUTCOME_UNKNOWN = 2;

/** Writes the annotation: a new NOW, and then the `words`. */
export async function submit<Kind extends ManualKind | 'cancel'>(
  client: SourceClient,
  name: string,
  kind: Kind,
  words: string[] = [],
): Promise<Submitted<Kind>> {
  const giveUpAtMs = performance.now() + ACCEPT_MS;
  for (; ; await sleep(POLL_MS.least)) {
    const source = await client.get(name);
    const key = keyOf(source);
    const problem = kind === 'cancel' ? undefined : whyNotReady(source);
    if (source.metadata.deletionTimestamp) throw new Error(`${key} is being deleted`);
    // The request would run only after the repair. By then its author has usually asked again, and would get two runs.
    if (problem) throw new Error(`${key} is not Ready, so no ${kind} was requested: ${problem}`);

    const earlier =
      kind === 'cancel' ? waitingCancel(source) : waitingRequests(source).find((each) => each.kind === kind)?.request;
    const request = newNow(source, client.nowMs());
    if (earlier === undefined && (await write(client, source, kind, [request, ...words].join(' ')))) {
      return { kind, request, source };
    }
    if (performance.now() < giveUpAtMs) continue;
    if (earlier === undefined) throw new Error(`${key} keeps changing, so no ${kind} was requested`);
    const withdraw = `kubectl -n ${client.namespace} annotate samplesource ${name} ${annotationOf(kind)}-`;
    throw new Error(
      `no ${kind} was requested, because that of ${earlier} is still waiting (withdraw it with "${withdraw}"): ` +
        (kind === 'cancel' ? CHECK_CONTROLLER : whyWaiting(source)),
    );
  }
}

/** Reports on a request until it is accepted or, with `--wait`, over. Throws unless all went well. */
export async function follow(
  client: SourceClient,
  submitted: Submitted,
  { wait, timeout: timeoutMs }: FollowOptions,
  { stdout, stderr, signal }: Invocation,
): Promise<void> {
  const title = `${keyOf(submitted.source)}: ${submitted.kind} ${submitted.request}`;
  const startMs = performance.now();
  let lastNews = '';
  for (;;) {
    const { request, news } = await poll(client, submitted, title);
    const waitedMs = performance.now() - startMs;
    if (request?.state === 'Succeeded') return stdout.print([`${title} succeeded: ${formatTotals(request)}`]);
    if (request !== undefined && request.state !== 'Running') throw new Error(`${title} ${news}`);
    if (request !== undefined && !wait) return stdout.print([`${title} accepted: ${counted(request.count, 'event')}`]);

    if (signal.aborted) throw new ExitError(OUTCOME_UNKNOWN, `stopped waiting; ${title} is not cancelled`);
    if (wait && waitedMs >= timeoutMs) {
      throw new ExitError(OUTCOME_UNKNOWN, `timed out; ${title} is not cancelled, and ${news}`);
    }
    if ((request !== undefined || waitedMs >= ACCEPT_MS) && news !== lastNews) {
      await stderr.print([`${title} ${(lastNews = news)}`]);
      if (!wait) return stdout.print([`${title} requested: it runs once a controller accepts it`]);
    }
    await sleep(Math.min(POLL_MS.most, POLL_MS.least + waitedMs / 10));
  }
}

/** Reads the request's status, if it has one yet. The `news` about it is worded to follow its title. */
async function poll(
  client: SourceClient,
  submitted: Submitted,
  title: string,
): Promise<{ request?: RequestStatus; news: string }> {
  const { name, uid } = submitted.source.metadata;
  let source: StoredSource | undefined;
  try {
    source = await client.get(name);
  } catch (error) {
    // The request goes on through an outage of the API server, and so does the wait.
    if (!hasStatus(error, 404)) return { news: `cannot be followed just now: ${(error as Error).message}` };
  }
  if (source?.metadata.uid !== uid) throw new Error(`${title} was cut short, because the source was deleted`);

  const request = source.status?.requests?.find((known) => isSameRequest(known, submitted));
  if (request !== undefined) return { request, news: newsOf(request, source) };
  if (manualRequestsIn(source.metadata.annotations).some((asked) => isSameRequest(asked, submitted))) {
    return { news: `is not accepted yet: ${whyWaiting(source)}` };
  }
  throw new ExitError(
    OUTCOME_UNKNOWN,
    `${title} is no longer on record: someone has replaced or removed its annotation`,
  );
}

function newsOf(request: RequestStatus, source: StoredSource): string {
  const { state, message } = request;
  if (state === 'Cancelled') return `was cancelled: ${formatTotals(request)}`;
  if (message !== undefined) return `was ${state.toLowerCase()}: ${message}`;
  const notReady = problemOf(source, 'Ready');
  const problem = notReady ? `the source is not Ready: ${notReady}` : source.status?.progress?.lastError;
  const totals = `${state === 'Failed' ? 'failed' : 'is running'}: ${formatTotals(request)}`;
  return problem === undefined ? totals : `${totals}; ${problem}`;
}

function whyWaiting(source: StoredSource): string {
  const running = runningRequests(source);
  if (running.length >= MAX_RUNNING_REQUESTS) return `${running.length} requests are running, and one must end first`;
  const problem = whyNotReady(source);
  return problem ? `the source is not Ready: ${problem}` : CHECK_CONTROLLER;
}

/**
 * The present time, moved on past the source's other requests, which may come from a clock that is a little ahead. So a
 * cancel ends all that came before it and nothing that comes after, and no request is mistaken for an earlier one.
 */
function newNow({ metadata, status }: StoredSource, nowMs: number): string {
  const others = [...manualRequestsIn(metadata.annotations), ...(status?.requests ?? [])].map(({ request }) => request);
  const cancelMs = cancelRequestIn(metadata.annotations)?.nowMs ?? NaN;
  const usedMs = [...others.map(Date.parse), cancelMs].filter((timeMs) => timeMs < nowMs + MAX_LEAD_MS);
  const timeMs = Math.max(nowMs, Date.parse(metadata.creationTimestamp), ...usedMs.map((each) => each + 1));
  return new Date(timeMs).toISOString();
}

async function write(
  client: SourceClient,
  source: StoredSource,
  kind: ManualKind | 'cancel',
  value: string,
): Promise<boolean> {
  try {
    return await client.annotate(source, annotationOf(kind), value);
  } catch (error) {
    if (error instanceof ApiError && error.status < 500) throw error;
    const advice = `the ${kind} may have been stored, so look at the source's status before you ask again`;
    throw new ExitError(OUTCOME_UNKNOWN, `${(error as Error).message}; ${advice}`);
  }
}

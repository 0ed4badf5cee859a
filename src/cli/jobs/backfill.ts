// `sample-source backfill`: the events that a source's schedule has in a span of time, each with its scheduled time.
import { isDate, parseDatetimeMs } from '../../formats/datetime.ts';
import { DAY_MS, type TimeZone } from '../../formats/time-zone.ts';
import type { Invocation } from '../../runtime/command/invocation.ts';
import { counted } from '../../runtime/command/output.ts';
import { keyOf } from '../../runtime/kube/api.ts';
import { isObserved } from '../../runtime/kube/source-object.ts';
import { ManualTicks, planRequest } from '../../sample/schedule/manual-plan.ts';
import { formatLocal } from './format.ts';
import { follow, type FollowOptions, submit } from './request.ts';
import { SourceClient, type StoredSource } from './source-client.ts';
import { CHECK_CONTROLLER, problemOf, displayZoneOf } from './stored-source.ts';

export interface BackfillOptions extends FollowOptions {
  /** Each is an RFC 3339 time or a date. */
  from: string;
  to: string;
  dryRun?: boolean;
}

type TimeSpan = [fromMs: number, toMs: number];

export async function backfill(name: string, options: BackfillOptions, invocation: Invocation): Promise<void> {
  const client = await SourceClient.open(options, invocation);
  const source = await client.get(name);
  const [zone, nowMs] = [displayZoneOf(source), client.nowMs()];
  const span = spanOf(options, zone, nowMs);
  if (!options.dryRun) {
    const words = span.map((timeMs) => new Date(timeMs).toISOString());
    return follow(client, await submit(client, name, 'backfill', words), options, invocation);
  }
  const timesMs = timesOfRuns(source, span, nowMs);
  await invocation.stdout.print(timesMs.map((timeMs) => formatLocal(timeMs, zone)));
  await invocation.stderr.print([`${keyOf(source)}: a backfill would send ${counted(timesMs.length, 'event')}`]);
}

/**
 * A date stands for its whole day in the zone, which is 23 or 25 hours long when the clocks change. A span that ends
 * later today stops at now. Throws for one that reaches further.
 */
export function spanOf({ from, to }: Pick<BackfillOptions, 'from' | 'to'>, zone: TimeZone, nowMs: number): TimeSpan {
  const endOfDay = (dayMs: number): number => zone.firstTimeMsAt(dayMs + DAY_MS) - 1;
  const fromMs = isDate(from) ? zone.firstTimeMsAt(Date.parse(from)) : parseDatetimeMs(from)!;
  const toMs = isDate(to) ? endOfDay(Date.parse(to)) : parseDatetimeMs(to)!;
  const todayMs = Math.floor((nowMs + zone.offsetMsAt(nowMs)) / DAY_MS) * DAY_MS;
  const inFuture = `is in the future, and a backfill sends only past runs; it is now ${formatLocal(nowMs, zone)}`;
  if (fromMs > toMs) throw new Error(`--from ${from} is after --to ${to}`);
  if (fromMs > nowMs) throw new Error(`--from ${from} ${inFuture}`);
  if (toMs > endOfDay(todayMs)) throw new Error(`--to ${to} ${inFuture}`);
  return [fromMs, Math.min(toMs, nowMs)];
}

/** Plans the request as the controller would. Throws if it would be refused. */
function timesOfRuns(source: StoredSource, [fromMs, toMs]: TimeSpan, nowMs: number): number[] {
  const anchor = source.status?.anchor;
  const problem = isObserved(source) ? problemOf(source, 'Ready') : `its spec is not taken up yet: ${CHECK_CONTROLLER}`;
  if (problem || anchor === undefined)
    throw new Error(`${keyOf(source)} is not Ready, so its runs are not known: ${problem}`);

  const request = { kind: 'backfill', request: new Date(nowMs).toISOString() } as const;
  const { plan, count, message } = planRequest({ ...request, times: { nowMs, fromMs, toMs } }, anchor, 0, nowMs);
  if (plan === undefined) throw new Error(`${keyOf(source)}: the backfill would be refused: ${message}`);
  const ticks = new ManualTicks(request, plan);
  return Array.from({ length: count }, (_, index) => ticks.tick(index).timeMs);
}

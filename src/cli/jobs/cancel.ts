// `sample-source cancel`: ends a source's triggers and backfills and, with `--all`, drops its scheduled ticks that wait.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Invocation } from '../../runtime/command/invocation.ts';
import { counted } from '../../runtime/command/output.ts';
import { keyOf } from '../../runtime/kube/api.ts';
import type { KubeFlags } from '../../runtime/kube/kubeconfig.ts';
import { formatTotals } from './format.ts';
import { ACCEPT_MS, POLL_MS, submit } from './request.ts';
import { SourceClient, type StoredSource } from './source-client.ts';
import { CHECK_CONTROLLER, hasRunningTick, isSameRequest, runningRequests, waitingRequests } from './stored-source.ts';

export interface CancelOptions extends KubeFlags {
  all?: boolean;
}

export async function cancel(name: string, options: CancelOptions, invocation: Invocation): Promise<void> {
  const { stdout, stderr, signal } = invocation;
  const client = await SourceClient.open(options, invocation);
  const words = options.all ? ['all'] : [];
  const { request, source: before } = await submit(client, name, 'cancel', words);
  const key = keyOf(before);

  const giveUpAtMs = performance.now() + ACCEPT_MS;
  while (performance.now() < giveUpAtMs && !signal.aborted) {
    await sleep(POLL_MS.least);
    // The cancel is stored, so a failure to read the source is no failure of the command.
    const after = await client.get(name).catch(() => undefined);
    if (after?.status?.lastCancel?.request !== [request, ...words].join(' ')) continue;
    return stdout.print(effectsOf(before, after, options).map((effect) => `${key}: ${effect}`));
  }
  await stderr.print([`${key}: cancel ${request} is not carried out yet: ${CHECK_CONTROLLER}`]);
  await stdout.print([`${key}: cancel ${request} requested: it takes effect once a controller sees it`]);
}

function effectsOf(before: StoredSource, after: StoredSource, { all }: CancelOptions): string[] {
  const open = [...runningRequests(before), ...waitingRequests(before)];
  const effects = (after.status?.requests ?? [])
    .filter((request) => open.some((each) => isSameRequest(each, request)))
    .map((each) => `${each.kind} ${each.request} ${each.state.toLowerCase()}: ${formatTotals(each)}`);
  if (effects.length === 0) effects.push('no trigger or backfill was running');

  const dropped = (after.status?.progress?.skipped ?? 0) - (before.status?.progress?.skipped ?? 0);
  if (all) effects.push(`${counted(dropped, 'scheduled tick')} dropped`);
  else if (hasRunningTick(after)) effects.push('a scheduled run goes on; --all drops it too');
  return effects;
}

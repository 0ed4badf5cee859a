// `sample-source trigger`: one event now, outside the schedule.
import type { Invocation } from '../../runtime/command/invocation.ts';
import { follow, type FollowOptions, submit } from './request.ts';
import { SourceClient } from './source-client.ts';

export async function trigger(name: string, options: FollowOptions, invocation: Invocation): Promise<void> {
  const client = await SourceClient.open(options, invocation);
  await follow(client, await submit(client, name, 'trigger'), options, invocation);
}

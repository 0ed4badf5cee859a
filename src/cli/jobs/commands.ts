// The commands that operate SampleSources in a cluster, and their options. Their code is imported only when they
// run, because it loads the Kubernetes client library.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { isDate, parseDatetimeMs } from '../../formats/datetime.ts';
import { parseDuration } from '../../formats/duration.ts';
import type { Invocation } from '../../runtime/command/invocation.ts';
import { kubeconfigOption } from '../../runtime/command/options.ts';
import type { BackfillOptions } from './backfill.ts';
import type { CancelOptions } from './cancel.ts';
import type { FollowOptions } from './request.ts';
import type { StatusOptions } from './status.ts';

export function addJobCommands(program: Command, invocation: Invocation): void {
  withWaitOptions(sourceCommand(program, 'trigger'))
    .description('send one event of a SampleSource now')
    .action(async (name: string, options: FollowOptions) =>
      (await import('./trigger.ts')).trigger(name, options, invocation),
    );

  withWaitOptions(sourceCommand(program, 'backfill'))
    .description("send the events that a SampleSource's schedule has in a span of time")
    .requiredOption(
      '--from <time>',
      "an RFC 3339 time, or a date: the start of that day in the source's zone",
      dateOrTime,
    )
    .requiredOption('--to <time>', "an RFC 3339 time, or a date: the end of that day in the source's zone", dateOrTime)
    .addOption(new Option('--dry-run', 'list the runs that would be sent, and send nothing').conflicts('wait'))
    .action(async (name: string, options: BackfillOptions) =>
      (await import('./backfill.ts')).backfill(name, options, invocation),
    );

  sourceCommand(program, 'cancel')
    .description("end a SampleSource's triggers and backfills")
    .option('--all', 'also drop the scheduled ticks that wait')
    .action(async (name: string, options: CancelOptions) =>
      (await import('./cancel.ts')).cancel(name, options, invocation),
    );

  sourceCommand(program, 'status', '[name]')
    .description('show the state and the runs of a SampleSource or, with no name, a table of sources')
    .option('-A, --all-namespaces', 'list the sources of every namespace')
    .action(async (name: string | undefined, options: StatusOptions) =>
      (await import('./status.ts')).status(name, options, invocation),
    );

  acceptKubeFlagsFirst(program);
}

function kubeFlags(): Option[] {
  return [
    new Option('-n, --namespace <name>', "default: the context's namespace"),
    new Option('--context <name>', "default: the kubeconfig's current context"),
    kubeconfigOption(),
  ];
}

function sourceCommand(program: Command, name: string, argument: string = '<name>'): Command {
  const command = program.command(name).argument(argument, 'the name of the SampleSource', sourceName);
  for (const option of kubeFlags()) command.addOption(option);
  return command;
}

function withWaitOptions(command: Command): Command {
  const timeout = new Option('--timeout <duration>', 'stop waiting after this long, and exit with 2; 0 is never');
  return command
    .option('--wait', 'show progress, and exit with 0 only if the sink takes every event')
    .addOption(timeout.argParser(timeoutMs).default(600_000, '10m').implies({ wait: true }));
}

/** As kubectl does, this takes `-n team status billing` for `status billing -n team`. */
function acceptKubeFlagsFirst(program: Command): void {
  for (const option of kubeFlags()) program.addOption(option.hideHelp());
  program.enablePositionalOptions().hook('preSubcommand', (_, command) => {
    for (const [flag, value] of Object.entries(program.opts())) {
      if (command.options.some((option) => option.name() === flag)) command.setOptionValue(flag, value);
      else command.error(`error: unknown option '--${flag}'`);
    }
  });
}

/** `kubectl get -o name` prints the kind before the name. */
function sourceName(value: string): string {
  const name = value.replace(/^samplesources?(\.samples\.knative\.dev)?\//i, '');
  if (/^[a-z0-9][a-z0-9.-]*$/.test(name)) return name;
  throw new InvalidArgumentError('A name has lower-case letters, digits, - and . only. Give its namespace with -n.');
}

function dateOrTime(value: string): string {
  if (parseDatetimeMs(isDate(value) ? `${value}T00:00:00Z` : value) !== undefined) return value;
  throw new InvalidArgumentError(
    'It must be a date, such as 2030-01-31, or a time with Z or an offset, such as 2030-01-31T09:00:00+01:00.',
  );
}

function timeoutMs(value: string): number {
  const ns = parseDuration(value) ?? -1n;
  if (ns < 0n) throw new InvalidArgumentError('It must be a duration with a unit, such as 30s or 1h.');
  return ns === 0n ? Infinity : Number(ns / 1_000_000n);
}

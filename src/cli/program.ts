// The command line. A command's code is imported only when it runs, so that none pays for another's libraries.
import { Command, InvalidArgumentError, Option } from 'commander';
import type { ControllerOptions } from './controller.ts';
import type { DisplayOptions } from './display.ts';
import type { Invocation } from './invocation.ts';

export function createProgram(invocation: Invocation): Command {
  const program = new Command('sample-source').description('A Knative event source that sends CloudEvents on a timer.');

  program
    .command('controller')
    .description('run the SampleSources of a cluster')
    .option('--kubeconfig <file>', "default: $KUBECONFIG, ~/.kube/config or the pod's service account")
    .option('--namespace <name>', 'serve only this namespace')
    .option('--metrics-address <host:port>', 'where to serve /metrics, /healthz and /readyz (default: 127.0.0.1:9090)')
    .option('--deny-cidr <ranges>', 'never send to these, nor to link-local and metadata addresses', commaSeparated)
    .option('--cluster-domain <domain>', 'the DNS suffix of Services (default: as in resolv.conf, or cluster.local)')
    .option('--max-sources <number>', 'refuse new sources once this replica has this many', positiveInteger, 20_000)
    .addOption(
      new Option('--log-level <level>', 'the least that is logged')
        .choices(['debug', 'info', 'warn', 'error'])
        .env('LOG_LEVEL')
        .default('info'),
    )
    .action(async (options: ControllerOptions) => (await import('./controller.ts')).controller(options, invocation));

  program
    .command('display')
    .description('print the CloudEvents that are sent to an address')
    .option('--address <host:port>', 'where to listen; port 0 takes a free one', '127.0.0.1:8080')
    .action(async (options: DisplayOptions) => (await import('./display.ts')).display(options, invocation));

  return program;
}

function commaSeparated(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(/[\s,]+/).filter(Boolean)];
}

function positiveInteger(value: string): number {
  if (!/^[1-9]\d{0,14}$/.test(value)) throw new InvalidArgumentError('It must be a whole number, 1 or more.');
  return Number(value);
}

// The commands and options that the program of every kind of source has. The caller adds each command's action.
import { Command, InvalidArgumentError, Option } from 'commander';
import { DEFAULT_MAX_SOURCES } from '../fairness/limits.ts';
import type { Invocation } from './invocation.ts';

export function newProgram(name: string, { stderr }: Invocation): Command {
  // A usage error quotes what was typed, so it is escaped like all other output.
  return new Command(name).configureOutput({ outputError: (text) => void stderr.print(text.trimEnd().split('\n')) });
}

export function controllerCommand(program: Command, kind: string): Command {
  return program
    .command('controller')
    .description(`run the ${kind}s of a cluster`)
    .addOption(kubeconfigOption())
    .option('--namespace <name>', 'serve only this namespace')
    .option('--metrics-address <host:port>', 'where to serve /metrics, /healthz and /readyz (default: 127.0.0.1:9090)')
    .option('--deny-cidr <ranges>', 'never send to these, nor to link-local and metadata addresses', commaSeparated)
    .option('--cluster-domain <domain>', 'the DNS suffix of Services (default: as in resolv.conf, or cluster.local)')
    .option(
      '--max-sources <number>',
      'refuse new sources once this replica has this many',
      positiveInteger,
      DEFAULT_MAX_SOURCES,
    )
    .addOption(
      new Option('--log-level <level>', 'the least that is logged')
        .choices(['debug', 'info', 'warn', 'error'])
        .env('LOG_LEVEL')
        .default('info'),
    );
}

export function runCommand(program: Command, kind: string): Command {
  return readingManifests(program.command('run'))
    .description(`run ${kind}s from files, with no cluster`)
    .option('--sink <url>', "send every source's events here (default: to its uri; those for a ref are printed)")
    .addOption(outputOption());
}

export function readingManifests(command: Command): Command {
  return command
    .requiredOption(
      '-f, --filename <paths...>',
      'files or folders of sources and the objects that they name; - is stdin',
    )
    .option('-R, --recursive', 'read subfolders too', false)
    .option('-n, --namespace <name>', 'the namespace of manifests that name none', 'default');
}

export function kubeconfigOption(): Option {
  return new Option('--kubeconfig <file>', "default: $KUBECONFIG, ~/.kube/config or the pod's service account");
}

export function outputOption(): Option {
  return new Option('-o, --output <format>', 'json prints one structured CloudEvent a line')
    .choices(['text', 'json'])
    .default('text');
}

function commaSeparated(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(/[\s,]+/).filter(Boolean)];
}

export function positiveInteger(value: string): number {
  if (!/^[1-9]\d{0,14}$/.test(value)) throw new InvalidArgumentError('It must be a whole number, 1 or more.');
  return Number(value);
}

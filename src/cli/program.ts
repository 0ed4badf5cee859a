// The command line. A command's code is imported only when it runs, so that none pays for another's libraries.
import { type Command, InvalidArgumentError } from 'commander';
import { parseDatetimeMs } from '../formats/datetime.ts';
import { ZONE_RULES_VERSION } from '../formats/zone-rules.ts';
import type { ControllerOptions } from '../runtime/command/controller.ts';
import type { Invocation } from '../runtime/command/invocation.ts';
import type { ManifestOptions } from '../runtime/manifests/manifest-set.ts';
import {
  controllerCommand,
  newProgram,
  outputOption,
  positiveInteger,
  readingManifests,
  runCommand,
} from '../runtime/command/options.ts';
import { KIND } from '../sample/api/resource.ts';
import { VERSION } from '../version.ts';
import type { ConvertOptions } from './convert/convert.ts';
import type { DisplayOptions } from './display.ts';
import { addJobCommands } from './jobs/commands.ts';
import type { RenderOptions } from './render.ts';
import type { RunOptions } from './run.ts';

export function createProgram(name: string, invocation: Invocation): Command {
  const program = newProgram(name, invocation)
    .description('A Knative event source that sends CloudEvents on a timer.')
    .version(`${VERSION}\nzone rules ${ZONE_RULES_VERSION}`);

  addJobCommands(program, invocation);

  controllerCommand(program, KIND).action(async (options: ControllerOptions) =>
    (await import('./controller.ts')).controller(options, invocation),
  );

  runCommand(program, KIND).action(async (options: RunOptions) => (await import('./run.ts')).run(options, invocation));

  readingManifests(program.command('render'))
    .description('show the next events of SampleSources, without waiting for them')
    .option('--count <number>', 'how many events of each source', positiveInteger, 3)
    .option('--at <time>', 'start from this time, past or future, such as 2030-01-31T09:00:00Z (default: now)', timeMs)
    .addOption(outputOption())
    .action(async (options: RenderOptions) => (await import('./render.ts')).render(options, invocation));

  readingManifests(program.command('validate'))
    .description('check manifests as the API server and the controller would')
    .action(async (options: ManifestOptions) => (await import('./validate.ts')).validate(options, invocation));

  program
    .command('convert')
    .description('turn PingSources into SampleSources, and pass other documents through')
    .requiredOption('-f, --filename <paths...>', 'files or folders of manifests; - is stdin')
    .option('-R, --recursive', 'read subfolders too', false)
    .option('-n, --namespace <name>', 'the namespace of PingSources that name none')
    .option('--in-place', 'rewrite the files instead of printing them', false)
    .action(async (options: ConvertOptions) => (await import('./convert/convert.ts')).convert(options, invocation));

  program
    .command('display')
    .description('print the CloudEvents that are sent to an address')
    .option('--address <host:port>', 'where to listen; port 0 takes a free one', '127.0.0.1:8080')
    .action(async (options: DisplayOptions) => (await import('./display.ts')).display(options, invocation));

  return program;
}

function timeMs(value: string): number {
  const parsedMs = parseDatetimeMs(value) ?? -1;
  if (parsedMs >= 0) return parsedMs;
  throw new InvalidArgumentError('It must be a time since 1970 with Z or an offset, such as 2030-01-31T09:00:00Z.');
}

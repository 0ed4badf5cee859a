#!/usr/bin/env node
// The process: its environment, its streams, its signals and its exit code.
import { Output } from './cli/output.ts';
import { createProgram } from './cli/program.ts';

/** How long a process that was asked to stop waits for a reader to take its last output. */
const LINGER_MS = 1000;

const { env, stdin } = process;
const stdout = new Output(process.stdout, env);
const stderr = new Output(process.stderr, env);

// The first signal asks for a clean stop. A second of its kind ends the process at once.
const stop = new AbortController();
for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => stop.abort());

// A reader that has seen enough, as `head` has, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE' && !stop.signal.aborted) fail(error);
  stop.abort();
});
process.stderr.on('error', () => {});

await createProgram({ env, signal: stop.signal, stdin, stdout, stderr }).parseAsync().catch(fail);
if (stop.signal.aborted) setTimeout(() => process.exit(), LINGER_MS).unref();

function fail({ message }: Error): void {
  void stderr.print([[{ style: 'red', text: 'sample-source: ' }, message]]);
  process.exitCode = 1;
}

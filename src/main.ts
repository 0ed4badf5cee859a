#!/usr/bin/env node
// The process: its environment, its signals and its exit code.
import { createProgram } from './cli/program.ts';

// The first signal asks for a clean stop. A second of its kind ends the process at once.
const stop = new AbortController();
for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => stop.abort());

try {
  await createProgram({ env: process.env, signal: stop.signal }).parseAsync();
} catch (error) {
  console.error(`sample-source: ${(error as Error).message}`);
  process.exitCode = 1;
}

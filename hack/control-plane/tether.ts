// Processes and folders that cannot outlive this process, however it ends: even SIGKILL, which no handler sees.
// Each is watched by a shell that waits on a pipe from us. The kernel closes the pipe when we end, and the shell
// then cleans up. The shells run in sessions of their own, so Ctrl-C reaches us alone and we choose the order.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { basename } from 'node:path';

export interface TetheredProcess {
  /** Resolves with the exit code, or null after a signal. */
  exited: Promise<number | null>;
  pid: number;
  isRunning(): boolean;
  /** An error that says what went wrong, and ends with the last lines of the log. */
  failure(what: string): Error;
  kill(): Promise<void>;
}

// The program takes the place of the shell, and `kill 0` ends the process group that holds it and the watcher.
const RUN_WATCHED = '(read -r _ <&3; kill -s KILL 0) & exec "$@" 3<&-';

/** With no `logPath`, the program writes to our own output. */
export function spawnTethered(
  program: string,
  args: string[],
  { logPath, env }: { logPath: string | undefined; env: NodeJS.ProcessEnv },
): TetheredProcess {
  const log = logPath === undefined ? 'inherit' : openSync(logPath, 'a');
  const child = spawn('/bin/sh', ['-c', RUN_WATCHED, 'sh', program, ...args], {
    detached: true,
    stdio: ['ignore', log, log, 'pipe'],
    env,
  });
  if (log !== 'inherit') closeSync(log);
  const exited = once(child, 'exit').then(() => {
    child.stdio[3]?.destroy();
    return child.exitCode;
  });
  return {
    exited,
    pid: child.pid!,
    isRunning: () => child.exitCode === null && child.signalCode === null,
    failure: (what) => {
      if (logPath === undefined) return new Error(`${basename(program)} ${what}.`);
      const lastLines = readFileSync(logPath, 'utf8').trimEnd().split('\n').slice(-15).join('\n');
      return new Error(`${basename(program)} ${what}. Its log ends:\n${lastLines}`);
    },
    kill: async () => {
      child.kill('SIGKILL');
      await exited;
    },
  };
}

export interface TetheredFolder {
  path: string;
  remove(): Promise<void>;
}

// The pause lets the programs that write to the folder die first.
const REMOVE_WHEN_ORPHANED = 'read -r _; sleep 1; rm -rf -- "$1"';

/** Makes a folder that only this user can read, named `prefix` and a random ending. */
export async function makeTetheredFolder(prefix: string): Promise<TetheredFolder> {
  const path = await mkdtemp(prefix);
  const watcher = spawn('/bin/sh', ['-c', REMOVE_WHEN_ORPHANED, 'sh', path], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const exited = once(watcher, 'exit');
  return {
    path,
    remove: async () => {
      await rm(path, { recursive: true, force: true });
      watcher.kill('SIGKILL');
      await exited;
    },
  };
}

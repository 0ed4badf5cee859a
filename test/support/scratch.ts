// Scratch folders outside the checkout, and a user's shell in them.
import { execFile, execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { expect } from 'chai';
import { makeTetheredFolder, type TetheredFolder } from '../../hack/control-plane/tether.ts';
import { ROOT } from '../../hack/install.ts';

/** The settings with which `npm ci` filled its cache. npm's other variables describe the script that runs us. */
const CACHE_SETTING = /^npm_config_(cache|registry|userconfig)$/i;

export class Scratch {
  dir!: string;
  env!: NodeJS.ProcessEnv;

  /** Writes a file at this path in the scratch folder, and makes its folders. */
  write(path: string, text: string, mode?: number) {
    mkdirSync(dirname(join(this.dir, path)), { recursive: true });
    writeFileSync(join(this.dir, path), text, { mode });
  }

  /** Copies what a commit of the working tree would hold, so neither dist/ nor node_modules/. */
  copyProject(name: string) {
    // To an empty repository every file is new, so this also works where the checkout has no history.
    const git = (...args: string[]) =>
      execFileSync('git', ['--git-dir', join(this.dir, 'empty.git'), ...args], {
        cwd: ROOT,
        env: this.env,
        stdio: 'pipe',
      });
    git('init', '--quiet', '--bare');
    const listing = git('--work-tree=.', 'ls-files', '-z', '--others', '--exclude-standard', '--exclude=node_modules');
    const paths = listing.toString().split('\0').filter(Boolean);
    for (const path of paths) cpSync(join(ROOT, path), join(this.dir, name, path), { recursive: true });
    return join(this.dir, name);
  }

  /** A copy that borrows the checkout's dependencies. */
  copyInstalledProject(name: string) {
    const copy = this.copyProject(name);
    symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
    return copy;
  }

  /** Runs a command line. Its output is stdout and stderr together, as a terminal shows them. */
  attempt(command: string, cwd: string, env: NodeJS.ProcessEnv = {}) {
    return new Promise<{ ok: boolean; output: string }>((resolve) => {
      execFile('/bin/sh', ['-ec', `exec 2>&1\n${command}`], { cwd, env: { ...this.env, ...env } }, (error, output) =>
        resolve({ ok: error === null, output }),
      );
    });
  }

  /** Fails unless the command succeeds. */
  async run(command: string, cwd: string, env: NodeJS.ProcessEnv = {}) {
    const { ok, output } = await this.attempt(command, cwd, env);
    expect(ok, `${command}\n${output}`).to.equal(true);
    return output;
  }
}

export function useScratch(): Scratch {
  const scratch = new Scratch();
  let folder: TetheredFolder;
  before(async () => {
    folder = await makeTetheredFolder(join(realpathSync(tmpdir()), 'sample-source-scratch-'));
    scratch.dir = folder.path;
    scratch.env = shellEnvironment(folder.path);
  });
  after(() => folder?.remove());
  return scratch;
}

/** npm stays offline, git knows nothing of the user, and the checkout's tools are not on the PATH. */
function shellEnvironment(dir: string): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(
    ([name]) => CACHE_SETTING.test(name) || !/^(npm_|GIT_|OTEL_|FORCE_COLOR$|NODE_ENV$)/i.test(name),
  );
  const path = process.env.PATH!.split(delimiter).filter((entry) => !entry.includes('node_modules'));
  return {
    ...Object.fromEntries(inherited),
    PATH: [dirname(process.execPath), ...path].join(delimiter),
    NO_COLOR: '1',
    NO_PROXY: '127.0.0.1',
    no_proxy: '127.0.0.1',
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_CONFIG_NOSYSTEM: '1',
    npm_config_offline: 'true',
    npm_config_audit: 'false',
    npm_config_update_notifier: 'false',
    npm_config_logs_dir: join(dir, 'npm-logs'),
  };
}

// Finds etcd, kube-apiserver and kubectl, and installs them into a cache folder if the machine has none.
// An install is made in a scratch folder and renamed into place, so the cache is either whole or absent, even when
// an install is interrupted or two run at once.

import { execFile } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, delimiter, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { makeTetheredFolder, spawnTethered } from './tether.ts';

export interface Binaries {
  etcd: string;
  kubeApiserver: string;
  kubectl: string;
}

export interface FindOptions {
  env?: NodeJS.ProcessEnv;
  /** Told of each install and of each source passed over. Default: standard error. */
  log?: (message: string) => void;
  /** A mirror of the envtest release index. */
  envtestIndexUrl?: string;
}

/** One way to fill `prefix/bin` with the programs. */
interface Installer {
  origin: string;
  install(prefix: string): Promise<void>;
}

const INSTALLED_VERSION = '1.34';
/** Older API servers refuse a CRD that uses the CEL format library. */
const OLDEST_MINOR = 32;
const PROGRAMS = 'etcd, kube-apiserver and kubectl';

/** Looks in `$KUBEBUILDER_ASSETS`, then on PATH, then in the cache, which it fills if need be. */
export async function findBinaries(options: FindOptions = {}): Promise<Binaries> {
  const { env = process.env, log = console.error } = options;
  if (env.KUBEBUILDER_ASSETS) return requireBinaries(env.KUBEBUILDER_ASSETS, 'KUBEBUILDER_ASSETS');

  const pathDirs = (env.PATH ?? '').split(delimiter).filter(Boolean);
  const onPath = binariesIn(pathDirs);
  if (onPath !== undefined) {
    const fault = await versionFault(onPath);
    if (fault === undefined) return onPath;
    log(`Passing over the programs on PATH: ${fault}.`);
  }

  const cacheDir = join(env.XDG_CACHE_HOME || join(env.HOME || homedir(), '.cache'), 'sample-source');
  const prefix = join(cacheDir, `kubernetes-${INSTALLED_VERSION}-${process.platform}-${process.arch}`);
  const cached = binariesIn([join(prefix, 'bin')]);
  if (cached !== undefined) return cached;

  await mkdir(cacheDir, { recursive: true });
  for (const installer of [...condaInstallers(pathDirs, env), envtestInstaller(options.envtestIndexUrl)]) {
    log(`Installing ${PROGRAMS} (Kubernetes ${INSTALLED_VERSION}) from ${installer.origin} into ${prefix}`);
    try {
      return await installAtomically(installer, prefix);
    } catch (error) {
      log(`That failed: ${error instanceof Error ? error.message : String(error)}`);
    }
  }
  throw new Error(
    `Cannot find or install ${PROGRAMS}. Install micromamba, or set KUBEBUILDER_ASSETS to a folder that holds the ` +
      `three programs, from Kubernetes 1.${OLDEST_MINOR} or later.`,
  );
}

function condaInstallers(pathDirs: string[], env: NodeJS.ProcessEnv): Installer[] {
  const tool = ['micromamba', 'mamba', 'conda'].map((name) => findProgram(name, pathDirs)).find(Boolean);
  if (tool === undefined) return [];
  const packages = [`kubernetes-server=${INSTALLED_VERSION}`, `kubernetes-client=${INSTALLED_VERSION}`, 'etcd'];
  const install = async (prefix: string): Promise<void> => {
    const args = [
      'create',
      '--yes',
      '--prefix',
      prefix,
      '--override-channels',
      '--channel',
      'conda-forge',
      ...packages,
    ];
    const run = spawnTethered(tool, args, { logPath: `${prefix}.log`, env });
    if ((await run.exited) !== 0) throw run.failure('could not install the packages');
  };
  return [{ origin: `conda-forge, with ${basename(tool)},`, install }];
}

function envtestInstaller(indexUrl: string | undefined): Installer {
  return {
    origin: 'the envtest release',
    install: async (prefix) => {
      // Loaded late, to keep an HTTP client and a YAML parser off the usual path.
      const { ENVTEST_INDEX_URL, installEnvtest } = await import('./envtest.ts');
      await installEnvtest(indexUrl ?? ENVTEST_INDEX_URL, INSTALLED_VERSION, join(prefix, 'bin'));
    },
  };
}

async function installAtomically(installer: Installer, prefix: string): Promise<Binaries> {
  const scratch = await makeTetheredFolder(`${prefix}.partial-`);
  try {
    const staged = join(scratch.path, 'prefix');
    await installer.install(staged);
    await requireBinaries(join(staged, 'bin'), 'The install');
    await rename(staged, prefix).catch(async () => {
      // The place is taken: by a concurrent install, which is as good as ours, or by one that has since lost a file.
      if (binariesIn([join(prefix, 'bin')]) !== undefined) return;
      await rm(prefix, { recursive: true, force: true });
      await rename(staged, prefix);
    });
    return await requireBinaries(join(prefix, 'bin'), 'The cache');
  } finally {
    await scratch.remove();
  }
}

async function requireBinaries(dir: string, subject: string): Promise<Binaries> {
  const binaries = binariesIn([dir]);
  if (binaries === undefined) throw new Error(`${subject} (${dir}) must hold ${PROGRAMS}`);
  const fault = await versionFault(binaries);
  if (fault !== undefined) throw new Error(`${subject} is of no use: ${fault}`);
  return binaries;
}

async function versionFault({ kubeApiserver }: Binaries): Promise<string | undefined> {
  try {
    const { stdout } = await promisify(execFile)(kubeApiserver, ['--version']);
    if (Number(/v1\.(\d+)/.exec(stdout)?.[1]) >= OLDEST_MINOR) return undefined;
    return `${kubeApiserver} is ${stdout.trim()}, and the CRD needs 1.${OLDEST_MINOR} or later`;
  } catch (error) {
    return `${kubeApiserver} does not run (${String(error).trim()})`;
  }
}

function binariesIn(dirs: string[]): Binaries | undefined {
  const [etcd, kubeApiserver, kubectl] = ['etcd', 'kube-apiserver', 'kubectl'].map((name) => findProgram(name, dirs));
  return etcd && kubeApiserver && kubectl ? { etcd, kubeApiserver, kubectl } : undefined;
}

function findProgram(name: string, dirs: string[]): string | undefined {
  return dirs.map((dir) => resolve(dir, name)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

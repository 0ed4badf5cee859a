// Fetches the Kubernetes project's envtest release: an archive of etcd, kube-apiserver and kubectl, built for testing
// controllers. Nothing is unpacked unless it has the SHA-512 that the project's index gives for it.

import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { promisify } from 'node:util';
import { EnvHttpProxyAgent, fetch } from 'undici';
import { parse } from 'yaml';
import { z } from 'zod';

export const ENVTEST_INDEX_URL =
  'https://raw.githubusercontent.com/kubernetes-sigs/controller-tools/HEAD/envtest-releases.yaml';

const DOWNLOAD_TIMEOUT_MS = 600_000;

/** Release names, then archive names. */
const indexSchema = z.object({
  releases: z.record(z.string(), z.record(z.string(), z.object({ hash: z.string(), selfLink: z.string() }))),
});

/** Unpacks the newest patch release of `version`, such as `1.34`, into the new folder `binDir`. */
export async function installEnvtest(indexUrl: string, version: string, binDir: string): Promise<void> {
  const { releases } = indexSchema.parse(parse((await download(indexUrl)).toString()));
  const platform = `${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;
  const archive = Object.keys(releases)
    .filter((release) => release.startsWith(`v${version}.`) && !release.includes('-'))
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((release) => releases[release]?.[`envtest-${release}-${platform}.tar.gz`])
    .find((candidate) => candidate !== undefined);
  if (archive === undefined) throw new Error(`${indexUrl} lists no Kubernetes ${version} for ${platform}`);

  const bytes = await download(archive.selfLink);
  if (createHash('sha512').update(bytes).digest('hex') !== archive.hash) {
    throw new Error(`${archive.selfLink} does not have the checksum that the index gives`);
  }
  await mkdir(binDir, { recursive: true });
  // The programs lie under controller-tools/envtest/.
  const unpacking = promisify(execFile)('tar', ['-xzf', '-', '--strip-components=2', '-C', binDir]);
  unpacking.child.stdin?.on('error', () => {}).end(bytes); // If tar stops reading, its exit status says why.
  await unpacking;
}

async function download(url: string): Promise<Buffer> {
  const dispatcher = new EnvHttpProxyAgent();
  try {
    const response = await fetch(url, { dispatcher, signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    // fetch says only "fetch failed", and keeps the reason in the cause.
    const reason = error instanceof Error && error.cause instanceof Error ? error.cause : error;
    throw new Error(`cannot download ${url}: ${String(reason)}`, { cause: error });
  } finally {
    await dispatcher.destroy();
  }
}

// The two ways to talk to the local API server: JSON over HTTPS, and kubectl. Each is given its server and its
// credentials outright, so neither can reach the user's own cluster or touch ~/.kube.

import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { type Agent, request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

export interface ApiResponse {
  status: number;
  /** Parsed if it is JSON, else text. */
  // oxlint-disable-next-line typescript/no-explicit-any -- Callers reach into objects of every kind.
  body: any;
}

const IDLE_TIMEOUT_MS = 60_000;

export async function requestJson(
  agent: Agent,
  method: string,
  url: string,
  body: unknown,
  { token, contentType }: { token: string; contentType?: string },
): Promise<ApiResponse> {
  const payload = body === undefined ? '' : JSON.stringify(body);
  const headers = {
    authorization: `Bearer ${token}`,
    'content-type': contentType ?? (method === 'PATCH' ? 'application/merge-patch+json' : 'application/json'),
    'content-length': Buffer.byteLength(payload),
  };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const call = request(url, { agent, method, headers, timeout: IDLE_TIMEOUT_MS }, resolve);
    call.on('timeout', () => call.destroy(new Error(`${method} ${url} got no answer`)));
    call.on('error', reject).end(payload);
  });
  const answer = await text(response);
  const isJson = response.headers['content-type']?.startsWith('application/json') ?? false;
  return { status: response.statusCode ?? 0, body: isJson ? JSON.parse(answer) : answer };
}

export function runKubectl(
  program: string,
  args: string[],
  { dir, kubeconfig, input }: { dir: string; kubeconfig: string; input?: string },
): Promise<string> {
  const env = { ...process.env, KUBECONFIG: kubeconfig, KUBECACHEDIR: join(dir, 'kubectl-cache'), KUBERC: 'off' };
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { env, maxBuffer: Infinity }, (error, stdout, stderr) => {
      if (error === null) resolve(stdout);
      else reject(new Error(`kubectl ${args.join(' ')} failed: ${stderr.trim() || error.message}`));
    });
    child.stdin?.on('error', () => {}).end(input); // If kubectl stops reading, its exit status says why.
  });
}

/** Writes a new kubeconfig into `dir`, and returns its path. */
export async function writeKubeconfig(
  dir: string,
  { server, caPem, user, token }: { server: string; caPem: string; user: string; token: string },
): Promise<string> {
  const name = 'sample-source-local';
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'certificate-authority-data': Buffer.from(caPem).toString('base64') } }],
    users: [{ name: user, user: { token } }],
    contexts: [{ name, context: { cluster: name, user } }],
    'current-context': name,
  };
  const path = join(dir, `${user}-${randomUUID().slice(0, 8)}.kubeconfig`);
  await writeFile(path, JSON.stringify(kubeconfig, null, 2), { mode: 0o600 });
  return path;
}

// The floor: a bare loop that posts one fixed event at a given rate through undici's Pool.request.
// It reports its CPU time per event, and how late this machine makes even such a loop, after a warm-up.
import { createHistogram } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'undici';

export interface Floor {
  cpuUs: number;
  /** From when an event is due until its answer. */
  p99Ms: number;
}

const WARM_UP_SECONDS = 5;
const [url = '', rate, seconds] = process.argv.slice(2);
const perMs = Number(rate) / 1000;

const pool = new Pool(url, { connections: 128 });
const body = JSON.stringify({
  id: '0'.repeat(36),
  source: 'floor',
  sequence: 1,
  time: new Date(),
  note: 'x'.repeat(80),
});
const headers = {
  'content-type': 'application/json',
  'ce-specversion': '1.0',
  'ce-id': '00000000-0000-5000-8000-000000000000',
  'ce-source': '/apis/samples.knative.dev/v1alpha1/namespaces/steady/samplesources/floor',
  'ce-type': 'dev.knative.sample',
  'ce-time': new Date(0).toISOString(),
  'ce-sequence': '0'.repeat(20),
  'Kn-Namespace': 'steady',
};
const latenessMs = createHistogram();

async function post(dueMs: number): Promise<void> {
  const response = await pool.request({ path: '/floor', method: 'POST', headers, body });
  await response.body.dump();
  latenessMs.record(Math.ceil(performance.now() - dueMs));
}

async function runFor(durationMs: number): Promise<void> {
  const startMs = performance.now();
  for (let sent = 0; performance.now() - startMs < durationMs; await sleep(Math.max(1, 1 / perMs))) {
    for (; sent < (performance.now() - startMs) * perMs; sent++) void post(startMs + sent / perMs);
  }
}

await runFor(WARM_UP_SECONDS * 1000);
latenessMs.reset();
const before = process.cpuUsage();
await runFor(Number(seconds) * 1000);
const { user, system } = process.cpuUsage(before);
const floor: Floor = { cpuUs: (user + system) / latenessMs.count, p99Ms: latenessMs.percentile(99) };
process.send!(floor, () => process.exit());

// The floor: a bare loop that posts one fixed event at a given rate through undici's Pool.request.
// It reports its CPU time per event, after a warm-up.
import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'undici';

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
let answered = 0;

async function post(): Promise<void> {
  const response = await pool.request({ path: '/floor', method: 'POST', headers, body });
  await response.body.dump();
  answered++;
}

async function runFor(durationMs: number): Promise<void> {
  const startMs = performance.now();
  for (let sent = 0; performance.now() - startMs < durationMs; await sleep(Math.max(1, 1 / perMs))) {
    for (; sent < (performance.now() - startMs) * perMs; sent++) void post();
  }
}

await runFor(WARM_UP_SECONDS * 1000);
const before = { cpu: process.cpuUsage(), answered };
await runFor(Number(seconds) * 1000);
const { user, system } = process.cpuUsage(before.cpu);
process.send!((user + system) / (answered - before.answered), () => process.exit());

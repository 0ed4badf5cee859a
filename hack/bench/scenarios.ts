// What the benchmark measures. Each scenario gets a rig of its own, and prints its own figures.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Rig } from './rig.ts';
import type { Report, Tally } from './sink.ts';

const SECONDS = Number(process.env.BENCH_SECONDS ?? 30);
const MANY = 10_000;
const EVERY_SECOND = { interval: '1s' };
const MIB = 2 ** 20;

interface Measurement {
  tallies: Report;
  cpuUsPerEvent: number;
  rssMiB: number;
  writesPerSecond: number;
  leaseWritesPerSecond: number;
}

/** Watches the events that are due in the coming seconds, and allows them 3 s to arrive. */
async function measure(rig: Rig, seconds: number = SECONDS): Promise<Measurement> {
  const writesBefore = await rig.apiWrites();
  const writesFromMs = Date.now();
  const fromMs = Math.ceil(Date.now() / 1000) * 1000 + 1000;
  await rig.tally({ fromMs, toMs: fromMs + seconds * 1000 });
  await sleep(fromMs - Date.now());
  const before = await rig.metrics();
  await sleep(seconds * 1000);
  const after = await rig.metrics();
  await sleep(3000);
  const tallies = await rig.tally('report');
  const writes = await rig.apiWrites();

  const rise = (series: string): number => after(series) - before(series);
  const writeSeconds = (Date.now() - writesFromMs) / 1000;
  return {
    tallies,
    cpuUsPerEvent: (1e6 * rise('process_cpu_seconds_total')) / rise('sample_source_attempts_total'),
    rssMiB: Math.max(before('process_resident_memory_bytes'), after('process_resident_memory_bytes')) / MIB,
    writesPerSecond: (writes.all - writesBefore.all) / writeSeconds,
    leaseWritesPerSecond: (writes.leases - writesBefore.leases) / writeSeconds,
  };
}

function describe({ events, repeats, p50Ms, p99Ms, maxMs }: Tally, due: number): string {
  return `${events} of ${due} delivered, ${repeats} repeats; lateness p50 ${p50Ms} ms, p99 ${p99Ms} ms, max ${maxMs} ms`;
}

async function caughtUp(rig: Rig, count: number): Promise<void> {
  await rig.settle(count);
  await rig.until(async () => (await rig.metrics())('sample_source_backlog_ticks') < 10 + count / 50);
  // The compiler and the Kubernetes Events of the new sources need a moment more.
  await sleep(15_000);
}

async function steady(rig: Rig): Promise<void> {
  let created = 0;
  for (const count of [100, 1000, MANY]) {
    await rig.create('steady', created, count, EVERY_SECOND);
    created = count;
    await caughtUp(rig, count);
    const { tallies, cpuUsPerEvent, rssMiB, writesPerSecond, leaseWritesPerSecond } = await measure(rig);
    const leaseKBPerSecond = (leaseWritesPerSecond * (await rig.meanLeaseBytes())) / 1000;
    if (count === MANY) await coldStart(rig);

    await rig.stopController();
    const floor = await rig.floor(count, SECONDS);
    if (count < MANY) rig.startController();
    console.log(`${count} sources: ${describe(tallies['/steady']!, count * SECONDS)}
  CPU ${cpuUsPerEvent.toFixed(0)} µs per event, ${(cpuUsPerEvent / floor.cpuUs).toFixed(2)}× the floor of ${floor.cpuUs.toFixed(0)} µs, whose own p99 is ${floor.p99Ms} ms
  RSS ${rssMiB.toFixed(0)} MiB; ${writesPerSecond.toFixed(1)} API writes and ${leaseKBPerSecond.toFixed(1)} KB of Leases a second`);
  }
}

/** The slowest kind of start: after a crash, so that the old Leases must first expire. */
async function coldStart(rig: Rig): Promise<void> {
  await rig.controller!.kill();
  const startMs = Date.now();
  const elapsed = (): string => `${((Date.now() - startMs) / 1000).toFixed(1)} s`;
  await sleep(100);
  await rig.tally({ fromMs: 0, toMs: Number.MAX_SAFE_INTEGER });
  rig.startController();
  await rig.until(async () => (await rig.tally('report'))['/steady']?.sources === MANY);
  const allSending = elapsed();
  await rig.until(async () => (await rig.metrics())('sample_source_backlog_ticks') < MANY / 50);
  const { gaps } = (await rig.tally('report'))['/steady']!;
  const rssMiB = (await rig.metrics())('process_resident_memory_bytes') / MIB;
  console.log(
    `After kill -9: all sending in ${allSending}, caught up in ${elapsed()}, ${gaps} gaps, RSS ${rssMiB.toFixed(0)} MiB`,
  );
}

async function cron(rig: Rig): Promise<void> {
  await rig.create('cron', 0, MANY, { schedule: '*/10 * * * * *', timezone: 'Europe/Berlin' });
  await caughtUp(rig, MANY);
  const { tallies, rssMiB } = await measure(rig, 30);
  console.log(
    `${MANY} sources on one cron second: ${describe(tallies['/cron']!, 3 * MANY)}; RSS ${rssMiB.toFixed(0)} MiB`,
  );
}

/** 250 sources at 1ms ask for 250,000 events a second. */
async function fairness(rig: Rig): Promise<void> {
  const [greedy, modest] = [250, 20];
  await rig.create('modest', 0, modest, EVERY_SECOND);
  await rig.create('greedy', 0, greedy, { interval: '1ms', catchUp: '5s' });
  await rig.settle(greedy + modest);
  await sleep(10_000);
  const { tallies, rssMiB, leaseWritesPerSecond } = await measure(rig);
  const metric = await rig.metrics();
  const handovers = (await rig.log()).split('bucket given up').length - 1;
  console.log(`One namespace asks for ${greedy * 1000} events a second and gets ${(tallies['/greedy']!.events / SECONDS).toFixed(0)}
  its skipped ticks so far: ${metric('sample_source_events_total.*greedy.*skipped')}; RSS ${rssMiB.toFixed(0)} MiB
  the other namespace: ${describe(tallies['/modest']!, modest * SECONDS)}
  ${leaseWritesPerSecond.toFixed(1)} Lease renewals a second, ${handovers} buckets lost`);
}

/** Ten minutes, in which ten sources a second are deleted and ten created. */
async function soak(rig: Rig): Promise<void> {
  await rig.create('soak', 0, MANY, EVERY_SECOND);
  await caughtUp(rig, MANY);
  const startMs = Date.now();
  await rig.tally({ fromMs: startMs, toMs: startMs + 600_000 });
  for (let index = 0; index < 6000; index++) {
    await sleep(startMs + 100 * index - Date.now());
    await Promise.all([rig.delete('soak', index), rig.create('soak', MANY + index, MANY + index + 1, EVERY_SECOND)]);
    if (index % 600 !== 599) continue;
    const rssMiB = (await rig.metrics())('process_resident_memory_bytes') / MIB;
    console.log(`  minute ${(index + 1) / 600}: RSS ${rssMiB.toFixed(0)} MiB`);
  }
  await sleep(3000);
  const { events, gaps, repeats, p99Ms } = (await rig.tally('report'))['/soak']!;
  console.log(`Soak: ${events} events, ${gaps} gaps, ${repeats} repeats; lateness p99 ${p99Ms} ms`);
}

/** As many sources as a replica takes by default, and a few more. */
async function maximum(rig: Rig): Promise<void> {
  await rig.create('maximum', 0, 2 * MANY + 10, { interval: '5s' });
  await caughtUp(rig, 2 * MANY);
  const { tallies, rssMiB } = await measure(rig, 30);
  const table = await rig.plane.kubectl(['get', 'samplesources', '--all-namespaces']);
  const refused = table.split('ReplicaFull').length - 1;
  console.log(`${2 * MANY} sources every 5 s: ${describe(tallies['/maximum']!, 2 * MANY * 6)}
  RSS ${rssMiB.toFixed(0)} MiB; ${refused} of 10 more sources show ReplicaFull`);
}

export const SCENARIOS: Record<string, (rig: Rig) => Promise<void>> = { steady, cron, fairness, soak, maximum };

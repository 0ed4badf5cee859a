// `npm run bench [-- SCENARIO…]`. docs/performance.md explains the scenarios and holds the figures.
// BENCH_SOURCES and BENCH_SECONDS replace a scenario's own number of sources and length of time.
import { cpus, totalmem } from 'node:os';
import { Rig } from './rig.ts';
import { SCENARIOS } from './scenarios.ts';

const names = process.argv.length > 2 ? process.argv.slice(2) : ['throughput', 'single', 'cron', 'fairness'];
const unknown = names.find((name) => !Object.hasOwn(SCENARIOS, name));
if (unknown !== undefined) {
  console.error(`There is no scenario ${unknown}. There are: ${Object.keys(SCENARIOS).join(', ')}.`);
  process.exit(1);
}

// The API server keeps every source in memory, and would spend its time on garbage collection under a small limit.
process.env.GOMEMLIMIT ??= String(Math.floor(totalmem() * 0.7));

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const name of names) {
  console.log(`\n# ${name}`);
  const rig = await Rig.start();
  try {
    await SCENARIOS[name]!(rig);
  } finally {
    await rig.stop();
  }
}

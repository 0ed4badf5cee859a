// `npm run bench [-- SCENARIO…]`. docs/performance.md explains the scenarios and holds the figures.
import { cpus } from 'node:os';
import { Rig } from './rig.ts';
import { SCENARIOS } from './scenarios.ts';

const names = process.argv.length > 2 ? process.argv.slice(2) : ['steady', 'cron', 'fairness'];
const unknown = names.find((name) => !Object.hasOwn(SCENARIOS, name));
if (unknown !== undefined) {
  console.error(`There is no scenario ${unknown}. There are: ${Object.keys(SCENARIOS).join(', ')}.`);
  process.exit(1);
}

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

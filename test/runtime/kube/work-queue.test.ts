import { expect } from 'chai';
import { workQueue } from '../../../src/runtime/kube/work-queue.ts';
import { range } from '../../support/sink.ts';
import { silentLog, VirtualClock } from '../../support/virtual-clock.ts';

function setUp(work: (key: string, clock: VirtualClock) => any = () => undefined) {
  const clock = new VirtualClock();
  const runs: [string, number][] = [];
  const queue = workQueue({ clock, log: silentLog }, async (key) => {
    runs.push([key, clock.elapsedMs]);
    return work(key, clock);
  });
  return { clock, runs, queue };
}

describe('the work queue', () => {
  it('turns any number of changes during a pass into one more pass, after it', async () => {
    const { clock, runs, queue } = setUp((_, time) => new Promise<void>((resolve) => time.after(100, resolve)));
    for (const _ of range(3)) queue.add('a/x');
    await clock.run(10);
    for (const _ of range(3)) queue.add('a/x');
    await clock.run(1000);
    expect(runs).to.deep.equal([
      ['a/x', 0],
      ['a/x', 100],
    ]);
  });

  it('backs off after failures', async () => {
    const { clock, runs, queue } = setUp(() => {
      if (runs.length <= 3) throw new Error('surprise');
    });
    queue.add('a/x');
    await clock.run(60_000);
    expect(runs.map(([, atMs]) => atMs)).to.deep.equal([0, 100, 300, 700]);
  });

  it('promises no retry for work that its shutdown broke off', async () => {
    const [clock, warnings] = [new VirtualClock(), [] as unknown[]];
    const log = { ...silentLog, warn: (fields) => warnings.push(fields.key) };
    const queue = workQueue({ clock, log }, async (key) => {
      if (key === 'a/last') queue.stop();
      throw new Error('socket hang up');
    });
    for (const key of ['a/first', 'a/last']) {
      queue.add(key);
      await clock.run(10);
    }
    expect(warnings).to.eql(['a/first']);
  });

  it('lets namespaces take turns', async () => {
    const { clock, runs, queue } = setUp();
    for (const index of range(1000)) queue.add(`crowded/${index}`);
    queue.add('quiet/x');
    await clock.run(1);
    expect(runs).to.have.length(1001);
    expect(runs.findIndex(([key]) => key === 'quiet/x')).to.be.below(10);
  });

  it('shares time and not turns, and lets cheap keys go on while costly ones rest', async () => {
    const { clock, runs, queue } = setUp((key, time) => {
      const costMs = key.startsWith('slow') ? 200 : 1;
      time.elapsedMs += costMs;
      time.busyMs += costMs;
    });
    for (const index of range(50)) for (const namespace of ['slow1', 'slow2']) queue.add(`${namespace}/${index}`);
    for (const index of range(300)) queue.add(`quick/${index}`);
    await clock.run(60_000);
    expect(runs).to.have.length(400);
    expect(runs.findLast(([key]) => key.startsWith('quick'))![1]).to.be.below(1200);
    const slowStarts = runs.filter(([key]) => key.startsWith('slow')).map(([, atMs]) => atMs);
    for (const index of range(98, 2)) expect(slowStarts[index]! - slowStarts[index - 1]!).to.be.at.least(400);
  });

  it('keeps workers free while the work of one namespace hangs', async () => {
    const { clock, runs, queue } = setUp((key) => (key.startsWith('hung') ? new Promise(() => {}) : undefined));
    for (const index of range(100)) queue.add(`hung/${index}`);
    await clock.run(10);
    queue.add('quiet/x');
    await clock.run(10);
    expect(runs.at(-1)).to.deep.equal(['quiet/x', 10]);
  });

  it('leaves no timer behind when it is stopped', async () => {
    const { clock, queue } = setUp(() => Promise.reject(new Error('surprise')));
    queue.add('a/x');
    await clock.run(1);
    queue.stop();
    queue.add('a/y');
    expect(clock.pendingCount).to.equal(0);
  });
});

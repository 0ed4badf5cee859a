import { expect } from 'chai';
import fc from 'fast-check';
import { TimerHeap } from '../../../src/runtime/delivery/timer-heap.ts';
import { range } from '../../support/sink.ts';
import { START_MS, VirtualClock } from '../../support/virtual-clock.ts';

describe('the timer heap', () => {
  it('wakes each timer once, at the last time that it was given', async () => {
    const change = fc.tuple(fc.nat(19), fc.oneof({ weight: 4, arbitrary: fc.nat(5000) }, fc.constant(Infinity)));
    const property = fc.asyncProperty(fc.array(change, { size: 'medium' }), async (changes) => {
      const clock = new VirtualClock();
      const timers = range(20).map((name) => ({ name, timerId: -1 }));
      const woken: number[][] = [];
      const heap = new TimerHeap<(typeof timers)[0]>(clock, ({ name }) => woken.push([name, clock.elapsedMs]));
      for (const [name, delayMs] of changes) heap.set(timers[name]!, START_MS + delayMs);
      await clock.run(6000);
      expect(woken).to.have.deep.members([...new Map(changes)].filter(([, delayMs]) => delayMs < Infinity));
      expect(clock.pendingCount).to.equal(0);
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });

  it('wakes many timers in batches, at most 4 ms late and never early', async () => {
    const clock = new VirtualClock();
    const lateness = new Set<number>();
    const heap = new TimerHeap<{ dueMs: number; timerId: number }>(clock, ({ dueMs }) => {
      lateness.add(clock.elapsedMs - dueMs);
    });
    for (const index of range(1000)) heap.set({ dueMs: index % 100, timerId: -1 }, START_MS + (index % 100));
    await clock.run(200);
    expect([...lateness]).to.have.members([0, 1, 2, 3, 4]);
  });
});

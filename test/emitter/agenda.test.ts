import { expect } from 'chai';
import fc from 'fast-check';
import { Agenda } from '../../src/emitter/agenda.ts';
import { range } from '../support/sink.ts';
import { START_MS, VirtualClock } from '../support/virtual-clock.ts';

describe('the agenda', () => {
  it('wakes each sleeper once, at the last time that it was given', async () => {
    const change = fc.tuple(fc.nat(19), fc.oneof({ weight: 4, arbitrary: fc.nat(5000) }, fc.constant(Infinity)));
    const property = fc.asyncProperty(fc.array(change, { size: 'medium' }), async (changes) => {
      const clock = new VirtualClock();
      const sleepers = range(20).map((name) => ({ name, wakeAtMs: 0, heapIndex: -1 }));
      const woken: number[][] = [];
      const agenda = new Agenda<(typeof sleepers)[0]>(clock, ({ name }) => woken.push([name, clock.elapsedMs]));
      for (const [name, delayMs] of changes) agenda.set(sleepers[name]!, START_MS + delayMs);
      await clock.run(6000);
      expect(woken).to.have.deep.members([...new Map(changes)].filter(([, delayMs]) => delayMs < Infinity));
      expect(clock.pendingCount).to.equal(0);
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

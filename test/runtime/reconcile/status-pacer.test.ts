import { expect } from 'chai';
import { StatusPacer } from '../../../src/runtime/reconcile/status-pacer.ts';
import { range } from '../../support/sink.ts';
import { VirtualClock } from '../../support/virtual-clock.ts';

describe('paced status writes', () => {
  for (const [latencyMs, perSecond] of [
    [20, 20],
    [500, 4],
    [15_000, 1],
  ] as const) {
    it(`are made ${perSecond} a second if each takes the API server ${latencyMs} ms`, async () => {
      const clock = new VirtualClock();
      let writeCount = 0;
      const pacer = new StatusPacer(clock, {
        keys: () => [],
        stalenessOf: () => undefined,
        enqueue(key) {
          writeCount++;
          pacer.takeTurn(key);
          pacer.onWriteStart(key, true, 2000);
          clock.after(latencyMs, () => pacer.onWriteEnd(key));
        },
      });
      for (const index of range(1000)) pacer.requestTurn(`team/${index}`);
      await clock.run(20_000);
      expect(writeCount / 20).to.be.closeTo(perSecond, 0.4);
    });
  }
});

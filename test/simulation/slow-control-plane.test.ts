// An API server that is slow and never fails.
import { expect } from 'chai';
import { range } from '../support/sink.ts';
import { expectNoLoss, expectSending, running, runUntil, worstLatenessMs } from './one-source.ts';
import { MINUTE, SECOND } from './time.ts';
import { World } from './world.ts';

describe('an API server that is slow', () => {
  for (const delayMs of [3000, 4500, 12_000]) {
    it(`costs no tick and moves no bucket if every call takes ${delayMs} ms`, async () => {
      const world = await running({ interval: '1s' });
      world.startReplica();
      await runUntil(world, 10 * SECOND);
      const handovers = () => world.logs.filter(({ msg }) => msg === 'bucket acquired').length;
      const before = handovers();
      world.apiDelayMs = delayMs;
      await runUntil(world, 12 * MINUTE);
      expectNoLoss(world, 12 * 60 - 1);
      expect(worstLatenessMs(world, range(700))).to.be.below(100);
      expect(handovers()).to.equal(before);
      expect(world.replicas.map(({ controller }) => controller.isReady)).to.deep.equal([true, true]);
    });

    it(`lets a replica start, and another take over from it, if every call takes ${delayMs} ms`, async () => {
      const world = new World(1);
      world.apiDelayMs = delayMs;
      world.create('job', { interval: '1s' }, 'team');
      for (const _ of range(2)) {
        world.replicas[0]?.kill();
        world.startReplica();
        await world.clock.run(15 * delayMs);
        await expectSending(world);
      }
      expectNoLoss(world, 1);
    });
  }

  it('slows takeovers no longer once it has recovered', async () => {
    const world = await running({ interval: '1s' });
    world.apiDelayMs = 12_000;
    await runUntil(world, 2 * MINUTE);
    world.apiDelayMs = 0;
    await runUntil(world, 2.5 * MINUTE);
    world.replicas[0]!.kill();
    world.startReplica();
    await world.clock.run(12 * SECOND);
    await expectSending(world);
  });
});

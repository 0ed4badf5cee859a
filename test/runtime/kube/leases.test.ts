// When a Lease counts as expired while the API server is unwell, seen through whole replicas on a virtual clock.
import { expect } from 'chai';
import { World } from '../../simulation/world.ts';
import { range } from '../../support/sink.ts';

async function running(seed: number, replicaCount: number) {
  const world = new World(seed);
  const replicas = range(replicaCount).map(() => world.startReplica());
  await world.clock.run(world.between(10_000, 14_000));
  const held = () => world.replicas.reduce((sum, replica) => sum + replica.gauges().bucketsHeld, 0);
  const handovers = () => world.logs.filter(({ msg }) => msg === 'bucket acquired').length;
  return { world, replicas, held, handovers };
}

describe('Leases', () => {
  for (const [taker, replicaCount] of [
    ['another replica', 2],
    ['a new process', 1],
  ] as const) {
    it(`pass to ${taker} within 15 s of a kill, while a fifth of their writes are refused`, async () => {
      for (const seed of range(15)) {
        const { world, replicas, held } = await running(seed, replicaCount);
        world.leaseRefusalRate = 0.2;
        replicas[0]!.kill();
        if (replicaCount === 1) world.startReplica();
        await world.clock.run(15_000);
        expect(held(), `seed ${seed}`).to.equal(16);
      }
    });
  }

  it('stay with a live holder while a fifth of their writes are refused', async () => {
    const { world, handovers } = await running(1, 3);
    const before = handovers();
    world.leaseRefusalRate = 0.2;
    await world.clock.run(600_000);
    expect(handovers()).to.equal(before).and.be.at.least(16);
  });

  it('stay with their holders through an outage of any length', async () => {
    const { world, handovers } = await running(1, 3);
    const before = handovers();
    for (const outageMs of range(40).map((step) => 500 * (step + 1))) {
      world.apiDownUntilMs = world.clock.elapsedMs + outageMs;
      await world.clock.run(outageMs + 15_000);
      expect(handovers(), `after ${outageMs} ms`).to.equal(before);
    }
  });

  it('are all held again soon after a restore that names a replica long gone', async () => {
    const { world, replicas, held } = await running(1, 1);
    const backup = world.api.backup();
    replicas[0]!.terminate();
    const successor = world.startReplica();
    await world.clock.run(60_000);
    world.api.restore(backup);
    await world.clock.run(15_000);
    const holders = new Set(world.api.list('leases').map(({ spec }) => spec.holderIdentity));
    expect([held(), holders.size, successor.controller.isReady]).to.deep.equal([16, 1, true]);
  });
});

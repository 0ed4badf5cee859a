// The Lease protocol's promises, one at a time, on the simulation's virtual clock.
import { expect } from 'chai';
import { World } from '../../simulation/world.ts';
import { range, sequences } from '../../support/sink.ts';

async function running(replicaCount: number, sourceCount = 12) {
  const world = new World(1);
  const replicas = range(replicaCount).map(() => world.startReplica());
  for (const index of range(sourceCount)) world.create(`source-${index}`, { interval: '1s' });
  await world.clock.run(10_000);
  const held = () => world.replicas.map((replica) => replica.gauges().bucketsHeld);
  const repeats = () => world.attempts.length - new Set(world.attempts.map(({ id }) => id)).size;
  const latestMs = () => Math.max(...world.attempts.map(({ arrivedMs, timeMs }) => arrivedMs - timeMs));
  return { world, replicas, held, repeats, latestMs };
}

describe('sharding', () => {
  it('rebalances as replicas come and go, with no repeat and no tick a second late', async () => {
    const { world, held, repeats, latestMs } = await running(1);
    for (const shares of [
      [8, 8],
      [6, 5, 5],
      [4, 4, 4, 4],
    ]) {
      world.startReplica();
      await world.clock.run(3000);
      expect(held()).to.have.members(shares);
    }
    for (const replica of world.replicas.slice(1)) replica.terminate();
    await world.clock.run(3000);
    expect([held(), repeats(), world.api.list('leases').length]).to.deep.equal([[16], 0, 17]);
    expect(latestMs()).to.be.below(1000);
  });

  it('hands full buckets over one after another, and sends from the others meanwhile', async () => {
    const { world, replicas, held, repeats, latestMs } = await running(1, 800);
    replicas[0]!.terminate();
    world.startReplica();
    await world.clock.run(500);
    expect(held()[0]).to.be.within(1, 12);
    await world.clock.run(2000);
    expect([held(), repeats()]).to.deep.equal([[16], 0]);
    expect(latestMs()).to.be.below(500);
  });

  it('repeats no acknowledged tick on a handover, although an older one is still being retried', async () => {
    const { world, replicas } = await running(1);
    world.sink.failureRate = 0.3;
    await world.clock.run(10_000);
    replicas[0]!.terminate();
    world.startReplica();
    await world.clock.run(10_000);
    const accepted = world.attempts.filter((attempt) => attempt.accepted).map(({ id }) => id);
    expect(new Set(accepted).size).to.equal(accepted.length);
  });

  it('hands every bucket over within 4 s although a fifth of Lease writes are refused', async () => {
    for (const seed of range(15)) {
      const world = new World(seed);
      const [leaving, staying] = [world.startReplica(), world.startReplica()];
      await world.clock.run(2000);
      world.leaseRefusalRate = 0.2;
      leaving.terminate();
      await world.clock.run(4000);
      expect(staying.gauges().bucketsHeld, `seed ${seed}`).to.equal(16);
    }
  });

  it('leaves no bucket untaken when two replicas that start together race for them', async () => {
    for (const seed of range(150)) {
      const world = new World(seed);
      const replicas = [world.startReplica(), world.startReplica()];
      await world.clock.run(2000);
      const held = replicas.map((replica) => replica.gauges().bucketsHeld);
      expect(held, `seed ${seed}`).to.deep.equal([8, 8]);
    }
  });

  it('takes over from a killed replica, and clears its presence away', async () => {
    const { world, replicas, held, repeats, latestMs } = await running(2);
    replicas[0]!.kill();
    await world.clock.run(15_000);
    expect([held(), world.api.list('leases').length]).to.deep.equal([[16], 17]);
    expect(repeats()).to.be.at.most(12 * 4);
    expect(latestMs()).to.be.below(15_000);
  });

  it('sends through an API server outage, and moves no bucket afterwards', async () => {
    const { world, replicas, held, repeats, latestMs } = await running(2);
    const holders = () =>
      world.api
        .list('leases')
        .flatMap(({ metadata, spec }) => (/bucket/.test(metadata.name) ? spec.holderIdentity : []));
    const before = holders();
    world.apiDownUntilMs = world.clock.elapsedMs + 240_000;
    await world.clock.run(239_000);
    expect(replicas[0]!.controller).to.include({ isAlive: true, isReady: true });
    await world.clock.run(30_000);
    expect([held(), repeats(), holders()]).to.deep.equal([[8, 8], 0, before]);
    expect(latestMs()).to.be.below(1000);
  });

  it('stops after 5 minutes of outage, stays alive, and then catches up', async () => {
    const { world, replicas } = await running(1, 1);
    world.apiDownUntilMs = world.clock.elapsedMs + 400_000;
    await world.clock.run(399_000);
    expect(world.attempts.length).to.be.within(300, 311);
    expect(replicas[0]!.controller).to.include({ isAlive: true, isReady: false });
    await world.clock.run(20_000);
    expect(sequences(world.attempts)).to.deep.equal(range(429));
  });

  it('asks before it sends after a long pause', async () => {
    const { world, replicas } = await running(2);
    const [paused] = replicas;
    paused!.pausedUntilMs = world.clock.elapsedMs + 30_000;
    paused!.staleUntilMs = Infinity;
    await world.clock.run(29_000);
    const before = new Set(world.attempts.map(({ id }) => id));
    const count = world.attempts.length;
    await world.clock.run(5000);
    expect(world.attempts.slice(count).filter(({ id }) => before.has(id))).to.deep.equal([]);
  });

  it('stops a replica that was cut off as soon as it sees the new holder', async () => {
    const { world, replicas, repeats } = await running(2);
    replicas[0]!.cutOffUntilMs = world.clock.elapsedMs + 30_000;
    await world.clock.run(40_000);
    const count = repeats();
    await world.clock.run(10_000);
    expect(repeats()).to.equal(count).and.be.above(0);
  });

  it('keeps a completed source silent even when every Lease is lost', async () => {
    const { world, replicas } = await running(1, 0);
    world.create('counted', { interval: '1s', count: 3 });
    await world.clock.run(5000);
    replicas[0]!.kill();
    world.deleteLeases();
    world.startReplica();
    await world.clock.run(30_000);
    expect(sequences(world.attempts)).to.deep.equal([0, 1, 2]);
  });

  it('stays within its budget of writes', async () => {
    const { world } = await running(1, 100);
    const start = world.api.history.length;
    await world.clock.run(60_000);
    const writes = world.api.history.slice(start);
    const statuses = writes.filter(({ collection }) => collection === 'samplesources');
    expect(statuses.length).to.be.within(250, 5 * 60);
    expect(writes.length - statuses.length).to.be.at.most(5 * 60);
    expect(new Set(statuses.map(({ object }) => object.metadata.name)).size).to.equal(100);
  });

  it("writes one source's progress at most every 10 s", async () => {
    const { world } = await running(1, 1);
    const start = world.api.history.length;
    await world.clock.run(60_000);
    expect(
      world.api.history.slice(start).filter(({ collection }) => collection === 'samplesources').length,
    ).to.be.within(5, 6);
  });
});

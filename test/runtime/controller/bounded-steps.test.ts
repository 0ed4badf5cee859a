// What keeps one source's slow work, or a long outage, from costing the others.
import { expect } from 'chai';
import { Controller } from '../../../src/runtime/controller/controller.ts';
import { sampleSourceKind } from '../../../src/sample/kind.ts';
import { THIS_BUILD } from '../../simulation/replica.ts';
import { World } from '../../simulation/world.ts';
import { range } from '../../support/sink.ts';

describe('sources that are slow to compile', () => {
  it('stop as soon as they are suspended, and delay no neighbour for long', async () => {
    const prepare = (source, configMap, object, nowMs) => {
      if (source.namespace === 'slow') {
        world.clock.elapsedMs += 400;
        world.clock.busyMs += 400;
      }
      return sampleSourceKind.prepare(source, configMap, object, nowMs);
    };
    const createController = (outside, settings) => new Controller(outside, settings, { ...sampleSourceKind, prepare });
    const world = new World(1, { ...THIS_BUILD, createController });
    const names = range(40).map((index) => `slow-${index}`);
    for (const name of names) world.create(name, { interval: '1s' }, 'slow');
    world.create('neighbour', { interval: '1s' }, 'neighbour');
    world.startReplica();
    await world.clock.run(60_000);

    const suspendedMs = world.clock.nowMs();
    for (const name of names) world.edit(name, { suspend: true });
    await world.clock.run(60_000);
    const late = world.attempts.filter(({ name, arrivedMs }) => name !== 'neighbour' && arrivedMs > suspendedMs + 50);
    expect(late).to.deep.equal([]);
    expect(new Set(names.map((name) => world.source(name).status.status))).to.deep.equal(new Set(['Suspended']));
    const neighbours = world.attempts.filter(({ name }) => name === 'neighbour').slice(1);
    expect(Math.max(...neighbours.map(({ arrivedMs, timeMs }) => arrivedMs - timeMs))).to.be.below(1000);
  });
});

describe('a replica whose API server has been away for over 5 minutes', () => {
  it('sets no timer for its sources, and sends again when the server is back', async () => {
    const world = new World(1);
    for (const index of range(100)) world.create(`source-${index}`, { interval: '10s' }, 'team');
    world.startReplica();
    await world.clock.run(20_000);
    world.apiDownUntilMs = world.clock.elapsedMs + 400_000;
    await world.clock.run(340_000);

    let timerCount = 0;
    const { clock } = world;
    const after = clock.after.bind(clock);
    clock.after = (delayMs, callback) => (timerCount++, after(delayMs, callback));
    await clock.run(50_000);
    // The Leases and the watches go on trying.
    expect(timerCount / 50).to.be.below(200);

    const before = world.attempts.length;
    await clock.run(40_000);
    expect(new Set(world.attempts.slice(before).map(({ name }) => name)).size).to.equal(100);
  });
});

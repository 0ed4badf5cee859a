// Ways in which release 0.1.0 lost or stalled a tick, each replayed against the real controller on virtual time.
// Settings are the defaults unless a test names them. The clock starts at 10:00:00 UTC.
import { expect } from 'chai';
import { ApiError } from '../../src/runtime/kube/api.ts';
import { range } from '../support/sink.ts';
import { START_MS } from '../support/virtual-clock.ts';
import {
  accepted,
  conditionOf,
  DAILY,
  DAILY_DUE_MS,
  expectNoIdReused,
  expectNoLoss,
  expectSending,
  failing,
  progressOf,
  REFUSED,
  rollOut,
  running,
  runUntil,
  sequencesOf,
  timesOf,
  worstLatenessMs,
} from './one-source.ts';
import { HOUR, MINUTE, SECOND } from './time.ts';
import { deadLetterSinkOf } from './world.ts';

describe('a daily source', () => {
  it('is sent when its sink returns after 10 minutes', async () => {
    const world = await running(DAILY, failing(REFUSED, 0, 11 * MINUTE));
    await runUntil(world, 17 * MINUTE);
    expect(timesOf(accepted(world))).to.deep.equal([DAILY_DUE_MS]);
    expect(progressOf(world)).to.include({ sent: 1, failed: 0, skipped: 0 });
  });

  it('counts as not delivering while its tick waits, and no longer once that is given up', async () => {
    const world = await running(DAILY, () => (world.clock.nowMs() < DAILY_DUE_MS + 3 * MINUTE ? 503 : 400));
    await runUntil(world, 3 * MINUTE);
    expect(world.replicas[0]!.gauges().notDelivering).to.equal(1);
    await runUntil(world, 5 * MINUTE);
    expect(conditionOf(world, 'Delivering').status).to.equal('False');
    expect(world.replicas[0]!.gauges().notDelivering).to.equal(0);
  });

  it('is retried when it is taken up 6 minutes late and meets a 503', async () => {
    const answers = [503];
    const world = await running(DAILY, () => answers.shift() ?? 202);
    world.replicas[0]!.terminate();
    await runUntil(world, 7 * MINUTE);
    world.startReplica();
    await world.clock.run(15 * SECOND);
    expect(world.attempts.map(({ status }) => status)).to.deep.equal([503, 202]);
  });

  it('is sent after a 429 that asks for 300 s', async () => {
    const answers = [{ status: 429, retryAfter: '300' }];
    const world = await running(DAILY, () => answers.shift() ?? 202);
    await runUntil(world, 7 * MINUTE);
    expect(world.attempts.map(({ status }) => status)).to.deep.equal([429, 202]);
    expect(world.attempts[1]!.arrivedMs - DAILY_DUE_MS).to.be.within(300 * SECOND, 311 * SECOND);
  });

  it('is sent within 10 s of the end of 294 s of 503', async () => {
    const world = await running(DAILY, failing(503, 0, MINUTE + 294 * SECOND));
    await runUntil(world, MINUTE + 305 * SECOND);
    expect(timesOf(accepted(world))).to.deep.equal([DAILY_DUE_MS]);
  });

  it('is sent when its sink returns an hour before the next day', async () => {
    const world = await running(DAILY, failing(REFUSED, 0, 23 * HOUR + 5 * MINUTE));
    await runUntil(world, 2 * MINUTE);
    world.clock.wallOffsetMs += 23 * HOUR;
    await world.clock.run(9 * MINUTE);
    expect(timesOf(accepted(world))).to.deep.equal([DAILY_DUE_MS]);
  });

  it('is given up once the next day has failed too, with a log line and an Event that give its time', async () => {
    const world = await running(DAILY, failing(REFUSED, 0, 24 * HOUR + 8 * MINUTE));
    await runUntil(world, 2 * MINUTE);
    world.clock.wallOffsetMs += 24 * HOUR - 2 * MINUTE;
    await world.clock.run(14 * MINUTE);
    expect(timesOf(accepted(world))).to.deep.equal([DAILY_DUE_MS + 24 * HOUR]);
    expect(progressOf(world)).to.include({ sent: 1, failed: 1, skipped: 0 });
    const warnings = world.api.events.filter(({ type }) => type === 'Warning').map(({ message }) => message);
    for (const record of [world.logs, warnings]) expect(JSON.stringify(record)).to.include('2030-01-01T10:01:00');
  });

  it('is not dead-lettered by a short outage when catchUp is 6h', async () => {
    const spec = { ...DAILY, catchUp: '6h', delivery: { deadLetterSink: deadLetterSinkOf('job') } };
    const world = await running(spec, failing(REFUSED, 0, 3 * MINUTE));
    await runUntil(world, 4 * MINUTE);
    expect([timesOf(accepted(world)), timesOf(world.deadLetters)]).to.deep.equal([[DAILY_DUE_MS], []]);
  });

  it('runs a handler that takes 90 s once', async () => {
    const world = await running(DAILY, () => ({ status: 200, delayMs: 90 * SECOND }));
    await runUntil(world, 7 * MINUTE);
    expect(world.attempts.map(({ status }) => status)).to.deep.equal([200]);
  });
});

describe('a new source', () => {
  it('sends the tick that was due before its ConfigMap came', async () => {
    const world = await running({ schedule: '4 0 10 * * *', configMapRef: { name: 'late' } });
    await runUntil(world, 7 * SECOND);
    expect(timesOf(world.attempts)).to.deep.equal([]);
    world.createConfigMap('late', 'team', { greeting: 'hello' });
    await world.clock.run(2 * SECOND);
    expect(timesOf(accepted(world))).to.deep.equal([START_MS + 4 * SECOND]);
  });

  it('sends its only tick although the sink answers 403 until its EventPolicy takes effect', async () => {
    const world = await running({ count: 1 }, failing(403, 0, 2 * SECOND));
    await world.clock.run(15 * SECOND);
    expect(world.attempts[0]!.status).to.equal(403);
    expectNoLoss(world, 1);
  });

  it('stays silent if it is a one-shot that ran last month and is applied again', async () => {
    const spec = { startAt: new Date(START_MS + 5 * SECOND).toISOString(), count: 1 };
    const world = await running(spec);
    await world.clock.run(10 * SECOND);
    world.clock.wallOffsetMs += 30 * 24 * HOUR;
    world.delete('job');
    world.create('job', spec, 'team');
    await world.clock.run(MINUTE);
    expect(timesOf(world.attempts)).to.deep.equal([START_MS + 5 * SECOND]);
    expect(world.source('job').status.status).to.equal('Incomplete');
  });
});

describe('ticks that wait for a sink', () => {
  it('are sent after a suspension, and not during it', async () => {
    const world = await running({ interval: '1s' }, failing(503, 5 * SECOND, 40 * SECOND));
    await runUntil(world, 30 * SECOND);
    world.edit('job', { suspend: true });
    await world.clock.run(SECOND);
    const count = world.attempts.length;
    await runUntil(world, MINUTE);
    expect(world.attempts.length).to.equal(count);
    world.edit('job', { suspend: false });
    await world.clock.run(20 * SECOND);
    expectNoLoss(world, 30 + 19);
  });

  it('are sent after an edit of the interval and a rollout', async () => {
    const world = await running({ interval: '1s' }, failing(REFUSED, 5 * SECOND, MINUTE));
    await runUntil(world, 30 * SECOND);
    world.edit('job', { interval: '2s' });
    await world.clock.run(10 * SECOND);
    await rollOut(world);
    await runUntil(world, 90 * SECOND);
    expectNoLoss(world, 30 + 29);
  });

  for (const backoffDelay of [undefined, 'PT1S']) {
    it(`keep their 10 retries through a restart, with a backoffDelay of ${backoffDelay ?? 'the default'}`, async () => {
      const outcome = async (restarts: boolean) => {
        const delivery = { retry: 10, ...(backoffDelay && { backoffDelay }), deadLetterSink: deadLetterSinkOf('job') };
        const world = await running({ interval: '1m', count: 15, delivery }, failing(503, 0, 12 * MINUTE));
        await runUntil(world, 11 * MINUTE);
        if (restarts) await rollOut(world);
        await runUntil(world, 30 * MINUTE);
        expect(sequencesOf([...accepted(world), ...world.deadLetters])).to.deep.equal(range(15));
        expect(progressOf(world).skipped).to.equal(0);
        for (const { id } of world.deadLetters) {
          expect(world.attempts.filter((attempt) => attempt.id === id).length).to.equal(11);
        }
        return sequencesOf(world.deadLetters);
      };
      expect(await outcome(true)).to.deep.equal(await outcome(false));
    });
  }

  it('are not lost to half a second of 403 after 20 s of 503', async () => {
    let deniedUntilMs: number | undefined;
    const world = await running({ interval: '200ms' }, ({ arrivedMs }) => {
      if (arrivedMs < START_MS + 20 * SECOND) return 503;
      deniedUntilMs ??= arrivedMs + 500;
      return arrivedMs < deniedUntilMs ? 403 : 202;
    });
    await runUntil(world, MINUTE);
    expect(world.attempts.filter(({ status }) => status === 403).length).to.be.within(1, 3);
    expectNoLoss(world, 290);
  });

  it('are sent although a rollout comes between their deadline and the end of a Retry-After', async () => {
    const answers = [{ status: 429, retryAfter: '60' }];
    const world = await running({ interval: '1s', catchUp: '10s' }, () => answers.shift() ?? 202);
    await runUntil(world, 40 * SECOND);
    await rollOut(world);
    await runUntil(world, 90 * SECOND);
    expectNoLoss(world, 89);
  });

  it('take no more room in a Lease when there are 20,000 than when there are 200', async () => {
    const world = await running({ interval: '100ms', catchUp: '1h' }, () => REFUSED);
    const leaseBytes = () => Math.max(...world.api.list('leases').map((lease) => JSON.stringify(lease).length));
    await runUntil(world, 20 * SECOND);
    const early = leaseBytes();
    await runUntil(world, 2000 * SECOND);
    expect(world.replicas[0]!.gauges().backlog).to.be.above(19_900);
    expect(leaseBytes()).to.be.at.most(early + 100);
  });
});

describe('a sink that fails some events', () => {
  it('gets the others on time although it answers 500 to four in a row, for ever', async () => {
    const bad = [10, 11, 12, 13];
    const world = await running({ interval: '1s' }, ({ sequence }) => (bad.includes(sequence) ? 500 : 202));
    await runUntil(world, 7 * MINUTE);
    expect(worstLatenessMs(world, range(415))).to.be.below(100);
    expect(progressOf(world)).to.include({ failed: 4, skipped: 0 });
  });

  it('gets every tick on time if it is a Broker that answers 500 after 205 s, for one broken Trigger', async () => {
    const world = await running({ interval: '10s' }, () => ({ status: 500, delayMs: 205 * SECOND }));
    await runUntil(world, 200 * SECOND);
    expect(worstLatenessMs(world, range(20))).to.be.below(100);
    await runUntil(world, 20 * MINUTE);
    expect(worstLatenessMs(world, range(120))).to.be.below(100);
  });
});

describe('a sick control plane', () => {
  for (const percent of [10, 20]) {
    it(`lets a replica take over within 15 s while ${percent}% of Lease writes get a 429`, async () => {
      for (const seed of range(10)) {
        const world = await running({ interval: '1s' }, undefined, seed);
        const survivor = world.startReplica();
        await world.clock.run(5 * SECOND);
        world.leaseRefusalRate = percent / 100;
        await world.clock.run(world.between(10 * SECOND, 15 * SECOND));
        world.replicas[0]!.kill();
        await world.clock.run(15 * SECOND);
        expect(survivor.gauges().bucketsHeld, `seed ${seed}`).to.equal(16);
        await expectSending(world);
      }
    });
  }

  for (const bump of [true, false]) {
    for (const restarts of [false, true]) {
      const how = `${bump ? 'with' : 'without'} a revision bump${restarts ? ', and every replica restarts' : ''}`;
      it(`sends again, with no id reused, when etcd is restored to before an edit, ${how}`, async () => {
        const world = await running({ interval: '1s' });
        await world.clock.run(20 * SECOND);
        const backup = world.api.backup();
        world.edit('job', { interval: '300ms' });
        await world.clock.run(2 * MINUTE);
        if (restarts) world.replicas[0]!.kill();
        world.api.restore(backup, { bump });
        if (restarts) world.startReplica();
        await world.clock.run(MINUTE);
        await expectSending(world);

        // This edit gets the generation that the forgotten one had.
        world.edit('job', { interval: '2s' });
        await world.clock.run(20 * SECOND);
        expect(world.clock.nowMs() - accepted(world).at(-1)!.timeMs).to.be.below(3 * SECOND);
        expectNoIdReused(world);
      });
    }
  }

  it('starts new sources and stops deleted ones within a minute of a restore with no revision bump', async () => {
    const world = await running({ interval: '1s' });
    const backup = world.api.backup();
    world.create('forgotten', { interval: '1s' });
    await world.clock.run(10 * MINUTE);
    world.api.restore(backup);
    await world.clock.run(SECOND);
    world.delete('job');
    world.create('new', { interval: '1s' });
    await world.clock.run(59 * SECOND);
    const count = world.attempts.length;
    await expectSending(world, 'new');
    expect([...new Set(world.attempts.slice(count).map(({ name }) => name))]).to.deep.equal(['new']);
  });

  it('goes on, with no id reused, when a status is wiped while no replica runs', async () => {
    const world = await running({ interval: '1s' });
    await world.clock.run(5 * MINUTE);
    world.replicas[0]!.terminate();
    await world.clock.run(5 * SECOND);
    world.wipeStatus('job');
    world.startReplica();
    await world.clock.run(10 * SECOND);
    await expectSending(world);
    expectNoIdReused(world);
  });
});

describe('a source that is not sending never looks healthy', () => {
  const silences = {
    'refuses connections': { status: REFUSED },
    'answers 401': { status: 401 },
    'asks for a long wait': { status: 429, retryAfter: '300' },
    'never answers': { status: 202, delayMs: Infinity },
  };
  for (const [what, reply] of Object.entries(silences)) {
    it(`when its sink ${what}`, async () => {
      const world = await running({ interval: '1s' });
      await world.clock.run(20 * SECOND);
      expect(conditionOf(world, 'Delivering').status).to.equal('True');
      world.respond = () => reply;
      await world.clock.run(30 * SECOND);
      expect(conditionOf(world, 'Delivering').status).to.equal('False');
      await rollOut(world);
      for (const _ of range(60)) {
        await world.clock.run(SECOND);
        expect(conditionOf(world, 'Delivering').status).to.equal('False');
      }
      expect(world.replicas[0]!.gauges().backlog).to.be.above(85);
    });
  }

  it('when its anchor is from a later release', async () => {
    const world = await running({ interval: '1s' });
    const source = world.source('job');
    const anchor = { ...source.status.anchor, version: 99 };
    world.api.put('samplesources', { ...source, status: { ...source.status, anchor } });
    await world.clock.run(5 * SECOND);
    expect(conditionOf(world, 'Ready')).to.include({ status: 'False', reason: 'UnknownAnchor' });
  });

  for (const [name, spec] of Object.entries({ fast: { interval: '1s' }, daily: { schedule: '6 10 * * *' } })) {
    it(`when it is ${name}, and its bucket's Lease cannot be renewed although all else works`, async () => {
      const world = await running(spec);
      const handle = world.api.handle.bind(world.api);
      world.api.handle = (method, path, body) => {
        if (path.includes('bucket')) throw new ApiError(403, 'denied by a webhook');
        return handle(method, path, body);
      };
      await runUntil(world, 6.5 * MINUTE);
      const replica = world.replicas[0]!;
      expect(conditionOf(world, 'Delivering')).to.include({ status: 'False', reason: 'LeaseExpired' });
      expect([replica.controller.isReady, replica.gauges().notDelivering]).to.deep.equal([false, 1]);
      world.api.handle = handle;
      await world.clock.run(15 * SECOND);
      expect([replica.controller.isReady, conditionOf(world, 'Delivering').status]).to.deep.equal([true, 'True']);
      expectNoLoss(world, 1);
    });
  }

  it('when every Lease write is refused: its replica is not ready by the time that it stops', async () => {
    const world = await running({ interval: '1s' });
    world.leaseRefusalRate = 1;
    for (const _ of range(80)) {
      await world.clock.run(5 * SECOND);
      const isSending = world.clock.nowMs() - world.attempts.at(-1)!.arrivedMs < 15 * SECOND;
      expect(isSending || !world.replicas[0]!.controller.isReady).to.equal(true);
    }
  });
});

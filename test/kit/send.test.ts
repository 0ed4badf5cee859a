import { expect } from 'chai';
import { SendError } from '../../src/kit.ts';
import { deadLetterSinkOf } from '../simulation/world.ts';
import { range } from '../support/sink.ts';
import { count, event, forever, start } from './simulated.ts';

const DEAD_LETTERS = { delivery: { deadLetterSink: deadLetterSinkOf('a') } };
const MEBIBYTE = 'x'.repeat(2 ** 20);

describe("a kit's send", () => {
  it('waits out an outage of 5 minutes, and reports it', async () => {
    const { world, pass, ids, condition, status } = await start(count);
    world.respond = () => 503;
    await pass(300_000);
    expect(condition('Delivering')).to.include({ status: 'False', reason: 'SendFailed' });
    world.respond = () => 202;
    await pass(40_000);
    expect(ids()).to.deep.equal(range(ids().length, 1)).and.have.length.above(200);
    expect(condition('Delivering').status).to.equal('True');
    expect(status().progress).to.include({ failed: 0 }).and.not.have.property('lastError');
  });

  it('overlaps its sends', async () => {
    const { world, calls, pass } = await start(forever);
    world.respond = () => ({ status: 202, delayMs: 1000 });
    let isDone = false;
    void Promise.all(range(50).map((id) => calls[0]!.send(event(id)))).then(() => (isDone = true));
    await pass(1100);
    expect(isDone).to.equal(true);
  });

  it('has a send rejected when its retries are spent, and resolved when it is dead-lettered', async () => {
    const { world, calls, pass } = await start(forever, { delivery: { retry: 2 } });
    world.respond = () => 500;
    const first = calls[0]!.send(event(1)).catch((error) => error);
    await pass(5000);
    expect(await first)
      .to.be.instanceOf(SendError)
      .and.include({ reason: 'RetriesExhausted', status: 500 });
    expect((await first).message).to.equal('the event 1 was given up: the sink answered HTTP 500');
    expect(world.attempts).to.have.length(3);

    world.edit('a', { delivery: { retry: 0, deadLetterSink: deadLetterSinkOf('a') } });
    await pass(11_000);
    const second = calls[1]!.send(event(2));
    await pass(1000);
    expect(await second).to.eql({ outcome: 'dead_lettered' });
    expect(world.outcomes).to.include({ sent: 0, failed: 1, dead_lettered: 1 });
  });

  it('says why it rejects', async () => {
    const { world, calls, pass } = await start(forever);
    world.respond = () => 422;
    const errors = Promise.all(
      [event(1), { ...event(2), data: new Map() }].map((each) => calls[0]!.send(each).catch((error) => error)),
    );
    await pass(100);
    expect((await errors).map(({ reason, status }) => [reason, status])).to.eql([
      ['Rejected', 422],
      ['InvalidEvent', undefined],
    ]);
  });

  it('takes a page that is larger than the memory for waiting events', async () => {
    const page = ({ send }) => Promise.all(range(200).map((id) => send({ ...event(id), data: MEBIBYTE })));
    const { pass, ids, status } = await start(page);
    await pass(15_000);
    expect(ids()).to.have.members(range(200));
    expect(status().status).to.equal('Completed');
  });

  it('refuses a source that floods a sink that is away, which then goes on from its checkpoint', async () => {
    const { world, calls, pass, ids, status } = await start(async ({ checkpoint = -1, send, save, pause }) => {
      for (let id = checkpoint + 1; id < 150; id++) {
        await pause(200);
        void send({ ...event(id), partitionkey: 'all', data: MEBIBYTE });
        save(id);
      }
    });
    world.respond = () => 503;
    await pass(45_000);
    expect(world.replicas[0]!.gauges().backlog).to.be.within(50, 128);
    expect(await Promise.race([calls[0]!.send(event(0)).catch(({ reason }) => reason), pass(100)])).to.equal(
      'TooManyWaiting',
    );
    expect(world.api.events.map(({ message }) => message).join()).to.include('await send');
    world.respond = () => 202;
    await pass(60_000);
    expect([ids(), status().status]).to.eql([range(150), 'Completed']);
  });

  it('leaves memory for other namespaces, and for neighbours that await, if a source does not await', async () => {
    const { world, calls, pass } = await start(forever);
    world.respond = () => 503;
    world.create('b', {}, 'team');
    world.create('other', {}, 'other');
    await pass(1000);
    const refusedBy = async (name: string, times: number, data: string) => {
      const { send } = calls.findLast((call) => call.name === name)!;
      let refused = 0;
      for (const id of range(times)) {
        send({ ...event(id), data }).catch(() => refused++);
        await pass(30);
      }
      return refused;
    };
    expect(await refusedBy('a', 130, MEBIBYTE)).to.be.above(0);
    expect([await refusedBy('b', 64, 'small'), await refusedBy('other', 10, MEBIBYTE)]).to.eql([0, 0]);
  });

  it('keeps the events of each partitionkey in order through failures, and overlaps different keys', async () => {
    const { world, calls, pass, ids } = await start(forever);
    world.respond = () => ({ status: world.chance(0.2) ? world.pick([500, 503]) : 202, delayMs: world.between(1, 50) });
    for (const id of range(800)) void calls[0]!.send({ ...event(id), partitionkey: id % 8 });
    await pass(1);
    expect(world.attempts.map(({ id }) => Number(id))).to.eql(range(8));
    await pass(120_000);
    for (const key of range(8)) {
      expect(ids().filter((id) => id % 8 === key)).to.eql(range(100).map((n) => 8 * n + key));
    }
  });

  it('lets no event overtake a rejected one of its key while the error ends run', async () => {
    const { world, pass, ids } = await start(async ({ send, pause }) => {
      await pause(1000);
      try {
        await Promise.all([1, 2, 3].map((id) => send({ ...event(id), partitionkey: 'a' })));
      } finally {
        // As when a connection is closed.
        await pause(300);
      }
    });
    world.respond = ({ id }) => (id === '1' ? 400 : 202);
    await pass(10_000);
    world.respond = () => 202;
    await pass(20_000);
    expect(ids()).to.eql([1, 2, 3]);
  });

  it('goes on with a key if run catches the rejection', async () => {
    const { world, calls, pass, ids } = await start(forever);
    world.respond = ({ id }) => (id === '1' ? 400 : 202);
    const send = (id: number) => calls[0]!.send({ ...event(id), partitionkey: 'a' }).catch(() => {});
    void send(1).then(() => send(3));
    void send(2);
    await pass(3000);
    expect(ids()).to.eql([2, 3]);
  });

  describe('with a dead-letter sink and no retry', () => {
    it('dead-letters ever more seldom while the sink answers 500 to everything', async () => {
      const { world, pass, ids } = await start(count, DEAD_LETTERS);
      world.respond = () => 500;
      await pass(3600_000);
      expect(world.deadLetters).to.have.length.below(8);

      // Once the sink is back, an event that it cannot process is soon passed again.
      const poison = Number(world.attempts.at(-1)!.id) + 2;
      world.respond = ({ id }) => (Number(id) === poison ? 500 : 202);
      await pass(360_000);
      expect(ids()).to.include(poison + 1);
    });

    it('dead-letters none of the events that later ones had overtaken when an outage began', async () => {
      const { world, calls, pass, ids } = await start(forever, DEAD_LETTERS);
      world.respond = ({ id }) => (id === '20' ? 202 : { status: 500, delayMs: 50 });
      for (const id of range(40)) void calls[0]!.send(event(id));
      await pass(25_000);
      world.respond = () => 202;
      await pass(30_000);
      expect(world.deadLetters).to.eql([]);
      expect(ids()).to.have.members(range(40));
    });

    for (const [answer, outageMs] of [
      [0, 300_000],
      [503, 300_000],
      [500, 20_000],
    ] as const) {
      it(`waits out ${outageMs / 1000} s of ${answer || 'refused connections'}`, async () => {
        const { world, calls, pass, ids } = await start(forever, DEAD_LETTERS);
        world.respond = () => answer;
        for (const id of range(200)) void calls[0]!.send(event(id));
        await pass(outageMs);
        world.respond = () => 202;
        await pass(30_000);
        expect(world.deadLetters).to.eql([]);
        expect(ids()).to.have.members(range(200));
      });
    }

    for (const answer of [400, 500]) {
      it(`soon dead-letters the events that draw a ${answer} while others pass`, async () => {
        const { world, calls, pass } = await start(forever, DEAD_LETTERS);
        world.respond = ({ id }) => (Number(id) % 10 === 0 ? answer : 202);
        for (const id of range(500)) void calls[0]!.send(event(id));
        await pass(15_000);
        expect(world.deadLetters.map(({ id }) => Number(id))).to.have.members(range(50).map((n) => 10 * n));
      });
    }

    it('gets past an event that always draws a 500, although no other is sent meanwhile', async () => {
      const { world, pass, ids } = await start(count, DEAD_LETTERS);
      world.respond = ({ id }) => (id === '10' ? 500 : 202);
      await pass(45_000);
      expect(world.deadLetters.map(({ id }) => id)).to.eql(['10']);
      expect(ids()).to.include(11);
    });
  });
});

describe("a kit's save", () => {
  it('waits for every earlier send, and for no later one', async () => {
    const { world, calls, pass, restart } = await start(forever);
    world.respond = ({ id }) => (id === '3' ? 503 : { status: 202, delayMs: id === '1' ? 500 : 1 });
    for (const id of [1, 2, 3, 4]) {
      void calls[0]!.send(event(id));
      calls[0]!.save(id);
    }
    await pass(15_000);
    await restart('terminate');
    expect(calls[1]!.checkpoint).to.equal(2);
  });

  it('loses no event through crashes and edits, although run awaits nothing', async () => {
    const { world, pass, ids, restart } = await start(async ({ checkpoint = -1, send, save, pause }) => {
      for (let id = checkpoint + 1; id < 2000; id++) {
        void send(event(id));
        save(id);
        await pause(20);
      }
    });
    world.respond = () => ({ status: world.chance(0.05) ? 503 : 202, delayMs: world.between(1, 3000) });
    for (const note of 'ab') {
      await pass(8000);
      await restart('kill');
      world.edit('a', { note });
    }
    await pass(120_000);
    expect(new Set(ids()).size).to.equal(2000);
  });
});

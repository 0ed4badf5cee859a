import { expect } from 'chai';
import { z } from '../../src/kit.ts';
import { bucketIndexOf } from '../../src/runtime/sharding/shares.ts';
import { range } from '../support/sink.ts';
import { count, event, forever, start } from './simulated.ts';

describe("a kit's source", () => {
  describe('that is edited', () => {
    it('is aborted, and called again with the new spec and the latest checkpoint', async () => {
      const { world, calls, pass, ids } = await start(count);
      world.respond = () => ({ status: 202, delayMs: 700 });
      await pass(2000);
      world.edit('a', { note: 'new' });
      await pass(5000);
      expect(calls.map(({ spec, signal }) => [spec.note, signal.aborted])).to.eql([
        [undefined, true],
        ['new', false],
      ]);
      expect(ids()).to.deep.equal(range(ids().length, 1));
    });

    it('sends nothing while it is suspended or invalid, and stops when it is deleted', async () => {
      const { world, calls, pass, ids, status } = await start(count);
      for (const [change, phase] of [
        [{ suspend: true }, 'Suspended'],
        [{ note: 1 }, 'Pending'],
      ] as const) {
        world.edit('a', change);
        await pass(500);
        const before = ids().length;
        await pass(20_000);
        expect([ids().length, status().status]).to.eql([before, phase]);
        world.edit('a', { suspend: undefined, note: undefined });
        await pass(1000);
        expect(ids()).to.deep.equal(range(ids().length, 1)).and.have.length.above(before);
      }
      world.delete('a');
      await pass(100);
      expect(calls.map(({ signal }) => signal.aborted)).to.eql([true, true, true]);
    });

    it('goes on although run ignores its signal, whose late sends and saves are refused', async () => {
      const { world, calls, pass } = await start(({ save, checkpoint }) => (save(checkpoint ?? 'early'), forever()));
      world.edit('a', { note: 'new' });
      await pass(200);
      expect(calls[0]!.save('late')).to.equal(false);
      const late = calls[0]!.send(event(1)).catch(({ name }) => name);
      await pass(11_000);
      expect([await late, calls[1]!.checkpoint, world.attempts]).to.eql(['AbortError', 'early', []]);
    });

    it('is not called again until the last call has cleaned up', async () => {
      const steps: string[] = [];
      const { world, pass } = await start(async ({ pause }) => {
        steps.push('start');
        await pause(1e9).catch(
          () => new Promise((resolve) => world.clock.after(8000, () => resolve(steps.push('end')))),
        );
      });
      world.edit('a', { note: 'new' });
      await pass(9000);
      expect(steps).to.eql(['start', 'end', 'start']);
    });

    it('cannot save past an event that was refused', async () => {
      const { world, calls, pass, ids } = await start(async ({ checkpoint = 0, send, save, signal }) => {
        for (let id = checkpoint + 1; id < 1000 && !signal.aborted; id += 2) {
          for (const next of [id, id + 1]) await send(event(next)).catch(() => {});
          save(id + 1);
        }
      });
      for (const note of 'abcde') {
        world.edit('a', { note });
        await pass(130);
      }
      expect(calls).to.have.length.above(3);
      expect([...new Set(ids())]).to.deep.equal(range(Math.max(...ids()), 1));
    });
  });

  describe('whose run', () => {
    it('cannot connect to any address of a host says why for each', async () => {
      // This is how fetch fails for a host that has both an IPv6 and an IPv4 address.
      const refusals = ['::1', '127.0.0.1'].map((address) => new Error(`connect ECONNREFUSED ${address}:80`));
      const error = new TypeError('fetch failed', { cause: new AggregateError(refusals) });
      const { pass, condition } = await start(() => Promise.reject(error));
      await pass(500);
      expect(condition('Ready').message).to.include(`fetch failed: ${refusals.join(', ')}`);
    });

    it('throws says why, and is called again with backoff until it recovers', async () => {
      let isBroken = true;
      const error = new Error('fetch failed', { cause: new Error('http://user:secret@feed.test refused') });
      const { calls, pass, condition, status } = await start(() => (isBroken ? Promise.reject(error) : forever()));
      await pass(20_000);
      expect(calls).to.have.length(5);
      expect(condition('Ready')).to.include({ status: 'False', reason: 'RunFailed' });
      expect(condition('Ready').message)
        .to.match(/fetch failed: .*feed\.test.* refused/)
        .and.not.include('secret');
      isBroken = false;
      await pass(20_000);
      expect(status().status).to.equal('Running');
    });

    it('throws is called again at once after an edit', async () => {
      const { world, pass, status } = await start(({ spec }) => (spec.note ? forever() : Promise.reject(undefined)));
      await pass(70_000);
      world.edit('a', { note: 'mended' });
      await pass(200);
      expect(status().status).to.equal('Running');
    });

    it('returns is Completed once its events are sent, stays so, and runs again after an edit', async () => {
      const { world, calls, pass, status, restart } = await start(({ send, save }) => {
        void send(event(1))
          .then(() => send(event(2)))
          .then(() => save(2));
      });
      await pass(2000);
      expect([status().status, status().progress.sent]).to.eql(['Completed', 2]);
      await restart('terminate');
      await restart('kill', () => world.deleteLeases());
      expect([calls.length, status().status]).to.eql([1, 'Completed']);
      world.edit('a', { note: 'again' });
      await pass(2000);
      expect([calls.length, calls[1]!.checkpoint, status().progress.sent]).to.eql([2, 2, 4]);
    });

    it('throws after a timeout of 10 s stays not Ready, until a call lasts or delivers', async () => {
      let isBroken = true;
      const { pass, condition } = await start(async (context) => {
        if (!isBroken) return count(context);
        await context.pause(10_000);
        throw new Error('connect timeout');
      });
      await pass(11_000);
      for (const _ of range(300)) {
        expect(condition('Ready').reason).to.equal('RunFailed');
        await pass(1000);
      }
      isBroken = false;
      await pass(78_000);
      expect(condition('Ready').status).to.equal('True');
    });

    it('throws after a quiet day is soon Ready again', async () => {
      const { pass, condition, calls } = await start(({ pause }) =>
        pause(3600_000).then(() => Promise.reject('reset')),
      );
      await pass(3600_000 + 10_000);
      expect([calls.length, condition('Ready').status]).to.eql([2, 'True']);
    });

    it('leaves a listener that sends is not Ready, says why, and runs again after an edit', async () => {
      const { world, calls, pass, status, condition } = await start(() => {});
      await pass(2000);
      void calls[0]!.send(event(1));
      await pass(120_000);
      expect([status().status, status().progress.failed, calls.length]).to.eql(['Pending', 1, 1]);
      expect(condition('Ready').message).to.include("await once(signal, 'abort')");
      world.edit('a', { note: 'mended' });
      await pass(2000);
      expect([status().status, calls.length]).to.eql(['Completed', 2]);
    });

    it('follows a daily schedule makes up for a time that passed while no replica ran', async () => {
      const { world, pass, ids, restart } = await start(async ({ checkpoint, ticks, send, save }) => {
        for await (const time of ticks('30 9 * * *', { timezone: 'Asia/Kolkata', after: checkpoint })) {
          await send(event(time.getTime()));
          save(time.getTime());
        }
      });
      const firstMs = Math.ceil((world.clock.nowMs() - 4 * 3600_000) / 86_400_000) * 86_400_000 + 4 * 3600_000;
      const skipTo = async (timeMs: number) => {
        for (const replica of world.replicas) replica.terminate();
        await pass(timeMs - world.clock.nowMs());
        world.startReplica();
        await pass(20_000);
      };
      await skipTo(firstMs - 30_000);
      expect(ids()).to.eql([]);
      await pass(11_000);
      expect(world.attempts[0]!.arrivedMs - firstMs).to.be.within(0, 10);
      await restart('terminate');
      await skipTo(firstMs + 86_400_000 + 60_000);
      expect(ids()).to.eql([firstMs, firstMs + 86_400_000]);
    });

    it('sets its status a hundred times a second causes a write every 10 s', async () => {
      const run = async ({ setStatus, pause }) => {
        for (let lag = 0; ; lag++) await pause(10).then(() => setStatus({ lag }));
      };
      const { world, pass, status } = await start(run, {}, { status: z.object({ lag: z.int() }) });
      await pass(60_000);
      expect(status().lag).to.be.above(4500);
      expect(world.api.history.filter(({ collection }) => collection === 'samplesources')).to.have.length.below(12);
    });

    it('returns because it was aborted is not Completed', async () => {
      const { calls, status, restart } = await start(({ pause }) => pause(1e9).catch(() => {}));
      await restart('terminate');
      expect([calls.length, status().status]).to.eql([2, 'Running']);
    });
  });

  describe('and its checkpoint', () => {
    it('repeat nothing at a clean handover, even with a request in flight', async () => {
      const { world, pass, ids, status, restart } = await start(count);
      world.respond = () => ({ status: 202, delayMs: 1500 });
      for (const _ of range(3)) await restart('terminate');
      world.edit('a', { suspend: true });
      await pass(15_000);
      expect(ids()).to.deep.equal(range(status().progress.sent, 1)).and.have.length.above(5);
    });

    it('store what run saves as it is aborted', async () => {
      const { calls, restart } = await start(({ pause, save }) => pause(1e9).finally(() => save('last')));
      await restart('terminate');
      expect(calls[1]!.checkpoint).to.equal('last');
    });

    it('repeat under 10 s after a crash, and little more if the Leases are gone too', async () => {
      const { world, calls, pass, ids, restart } = await start(count);
      for (const [between, mostRepeats] of [
        [() => {}, 100],
        [() => world.deleteLeases(), 120],
      ] as const) {
        await pass(60_000);
        const last = ids().at(-1)!;
        await restart('kill', between);
        expect(calls.at(-1)!.checkpoint).to.be.within(last - mostRepeats, last);
      }
    });

    it('survive a crash that follows the first save by a moment', async () => {
      const { calls, restart } = await start(({ checkpoint = 'first', save }) => (save(checkpoint), forever()));
      await restart('kill');
      expect(calls[1]!.checkpoint).to.equal('first');
    });

    it('start from initialCheckpoint, which is stored before run is called and the source is Ready', async () => {
      const answers: ((value: unknown) => void)[] = [];
      const initialCheckpoint = () => new Promise((resolve) => answers.push(resolve));
      const { world, calls, pass, condition, status, restart } = await start(forever, {}, { initialCheckpoint });
      await pass(3000);
      expect(condition('Ready').status).to.equal('Unknown');
      answers[0]!(undefined);
      await pass(2000);
      expect(condition('Ready').message).to.include('initialCheckpoint failed: a checkpoint must be a JSON value');

      world.apiDownUntilMs = world.clock.elapsedMs + 3000;
      answers[1]!(42);
      await pass(2900);
      expect(calls).to.eql([]);
      await pass(25_000);
      expect([status().progress.checkpoint, condition('Ready').status]).to.eql(['42', 'True']);
      await restart('kill');
      expect([calls.map(({ checkpoint }) => checkpoint), answers.length]).to.eql([[42, 42], 2]);
    });

    it('take any JSON value of up to 1 KiB, and nothing else', async () => {
      const { calls, restart } = await start(forever);
      for (const value of [null, false, '', { a: [0, 'é'] }, 'x'.repeat(1022)]) {
        calls.at(-1)!.save(value);
        await restart('terminate');
        expect(calls.at(-1)!.checkpoint).to.deep.equal(value);
      }
      expect(() => calls.at(-1)!.save('é'.repeat(512))).to.throw('at most 1 KiB');
      for (const value of [undefined, NaN, 1n, { at: new Date() }, new Set([1])]) {
        expect(() => calls.at(-1)!.save(value)).to.throw('must be a JSON value');
      }
    });

    it('fail the source if the checkpoint does not fit its schema', async () => {
      const run = ({ save }) => (save('text'), forever());
      const { condition, restart } = await start(run, {}, { checkpoint: z.int() });
      await restart('terminate');
      expect(condition('Ready').message).to.include('the stored checkpoint does not fit its schema');
    });

    describe('in a bucket with more of them than its Lease can hold', () => {
      async function startCrowd(size: number, durationMs: number) {
        const saved = new Map<string, number[]>();
        const test = await start(async ({ name, checkpoint, save, pause }) => {
          for (let n = (checkpoint?.n ?? 0) + 1; name !== 'a'; n++) {
            if (save({ n, padding: 'x'.repeat(990) })) saved.set(name, [...(saved.get(name) ?? []), n]);
            await pause(1000);
          }
        });
        const names = range(20 * size)
          .map((n) => `s${n}`)
          .filter((name) => bucketIndexOf(`team/${name}`) === 0);
        for (const name of names.slice(0, size)) test.world.create(name, {}, 'team');
        await test.pass(durationMs);
        expect(saved.size).to.equal(size);
        return { ...test, saved };
      }

      it('are all handed over exactly', async () => {
        const { saved, restart, calls } = await startCrowd(300, 15_000);
        await restart('terminate');
        await restart('terminate');
        expect(calls).to.have.length(1 + 3 * 300);
        for (const [name, numbers] of saved) expect(numbers, name).to.deep.equal(range(numbers.length, 1));
      });

      it('are stored within 10 s for a crash', async () => {
        const { world, saved, restart, calls } = await startCrowd(250, 25_000);
        const last = new Map(Array.from(saved, ([name, numbers]) => [name, numbers.at(-1)!]));
        await restart('kill');
        for (const { name, checkpoint } of calls.slice(-250)) {
          expect(checkpoint.n, name).to.be.within(last.get(name)! - 10, last.get(name)!);
        }
        expect(world.logs.filter(({ level }) => level !== 'info')).to.eql([]);
      });

      it('are logged when the status cannot keep up', async () => {
        const { world } = await startCrowd(700, 25_000);
        expect(world.logs.map(({ msg }) => msg).join()).to.include('the checkpoint is not stored yet');
      });
    });
  });
});

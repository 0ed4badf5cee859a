import { expect } from 'chai';
import { type Attempt, deadLetterSinkOf } from '../../simulation/world.ts';
import { range } from '../../support/sink.ts';
import { DAILY, FAST, FORBID, Job, MINUTE, SECOND, timesOf } from './jobs.ts';

/** The sink goes on working until it answers, even if the connection is closed. */
const overlaps = (attempts: Attempt[]) =>
  attempts
    .slice(1)
    .filter(({ arrivedMs }, index) => arrivedMs < attempts[index]!.arrivedMs + attempts[index]!.reply.delayMs);

describe('concurrencyPolicy', () => {
  it('lets ticks overlap unless it is Forbid', async () => {
    for (const policy of [{}, { concurrencyPolicy: 'Allow' }]) {
      const job = await Job.start({ ...FAST, ...policy });
      job.world.respond = () => ({ status: 202, delayMs: 2500 });
      await job.run(10 * SECOND);
      expect(overlaps(job.attempts).length).to.be.above(5);
    }
  });

  describe('Forbid', () => {
    it('starts no tick until the one before is settled, retries included', async () => {
      const job = await Job.start({ ...FAST, ...FORBID });
      job.world.respond = () => ({ status: job.world.pick([202, 500, 503]), delayMs: 1500 });
      await job.run(4 * MINUTE);
      const sent = job.attempts.filter(({ accepted }) => accepted).map(({ sequence }) => sequence);
      expect(sent.length).to.be.above(10);
      expect(sent).to.eql(range(sent.length));
      const order = job.attempts.map(({ sequence }) => sequence);
      expect([order, overlaps(job.attempts)]).to.eql([order.toSorted((a, b) => a - b), []]);
    });

    it('skips the ticks that wait past their deadline, or dead-letters them', async () => {
      for (const delivery of [{}, { deadLetterSink: deadLetterSinkOf('job') }]) {
        const job = await Job.start({ ...FAST, ...FORBID, catchUp: '5s', count: 30, delivery });
        job.world.respond = ({ sequence }) => ({ status: 202, delayMs: sequence === 3 ? 20 * SECOND : 5 });
        await job.run(40 * SECOND);
        const { sent, failed, skipped } = job.status.progress;
        expect(sent).to.be.within(15, 16);
        expect([failed, skipped]).to.eql('deadLetterSink' in delivery ? [30 - sent, 0] : [0, 30 - sent]);
        expect(job.world.deadLetters).to.have.length(failed);
        expect(overlaps(job.attempts)).to.eql([]);
      }
    });

    it('gives runs by hand their turn among the ticks, by when they were asked for', async () => {
      const job = await Job.start({ ...DAILY, ...FORBID });
      job.world.respond = () => ({ status: 202, delayMs: 40 * SECOND });
      await job.backfill('2029-12-01T00:00:00Z', '2029-12-04T00:00:00Z', 70 * SECOND);
      await job.trigger(job.now, 3 * MINUTE);
      expect(job.attempts.map(({ manual }) => manual)).to.eql([
        'backfill',
        'backfill',
        'backfill',
        undefined,
        'trigger',
      ]);
      expect(overlaps(job.attempts)).to.eql([]);
    });

    it('lets a trigger past a failing tick only while the source is suspended', async () => {
      const job = await Job.start({ ...DAILY, ...FORBID });
      job.world.respond = ({ manual }) => (manual ? 202 : 500);
      await job.run(MINUTE);
      await job.trigger(job.now, 20 * SECOND);
      expect(job.manual).to.eql([]);
      await job.edit({ suspend: true });
      expect(job.manual).to.have.length(1);
    });

    for (const [name, spec] of Object.entries({ daily: DAILY, fast: FAST })) {
      it(`hands a ${name} source over once its request is answered, and repeats nothing`, async () => {
        const job = await Job.start({ ...spec, ...FORBID });
        await job.run(55 * SECOND);
        job.world.respond = () => ({ status: 202, delayMs: 15 * SECOND });
        await job.run(3 * SECOND);
        await job.trigger(job.now, SECOND);
        await job.replace('terminate', 2 * MINUTE);
        expect(overlaps(job.attempts)).to.eql([]);
        expect(new Set(job.attempts.map(({ id }) => id)).size).to.equal(job.attempts.length);
        expect(job.manual[0]!.replica).to.equal(job.world.replicas[0]);
        if (spec === DAILY)
          expect(job.status.history.map(({ time }) => time)).to.eql(timesOf(job.attempts).toReversed());
      });
    }

    it('waits an hour for an answer by default, so a long run is not started again', async () => {
      const job = await Job.start({ ...DAILY, ...FORBID });
      job.world.respond = () => ({ status: 202, delayMs: 6 * MINUTE });
      await job.run(8 * MINUTE);
      expect(job.attempts.map(({ timeoutMs }) => timeoutMs)).to.eql([60 * MINUTE]);
      expect(job.status.history[0]).to.include({ outcome: 'sent', attempts: 1 });
    });

    it('repeats the open request after a crash, with its id, before any later tick', async () => {
      const job = await Job.start({ ...FAST, ...FORBID });
      job.world.respond = () => ({ status: 202, delayMs: MINUTE });
      await job.run(10 * SECOND);
      const open = job.attempts.at(-1)!;
      await job.replace('kill', 20 * SECOND);
      expect(overlaps(job.attempts).map(({ id }) => id)).to.eql([open.id]);
    });
  });
});

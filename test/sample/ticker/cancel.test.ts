import { expect } from 'chai';
import { deadLetterSinkOf } from '../../simulation/world.ts';
import { range } from '../../support/sink.ts';
import { DAILY, FAST, iso, Job, MINUTE, SECOND, timesOf } from './jobs.ts';

const YEAR = ['2029-01-01T00:00:00Z', '2029-12-31T23:59:59Z'] as const;
const states = (job: Job) => job.status.requests.map(({ state }) => state);

describe('a cancel', () => {
  it('stops a backfill, lets its open request finish, and counts the rest as skipped', async () => {
    const job = await Job.start({ ...DAILY, delivery: { deadLetterSink: deadLetterSinkOf('job') } });
    job.world.respond = () => ({ status: 202, delayMs: 900 });
    await job.backfill(...YEAR);
    const [sent, now] = [job.manual.length, job.now];
    await job.cancel(now, 70 * SECOND);
    expect(job.manual.map(({ status }) => status)).to.eql(range(sent).map(() => 202));
    expect(job.request).to.deep.include({ state: 'Cancelled', progress: { sent, failed: 0, skipped: 365 - sent } });
    expect(job.status.lastCancel.request).to.equal(now);
    expect(job.world.deadLetters).to.eql([]);
    // The alerts watch these, and what a user has cancelled is no reason for one.
    expect(job.world.outcomes).to.include({ sent: sent + 1, skipped: 0 });
    // The history has what was sent by mistake, and the schedule has gone on.
    expect(job.status.history.map(({ time }) => time)).to.eql(timesOf(job.attempts).toReversed());
    expect(job.events('EventsSkipped').at(-1).message).to.match(/were skipped: cancelled on request$/);
  });

  it('frees the schedule from a trigger that always fails under Forbid', async () => {
    const job = await Job.start({ ...DAILY, concurrencyPolicy: 'Forbid' });
    job.world.respond = ({ manual }) => (manual ? { status: 500, body: 'no' } : 202);
    await job.trigger(job.now, 2 * MINUTE);
    expect(job.attempts).to.eql(job.manual);
    await job.cancel();
    expect(job.status.history.map(({ outcome, answer }) => [outcome, answer])).to.eql([
      ['sent', undefined],
      ['skipped', 'no'],
    ]);
  });

  it('starts no other run under Forbid until the receiver has ended the one that is open', async () => {
    const job = await Job.start({ ...DAILY, concurrencyPolicy: 'Forbid' });
    job.world.respond = ({ manual }) => (manual ? { status: 502, delayMs: 3 * MINUTE } : 202);
    await job.trigger();
    await job.cancel(job.now, 2 * MINUTE);
    expect(job.attempts).to.eql(job.manual);
    await job.run(MINUTE);
    expect(job.attempts.map(({ status }) => status)).to.eql([502, 202]);
  });

  it('ends the alert for a failing run, unless another run still fails', async () => {
    const job = await Job.start(DAILY);
    job.world.respond = () => 500;
    await job.trigger(job.now, 2 * MINUTE);
    const { failingSince } = job.status.progress;
    await job.cancel(job.now, 15 * SECOND);
    expect(job.status.progress.failingSince).to.be.a('string').and.equal(failingSince);
    await job.cancel(`${job.now} all`, 15 * SECOND);
    expect(job.status.progress).not.to.have.any.keys('failingSince', 'givenUpTime');
  });

  it('makes no further attempt when the open request fails, and sends no dead letter that waits', async () => {
    const job = await Job.start({ ...DAILY, suspend: true, delivery: { deadLetterSink: deadLetterSinkOf('job') } });
    job.world.respondToDeadLetter = () => 503;
    job.world.respond = () => (job.manual.length < 2 ? 400 : { status: 500, delayMs: 10 * SECOND });
    await job.backfill(...YEAR);
    await job.cancel(job.now, 100);
    const counts = [job.attempts.length, job.world.deadLetters.length];
    await job.run(MINUTE);
    expect([job.attempts.length, job.world.deadLetters.length]).to.eql(counts);
    expect(job.request.progress).to.eql({ sent: 0, failed: 0, skipped: 365 });
    expect(job.status.progress).not.to.have.property('givenUpTime');
  });

  for (const how of ['terminate', 'kill'] as const) {
    for (const afterMs of [0, 60, 3000]) {
      it(`holds if its replica is ${how === 'kill' ? 'killed' : 'stopped'} ${afterMs} ms later`, async () => {
        const job = await Job.start(DAILY);
        job.world.respond = () => ({ status: 202, delayMs: 700 });
        await job.backfill(...YEAR);
        const cancelledMs = Date.parse(job.now);
        await job.cancel(job.now, afterMs);
        await job.replace(how, 30 * SECOND);
        expect(job.manual.at(-1)!.arrivedMs).to.be.below(cancelledMs + 100);
        expect(states(job)).to.eql(['Cancelled']);
      });
    }
  }

  it('ends the requests that wait in their annotations, and works while the spec is invalid', async () => {
    const job = await Job.start(DAILY);
    job.world.respond = () => 503;
    for (const _ of range(9)) await job.trigger(job.now, SECOND);
    await job.edit({ schedule: '61 * * * *' });
    await job.replace('terminate', 3 * SECOND);
    await job.cancel();
    expect(states(job)).to.eql(range(9).map(() => 'Cancelled'));
    expect(job.status.history.map(({ outcome, code }) => [outcome, code])).to.eql(range(8).map(() => ['skipped', 503]));
    const { length } = job.manual;
    await job.edit(DAILY);
    await job.run(20 * SECOND);
    expect(job.manual).to.have.length(length);
  });

  it('ends what was asked for up to its NOW, whatever the clocks and the rounding, and nothing after it', async () => {
    const job = await Job.start({ ...DAILY, suspend: true });
    job.world.respond = () => 503;
    await job.trigger('2031-01-01T00:00:00Z', 1200);
    await job.trigger(job.now, 100);
    const second = job.now.replace(/\.\d+/, '');
    await job.cancel(second, 100);
    await job.trigger(second);
    expect(states(job)).to.eql(['Cancelled', 'Cancelled', 'Running']);

    await job.cancel('2031-06-01T00:00:00Z');
    await job.trigger();
    await job.cancel(iso(Date.parse(job.now) - 5 * SECOND));
    expect(states(job)).to.eql(['Cancelled', 'Cancelled', 'Cancelled', 'Running']);
  });

  for (const [name, spec] of Object.entries({ daily: DAILY, fast: FAST })) {
    it(`drops the ticks of a ${name} source that wait only with "all", and no later ones`, async () => {
      const job = await Job.start({ ...spec, delivery: { deadLetterSink: deadLetterSinkOf('job') }, catchUp: '1h' });
      await job.run(50 * SECOND);
      job.world.respond = () => 503;
      await job.run(30 * SECOND);
      await job.cancel();
      expect(job.status.progress.skipped).to.equal(0);

      const cancelledMs = Date.parse(job.now);
      await job.cancel(`${job.now} all`, 60);
      const { length } = job.attempts;
      job.world.respond = () => 202;
      await job.replace('kill', 40 * SECOND);
      const later = job.attempts.slice(length);
      expect(later.filter(({ timeMs }) => timeMs <= cancelledMs)).to.eql([]);
      const sent = job.attempts.filter(({ accepted }) => accepted).map(({ sequence }) => sequence);
      expect(job.status.progress).to.include({
        failed: 0,
        skipped: spec === DAILY ? 1 : sent.at(-1)! + 1 - sent.length,
      });
      expect(job.status.progress.skipped).to.be.within(1, 34);
      expect(job.world.deadLetters).to.eql([]);
      if (spec === FAST) expect(later.length).to.be.within(39, 41);
    });
  }
});

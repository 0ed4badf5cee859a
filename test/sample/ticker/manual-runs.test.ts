import { expect } from 'chai';
import { deadLetterSinkOf } from '../../simulation/world.ts';
import { range } from '../../support/sink.ts';
import { DAILY, DAY, FAST, iso, Job, MINUTE, SECOND, timesOf } from './jobs.ts';

const idsOf = (attempts: { id: string }[]) => new Set(attempts.map(({ id }) => id));

describe('a run by hand', () => {
  for (const [name, spec, from, to, stepMs] of [
    ['daily', DAILY, '2029-12-01T10:01:00Z', '2029-12-20T10:01:00Z', DAY],
    ['fast', { schedule: '* * * * * *' }, '2029-12-01T00:00:00Z', '2029-12-01T00:00:19Z', SECOND],
  ] as const) {
    const span = range(20).map((index) => iso(Date.parse(from) + index * stepMs));

    describe(`of a ${name} source`, () => {
      it('is sent once for each NOW, with that time, and with an id that only its retries share', async () => {
        const job = await Job.start(spec);
        job.world.respond = ({ manual }) => (manual && job.manual.length < 2 ? 500 : 202);
        const first = job.now;
        await job.trigger(first, 5 * SECOND);
        await job.trigger(first);
        const second = job.now;
        await job.trigger(second);
        await job.replace('kill');
        await job.trigger(first);
        expect(timesOf(job.manual)).to.eql([first, first, first, second]);
        expect([idsOf(job.manual.slice(0, 3)).size, idsOf(job.manual).size]).to.eql([1, 2]);
        for (const attempt of job.manual) expect(attempt).to.deep.include({ manual: 'trigger', sequence: NaN });
        expect(job.status.history.at(-1)).to.include({
          time: first,
          outcome: 'sent',
          attempts: 3,
          code: 202,
          manual: 'trigger',
        });
      });

      it('backfills from FROM to TO inclusive, in order, and leaves the schedule and its totals alone', async () => {
        const [job, twin] = [await Job.start({ ...spec, count: 5 }), await Job.start({ ...spec, count: 5 })];
        await job.backfill(from, to);
        await job.backfill(from, to, 70 * SECOND);
        await twin.run(73 * SECOND);
        expect(timesOf(job.manual)).to.eql([...span, ...span]);
        expect(idsOf(job.manual).size).to.equal(40);
        expect(job.request).to.deep.include({ state: 'Succeeded', progress: { sent: 20, failed: 0, skipped: 0 } });
        expect(idsOf(job.attempts.filter(({ manual }) => !manual))).to.eql(idsOf(twin.attempts));
        expect(job.status.anchor).to.eql(twin.status.anchor);
        expect(job.status.progress).to.include({ sent: twin.attempts.length, failed: 0, skipped: 0 });
      });

      it('works while the source is suspended, and once it is completed', async () => {
        const job = await Job.start({ ...spec, count: 1 });
        await job.run(MINUTE);
        await job.trigger();
        await job.backfill(from, to);
        expect([job.status.status, job.manual.length]).to.eql(['Completed', 21]);
        await job.edit({ count: undefined, suspend: true });
        await job.trigger();
        await job.backfill(from, to);
        expect([job.status.status, job.manual.length]).to.eql(['Suspended', 42]);
      });

      for (const how of ['terminate', 'kill'] as const) {
        it(`goes on after a ${how}, an edit of the schedule and a replaced annotation`, async () => {
          const job = await Job.start(spec);
          job.world.respond = () => ({ status: 202, delayMs: 700 });
          await job.backfill(from, to);
          await job.edit({ schedule: '0 0 1 1 *' });
          await job.backfill('2020-01-01T00:00:00+01:00', '2020-06-01T00:00:00Z');
          await job.replace(how, 30 * SECOND);
          const once = [...new Map(job.manual.map((attempt) => [attempt.id, attempt])).values()];
          expect(timesOf(once).filter((time) => !time.match(/^20(19|20)/))).to.eql(span);
          expect(once).to.have.length(21);
          if (how === 'terminate') expect(job.manual).to.have.length(21);
          expect(job.status.requests.map(({ state }) => state)).to.eql(['Succeeded', 'Succeeded']);
        });
      }
    });
  }

  it('keeps a backfill in order through an outage of the sink, and a handover during it', async () => {
    const job = await Job.start(DAILY);
    job.world.respond = () => 0;
    await job.backfill('2029-11-01T00:00:00Z', '2029-12-01T00:00:00Z', 30 * SECOND);
    await job.replace('terminate');
    job.world.respond = () => 202;
    await job.run(25 * SECOND);
    const times = timesOf(job.manual.filter(({ accepted }) => accepted));
    expect(times).to.have.length(30).and.eql(times.toSorted());
  });

  it('lets no event that always fails hold up the rest of a backfill for long', async () => {
    for (const [status, waitMs] of [
      [500, 3 * SECOND],
      [503, 305 * SECOND],
    ] as const) {
      const job = await Job.start({ ...DAILY, suspend: true });
      job.world.respond = ({ timeMs }) => (iso(timeMs).startsWith('2029-11-03') ? status : 202);
      await job.backfill('2029-11-01T00:00:00Z', '2029-12-01T00:00:00Z', waitMs);
      expect(job.request).to.deep.nested.include({ state: 'Running', 'progress.sent': 29 });
    }
  });

  it('sends 10,000 events with a write a second, and refuses one more', async () => {
    const job = await Job.start({ schedule: '* * * * *', suspend: true });
    const [from, startMs] = ['2029-01-01T00:00:00Z', Date.parse('2029-01-01T00:00:00Z')];
    await job.backfill(from, iso(startMs + 10_000 * MINUTE));
    expect(job.request).to.include({ state: 'Refused', count: 0 });
    expect(job.request.message).to.include(
      `10000 ticks, and this has 10001; set TO to ${iso(startMs + 9999 * MINUTE)}`,
    );
    job.world.sink.delayMs = 1;
    await job.backfill(from, iso(startMs + 9999 * MINUTE), 15 * SECOND);
    expect(job.request).to.include({ state: 'Succeeded', count: 10_000 });
    expect(job.manual.filter(({ timeMs }, index) => timeMs !== startMs + index * MINUTE)).to.eql([]);
    expect(job.writes).to.be.below(25);
  });

  it('waits for a source that has never been Ready, or whose spec is invalid', async () => {
    for (const timing of [DAILY, FAST]) {
      const job = await Job.start({ ...timing, configMapRef: { name: 'rates' } });
      await job.trigger();
      expect(job.attempts).to.eql([]);
      job.world.createConfigMap('rates', 'team', {});
      await job.run(3 * SECOND);
      expect(job.manual).to.have.length(1);

      await job.edit({ interval: undefined, schedule: '61 * * * *' });
      await job.backfill('2029-12-01T00:00:00Z', '2029-12-01T02:00:00Z');
      await job.edit({ schedule: '1 * * * *' });
      expect(timesOf(job.manual.slice(1))).to.eql(['2029-12-01T00:01:00.000Z', '2029-12-01T01:01:00.000Z']);
    }
  });

  for (const withStatus of [false, true]) {
    it(`is not repeated by a copy of its object ${withStatus ? 'with' : 'without'} the status`, async () => {
      const job = await Job.start(DAILY);
      job.world.respond = () => 503;
      await job.trigger();
      const { metadata, spec, status } = job.world.source('job');
      job.world.delete('job');
      await job.run(SECOND);
      job.attempts.length = 0;
      const copy = { ...metadata, uid: 'aaaaaaaa-0000-4000-8000-000000000000', creationTimestamp: job.now };
      job.world.api.put('samplesources', { metadata: copy, spec, ...(withStatus && { status }) }, 'ADDED');
      await job.run(5 * SECOND);
      expect(job.attempts).to.eql([]);
      expect(job.request.state).to.equal('Ignored');
    });
  }

  it('is not repeated when the status is wiped, with or without its replica', async () => {
    const job = await Job.start(DAILY);
    await job.trigger();
    job.world.wipeStatus('job');
    await job.run(5 * SECOND);
    job.world.replicas[0]!.kill();
    job.world.wipeStatus('job');
    job.world.startReplica();
    await job.run(20 * SECOND);
    expect([job.manual.length, job.request.state]).to.eql([1, 'Succeeded']);
  });

  it('is refused with the allowed form if a malformed annotation is stored', async () => {
    const job = await Job.start(DAILY);
    await job.trigger('now');
    expect(job.request).to.include({ state: 'Refused', request: 'now' });
    expect(job.request.message).to.match(/^samples.knative.dev\/trigger: must be the present time/);
    expect([job.attempts, job.status.Ready.status]).to.eql([[], 'True']);
  });

  it('counts its variable from 0, and gets a new id from an eventId template too', async () => {
    const job = await Job.start({ ...DAILY, eventId: 'run-{{sequence}}' });
    for (const _ of range(2)) await job.backfill('2029-12-01T00:00:00Z', '2029-12-03T00:00:00Z');
    expect(job.manual.map(({ id }) => id.slice(0, 6))).to.eql(['run-0-', 'run-1-', 'run-0-', 'run-1-']);
    expect(idsOf(job.manual).size).to.equal(4);
  });

  it('goes to the dead-letter sink like any tick, and then has failed', async () => {
    const job = await Job.start({ ...DAILY, delivery: { retry: 1, deadLetterSink: deadLetterSinkOf('job') } });
    job.world.respond = () => 500;
    await job.trigger(job.now, 5 * SECOND);
    expect(job.world.deadLetters.map(({ id, manual }) => [id, manual])).to.eql([[job.manual[0]!.id, 'trigger']]);
    expect(job.request).to.deep.include({ state: 'Failed', progress: { sent: 0, failed: 1, skipped: 0 } });
    expect(job.status.history[0]).to.include({ outcome: 'dead_lettered', attempts: 2, code: 500, manual: 'trigger' });
    expect(job.status.progress.failed).to.equal(0);
  });

  it('is tried for 24 hours, however old its time is, and is then announced as lost', async () => {
    const job = await Job.start({ ...DAILY, suspend: true });
    job.world.respond = () => 503;
    await job.backfill('2020-01-01T00:00:00Z', '2020-01-02T00:00:00Z');
    await job.jump(DAY - 3 * MINUTE);
    expect(job.request.state).to.equal('Running');
    await job.run(8 * MINUTE);
    expect(job.request.state).to.equal('Failed');
    expect(JSON.stringify(job.world.api.events)).to.include('2020-01-01T10:01:00');
  });

  it('waits in its annotation while eight others run, and old ones leave the status', async () => {
    const job = await Job.start({ ...DAILY, suspend: true });
    job.world.respond = () => 503;
    for (const _ of range(9)) await job.trigger(job.now, SECOND);
    expect(idsOf(job.manual).size).to.equal(8);
    job.world.respond = () => 202;
    await job.run(20 * SECOND);
    for (const _ of range(20)) await job.trigger(job.now, 100);
    await job.run(3 * SECOND);
    expect(job.manual.filter(({ accepted }) => accepted)).to.have.length(29);
    expect(job.status.requests).to.have.length(9);
  });

  it('never has a tick of the future', async () => {
    const job = await Job.start({ ...DAILY, suspend: true });
    await job.backfill('2029-12-30T00:00:00Z', '2030-12-31T00:00:00Z');
    expect(job.request).to.include({ state: 'Refused', count: 0 });
    expect(job.request.message).to.include('TO is in the future, and so are 364 of its ticks');
    expect(job.attempts).to.eql([]);

    await job.run(MINUTE);
    await job.backfill('2030-01-01T00:00:00Z', '2030-01-01T23:59:59Z');
    expect(timesOf(job.attempts)).to.eql(['2030-01-01T10:01:00.000Z']);

    // The user's clock is a few seconds fast.
    await job.edit({ schedule: '* * * * * *' });
    const nowMs = Date.parse(job.now);
    await job.backfill(iso(nowMs - 3 * SECOND), iso(nowMs + 5 * SECOND));
    expect(job.request.state).to.equal('Succeeded');
    expect(job.attempts.filter(({ timeMs, arrivedMs }) => timeMs > arrivedMs)).to.eql([]);
  });

  it('is ignored if its annotation comes back after it has left the status', async () => {
    const job = await Job.start({ ...DAILY, suspend: true });
    const inGit = job.now;
    await job.trigger(inGit);
    for (const _ of range(2)) {
      for (const _ of range(12)) await job.trigger(job.now, 1100);
      expect(job.status.requests.map(({ request }) => request)).not.to.include(inGit);
      await job.replace('terminate', 3 * SECOND);
      await job.trigger(inGit);
      expect(job.request).to.include({ request: inGit, state: 'Ignored' });
    }
    expect(job.manual).to.have.length(25);
  });

  it('is carried out although the status is full of requests whose NOW lies ahead', async () => {
    const job = await Job.start({ ...DAILY, suspend: true });
    for (const index of range(10)) await job.trigger(`2031-01-01T00:00:0${index}Z`, 1100);
    await job.trigger();
    expect(job.request.state).to.equal('Succeeded');
  });

  it('has an interval send the times that it had, or would have had, around a suspension', async () => {
    for (const start of [{}, { startAt: '2030-01-01T10:00:03.250Z' }]) {
      const job = await Job.start({ interval: '10s', ...start });
      await job.run(15 * SECOND);
      const before = timesOf(job.attempts);
      await job.edit({ suspend: true });
      await job.run(34_321);
      const resumed = job.now;
      await job.edit({ suspend: false });
      await job.run(15 * SECOND);
      const after = timesOf(job.attempts).slice(before.length);
      await job.backfill(resumed, job.now);
      expect(timesOf(job.manual)).to.eql(after);
      await job.backfill(before[0]!, resumed);
      const expected = range(6).map((index) => iso(Date.parse(before[0]!) + index * 10 * SECOND));
      expect(timesOf(job.manual).slice(after.length, after.length + 5)).to.eql(expected.slice(0, 5));
    }
  });
});

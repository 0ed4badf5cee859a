// What a job's open request does to a clean handover, and the handover to the other sources of its bucket.
import { expect } from 'chai';
import { bucketIndexOf } from '../../../src/runtime/sharding/shares.ts';
import { releasedBuild } from '../../simulation/released.ts';
import { range } from '../../support/sink.ts';
import { DAILY, FAST, FORBID, Job, MINUTE, SECOND } from './jobs.ts';

const NEIGHBOURS = range(200)
  .map((index) => `other-${index}`)
  .filter((name) => bucketIndexOf(`team/${name}`) === bucketIndexOf('team/job'));

/** A job whose run began 3 s ago. Requests of other sources take `otherMs`. */
async function running(spec: object, takesMs: number, { otherMs = 5, build = undefined as any } = {}) {
  const job = await Job.start(spec, build);
  await job.run(56 * SECOND);
  job.world.respond = ({ name }) => ({ status: 202, delayMs: name === 'job' ? takesMs : otherMs });
  await job.run(4 * SECOND);
  return job;
}
const attemptsOf = (job: Job, wanted: string) => job.attempts.filter(({ name }) => name === wanted);

describe('a clean handover', () => {
  for (const takesMs of [15 * SECOND, 290 * SECOND]) {
    it(`lets a job's run of ${takesMs / SECOND} s finish, and ends soon after`, async () => {
      const job = await running(DAILY, takesMs);
      const [old] = job.world.replicas;
      await job.replace('terminate', 3 * SECOND);
      expect(job.world.replicas[0]!.gauges().bucketsHeld).to.equal(15);
      await job.run(takesMs - 3 * SECOND);
      expect(old!.alive).to.equal(false);
      await job.run(6 * MINUTE);
      expect(job.attempts.map(({ status }) => status)).to.eql([202]);
      expect(job.status.history).to.have.length(1);
      expect(job.status.history[0]).to.include({ outcome: 'sent', attempts: 1, durationMs: takesMs });
    });
  }

  it("waits for a fast source's manual run, and not for its ticks", async () => {
    const job = await running(FAST, 20 * SECOND);
    await job.replace('terminate', 3 * SECOND);
    expect(job.world.dead).to.have.length(1);
    await job.trigger();
    await job.replace('terminate', MINUTE);
    expect(job.manual.map(({ status }) => status)).to.eql([202]);
  });

  it('is not kept waiting by the rest of a backfill', async () => {
    for (const delayMs of [5, 15 * SECOND]) {
      const job = await Job.start({ schedule: '* * * * *', suspend: true });
      job.world.respond = () => ({ status: 202, delayMs });
      await job.backfill('2029-12-01T00:00:00Z', '2029-12-03T00:00:00Z');
      await job.replace('terminate', delayMs + 3 * SECOND);
      expect(job.world.dead).to.have.length(1);
      expect(job.manual.at(-1)!.replica).to.equal(job.world.replicas[0]);
      expect(new Set(job.manual.map(({ id }) => id)).size).to.equal(job.manual.length);
    }
  });

  it("lets the bucket's other sources go on sending meanwhile, quick jobs too", async () => {
    const job = await running(DAILY, 4 * MINUTE);
    const specs = [FAST, { interval: '1m' }, { ...FAST, ...FORBID }];
    for (const [index, spec] of specs.entries()) job.world.create(NEIGHBOURS[index]!, spec, 'team');
    await job.run(2 * SECOND);
    await job.replace('terminate', 5 * MINUTE);
    for (const [index, least] of [300, 5, 300].entries()) {
      const attempts = attemptsOf(job, NEIGHBOURS[index]!);
      expect(attempts.map(({ sequence }) => sequence))
        .to.eql(range(attempts.length))
        .and.have.length.of.at.least(least);
      expect(attempts.filter(({ arrivedMs, timeMs }) => arrivedMs > timeMs + 2 * SECOND)).to.eql([]);
    }
  });

  it('leaves a run that would not finish in time to the next owner', async () => {
    const job = await Job.start({ ...DAILY, suspend: true, ...FORBID });
    job.world.create(NEIGHBOURS[0]!, { schedule: '0,7 * * * *', startAt: '2030-01-01T10:00:00Z' }, 'team');
    job.world.respond = ({ name }) => ({ status: 202, delayMs: name === 'job' ? 20 * MINUTE : 2 * MINUTE });
    await job.run(SECOND);
    job.world.annotate(NEIGHBOURS[0]!, { 'samples.knative.dev/trigger': job.now });
    await job.trigger(job.now, 3 * MINUTE);
    await job.replace('terminate', 8 * MINUTE);
    const attempts = attemptsOf(job, NEIGHBOURS[0]!);
    expect(attempts.map(({ status }) => status)).to.eql([202, 202]);
    expect(attempts[1]!.replica).to.equal(job.world.replicas[0]);
  });

  it("leaves a job's first run to the next owner, since it may take any time", async () => {
    const job = await running(DAILY, 2 * MINUTE);
    job.world.respond = () => ({ status: 202, delayMs: 290 * SECOND });
    job.world.create(NEIGHBOURS[0]!, { schedule: '2 10 * * *' }, 'team');
    await job.replace('terminate', 8 * MINUTE);
    expect(attemptsOf(job, NEIGHBOURS[0]!).map(({ status }) => status)).to.eql([202]);
  });

  it('holds no tick back past its deadline', async () => {
    const job = await running({ schedule: '* * * * *', catchUp: '0s' }, 4 * MINUTE);
    await job.replace('terminate', 6 * MINUTE);
    expect([...new Set(job.attempts.map(({ sequence }) => sequence))]).to.eql(range(7));
    expect(job.status.progress.skipped).to.equal(0);
  });

  for (const [name, spec] of Object.entries({ job: DAILY, 'fast source under Forbid': { ...FAST, ...FORBID } })) {
    it(`has the next owners of a ${name} wait out a request that outlasts it`, async () => {
      const job = await running({ ...spec, delivery: { timeout: 'PT8M' } }, 7 * MINUTE);
      const open = job.attempts.at(-1)!;
      await job.replace('terminate', 5 * MINUTE + 3 * SECOND);
      expect(job.world.dead).to.have.length(1);
      await job.replace('terminate', 4 * MINUTE);
      const [again, ...later] = job.attempts.slice(job.attempts.indexOf(open) + 1);
      expect([again!.id, later]).to.eql([open.id, []]);
      expect(again!.arrivedMs - open.arrivedMs).to.be.within(8 * MINUTE, 8 * MINUTE + 2 * SECOND);
    });
  }

  describe('beside release 0.2.0', () => {
    let build;
    before(async function () {
      this.timeout(120_000);
      build = await releasedBuild('0.2.0');
    });

    it('waits out the request that it broke off under Forbid', async () => {
      const job = await running({ ...DAILY, ...FORBID }, MINUTE, { build });
      await job.replace('terminate', 7 * MINUTE);
      expect(job.attempts[1]!.arrivedMs - job.attempts[0]!.arrivedMs).to.be.at.least(5 * MINUTE);
      expect(job.status.history).to.have.length(1);
      expect(job.status.history[0]).to.include({ outcome: 'sent', attempts: 2 });
    });

    it('gives it a finished run, and a cancelled backfill that stays so', async () => {
      const job = await running(DAILY, MINUTE);
      await job.backfill('2029-01-01T00:00:00Z', '2029-12-01T00:00:00Z');
      await job.cancel();
      const { length } = job.attempts;
      await job.replace('terminate', 3 * MINUTE, build);
      expect(job.world.dead).to.have.length(1);
      expect(job.status.history.map(({ outcome }) => outcome)).to.eql(range(length).map(() => 'sent'));
      await job.replace('terminate');
      expect([job.attempts.length, job.request.state]).to.eql([length, 'Cancelled']);
    });
  });
});

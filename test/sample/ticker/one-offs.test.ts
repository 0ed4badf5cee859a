import { expect } from 'chai';
import { DAY, iso, Job, MINUTE, SECOND } from './jobs.ts';

const ONE_OFF = { startAt: '2030-01-01T10:01:00Z', count: 1 };

describe('a one-off that was sent last month', () => {
  async function sent(spec: object = ONE_OFF) {
    const job = await Job.start(spec);
    await job.run(MINUTE);
    await job.jump(30 * DAY);
    return job;
  }

  const losses: Record<string, (job: Job) => void> = {
    'its status is wiped': ({ world }) => world.wipeStatus('job'),
    'its status and the Leases are lost': ({ world }) => {
      world.wipeStatus('job');
      world.deleteLeases();
    },
    'it is restored from its manifest': ({ world }) => {
      const { spec } = world.source('job');
      world.delete('job');
      world.create('job', spec, 'team');
    },
  };
  for (const [what, lose] of Object.entries(losses)) {
    it(`stays silent if ${what}, whether or not it has been suspended since`, async () => {
      for (const suspensions of [[], [true], [true, false]]) {
        const job = await sent();
        for (const suspend of suspensions) await job.edit({ suspend });
        job.world.replicas[0]!.terminate();
        await job.run(5 * SECOND);
        lose(job);
        job.world.startReplica();
        await job.run(20 * SECOND);
        await job.edit({ suspend: false });
        await job.run(15 * SECOND);
        expect([job.attempts.length, job.status.Completed.status], String(suspensions)).to.eql([1, 'True']);
      }
    });
  }

  it('is still a job when it is used again: a rollout lets its run finish, and the history has it', async () => {
    const job = await sent();
    const startAt = iso(Date.parse(job.now) + 5 * SECOND);
    job.world.respond = () => ({ status: 202, delayMs: 20 * SECOND });
    await job.edit({ startAt, count: 2 });
    await job.run(6 * SECOND);
    await job.replace('terminate', MINUTE);
    expect(job.attempts.map(({ status }) => status)).to.eql([202, 202]);
    expect(job.status.history[0]).to.include({ time: startAt, outcome: 'sent' });
  });
});

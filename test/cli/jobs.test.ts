// The parts of trigger, backfill and status that need no cluster. test/e2e/jobs.test.ts has the rest.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { execFile } from 'node:child_process';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'chai';
import { spanOf } from '../../src/cli/jobs/backfill.ts';
import { statusScreen } from '../../src/cli/jobs/status-screen.ts';
import { rowOf, statusTable } from '../../src/cli/jobs/status-table.ts';
import { TimeZone } from '../../src/formats/time-zone.ts';
import type { Line } from '../../src/runtime/command/output.ts';
import { DAILY, DAY, FAST, iso, Job, MINUTE } from '../sample/ticker/jobs.ts';
import { useSinks } from '../support/sink.ts';
import { cli, documents, ROOT, source } from './program.ts';

describe('the commands for jobs', () => {
  const startServer = useSinks();
  let dir: string;
  before(() => (dir = mkdtempSync(join(tmpdir(), 'sample-source-jobs-'))));
  after(() => rmSync(dir, { recursive: true }));

  it('are named in the help as they were called', async () => {
    symlinkSync(`${ROOT}dist/main.js`, join(dir, 'kubectl-samplesource'));
    const plugin = await promisify(execFile)(process.execPath, [join(dir, 'kubectl-samplesource'), 'status', '-h']);
    expect(plugin.stdout).to.match(/^Usage: kubectl samplesource status \[options\] \[name\]/);
    expect((await cli(['trigger', '-h'])).stdout).to.match(/^Usage: sample-source trigger \[options\] <name>/);
  });

  it('refuse bad arguments before they look for a cluster', async () => {
    const cases = {
      'backfill a --from 2030-02-30 --to 2030-03-01': 'It must be a date',
      'backfill a --from 2030-01-01 --to 2030-03-01T09:00:00': 'with Z or an offset',
      'trigger a --timeout 30': 'a duration with a unit',
      'backfill a --from 2030-01-01 --to 2030-01-01 --dry-run --wait': 'cannot be used with',
      'status a -A': 'takes no name',
      'status team/a': 'Give its namespace with -n',
      'status -n team/a': '--namespace: ',
      '--context prod validate -f examples': "unknown option '--context'",
    };
    const results = await Promise.all(Object.keys(cases).map((line) => cli(line.split(' '))));
    for (const [index, message] of Object.values(cases).entries()) {
      expect(results[index]!.code).to.equal(1);
      expect(results[index]!.stderr).to.include(message);
    }
  });

  it('explain a cluster without the CRD, and print what a cluster says as text', async () => {
    const conditions = [{ type: 'Ready', status: 'False', reason: 'Odd', message: '\x1b[2J\nState  Ready' }];
    const history = [
      { time: '2020-01-01T00:00:00Z', outcome: 'failed', attempts: 1, code: 500, answer: '\x1b]0;x\x07' },
    ];
    const stored = {
      ...source('odd', {}, { generation: 1, uid: randomUUID() }),
      status: { status: 'Pending', observedGeneration: 1, conditions, history },
    };
    const server = await startServer(({ path }, response) => {
      if (!path.endsWith('/odd')) return 404;
      return void response.setHeader('content-type', 'application/json').end(JSON.stringify(stored));
    });
    const kubeconfig = join(dir, 'kubeconfig');
    const clusters = [{ name: 'a', cluster: { server: server.url, 'insecure-skip-tls-verify': true } }];
    writeFileSync(kubeconfig, JSON.stringify({ clusters, contexts: [{ name: 'a', context: { cluster: 'a' } }] }));
    const [odd, unknown] = await Promise.all(
      ['odd', 'samplesource/other'].map((name) => cli(['status', name, '--kubeconfig', kubeconfig, '--context', 'a'])),
    );
    expect(odd!.stdout, odd!.stderr)
      .to.include('Odd: \\u001b[2J\\u000aState  Ready\n')
      .and.include('answer: \\u001b]0;x\\u0007\n');
    expect(unknown!.stderr).to.include('does not know SampleSources');
  });

  it('have validate refuse a malformed annotation, as the API server does', async () => {
    const manifest = source('a', {}, { annotations: { 'samples.knative.dev/trigger': 'now' } });
    const { code, stderr } = await cli(['validate', '-f', '-'], documents(manifest));
    expect(code).to.equal(1);
    expect(stderr).to.match(/samples.knative.dev\/trigger.*: must be the present time/);
  });

  it('take a date as its whole day in the zone, however long that is', () => {
    const span = (from: string, to: string, zone: string) =>
      spanOf({ from, to }, TimeZone.named(zone), Date.parse('2030-01-01')).map(iso);
    expect(span('2029-10-28', '2029-10-28', 'Europe/Berlin')).to.eql([
      '2029-10-27T22:00:00.000Z',
      '2029-10-28T22:59:59.999Z',
    ]);
    // That day had no midnight.
    expect(span('2018-11-04', '2018-11-04T12:00:00+01:00', 'America/Sao_Paulo')).to.eql([
      '2018-11-04T03:00:00.000Z',
      '2018-11-04T11:00:00.000Z',
    ]);
  });

  it('stop a backfill at now if it ends today in the zone, and refuse any more of the future', () => {
    // It is already 2 January in Auckland.
    const now = '2030-01-01T12:00:00.000Z';
    const span = (from: string, to: string) =>
      spanOf({ from, to }, TimeZone.named('Pacific/Auckland'), Date.parse(now));
    for (const to of ['2030-01-02', '2030-01-02T23:59:59+13:00']) expect(iso(span('2030-01-01', to)[1])).to.equal(now);
    expect(() => span('2030-01-01', '2030-01-03')).to.throw('--to 2030-01-03 is in the future');
    expect(() => span('2030-01-01T13:00:00Z', '2030-01-02')).to.throw('--from 2030-01-01T13:00:00Z is in the future');
  });

  describe('show a status', () => {
    const textOf = (lines: Line[]) =>
      lines
        .map((line) =>
          [line]
            .flat()
            .map((span) => (typeof span === 'string' ? span : span.text))
            .join(''),
        )
        .join('\n');
    const screenOf = (job: Job, laterMs = 0) =>
      textOf(statusScreen(job.world.source('job'), Date.parse(job.now) + laterMs));
    const tableOf = (job: Job) => textOf(statusTable([rowOf(job.world.source('job'), Date.parse(job.now))], false));

    it('with the next and the recent runs in the zone, and the requests under way', async () => {
      const job = await Job.start({ ...DAILY, excludeDates: ['2030-01-03'], concurrencyPolicy: 'Forbid' });
      job.world.respond = () => (job.attempts.length === 0 ? 503 : { status: 202, delayMs: 20_000 });
      await job.run(2 * MINUTE);
      await job.backfill('2029-07-01T00:00:00Z', '2029-07-04T00:00:00Z', 30_000);
      expect(screenOf(job)).to.equal(`\
Source        team/job
State         Running, Ready
Schedule      1 11 * * * (Europe/Berlin), 1 excluded date, no overlap
              At 11:01, every day (Europe/Berlin)
Sink          http://sink.test/job
Totals        1 sent, 0 failed, 0 skipped
Last success  Tue 2030-01-01 11:02:23 +01:00  9s ago
Running now   Mon 2029-07-02 11:01:00 +02:00  183d ago  running, backfill
Next runs     Wed 2030-01-02 11:01:00 +01:00  in 23h
              Fri 2030-01-04 11:01:00 +01:00  in 2d
              Sat 2030-01-05 11:01:00 +01:00  in 3d
              Sun 2030-01-06 11:01:00 +01:00  in 4d
              Mon 2030-01-07 11:01:00 +01:00  in 5d
Recent runs   Sun 2029-07-01 11:01:00 +02:00  184d ago  sent, backfill, HTTP 202, took 20s
              Tue 2030-01-01 11:01:00 +01:00  93s ago   sent, HTTP 202, 2 attempts, took 20s
Requests      backfill 2030-01-01T10:02:03.000Z  Running: 1 of 3 sent`);
      expect(screenOf(job, 2 * DAY)).to.include('no report on the last 24h: is the sample-source controller running?');
    });

    it('with the run that is failing now, and what its receiver answered', async () => {
      const job = await Job.start({ ...DAILY, count: 1 });
      job.world.respond = () => ({ status: 500, body: 'ledger locked' });
      await job.run(5 * MINUTE);
      expect(screenOf(job)).to.match(
        /^Failing since +Tue 2030-01-01 11:01:00 .*\nRunning now +Tue 2030-01-01 11:01:00 .* retrying, HTTP 500, \d+ attempts, took 5ms\n +answer: ledger locked$/m,
      );
      expect(tableOf(job)).to.match(
        /\njob +Running +1 11 \* \* \* \(Europe\/Berlin\) +- +never +tick +\w+: .*HTTP 500/,
      );

      job.world.respond = () => 400;
      await job.run(10 * MINUTE);
      expect(screenOf(job)).to.match(
        /Incomplete, Ready\n.*not every tick was sent.*\nGave up a run .*failed, HTTP 400/s,
      );
      expect(tableOf(job)).to.match(/\njob +Incomplete /);
    });

    it('with the command that sends what a suspension missed, until it has been run', async () => {
      const job = await Job.start(DAILY);
      await job.edit({ suspend: true });
      await job.jump(2 * DAY);
      await job.edit({ suspend: false });
      await job.run(MINUTE);
      const command = /^Missed +3 runs .*\n +kubectl samplesource backfill job -n team --from (\S+) --to (\S+)$/m;
      const [, from, to] = command.exec(screenOf(job))!;
      await job.backfill(from!, to!, MINUTE);
      expect(job.manual.map(({ timeMs }) => iso(timeMs))).to.eql(
        [1, 2, 3].map((day) => `2030-01-0${day}T10:01:00.000Z`),
      );
      expect(screenOf(job)).not.to.include('Missed');
    });

    it('that says why a source sends nothing', async () => {
      const job = await Job.start({ ...FAST, configMapRef: { name: 'absent' } });
      expect(screenOf(job)).to.match(
        /Pending, not Ready\n +ConfigMapNotFound: .*not known until the source is Ready$/s,
      );
      job.world.respond = () => 403;
      await job.edit({ configMapRef: undefined, count: 2 });
      await job.run(2000);
      expect(screenOf(job)).to.match(/not delivering: .*HTTP 403.*none: the schedule has ended$/s);
      job.world.edit('job', { count: undefined, suspend: true });
      expect(screenOf(job)).to.include('this is from before the last edit');
      await job.run(1000);
      expect(screenOf(job)).to.include('none while it is suspended');
    });
  });
});

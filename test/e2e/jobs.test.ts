// Operating a scheduled job as docs/jobs.md describes it, with kubectl alone and with the plugin.
import { execFile } from 'node:child_process';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect } from 'chai';
import { Temporal } from 'temporal-polyfill';
import { parse } from 'yaml';
import { addressable, PROGRAM, ROOT } from '../../hack/install.ts';
import { ANNOTATION_RULES } from '../../src/sample/api/manual-runs.ts';
import { configMap, sampleSource, useCluster } from '../support/cluster.ts';
import { useSinks } from '../support/sink.ts';
import { until } from '../support/wait.ts';

const [TRIGGER, BACKFILL] = ['samples.knative.dev/trigger', 'samples.knative.dev/backfill'];
const CANCEL = 'samples.knative.dev/cancel';
const BILLING = parse(readFileSync(join(ROOT, 'examples/billing.yaml'), 'utf8'));
const NEVER = { schedule: '@daily', startAt: '2999-01-01T00:00:00Z' };
const now = () => new Date().toISOString();
const today = () => Temporal.Now.plainDateISO('Europe/Berlin');
const inBerlin = (day: Temporal.PlainDate, plainTime = '00:00') =>
  new Date(day.toZonedDateTime({ timeZone: 'Europe/Berlin', plainTime }).epochMilliseconds).toISOString();

describe('a scheduled job', () => {
  const cluster = useCluster();
  const startSink = useSinks();

  before(() => {
    const { bin } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
    symlinkSync(join(ROOT, bin['kubectl-samplesource']), join(cluster.plane.dir, 'kubectl-samplesource'));
  });

  function run(file: string, args: string[], env = {}): Promise<{ code: number; stdout: string; stderr: string }> {
    const { dir, adminKubeconfig } = cluster.plane;
    const PATH = [dir, dirname(process.execPath), '/usr/bin'].join(delimiter);
    const options = { env: { PATH, HOME: dir, KUBECONFIG: adminKubeconfig, ...env }, timeout: 50_000 };
    return new Promise((resolve) => {
      execFile(file, args, options, (error, stdout, stderr) =>
        resolve({ code: Number(error?.code ?? 0), stdout, stderr }),
      );
    });
  }
  const plugin = (...args: string[]) =>
    run(cluster.plane.kubectlPath, ['samplesource', ...args, '-n', cluster.namespace]);
  const annotate = (name: string, annotation: string, options = {}) =>
    cluster.kubectl(['annotate', '--overwrite', 'samplesource', name, annotation], options);
  const annotationsOf = async (name: string) =>
    (await cluster.call('GET', `${cluster.sourcesPath}/${name}`)).metadata.annotations;

  describe('is guarded by the API server, which', () => {
    const patch = (annotations: object, query = '') =>
      cluster.plane.request('PATCH', `${cluster.sourcesPath}/job${query}`, { metadata: { annotations } });
    const enforced = () => until(async () => (await patch({ [TRIGGER]: 'x' }, '?dryRun=All')).status === 422);
    beforeEach(async () => {
      await cluster.create('job', { ...NEVER, sink: { uri: 'http://127.0.0.1:1' } });
      await enforced();
    });

    it('refuses just the annotations that the controller finds malformed', async () => {
      const T = '2030-01-31T09:00:00Z';
      const good = [T, '2030-01-31t09:00:00.123456789z', '2028-02-29T23:59:59-23:59', '0001-01-01T00:00:00Z'];
      const bad = ['now', '1893456000', '2030-01-31', '2030-01-31T09:00:00', '2030-01-31 09:00:00Z', `"${T}"`]
        .concat('2030-02-30T09:00:00Z', '2030-01-31T24:00:00Z', '2030-01-31T23:59:60Z', '2030-01-31T09:00:00,5Z')
        .concat('2030-01-31T09:00:00+24:00', '2030-01-31T09:00:00.1234567890Z', '0000-01-01T00:00:00Z', `${T}\u00a0`)
        .concat('0001-01-01T00:00:00+01:00', '9999-12-31T23:59:59-01:00');
      const corpus = {
        [TRIGGER]: { valid: ['', ` ${T}\n`, ...good], invalid: [' ', `${T} ${T}`, T.padEnd(257), ...bad] },
        [BACKFILL]: {
          valid: ['', `${T}\t${T}\r\n  ${T}\n`, `${T} 2030-01-31T10:00:00+02:00 ${T}`].concat(
            good.map((time) => `${time} ${time} ${time}`),
          ),
          invalid: [T, `${T} ${T}`, `${T} ${T} ${T} ${T}`, `${T},${T},${T}`, 'x '.repeat(100_000)]
            .concat(`${T} 2030-01-31T09:00:00.000000001Z ${T}`, `${T} 2030-01-31T08:00:00-02:00 ${T}`)
            .concat(bad.flatMap((time) => [`${time} ${T} ${T}`, `${T} ${time} ${time}`])),
        },
        [CANCEL]: {
          valid: ['', ...good, `${T} all`, ` ${T}\tall\n`],
          invalid: [' ', 'all', `all ${T}`, `${T} ALL`, `${T} ${T}`, `${T} all all`, ...bad],
        },
      };
      for (const [name, { valid, invalid }] of Object.entries(corpus)) {
        for (const value of [...valid, ...invalid]) {
          const { status, body } = await patch({ [name]: value }, '?dryRun=All');
          const isWellFormed = value === '' || ANNOTATION_RULES[name]!.check(value);
          const expected = valid.includes(value) ? [200, true] : [422, false];
          expect([status, isWellFormed], `${value.slice(0, 99)}: ${body.message}`).to.eql(expected);
          // A time outside the years 1 to 9999 makes CEL itself fail, in words of its own.
          if (status === 422 && !/\b(000\d|9999)-/.test(value))
            expect(body.message, value.slice(0, 99)).to.include(`[${name}]: must be`);
        }
      }
      const { spec } = await cluster.call('GET', `${cluster.sourcesPath}/job`);
      const source = { ...sampleSource('new', spec), metadata: { name: 'new', annotations: { [TRIGGER]: 'now' } } };
      expect((await cluster.plane.request('POST', cluster.sourcesPath, source)).status).to.equal(422);
    });

    it('lets a malformed annotation that is already stored block nothing', async () => {
      const binding = '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings';
      const setAction = (action: string) =>
        cluster.call('PATCH', `${binding}/sample-source-author-rights`, { spec: { validationActions: [action] } });
      await setAction('Audit');
      await until(async () => (await patch({ [TRIGGER]: 'now' })).status === 200).finally(() => setAction('Deny'));
      await enforced();
      await cluster.edit('job', { suspend: true });
      expect((await patch({ [BACKFILL]: `${now()} ${now()} ${now()}` })).status).to.equal(200);
      expect((await patch({ [TRIGGER]: null })).status).to.equal(200);
    });

    it('refuses to overwrite a request that no controller has accepted, or to reuse its NOW', async () => {
      await cluster.stopReplicas();
      const [first, second] = ['2030-01-31T09:00:00Z', '2030-01-31T09:00:01Z'];
      const span = ` ${first} ${first}`;
      const valuesAt = (time: string) => ({ [TRIGGER]: time, [BACKFILL]: time + span, [CANCEL]: `${time}  all` });
      expect((await patch(valuesAt(first))).status).to.equal(200);
      for (const [name, value] of Object.entries(valuesAt(second))) {
        const { status, body } = await patch({ [name]: value });
        expect([status, body.message.includes(`[${name}]: the controller has not accepted`)]).to.eql([422, true]);
        expect((await patch({ [name]: null }, '?dryRun=All')).status).to.equal(200);
      }
      await cluster.edit('job', { suspend: true });

      const requests = ['trigger', 'backfill'].map((kind) => ({ kind, request: first, state: 'Succeeded', count: 1 }));
      const status = { requests, lastCancel: { request: `${first} all`, time: first } };
      await cluster.call('PATCH', `${cluster.sourcesPath}/job/status`, { status });
      const reused = await patch({ [BACKFILL]: `${first} ${first} ${second}` });
      expect([reused.status, reused.body.message.includes('another span needs a new NOW')]).to.eql([422, true]);
      expect((await patch(valuesAt(second))).status).to.equal(200);
    });

    it("asks an author's rights of whoever makes a source send", async () => {
      await cluster.kubectl(['create', 'serviceaccount', 'on-call']);
      await cluster.kubectl(['create', 'role', 'patch', '--verb=get,patch', '--resource=samplesources']);
      const subject = `--serviceaccount=${cluster.namespace}:on-call`;
      await cluster.kubectl(['create', 'rolebinding', 'patch', '--role=patch', subject]);
      const kubeconfig = await cluster.plane.kubeconfigFor(cluster.namespace, 'on-call');
      await until(() => annotate('job', `${TRIGGER}=${now()}`, { kubeconfig }));

      await cluster.edit('job', { serviceAccountName: 'payments' });
      await annotate('job', 'note=free', { kubeconfig });
      await annotate('job', `${TRIGGER}-`, { kubeconfig });
      for (const command of ['trigger', 'cancel']) {
        const refused = await plugin(command, 'job', '--kubeconfig', kubeconfig);
        expect(refused.code).to.equal(1);
        expect(refused.stderr).to.match(/^kubectl samplesource: .*must be allowed to create tokens for payments.*\n$/);
      }
    });
  });

  it('says that no controller or no API server answers, and keeps a request for when one does', async () => {
    const silent = await startSink(() => undefined);
    const kubeconfig = join(cluster.plane.dir, 'silent');
    const config = JSON.parse(readFileSync(cluster.plane.adminKubeconfig, 'utf8'));
    config.clusters[0].cluster = { server: silent.url, 'insecure-skip-tls-verify': true };
    writeFileSync(kubeconfig, JSON.stringify(config));
    const unanswered = plugin('status', 'job', '--kubeconfig', kubeconfig);

    const sink = await startSink();
    await cluster.create('job', { ...NEVER, sink: { uri: sink.url } });
    const first = await plugin('trigger', 'job');
    expect(first.code).to.equal(0);
    expect(first.stderr).to.include('is not accepted yet: is the sample-source controller running?');
    const request = (await annotationsOf('job'))[TRIGGER];

    const [second, status] = await Promise.all([plugin('trigger', 'job'), plugin('status', 'job')]);
    expect(second.code).to.equal(1);
    expect(second.stderr).to.include(`no trigger was requested, because that of ${request} is still waiting`);
    expect(status.stdout).to.include('no controller has seen it').and.include(`trigger ${request}  not accepted yet`);
    expect((await unanswered).stderr).to.include(`cannot reach the API server at ${silent.url}: no answer within 10 s`);

    await cluster.startReplica();
    await cluster.status('job', ({ requests }) => requests?.[0].state === 'Succeeded');
    expect(sink.requests.map(({ headers }) => headers['ce-time'])).to.eql([request]);
  });

  /** Runs the first shell block under this heading of the manual's page. */
  async function asDocumented(heading: string) {
    const page = readFileSync(join(ROOT, 'docs/jobs.md'), 'utf8');
    const script = new RegExp(`## ${heading}\n.*?\`\`\`sh\n(.*?)\`\`\``, 's').exec(page)![1]!;
    const kubectl = `kubectl() { "${cluster.plane.kubectlPath}" -n ${cluster.namespace} "$@"; }`;
    const { code, stdout, stderr } = await run('/bin/sh', ['-ec', `${kubectl}\n${script}`]);
    expect(code, stderr).to.equal(0);
    return stdout;
  }

  /** Moves the night to two seconds from now, and again if the edit took longer than that. */
  const bringNightForward = () =>
    until(async () => {
      const soon = Temporal.Now.zonedDateTimeISO('Europe/Berlin').add({ seconds: 2 }).round('second');
      const excludeDates = [String(soon.toPlainDate().add({ days: 2 }))];
      await cluster.edit('billing', { schedule: `${soon.second} ${soon.minute} ${soon.hour} * * *`, excludeDates });
      const { anchor } = await cluster.status('billing');
      const night = new Date(soon.epochMilliseconds).toISOString();
      return anchor.time <= night ? night : undefined;
    });

  const withKubectl = {
    trigger: () => asDocumented('Run it now'),
    cancel: () => asDocumented('Stop a run'),
    async mistypeTheYear(from: Temporal.PlainDate) {
      await this.backfill(from, from.add({ years: 2 }));
      const { requests } = await cluster.status('billing', (status) => status.requests);
      expect(requests[0].state).to.equal('Refused');
      expect(requests[0].message).to.include('TO is in the future');
    },
    async explain() {
      const shown = await asDocumented('See what happened');
      expect(shown).to.match(/SCHEDULE +NEXT +REASON.*\nbilling .* \d+ \d+ \d+ \* \* \* +\d{4}-\S+Z +SendFailed /);
      expect(shown).to.match(/Answer: +ledger locked\n +Attempts: +\d+\n +Code: +500\n.*\n +Outcome: +running\n/);
    },
    async backfill(from: Temporal.PlainDate, to: Temporal.PlainDate) {
      await annotate('billing', `${BACKFILL}=${now()} ${inBerlin(from)} ${inBerlin(to, '23:59:59')}`);
    },
    async check(night: string) {
      const history = await cluster.kubectl(['get', 'samplesource', 'billing', '-o', 'jsonpath={.status.history[0]}']);
      expect(JSON.parse(history)).to.include({ time: night, outcome: 'sent', attempts: 1, code: 202 });
      const table = await cluster.kubectl(['get', 'samplesources', '--field-selector', 'status.status=Running']);
      expect(table).to.match(/LAST-SUCCESS .*BEHIND.*\nbilling +Running +True +True +1 +0 +\d+s .* 0s\b/);
    },
  };
  const withPlugin = {
    async cancel() {
      const { code, stdout, stderr } = await plugin('cancel', 'billing');
      expect(code, stderr).to.equal(0);
      expect(stdout).to.match(/billing: backfill \S+ cancelled: /);
    },
    async mistypeTheYear(from: Temporal.PlainDate) {
      const span = ['--from', String(from), '--to', String(from.add({ years: 2 }))];
      const { code, stderr } = await plugin('backfill', 'billing', ...span);
      expect([code, stderr.includes('future')], stderr).to.eql([1, true]);
    },
    async explain() {
      expect((await plugin('status', 'billing')).stdout).to.match(/retrying, HTTP 500.*\n +answer: ledger locked\n/);
      expect((await plugin('status')).stdout).to.match(/\nbilling .*SendFailed/);
    },
    async trigger() {
      const { code, stdout, stderr } = await plugin('trigger', 'billing', '--wait');
      expect(code, stderr).to.equal(0);
      expect(stdout).to.match(/billing: trigger \S+ succeeded: 1 of 1 sent\n$/);
    },
    async backfill(from: Temporal.PlainDate, to: Temporal.PlainDate) {
      const { code, stderr } = await plugin('backfill', 'billing', '--from', String(from), '--to', String(to));
      expect(code, stderr).to.equal(0);
    },
    async check(night: string) {
      const { stdout } = await plugin('status', 'billing');
      const local = Temporal.Instant.from(night).toZonedDateTimeISO('Europe/Berlin').toPlainDateTime();
      const [day, time] = local.toString().split('T');
      expect(stdout).to.match(/State +Running, Ready\n/);
      expect(stdout).to.match(new RegExp(`Recent runs +\\w+ ${day} ${time} \\S+ +\\d+s ago +sent, HTTP 202, took `));
      expect(stdout.match(/ in \d+[hd]$/gm)).to.have.length(5);
      expect(stdout).not.to.include(local.add({ days: 2 }).toPlainDate().toString());
    },
  };

  for (const [tool, user] of Object.entries({ 'kubectl alone': withKubectl, 'the plugin': withPlugin })) {
    it(`is tried, re-sent, kept from overlapping, skipped on a holiday and checked, with ${tool}`, async () => {
      const old = cluster.replicas.at(-1)?.process.isRunning()
        ? cluster.replicas.at(-1)!
        : await cluster.startReplica();
      const sink = await startSink();
      const tuesday = today().subtract({ days: ((today().dayOfWeek + 4) % 7) + 8 });
      const [wednesday, thursday, friday] = [1, 2, 3].map((days) => tuesday.add({ days }));
      // The real night must not fall into the test.
      const hour = Temporal.Now.plainTimeISO('Europe/Berlin').hour === 3 ? '05' : '03';
      const spec = { ...BILLING.spec, schedule: `30 ${hour} * * *`, concurrencyPolicy: 'Forbid' };
      spec.excludeDates = [String(thursday)];
      await cluster.apply(addressable('Broker', 'default', { url: sink.url }), { ...BILLING, spec });
      await cluster.ready('billing');
      const done = (count: number) =>
        cluster.status('billing', ({ requests }) => requests?.[count - 1]?.state === 'Succeeded');

      await user.trigger();
      await done(1);
      const [tried] = sink.requests.splice(0);
      expect(tried!.headers).to.include({ 'ce-manual': 'trigger' }).and.not.have.property('ce-sequence');
      expect(tried!.timeMs).to.equal(Date.parse((await annotationsOf('billing'))[TRIGGER]));

      // Tuesday's request stays open until its replica has been told to stop, and another waits to take over.
      let answer!: (status: number) => void;
      sink.respond = () => (sink.requests.length === 1 ? new Promise((resolve) => (answer = resolve)) : 202);
      await user.backfill(tuesday, friday!);
      await until(() => answer);
      const next = await cluster.startReplica();
      const stopped = old.stop();
      await next.holds(15);
      expect(sink.requests).to.have.length(1);
      answer(202);
      await stopped;
      const { history, progress } = await done(2);
      const times = [tuesday, wednesday!, friday!].map((day) => inBerlin(day, `${hour}:30`));
      expect(sink.requests.map(({ headers }) => headers['ce-time'])).to.eql(times);
      expect(history.map(({ time }) => time)).to.eql([...times.toReversed(), tried!.headers['ce-time']]);
      expect(progress).to.include({ sent: 0, failed: 0, skipped: 0 });
      const monday = String(tuesday.subtract({ days: 1 }));
      expect(JSON.parse(sink.requests[0]!.body).day).to.equal(monday);
      expect(sink.requests[0]!.id).to.match(new RegExp(`^billing-${monday}-[0-9a-f-]{36}$`));

      const night = await bringNightForward();
      await cluster.status('billing', (status) => status.progress.sent === 1);
      await user.check(night);
    });

    it(`is backfilled by mistake and stopped, fails and is explained, and outlives a rollout, with ${tool}`, async () => {
      const old = cluster.replicas.at(-1)?.process.isRunning()
        ? cluster.replicas.at(-1)!
        : await cluster.startReplica();
      // It answers the first three at once, and then keeps each request open.
      const open: ((status: number) => void)[] = [];
      const sink = await startSink(() => (sink.requests.length <= 3 ? 202 : new Promise((done) => open.push(done))));
      const hour = Temporal.Now.plainTimeISO('Europe/Berlin').hour === 3 ? 5 : 3;
      const spec = { ...BILLING.spec, schedule: `30 ${hour} * * *` };
      await cluster.apply(addressable('Broker', 'default', { url: sink.url }), { ...BILLING, spec });
      await cluster.ready('billing');

      const from = today().subtract({ days: 100 });
      await user.mistypeTheYear(from);
      expect(sink.requests).to.eql([]);
      await user.backfill(from, today().subtract({ days: 1 }));
      await until(() => open.length > 0);
      await user.cancel();
      await cluster.status('billing', ({ requests }) => requests.at(-1).state === 'Cancelled');
      const sent = sink.requests.length;
      for (const answer of open.splice(0)) answer(202);
      const { requests } = await cluster.status('billing', (status) => status.requests.at(-1).progress.sent === sent);
      expect(requests.at(-1).progress).to.eql({ sent, failed: 0, skipped: 100 - sent });
      expect(sink.requests.splice(0)).to.have.length(sent);

      sink.respond = (_, response) => void response.writeHead(500).end('ledger locked');
      const night = await bringNightForward();
      await cluster.status('billing', ({ history }) => history[0].answer);
      await user.explain();

      // The ledger is mended. The retry stays open until its replica has handed over every other bucket.
      sink.respond = () => new Promise((done) => open.push(done));
      await until(() => open.length > 0);
      const attempts = sink.requests.length;
      const next = await cluster.startReplica();
      const stopped = old.stop();
      await next.holds(15);
      await until(() => Date.now() > sink.requests.at(-1)!.arrivedMs + 3000);
      open[0]!(202);
      await Promise.all([stopped, next.holds(16)]);
      const { history } = await cluster.status('billing', ({ progress }) => progress.sent === 1);
      expect(history[0]).to.include({ time: night, outcome: 'sent', attempts, code: 202 });
      expect(history[0].durationMs).to.be.at.least(3000);
      expect(sink.requests).to.have.length(attempts);
    });
  }

  describe('with a controller', () => {
    const replica = () => cluster.replicas.at(-1)!;
    before(() => replica()?.process.isRunning() || cluster.startReplica());

    it('exits by the outcome, and says what stands in the way', async () => {
      const sink = await startSink(({ path }) => (path === '/rejects' ? 400 : 503));
      await cluster.create('rejects', { ...NEVER, sink: { uri: `${sink.url}/rejects` } });
      await cluster.create('away', { ...NEVER, sink: { uri: sink.url } });
      await cluster.create('broken', { configMapRef: { name: 'absent' }, sink: { uri: sink.url } });
      await cluster.create('fast', { interval: '1s', suspend: true, sink: { uri: sink.url } });
      await cluster.notReady('broken', 'ConfigMapNotFound');
      const cases: [string, number, RegExp][] = [
        ['trigger rejects --wait', 1, /failed: 0 of 1 sent, 1 failed; .*HTTP 400/],
        ['trigger away --timeout 3s', 2, /timed out; .* is not cancelled, and is running: 0 of 1 sent; .*HTTP 503/],
        ['trigger broken', 1, /is not Ready, so no trigger was requested: ConfigMapNotFound: spec.configMapRef/],
        [
          'backfill fast --from 2020-01-01 --to 2020-01-01 --wait',
          1,
          /was refused: .* 10000 ticks, and this has 86400/,
        ],
        ['status absent', 1, /there is no SampleSource absent in the namespace test-\d+\n$/],
      ];
      const results = await Promise.all(cases.map(([line]) => plugin(...line.split(' '))));
      for (const [index, [line, code, message]] of cases.entries()) {
        expect(results[index], line).to.include({ code, stdout: '' });
        expect(results[index]!.stderr, line).to.match(message);
      }
      expect(await annotationsOf('broken')).to.equal(undefined);
    });

    it('previews a backfill, refuses one of the future, and cancels the one that was made', async () => {
      const sink = await startSink(() => 503);
      await cluster.create('job', {
        schedule: '30 3 * * *',
        timezone: 'Europe/Berlin',
        suspend: true,
        sink: { uri: sink.url },
      });
      await cluster.ready('job');
      const span = ['backfill', 'job', '--from', '2026-03-28', '--to'];
      const [preview, future] = await Promise.all([
        plugin(...span, '2026-03-29', '--dry-run'),
        plugin(...span, '2999-12-31'),
      ]);
      expect(preview.stdout, preview.stderr).to.equal(
        'Sat 2026-03-28 03:30:00 +01:00\nSun 2026-03-29 03:30:00 +02:00\n',
      );
      expect(future.code).to.equal(1);
      expect(future.stderr).to.include('--to 2999-12-31 is in the future');
      expect(await annotationsOf('job')).to.equal(undefined);

      const waiting = plugin(...span, String(today()), '--wait');
      await until(() => sink.requests.length > 0);
      // A cancel needs no source that is Ready.
      await cluster.edit('job', { configMapRef: { name: 'absent' } });
      await cluster.notReady('job', 'ConfigMapNotFound');
      const table = await plugin('status', '-A');
      expect(table.stdout).to.match(
        new RegExp(`^${cluster.namespace} +job +Suspended .* backfill +ConfigMapNotFound`, 'm'),
      );
      const cancelled = await plugin('cancel', 'job');
      expect(cancelled.stdout, cancelled.stderr).to.match(
        /job: backfill \S+ cancelled: 0 of (\d+) sent, \1 skipped\n$/,
      );
      expect((await waiting).code).to.equal(1);
      expect((await waiting).stderr).to.include('was cancelled: 0 of');
    });

    it('drops a failing scheduled run only with cancel --all, and carries out each of several triggers', async () => {
      const sink = await startSink(({ headers }) => (headers['ce-manual'] ? 202 : 503));
      await cluster.create('job', { interval: '24h', sink: { uri: sink.url } });
      await cluster.status('job', ({ history }) => history?.[0].code === 503);
      expect((await plugin('cancel', 'job')).stdout).to.include('a scheduled run goes on; --all drops it too');
      expect((await plugin('cancel', 'job', '--all')).stdout).to.include('1 scheduled tick dropped');

      const results = await Promise.all([1, 2, 3].map(() => plugin('trigger', 'job', '--wait')));
      for (const { code, stderr } of results) expect(code, stderr).to.equal(0);
      expect(new Set(sink.accepted().map(({ id }) => id)).size).to.equal(3);
      expect((await plugin('status')).stdout).to.match(
        /^NAME +STATE .*\njob +Running +every 24h \(UTC\) +in 23h +\d+s ago/,
      );
    });

    it('carries out or refuses each of 20 triggers that come back to back', async () => {
      const sink = await startSink();
      await cluster.create('job', { ...NEVER, sink: { uri: sink.url } });
      const admitted: string[] = [];
      for (let left = 20, timeMs = Date.now(); left > 0; left--) {
        const time = new Date((timeMs = Math.max(timeMs + 1, Date.now()))).toISOString();
        const body = { metadata: { annotations: { [TRIGGER]: time } } };
        const { status } = await cluster.plane.request('PATCH', `${cluster.sourcesPath}/job`, body);
        expect(status).to.be.oneOf([200, 422]);
        if (status === 200) admitted.push(time);
      }
      expect(admitted).to.not.be.empty;
      await until(() => sink.requests.length >= admitted.length);
      expect(sink.requests.map(({ headers }) => headers['ce-time'])).to.have.members(admitted);
    });

    it("takes the namespace from the context, and the time from the cluster when the laptop's is wrong", async () => {
      const sink = await startSink();
      await cluster.create('job', { ...NEVER, sink: { uri: sink.url } });
      const config = JSON.parse(readFileSync(cluster.plane.adminKubeconfig, 'utf8'));
      config.contexts.push({ name: 'team', context: { ...config.contexts[0].context, namespace: cluster.namespace } });
      const kubeconfig = join(cluster.plane.dir, 'two-contexts');
      writeFileSync(kubeconfig, JSON.stringify(config));
      for (const skewMs of [-86_400_000, 86_400_000]) {
        const skew = `data:text/javascript,const now = Date.now; Date.now = () => now() + ${skewMs}`;
        const args = ['--context', 'team', 'trigger', 'job', '--wait', '--kubeconfig', kubeconfig];
        const { code, stderr } = await run(process.execPath, ['--import', skew, PROGRAM, ...args]);
        expect(code, stderr).to.equal(0);
      }
      expect(new Set(sink.requests.map(({ id }) => id)).size).to.equal(2);
      for (const { timeMs, arrivedMs } of sink.requests) expect(timeMs).to.be.closeTo(arrivedMs, 30_000);
    });

    it('has series of its own while it is labelled, and counts among the sources that are not Ready', async () => {
      const sink = await startSink();
      const spec = { ...NEVER, configMapRef: { name: 'rates' }, sink: { uri: sink.url } };
      await cluster.create('job', spec);
      await cluster.create('unlabelled', spec);
      await cluster.kubectl(['label', 'samplesource', 'job', 'samples.knative.dev/metrics=true']);
      await annotate('job', `${TRIGGER}=${now()}`);
      const own = (name: string, more = '') =>
        replica().metric(`sample_source_source_${name}{namespace="${cluster.namespace}",name="job"${more}}`);
      await until(async () => (await replica().metric('sample_source_sources_not_ready')) === 2);
      await until(async () => (await own('backlog_ticks')) === 1);
      expect(await own('next_tick_timestamp_seconds')).to.equal(Date.parse(NEVER.startAt) / 1000);

      await cluster.apply(configMap('rates', {}));
      const { progress } = await cluster.status('job', ({ history }) => history?.[0].outcome === 'sent');
      expect(await own('last_success_timestamp_seconds')).to.equal(Date.parse(progress.lastSuccessTime) / 1000);
      expect([await own('events_total', ',outcome="sent"'), await own('backlog_ticks')]).to.eql([1, 0]);
      await until(async () => (await replica().metric('sample_source_sources_not_ready')) === 0);
      expect((await replica().get('/metrics')).text).not.to.include('name="unlabelled"');
      expect(await cluster.kubectl(['get', 'samplesources', '--field-selector', 'status.status=Pending'])).to.equal('');

      await cluster.kubectl(['label', 'samplesource', 'job', 'samples.knative.dev/metrics-']);
      await until(async () => !(await replica().get('/metrics')).text.includes('_source_backlog_ticks{'));
    });
  });
});

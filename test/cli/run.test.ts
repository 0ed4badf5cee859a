import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { selfSigned } from '../support/certificates.ts';
import { useScratch } from '../support/scratch.ts';
import { sequences, useSinks } from '../support/sink.ts';
import { until } from '../support/wait.ts';
import { cli, documents, events, lines, REF, source, start } from './program.ts';

const run = (objects: object[], ...args: string[]) => cli(['run', '-f', '-', ...args], documents(...objects));
const counted = (name: string, count: number, spec = {}, metadata = {}) =>
  source(name, { interval: '5ms', count, ...spec }, metadata);
const SPEED = /^rate (\S+) a second over (\S+) s; latency p50 (\S+) ms, p99 (\S+) ms, max (\S+) ms\n/m;
const withoutSpeed = (stderr: string) => lines(stderr.replace(SPEED, ''));

describe('run', () => {
  const scratch = useScratch();
  const startSink = useSinks();

  it('sends to a uri, prints for a ref, and ends when every source has', async () => {
    const sink = await startSink();
    const objects = [
      counted('sent', 3, { sink: { uri: `${sink.url}/in` }, jitter: '5ms' }, { namespace: 'shop' }),
      counted('printed', 2, { messageTemplate: 'number {{sequence}}' }),
      source('paused', { suspend: true }),
    ];
    const { code, stdout, stderr } = await run(objects, '-o', 'json');
    expect(sequences(sink.at('/in'))).to.eql([0, 1, 2]);
    expect(sink.requests[0]!.headers).to.include({ 'kn-namespace': 'shop' });
    expect(events(stdout).map(({ data }) => data)).to.eql(['number 0', 'number 1']);
    expect(withoutSpeed(stderr)).to.eql(['default/paused has no events: it is suspended', '5 sent']);
    expect(code).to.equal(0);
  });

  it("sums up the rate, and the latency of the sink's answers", async () => {
    const sink = await startSink(({ body }) => (body === '3' ? sleep(200, 202) : 202));
    const { stderr } = await run([counted('a', 4, { messageTemplate: '{{sequence}}' })], '--sink', sink.url);
    const [rate, seconds, p50, p99, max] = SPEED.exec(stderr)!.slice(1).map(Number);
    expect(rate! * seconds!).to.be.closeTo(4, 0.1);
    expect(p50).to.be.within(0.001, p99!);
    expect(max)
      .to.equal(p99)
      .and.be.within(190, seconds! * 1010);
  });

  describe('with headers', () => {
    const headers = [{ name: 'X-Key', prefix: 'key ', valueFrom: { secretKeyRef: { name: 'webhook', key: 'token' } } }];
    const secret = (token) => ({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'webhook' },
      stringData: { token },
    });

    it('takes Secrets from its files, and sends them only to the sink', async () => {
      const sink = await startSink(({ path }) => (path === '/dead' ? 202 : 400));
      const spec = {
        headers,
        sink: { uri: `${sink.url}/in` },
        delivery: { deadLetterSink: { uri: `${sink.url}/dead` } },
      };
      const { stdout, stderr } = await run([counted('hook', 1, spec), secret('hush\n')]);
      expect(sink.at('/in')[0]!.headers).to.include({ 'x-key': 'key hush' });
      expect(JSON.stringify([sink.at('/dead')[0]!.headers, stdout, stderr])).to.not.include('hush');
    });

    it('takes the URL from a Secret too, unless --sink replaces it, and shows only its origin', async () => {
      const sink = await startSink(({ path }) => (path === '/other' ? 202 : 400));
      const hook = counted('hook', 1, { method: 'PUT', sink: { uriFrom: headers[0]!.valueFrom } });
      const { stdout, stderr } = await run([hook, secret(`${sink.url}/hush?hush`)]);
      expect(stdout + stderr)
        .to.include(`${sink.url}: HTTP 400`)
        .and.not.include('hush');
      expect((await run([hook], '--sink', `${sink.url}/other`)).code).to.equal(0);
      expect(sink.requests.map(({ method, path }) => `${method} ${path}`)).to.eql(['PUT /hush?hush', 'PUT /other']);
    });

    it('names a Secret that is missing or unfit, which validate, render and printing do not need', async () => {
      const hook = counted('hook', 1, { headers, sink: { uri: 'http://127.0.0.1:1' } });
      expect((await run([hook])).stderr).to.match(
        /:1:\d+: spec.headers\[0\]\S+name: Secret webhook .* not among the files/,
      );
      const unfit = await run([hook, secret('hush\nhush')]);
      expect(unfit.stderr).to.include('control character').and.not.include('hush');
      expect(unfit.code).to.equal(1);
      for (const command of ['validate', 'render'])
        expect((await cli([command, '-f', '-'], documents(hook))).code).to.equal(0);
      expect((await run([counted('printed', 1, { headers })])).code).to.equal(0);
    });
  });

  it('replaces every sink with --sink, and uses new ids even for a manifest with a uid', async () => {
    const sink = await startSink();
    const uid = '0b1d7c0e-52c8-4a0c-9f6e-3a1f1d2c4b5a';
    const objects = [
      counted('new', 1, { messageTemplate: 'new', sink: { uri: `${sink.url}/own`, audience: 'x' } }),
      counted('stored', 1, { messageTemplate: 'stored' }, { uid }),
    ];
    await Promise.all([1, 2].map(() => run(objects, '--sink', `${sink.url}/all`)));
    const idsOf = (body: string) =>
      new Set(
        sink
          .at('/all')
          .filter((request) => request.body === body)
          .map(({ id }) => id),
      );
    expect([sink.at('/all').length, idsOf('new').size, idsOf('stored').size]).to.eql([4, 2, 2]);
  });

  it("trusts NODE_EXTRA_CA_CERTS beside a source's own authorities", async () => {
    const tls = selfSigned('sink');
    const sink = await startSink(undefined, tls);
    scratch.write('ca.pem', tls.cert);
    const spec = { sink: { uri: sink.url, CACerts: selfSigned('other').cert }, delivery: { retry: 0 } };
    const env = { NODE_EXTRA_CA_CERTS: `${scratch.dir}/ca.pem` };
    const { code, stderr } = await cli(['run', '-f', '-'], documents(counted('a', 1, spec)), [], env);
    expect([code, sink.requests.length], stderr).to.eql([0, 1]);
  });

  it('prints a binary body without loss', async () => {
    const { stdout } = await run([counted('a', 1, { messageTemplate: '/wCA', messageEncoding: 'base64' })]);
    expect(stdout).to.include('(body in base64)\n  /wCA\n');
  });

  it('retries, dead-letters and fails, with one line for it and no secret of the URL', async () => {
    const sink = await startSink(({ path }) => (path === '/dead' ? 202 : 503));
    const uri = `${sink.url.replace('//', '//user:secret@')}/secret?secret`;
    const delivery = { retry: 2, backoffDelay: 'PT0.01S', deadLetterSink: { uri: `${sink.url}/dead` } };
    const { code, stderr } = await run([counted('a', 2, { sink: { uri }, delivery })]);
    expect(sequences(sink.at('/secret?secret'))).to.eql([0, 0, 0, 1, 1, 1]);
    expect(sequences(sink.at('/dead'))).to.eql([0, 1]);
    expect(withoutSpeed(stderr)).to.eql([
      `default/a: spec.sink: ${sink.url}: HTTP 503`,
      '0 sent, 2 dead-lettered',
      'sample-source: 2 events did not reach the sink',
    ]);
    expect(code).to.equal(1);
  });

  it('prints the dead letters for a ref', async () => {
    const sink = await startSink(() => 400);
    const { stdout } = await run([counted('a', 1, { delivery: { deadLetterSink: { ref: REF } } })], '--sink', sink.url);
    expect(stdout).to.include('knativeerrorcode=400');
  });

  it('refuses an audience, and a --sink that is no URL', async () => {
    const sink = await startSink();
    const objects = [counted('a', 1, { sink: { uri: sink.url, audience: 'x' } })];
    const [audience, bare] = await Promise.all([run(objects), run(objects, '--sink', 'localhost:1')]);
    expect(audience.stderr).to.include('default/a: spec.sink.audience: only a cluster can issue a token');
    expect(bare.stderr).to.include('--sink: its address is no http or https URL');
    expect([audience.code, bare.code, sink.requests.length]).to.eql([1, 1, 0]);
  });

  it('on Ctrl-C, waits for an answer that comes and gives up on one that does not', async () => {
    const sink = await startSink(async ({ body }) => {
      if (body === 'hung') return undefined;
      await until(() => child.killed);
      return 202;
    });
    const input = documents(...['slow', 'hung'].map((name) => source(name, { interval: '1h', messageTemplate: name })));
    const { child, ended } = start(['run', '-f', '-', '--sink', sink.url], input);
    await until(() => sink.requests.length === 2);
    child.kill('SIGINT');
    const { code, stderr } = await ended;
    expect([code, withoutSpeed(stderr)]).to.eql([0, ['1 sent, 1 unsettled']]);
  });

  it('skips ticks while nobody reads stdout, and then fails', async () => {
    const sink = await startSink();
    const loud = counted('loud', 500, { interval: '1ms', catchUp: '0s', messageTemplate: 'x'.repeat(60_000) });
    const clock = counted('clock', 2, { interval: '600ms', sink: { uri: sink.url } });
    const { child, ended } = start(['run', '-f', '-'], documents(loud, clock));
    child.stdout.pause();
    await until(() => sink.requests.length === 2);
    child.stdout.resume();
    const { code, stderr } = await ended;
    const skipped = Number(/(\d+) skipped/.exec(stderr)?.[1]);
    expect(skipped).to.be.above(400);
    expect(stderr).to.include(`${skipped} events did not reach the sink`);
    expect(code).to.equal(1);
  });
});

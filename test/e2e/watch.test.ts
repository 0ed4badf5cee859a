// The watch loop against the real API server, through a proxy that can spoil the watch of sources.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect } from 'chai';
import { CERTIFICATE_FILE } from '../../hack/control-plane/servers.ts';
import { useCluster } from '../support/cluster.ts';
import { range, useSinks } from '../support/sink.ts';
import { until } from '../support/wait.ts';

describe('a spoilt watch', () => {
  const cluster = useCluster();
  const startSink = useSinks();
  const watches = new Set<{ upstream: any; downstream: any }>();
  let spoil: ((response) => void) | undefined;
  let proxy: https.Server;
  let kubeconfig: string;

  before(async () => {
    const { dir, url, caPem } = cluster.plane;
    const key = readFileSync(join(dir, CERTIFICATE_FILE.replace('.crt', '.key')));
    proxy = https.createServer({ key, cert: caPem }, (request, downstream) => {
      const isWatched = /samplesources\?.*watch=true/.test(request.url!);
      if (isWatched && spoil) return spoil(downstream);
      const forwarded = https.request(
        url + request.url,
        { method: request.method, headers: request.headers, ca: caPem },
        (upstream) => {
          downstream.writeHead(upstream.statusCode!, upstream.headers).flushHeaders();
          upstream.pipe(downstream);
          if (isWatched) watches.add({ upstream, downstream });
        },
      );
      request.pipe(forwarded.on('error', () => downstream.destroy()));
      downstream.on('close', () => forwarded.destroy());
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    const server = `https://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
    kubeconfig = await cluster.plane.kubeconfigFor('knative-samples', 'sample-source-controller', { server });
    await cluster.startReplica([], {}, kubeconfig);
  });
  after(() => proxy.close().closeAllConnections());

  const sourcesAre = (count, timeoutMs?) =>
    until(async () => (await cluster.replicas[0]!.metric('sample_source_sources')) === count, timeoutMs);
  const mute = () => watches.forEach(({ upstream }) => upstream.unpipe());
  const cut = () => watches.forEach(({ downstream }) => downstream.destroy());

  it('that answers 410 is replaced by a list in pages, which shows what was deleted or recreated meanwhile', async () => {
    const sink = await startSink();
    for (const index of range(250)) await cluster.create(`filler-${index}`, { suspend: true, sink: { uri: sink.url } });
    for (const name of ['deleted', 'recreated'])
      await cluster.create(name, { interval: '1h', sink: { uri: `${sink.url}/${name}` } });
    await until(() => sink.requests.length === 2);
    await sourcesAre(252);

    mute();
    await Promise.all([cluster.delete('deleted'), cluster.delete('recreated')]);
    await cluster.create('recreated', { interval: '1h', sink: { uri: `${sink.url}/recreated` } });
    spoil = (response) => {
      spoil = undefined;
      response.end(
        `${JSON.stringify({ type: 'ERROR', object: { code: 410, message: 'too old resource version' } })}\n`,
      );
    };
    cut();
    await until(() => sink.at('/recreated').length === 2);
    await sourcesAre(251);
    expect(sink.at('/recreated').map(({ sequence }) => sequence)).to.deep.equal([0, 0]);
  });

  it('that ends at once is asked for again with backoff', async () => {
    const askedAtMs: number[] = [];
    spoil = (response) => {
      if (askedAtMs.push(performance.now()) === 4) spoil = undefined;
      response.end();
    };
    cut();
    await until(() => askedAtMs.length === 4);
    expect(askedAtMs[3]! - askedAtMs[0]!).to.be.above(1000);
  });

  it('that goes mute still lets a deleted source stop within a minute', async function () {
    this.timeout(90_000);
    const sink = await startSink();
    await cluster.create('deleted', { interval: '1s', sink: { uri: sink.url } });
    await sink.next();
    await sourcesAre(1);
    mute();
    await cluster.delete('deleted');
    await sourcesAre(0, 60_000);
    expect(sink.requests.length).to.be.above(3);
  });

  it('that gets a 429 while the server fills its cache is asked for again, with no warning', async () => {
    const message = 'storage is (re)initializing';
    spoil = (response) =>
      response
        .writeHead(429, { 'content-type': 'application/json', 'retry-after': '1' })
        .end(JSON.stringify({ kind: 'Status', code: 429, message }));
    await cluster.stopReplicas();
    const replica = await cluster.startReplica([], {}, kubeconfig);
    const refusals = () => replica.entries.filter(({ error }) => error === message);
    await until(() => refusals().length > 0);
    await cluster.create('meanwhile', { suspend: true, sink: { uri: 'http://127.0.0.1:1' } });
    spoil = undefined;
    await cluster.status('meanwhile');
    expect([...new Set(refusals().map(({ level }) => level))]).to.deep.equal(['info']);
  });
});

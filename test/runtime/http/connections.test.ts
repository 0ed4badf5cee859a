// How connections to sinks are opened, kept and closed, against real servers on loopback.
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import net, { type AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { mock } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { expect } from 'chai';
import { type Clock, systemClock } from '../../../src/runtime/clock.ts';
import { Connections } from '../../../src/runtime/http/connections.ts';
import { DenyList } from '../../../src/runtime/http/deny-list.ts';
import { Dialler } from '../../../src/runtime/http/dialler.ts';
import { endpointAt } from '../../../src/runtime/http/endpoint.ts';
import { proxyChooser } from '../../../src/runtime/http/proxy.ts';
import { type Answer, httpTransport } from '../../../src/runtime/http/transport.ts';
import { chainOfThree, selfSigned } from '../../support/certificates.ts';
import { range, type Responder, useSinks } from '../../support/sink.ts';
import { VirtualClock } from '../../support/virtual-clock.ts';
import { until } from '../../support/wait.ts';

/** Answers as Go's servers do, with no Keep-Alive header. Node adds one only if it sets Connection itself. */
const withoutHint: Responder = (_, response) => void response.writeHead(202, { connection: 'keep-alive' }).end();

describe('connections to sinks', () => {
  const startSink = useSinks();
  const cleanUps: (() => void)[] = [];
  afterEach(() => cleanUps.splice(0).forEach((cleanUp) => cleanUp()));

  function setUp({
    env = {},
    clock = systemClock as Clock,
    bundles = [] as string[],
    resolveName = undefined as any,
  } = {}) {
    const connections = new Connections(
      new Dialler({ denyList: new DenyList([]), proxyFor: proxyChooser(env), resolveName }),
      clock,
    );
    connections.trust(bundles);
    cleanUps.push(() => connections.close());
    const transport = httpTransport(connections, clock);
    return (url: string, caCerts?: string) => {
      const endpoint = endpointAt({ url, caCerts }, 'team');
      const request: any = { endpoint, message: { headers: [], body: 'hello' }, timeoutMs: 20_000 };
      return new Promise<Answer>((resolve) => transport(request, resolve));
    };
  }

  it("keeps one open past undici's default of 4 s, although the sink sends no hint", async () => {
    const sink = await startSink(withoutHint);
    const send = setUp();
    await send(sink.url);
    await sleep(4600);
    expect((await send(sink.url)).status).to.equal(202);
    expect(sink.connectionCount).to.equal(1);
  });

  it('closes the longest idle ones when they take too much memory', async () => {
    const sink = await startSink(withoutHint);
    const clock = new VirtualClock();
    const send = setUp({ clock });
    // Each is charged 2 MiB for its certificates, so 12 fill the budget.
    const sendTrusting = (index: number) => send(sink.url, String(index).padEnd(260_000, 'x'));
    for (const index of range(40)) {
      await sendTrusting(index);
      await clock.run(100);
    }
    await until(() => sink.sockets.size <= 12);
    await sendTrusting(39);
    expect(sink.connectionCount).to.equal(40);
  });

  it('closes the spare ones of a burst in seconds, and the last within a minute', async () => {
    const sink = await startSink(withoutHint);
    const clock = new VirtualClock();
    const send = setUp({ clock });
    await Promise.all(range(5).map(() => send(sink.url)));
    await clock.run(30_000);
    await until(() => sink.sockets.size === 1);
    await send(sink.url);
    expect(sink.connectionCount).to.equal(5);
    await clock.run(60_000);
    await until(() => sink.sockets.size === 0);
    expect(clock.pendingCount).to.equal(0);
  });

  it('keeps the TLS connections of a burst for the next burst, and closes them within a minute', async () => {
    const tls = selfSigned('sink');
    const sink = await startSink(withoutHint, tls);
    const clock = new VirtualClock();
    const send = setUp({ clock });
    for (const pauseMs of [30_000, 60_000]) {
      await Promise.all(range(5).map(() => send(sink.url, tls.cert)));
      await clock.run(pauseMs);
    }
    expect(sink.connectionCount).to.equal(5);
    await until(() => sink.sockets.size === 0);
  });

  it('follows a name to a new address within a minute, although the old one goes on answering', async () => {
    const sink = await startSink(withoutHint);
    const clock = new VirtualClock();
    const lookupsMs: number[] = [];
    const resolveName = async () => (lookupsMs.push(clock.monotonicMs()), [{ address: '127.0.0.1', family: 4 }]);
    const send = setUp({ clock, resolveName });
    for (const _ of range(36)) {
      await send(`http://moving.test:${sink.port}`);
      await clock.run(5000);
    }
    const gapsMs = [...lookupsMs.slice(1), clock.monotonicMs()].map((atMs, index) => atMs - lookupsMs[index]!);
    expect(Math.max(...gapsMs)).to.be.below(60_000);
    expect(sink.connectionCount).to.equal(lookupsMs.length).and.be.at.most(6);
  });

  it("follows a name within a minute in a kit's fetch too", async () => {
    const sink = await startSink(withoutHint);
    let lookups = 0;
    const resolveName = async () => (lookups++, [{ address: '127.0.0.1', family: 4 }]);
    const dispatcher: any = new Dialler({ denyList: new DenyList([]), resolveName }).agent([]);
    // undici reads a connection's age from the wall clock.
    mock.timers.enable({ apis: ['Date'], now: Date.now() });
    cleanUps.push(() => (mock.timers.reset(), void dispatcher.destroy()));
    for (const _ of range(36)) {
      await (await fetch(`http://moving.test:${sink.port}`, { dispatcher })).text();
      await sleep(1);
      mock.timers.tick(5000);
    }
    expect(lookups).to.be.within(3, 6);
  });

  it('waits for a slow handshake with a name that has an address of each family', async () => {
    // The server's thread sleeps with its backlog full, so the kernel drops the first SYN and the second is 1 s later.
    const server = new Worker(
      `const server = require('node:http').createServer((_, response) => response.writeHead(202).end());
      server.listen({ port: 0, host: '127.0.0.1', backlog: 1 }, () => {
        require('node:worker_threads').parentPort.postMessage(server.address().port);
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 700);
      });`,
      { eval: true, execArgv: [] },
    );
    const [port] = await once(server, 'message');
    const fillers = range(2).map(() => net.connect(port, '127.0.0.1').on('error', () => {}));
    cleanUps.push(() => void server.terminate());
    await Promise.all(fillers.map((socket) => once(socket, 'connect')));
    const resolveName = async () => [
      { address: '127.0.0.1', family: 4 },
      { address: '::1', family: 6 },
    ];
    expect(await setUp({ resolveName })(`http://distant.test:${port}`)).to.deep.equal({ status: 202 });
  });

  it('takes the answer that follows an unasked 100 Continue, on a new connection and on a used one', async () => {
    const sink = await startSink((_, response) => (response.writeContinue(), 202));
    const send = setUp();
    for (const _ of range(2)) expect(await send(sink.url)).to.deep.equal({ status: 202 });
    expect([sink.requests.length, sink.connectionCount]).to.deep.equal([2, 1]);
  });

  it("trusts a bundle for an https proxy, but not a source's CACerts", async () => {
    const [tls, sink] = [selfSigned('proxy', 'DNS:localhost'), await startSink()];
    const proxy = https.createServer(tls).on('connect', (_, socket) => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      pipeline(socket, net.connect(sink.port, '127.0.0.1'), socket, () => {});
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    cleanUps.push(() => proxy.close());
    const env = { HTTP_PROXY: `https://localhost:${(proxy.address() as AddressInfo).port}` };
    expect(await setUp({ env, bundles: [tls.cert] })(sink.url)).to.deep.equal({ status: 202 });
    expect((await setUp({ env })(sink.url, tls.cert)).error).to.match(/self.signed/);
  });

  it('sends again, once, if the sink closes an idle one as the request arrives', async () => {
    const sink = await startSink();
    const clock = new VirtualClock();
    const send = setUp({ clock });
    let closures = 0;
    sink.respond = (_, response) => (closures-- > 0 ? void response.destroy() : 202);
    const sendAfter = async (idleMs: number, closureCount: number) => {
      closures = 0;
      await send(sink.url);
      await clock.run(idleMs);
      closures = closureCount;
      let answer: Answer | undefined;
      void send(sink.url).then((result) => (answer = result));
      return (await until(() => clock.run(0).then(() => answer))).status;
    };
    expect([await sendAfter(5000, 1), await sendAfter(5000, 2), await sendAfter(0, 1)]).to.deep.equal([202, 0, 0]);
  });

  it('trusts an intermediate authority without its root, and no other that the root signed', async () => {
    const { root, intermediate, sibling, tls } = chainOfThree();
    const sink = await startSink(undefined, tls);
    const send = setUp();
    const answers = await Promise.all([root, intermediate, sibling, undefined].map((ca) => send(sink.url, ca)));
    expect(answers.map(({ status }) => status)).to.deep.equal([202, 202, 0, 0]);
  });

  it('reaches a proxy given as HOST:PORT', async () => {
    const [proxy, sink] = [await startSink(), await startSink()];
    await setUp({ env: { HTTP_PROXY: `127.0.0.1:${proxy.port}` } })(`${sink.url}/in`);
    expect(proxy.requests.map(({ path }) => path)).to.deep.equal([`${sink.url}/in`]);
  });

  it("verifies a sink behind a proxy's tunnel against the source's CACerts", async () => {
    const tls = selfSigned('sink');
    const sink = await startSink(undefined, tls);
    const tunnels: string[] = [];
    const proxy = http.createServer().on('connect', ({ url }, socket) => {
      tunnels.push(url!);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      pipeline(socket, net.connect(sink.port, '127.0.0.1'), socket, () => {});
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    cleanUps.push(() => proxy.close());
    const send = setUp({ env: { HTTPS_PROXY: `127.0.0.1:${(proxy.address() as AddressInfo).port}` } });
    for (const _ of range(2)) expect(await send(sink.url, tls.cert)).to.deep.equal({ status: 202 });
    expect(tunnels).to.deep.equal([`127.0.0.1:${sink.port}`]);
    expect((await send(sink.url)).error).to.match(/self.signed/);
  });
});

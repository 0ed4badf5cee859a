import { expect } from 'chai';
import { systemClock } from '../../../src/runtime/clock.ts';
import { Connections } from '../../../src/runtime/http/connections.ts';
import { DEFAULT_DENIED_CIDRS, DenyList } from '../../../src/runtime/http/deny-list.ts';
import { Dialler } from '../../../src/runtime/http/dialler.ts';
import { endpointAt } from '../../../src/runtime/http/endpoint.ts';
import { proxyChooser } from '../../../src/runtime/http/proxy.ts';
import { type Answer, httpTransport } from '../../../src/runtime/http/transport.ts';
import { addressOfRef } from '../../../src/runtime/resolve/destination.ts';
import { selfSigned } from '../../support/certificates.ts';
import { range, useSinks } from '../../support/sink.ts';
import { makerOf, ok, Tickers } from '../../support/tickers.ts';
import { until } from '../../support/wait.ts';

describe('the HTTP transport', () => {
  const startSink = useSinks();
  const cleanUps: (() => void)[] = [];
  afterEach(() => cleanUps.splice(0).forEach((cleanUp) => cleanUp()));
  const event = makerOf({}).make({ epoch: 1, sequence: 0, timeMs: 0 });

  /** Every name resolves to loopback. */
  function setUp({ denied = [] as string[], env = {} } = {}) {
    const looked: string[] = [];
    const resolveName = async (name) => [{ address: '127.0.0.1', family: 4, index: looked.push(name) }];
    const connections = new Connections(
      new Dialler({ denyList: new DenyList(denied), resolveName, proxyFor: proxyChooser(env) }),
      systemClock,
    );
    cleanUps.push(() => connections.close());
    const transport = httpTransport(connections, systemClock);
    const send = (url: string, { timeoutMs = 20_000, caCerts = undefined as string | undefined } = {}) => {
      const endpoint = endpointAt({ url, caCerts }, 'team');
      const message = { headers: [...endpoint.headers], body: 'héllo' };
      return new Promise<Answer>((resolve) => transport({ endpoint, event, message, timeoutMs }, resolve));
    };
    return { send, transport, connections, looked };
  }

  it('posts over one kept-alive connection, with credentials from the URL in a header', async () => {
    const sink = await startSink();
    const { send } = setUp();
    for (const _ of range(5))
      expect(await send(`http://me:p%40ss@127.0.0.1:${sink.port}/a?b=c`)).to.deep.equal({ status: 202 });
    expect(sink.connectionCount).to.equal(1);
    expect(sink.requests[0]).to.include({ path: '/a?b=c', body: 'héllo' });
    expect(sink.requests[0]!.headers.authorization).to.equal(`Basic ${btoa('me:p@ss')}`);
  });

  it('follows no redirect', async () => {
    const sink = await startSink((_, response) => void response.writeHead(307, { location: '/elsewhere' }).end());
    expect((await setUp().send(sink.url)).status).to.equal(307);
    expect(sink.requests).to.have.length(1);
  });

  it('times out, and closes the connection', async () => {
    const sink = await startSink(() => {});
    expect(await setUp().send(sink.url, { timeoutMs: 200 })).to.deep.equal({
      status: 0,
      error: 'timeout after 200 ms',
      wentOut: true,
    });
    await until(() => sink.connectionCount === 1 && sink.sockets.size === 0);
  });

  it('names a refused connection', async () => {
    const sink = await startSink();
    sink.close();
    expect(await setUp().send(`${sink.url}/secret`)).to.deep.equal({ status: 0, error: 'ECONNREFUSED' });
  });

  it('reads only the start of an endless response', async () => {
    const sink = await startSink((_, response) => {
      response.writeHead(504, { 'retry-after': '3' });
      const pour = () => response.write('x'.repeat(10_000), (error) => error ?? pour());
      pour();
    });
    expect(await setUp().send(sink.url)).to.deep.equal({ status: 504, retryAfter: '3', body: Buffer.alloc(1024, 'x') });
    await until(() => sink.sockets.size === 0);
  });

  const CHUNKED = 'HTTP/1.1 202 Accepted\r\ntransfer-encoding: chunked\r\n\r\n';
  const failure = (error: string) => ({ status: 0, wentOut: true, error });
  const TOO_LONG = failure('the response is too long');
  for (const [what, start, piece, answer] of [
    ['102 Processing', '', 'HTTP/1.1 102 Processing\r\n\r\n', failure('too many interim responses, such as HTTP 102')],
    [
      '100 Continue',
      '',
      'HTTP/1.1 100 Continue\r\n\r\n',
      failure('the sink sent 100 Continue more than once, or late'),
    ],
    ['carriage returns', '', '\r', TOO_LONG],
    ['status text', 'HTTP/1.1 202 ', 'a', TOO_LONG],
    ['chunks of one byte', CHUNKED, '1\r\na\r\n', { status: 202 }],
    ['chunk extension', `${CHUNKED}1;`, 'a', { status: 202 }],
    ['blank lines after its answer', `${CHUNKED}0\r\n\r\n`, '\r\n', { status: 202 }],
  ] as const) {
    it(`hangs up on a sink that sends endless ${what}`, async () => {
      const sink = await startSink((_, { socket }) => {
        const pour = () => socket!.write(piece.repeat(1000), (error) => error ?? setImmediate(pour));
        socket!.write(start, pour);
      });
      expect(await setUp().send(sink.url)).to.deep.equal(answer);
      await until(() => sink.sockets.size === 0);
    });
  }

  it('refuses thousands of headers, but takes a body with as many lines', async () => {
    const sink = await startSink(({ path }, response) => {
      if (path === '/body') return void response.writeHead(202).end('a\n'.repeat(5000));
      return void response.writeHead(202, { a: Array(5000).fill('b') }).end();
    });
    const { send } = setUp();
    expect(await send(`${sink.url}/body`)).to.deep.equal({ status: 202 });
    expect((await send(sink.url)).error).to.include('does not match the HTTP/1.1 protocol');
  });

  it('waits through a few interim responses', async () => {
    const sink = await startSink((_, response) => {
      for (const _ of range(3)) response.writeProcessing();
      return 202;
    });
    expect(await setUp().send(sink.url)).to.deep.equal({ status: 202 });
  });

  it('counts a 202 whose body is cut off', async () => {
    const sink = await startSink((_, response) => void response.writeHead(202).write('part', () => response.destroy()));
    expect(await setUp().send(sink.url)).to.deep.equal({ status: 202 });
  });

  it('sends to a core Service under its cluster name', async () => {
    const tls = selfSigned('web', 'DNS:web.team.svc.cluster.local');
    const sink = await startSink(undefined, tls);
    const destination = { ref: { apiVersion: 'v1', kind: 'Service', name: 'web' }, CACerts: tls.cert };
    const address = ok(
      addressOfRef({ path: [], destination }, {}, { namespace: 'team', clusterDomain: 'cluster.local' }),
    );
    expect(address.url).to.equal('https://web.team.svc.cluster.local');
    const { send, looked } = setUp();
    // A test cannot count on being allowed to listen on 443.
    expect((await send(`${address.url}:${sink.port}`, address)).status).to.equal(202);
    expect(looked).to.deep.equal(['web.team.svc.cluster.local']);
  });

  it("trusts one source's CA for that source alone, and a bundle for all until it goes", async () => {
    const tls = selfSigned('sink');
    const sink = await startSink(undefined, tls);
    const { send, connections } = setUp();
    expect((await send(sink.url, { caCerts: tls.cert })).status).to.equal(202);
    expect((await send(sink.url)).error).to.match(/self.signed/);
    expect((await send(sink.url, { caCerts: selfSigned('other').cert })).error).to.match(/self.signed/);
    connections.trust(['not a certificate', tls.cert]);
    expect((await send(sink.url)).status).to.equal(202);
    connections.trust([]);
    expect((await send(sink.url)).error).to.match(/self.signed/);
  });

  it('does not dial a denied address, however it is spelt or reached', async () => {
    const sink = await startSink();
    const { send } = setUp({ denied: ['127.0.0.0/8'] });
    for (const host of ['127.0.0.1', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]', 'innocent.test']) {
      expect((await send(`http://${host}:${sink.port}`)).error, host).to.match(/denied/);
    }
    expect(sink.connectionCount).to.equal(0);
  });

  it('honours the proxy variables', async () => {
    const [proxy, direct] = [await startSink(), await startSink()];
    const { send } = setUp({ env: { HTTP_PROXY: proxy.url, NO_PROXY: '.direct.test' } });
    await send(`http://far.test:${direct.port}/in`);
    await send(`http://near.direct.test:${direct.port}/in`);
    expect([proxy, direct].map(({ requests }) => requests.map(({ path }) => path))).to.deep.equal([
      [`http://far.test:${direct.port}/in`],
      ['/in'],
    ]);
  });

  it('bounds the sockets of a hung source, serves another on the same host, and frees them on removal', async () => {
    const sink = await startSink(({ path }) => (path === '/hung' ? undefined : 202));
    const tickers = new Tickers(systemClock, setUp().transport);
    cleanUps.unshift(() => tickers.stop());
    tickers.apply('team/hung', { interval: '1ms', sink: { uri: `${sink.url}/hung` } });
    await until(() => sink.at('/hung').length >= 512);
    tickers.apply('team/well', { interval: '10ms', count: 20, sink: { uri: `${sink.url}/well` } });
    await until(() => tickers.outcomes.sent === 20);
    expect(sink.at('/hung')).to.have.length(512);
    tickers.remove('team/hung');
    await until(() => sink.sockets.size <= 20);
  });

  it('sends the first event of a 720h source on real timers, and then nothing', async () => {
    const sink = await startSink();
    const tickers = new Tickers(systemClock, setUp().transport);
    cleanUps.unshift(() => tickers.stop());
    tickers.apply('team/slow', { interval: '720h', sink: { uri: `${sink.url}/slow` } });
    tickers.apply('team/clock', { interval: '50ms', count: 25, sink: { uri: `${sink.url}/clock` } });
    await until(() => sink.at('/clock').length === 25);
    expect(sink.at('/slow')).to.have.length(1);
  });
});

// A pure function: nothing here is dialled.
describe('the deny list', () => {
  it('covers link-local and metadata addresses by default, and no others', () => {
    const list = new DenyList(DEFAULT_DENIED_CIDRS);
    const denied = [
      '169.254.169.254',
      '::ffff:a9fe:a9fe',
      'fe80::1',
      'fd00:ec2::254',
      '100.100.100.200',
      '168.63.129.16',
    ];
    const allowed = ['127.0.0.1', '10.0.0.1', '169.253.0.1', '100.100.100.201', '::1', 'fd00::1'];
    expect([...denied, ...allowed].filter((address) => list.denies(address))).to.deep.equal(denied);
  });

  it('covers the NAT64 and 6to4 spellings of a denied address, and of no other', () => {
    const list = new DenyList([...DEFAULT_DENIED_CIDRS, '10.0.0.0/8']);
    const denied = [
      '64:ff9b::a9fe:a9fe',
      '64:ff9b::169.254.169.254',
      '0064:FF9B:0:0:0:0:a00:1',
      '64:ff9b:1:abcd::a00:0',
      '2002:a9fe:a9fe::',
      '2002:a00::1%eth0',
    ];
    const allowed = ['64:ff9b::c000:201', '2002:c000:201::a9fe:a9fe', '2001:db8::a9fe:a9fe'];
    expect([...denied, ...allowed].filter((address) => list.denies(address))).to.deep.equal(denied);
  });

  it('takes the unspecified address for loopback', () => {
    const list = new DenyList(['127.0.0.0/8', '::1']);
    expect(['0.0.0.0', '::', '::ffff:0:0'].map((address) => list.denies(address))).to.deep.equal([true, true, true]);
  });

  it('refuses what is no range', () => {
    for (const cidr of ['10.0.0.0/33', '10.0.0/8', 'host', '::/129', ''])
      expect(() => new DenyList([cidr])).to.throw('is no address range');
  });
});

// What a webhook gets on the wire, and what is shown of its answer.
import { expect } from 'chai';
import { Webhook } from 'standardwebhooks';
import { systemClock } from '../../../src/runtime/clock.ts';
import { localSink } from '../../../src/runtime/command/local-sinks.ts';
import { Connections } from '../../../src/runtime/http/connections.ts';
import { DenyList } from '../../../src/runtime/http/deny-list.ts';
import { Dialler } from '../../../src/runtime/http/dialler.ts';
import { type Answer, httpTransport } from '../../../src/runtime/http/transport.ts';
import type { ManifestSet } from '../../../src/runtime/manifests/manifest-set.ts';
import { VERSION } from '../../../src/version.ts';
import { useSinks } from '../../support/sink.ts';

const KEY = `whsec_${btoa('0123456789abcdefghijklmn')}`;
const from = (key: string) => ({ secretKeyRef: { name: 'hook', key } });
const attributes = { id: 'a.1', source: '/s', type: 't', subject: 'Büro', datacontenttype: 'application/json' };
const event = { attributes, body: '{"text":"Büro"}' };

describe('a request to a sink', () => {
  const startSink = useSinks();
  const connections = new Connections(new Dialler({ denyList: new DenyList([]) }), systemClock);
  afterEach(() => connections.close());

  function sinkFor(spec, data = {}, kind: object = { hasWebhookFields: true }) {
    const secret = new Map(Object.entries(data).map(([key, value]) => [key, Buffer.from(value as string)]));
    const files = { secret: () => secret } as unknown as ManifestSet;
    const source = { kind, namespace: 'team', name: 'hook', spec };
    const sink = localSink(httpTransport(connections, systemClock), source, undefined, files);
    const post = (sent: any = event) => new Promise<Answer>((resolve) => sink.post(sent, resolve));
    return { sink, post };
  }

  it('says who is calling, unless a header does', async () => {
    const server = await startSink();
    for (const header of [undefined, { value: 'mine' }, { valueFrom: { attribute: 'type' } }]) {
      await sinkFor({ sink: { uri: server.url }, headers: header && [{ name: 'User-Agent', ...header }] }).post();
    }
    const agents = server.requests.map(({ headers }) => headers['user-agent']);
    expect(agents).to.eql([`sample-source/${VERSION}`, 'mine', 't']);
  });

  it('has the rendered body for every sort of webhook, unless the format is json', async () => {
    const server = await startSink();
    const sink = { uri: server.url };
    const headers = [{ name: 'A', value: 'b' }];
    const webhooks = [{ headers }, { method: 'POST' }, { signing: from('key') }, { sink: { uriFrom: from('url') } }];
    for (const spec of [...webhooks, { headers: [] }, { headers, delivery: { format: 'json' } }]) {
      await sinkFor({ sink, ...spec }, { key: KEY, url: server.url }).post();
    }
    expect(server.requests.map(({ body }) => body === event.body)).to.eql([true, true, true, true, false, false]);
    expect(server.requests[0]!.headers['ce-subject']).to.equal('B%C3%BCro');

    const datacontenttype = 'application/cloudevents+json';
    await sinkFor({ sink, headers }).post({ ...event, attributes: { ...attributes, datacontenttype } });
    expect(server.requests.at(-1)!.body).to.equal(event.body);
  });

  it('uses the method for the sink alone, and gives a GET no body', async () => {
    const server = await startSink();
    for (const method of ['PUT', 'PATCH', 'DELETE', 'GET']) {
      const destination = { uri: server.url };
      const { sink, post } = sinkFor({ method, sink: destination, delivery: { deadLetterSink: destination } });
      await post();
      await new Promise((resolve) => sink.postDeadLetter(event, { status: 400 }, resolve));
      const [first, dead] = server.requests.splice(0);
      expect(first).to.include({ method, body: method === 'GET' ? '' : event.body });
      expect('content-type' in first!.headers).to.equal(method !== 'GET');
      expect(dead!.method).to.equal('POST');
    }
  });

  it("leaves `method` and `signing` alone in a kind where they are the author's own", async () => {
    const server = await startSink();
    await sinkFor({ sink: { uri: server.url }, method: 'GET', signing: true }, {}, {}).post();
    expect(server.requests[0]!.method).to.equal('POST');
    expect(server.requests[0]!.headers).to.not.have.property('webhook-id');
  });

  it("takes headers from the event's attributes, and leaves out those that it lacks", async () => {
    const server = await startSink();
    const names = ['id', 'subject', 'specversion', 'time', 'constructor'];
    const headers = names.map((attribute) => ({ name: `x-${attribute}`, prefix: '>', valueFrom: { attribute } }));
    await sinkFor({ sink: { uri: server.url }, headers }).post();
    const values = names.map((name) => server.requests[0]!.headers[`x-${name}`]);
    expect(values).to.eql(['>a.1', '>B%C3%BCro', '>1.0', undefined, undefined]);
  });

  it('is signed so that the standardwebhooks package verifies it', async () => {
    const server = await startSink();
    for (const spec of [{}, { delivery: { format: 'json' } }, { method: 'GET' }]) {
      await sinkFor({ sink: { uri: server.url }, signing: from('key'), ...spec }, { key: `${KEY}\n` }).post();
      const { body, headers } = server.requests.pop()!;
      expect(() => new Webhook(KEY).verify(body, headers)).to.not.throw();
      expect(() => new Webhook(KEY).verify(`${body} `, headers)).to.throw('signature');
      expect(headers['webhook-id']).to.equal('a%2E1');
    }
  });

  it('is signed over the very bytes of a binary body', async () => {
    const server = await startSink();
    const body = Buffer.of(255, 0, 128);
    await sinkFor({ sink: { uri: server.url }, signing: from('key') }, { key: KEY }).post({ attributes, body });
    const { headers } = server.requests[0]!;
    const time = new Date(Number(headers['webhook-timestamp']) * 1000);
    expect(headers['webhook-signature']).to.equal(new Webhook(KEY).sign(headers['webhook-id']!, time, body));
  });

  it("has a failing answer's excerpt, with every credential masked", async () => {
    const server = await startSink(({ path, headers }, response) => {
      const echo = [encodeURIComponent(path), headers.authorization, headers['x-key']!.slice(0, 9), KEY, 'own-1234'];
      echo.push('pa55word', 'Zz9Q');
      response.writeHead(500).end(`${server.url} locked\r\n\x1b[2J${echo.join(' | ')}`);
    });
    const url = `${server.url.replace('//', '//robot:pa55word@')}/services/T0/B0/XoXb81?sig=Zz9Q`;
    const headers = [{ name: 'X-Key', valueFrom: from('token') }];
    const spec = { sink: { uriFrom: from('url') }, signing: from('key'), headers, own: from('own').secretKeyRef };
    const kind = { hasWebhookFields: true, secretPaths: [['spec', 'own']] };
    const { post } = sinkFor(spec, { url, key: KEY, token: 'sk_live_51HqLyjWD', own: 'own-1234' }, kind);
    expect((await post()).excerpt).to.equal(`${server.url} locked [2J*** | Basic *** | *** | *** | *** | *** | ***`);
  });

  it('has its signature masked there, with which a reader of the status could repeat it', async () => {
    const server = await startSink(({ headers }, response) => {
      response.writeHead(500).end(`cannot handle ${headers['webhook-signature']}`);
    });
    const { post } = sinkFor({ sink: { uri: server.url }, signing: from('key') }, { key: KEY });
    expect((await post()).excerpt).to.equal('cannot handle ***');
  });

  it('has at most 256 characters of it', async () => {
    const server = await startSink((_, response) => void response.writeHead(400).end('🙂'.repeat(1000)));
    const { excerpt } = await sinkFor({ sink: { uri: server.url } }).post();
    expect(excerpt)
      .to.match(/^(🙂)+.?…$/u)
      .and.have.length.at.most(256);
  });
});

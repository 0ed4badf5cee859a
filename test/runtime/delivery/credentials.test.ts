// What delivery does about an endpoint's credentials, on virtual time.
import { expect } from 'chai';
import { Tickers } from '../../support/tickers.ts';
import { VirtualClock } from '../../support/virtual-clock.ts';

const KEY = 'team/source';
const TOKEN = 'eyJhbGciOiJSUzI1NiJ9.claims.signature';

/** A daily source that has had its first answer, and would next try in an hour. */
async function afterAnswer(answer: object, credentials: object, spec = {}) {
  const clock = new VirtualClock();
  const requests: any[] = [];
  const tickers = new Tickers(clock, (request, onAnswer) => {
    requests.push(request);
    return clock.after(1, () => onAnswer(request.endpoint.path === '/dead' ? { status: 202 } : (answer as any)));
  });
  const delivery = { retry: 2, backoffDelay: 'PT1H', deadLetterSink: { uri: 'http://sink/dead' } };
  const startAt = new Date(clock.nowMs()).toISOString();
  const use = async (next: object, edit = {}) => {
    tickers.apply(KEY, { interval: '24h', startAt, delivery, ...spec, ...edit }, undefined, next);
    await clock.run(5000);
    return requests.map(({ endpoint }) => endpoint.path);
  };
  await use(credentials);
  return { use, requests };
}

describe("a sink's credentials", () => {
  const key = (value: string) => ({ webhook: { headers: ['X-Key', value] } });

  it('end a backoff when they change after a 401, and the attempts stay counted', async () => {
    const { use } = await afterAnswer({ status: 401 }, key('a'));
    expect(await use(key('a'))).to.deep.equal(['/']);
    expect(await use(key('b'))).to.deep.equal(['/', '/']);
    expect(await use(key('c'))).to.deep.equal(['/', '/', '/', '/dead']);
  });

  it('end a backoff when they are in the path of the URL, whatever the old path answered', async () => {
    const { use } = await afterAnswer({ status: 404 }, {});
    expect(await use({}, { sink: { uri: 'http://sink/new' } })).to.deep.equal(['/', '/new']);
  });

  it('leave a backoff alone after any other failure', async () => {
    const { use } = await afterAnswer({ status: 503 }, key('a'));
    expect(await use(key('b'))).to.deep.equal(['/']);
  });

  it('are asked for again after a 401, but a renewed token uses up no retry', async () => {
    let reports = 0;
    const { use } = await afterAnswer({ status: 401 }, { token: 'a', onUnauthorized: () => reports++ });
    expect(reports).to.equal(1);
    expect(await use({ token: 'b' })).to.deep.equal(['/']);
  });

  it('do not reach the dead-letter sink in the query or the fragment of its URL', async () => {
    const { requests } = await afterAnswer({ status: 400 }, {}, { sink: { uri: 'http://me:pw@sink/in?token=a#b' } });
    expect(requests[0].endpoint.path).to.equal('/in?token=a');
    expect(requests[1].event.attributes.knativeerrordest).to.equal('http://sink/in');
  });

  for (const [what, credentials, uri, body, isWithheld] of [
    ['any answer to a request with headers', key('a'), 'http://sink/', 'no', true],
    ['an answer that repeats the token', { token: TOKEN }, 'http://sink/', `bad ${TOKEN.slice(0, 25)}`, true],
    ['an answer that repeats Basic credentials', {}, 'http://me:pw@sink/', `Basic ${btoa('me:pw')}`, true],
    ['an answer that repeats the query', {}, 'http://sink/?key=a%2Fb', 'no route for /?key=a%2Fb', true],
    ['an answer that repeats a value of the query', {}, 'http://sink/?v=1&key=s3%2Fcret', 'bad key s3/cret', true],
    ['another answer to a request with a query', {}, 'http://sink/?v=1&key=s3cret', 'error 1', false],
    ['another answer to a request with a token', { token: TOKEN }, 'http://sink/', 'no such type', false],
  ] as const) {
    it(`${isWithheld ? 'keep' : 'do not keep'} ${what} from the dead-letter sink`, async () => {
      const { requests } = await afterAnswer({ status: 400, body: Buffer.from(body) }, credentials, { sink: { uri } });
      expect(atob(requests[1].event.attributes.knativeerrordata)).to.include(isWithheld ? 'withheld' : body);
    });
  }
});

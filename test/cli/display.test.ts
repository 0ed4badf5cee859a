import { expect } from 'chai';
import { until } from '../support/wait.ts';
import { start } from './program.ts';

const BINARY = { 'ce-specversion': '1.0', 'ce-id': '7', 'ce-source': '/s', 'ce-type': 't' };
const STRUCTURED = { 'content-type': 'application/cloudevents+json; charset=utf-8' };
const envelope = (members: string) => `{"specversion":"1.0","id":"7",${members},"source":"/s","type":"t"}`;

describe('display', () => {
  let display: ReturnType<typeof start>;
  let url: string;

  before(async () => {
    display = start(['display', '--address', '127.0.0.1:0']);
    url = await until(() => /^Listening on (\S+)\n$/.exec(display.output.stderr)?.[1]);
  });

  after(async () => {
    display.child.kill('SIGINT');
    expect((await display.ended).code).to.equal(0);
  });

  const post = (headers: Record<string, string>, body: string) => fetch(url, { method: 'POST', headers, body });

  async function shown(headers: Record<string, string>, body: string) {
    display.output.stdout = '';
    expect((await post(headers, body)).status).to.equal(202);
    await until(() => display.output.stdout.endsWith('\n\n'));
    return display.output.stdout;
  }

  it('prints a binary event with its body as it was sent', async () => {
    const headers = { ...BINARY, 'ce-time': '2030-01-01T00:00:00Z', 'ce-team': 'a b', 'content-type': 'text/plain' };
    expect(await shown(headers, 'one\n\x1b[2Jtwo')).to.equal(
      '2030-01-01T00:00:00Z  t  /s\n  id=7  datacontenttype=text/plain  team="a b"\n  one\n  \\u001b[2Jtwo\n\n',
    );
  });

  for (const [members, body] of [
    ['"data": {"data": [12345678901234567890, "},\\""]}', '{"data": [12345678901234567890, "},\\""]}'],
    ['"data":1.50', '1.50'],
    ['"data":"é"', 'é'],
    ['"data_base64":"aGk="', 'hi'],
  ]) {
    it(`prints a structured event with ${members}`, async () => {
      expect(await shown(STRUCTURED, envelope(members!))).to.equal(`t  /s\n  id=7\n  ${body}\n\n`);
    });
  }

  for (const [headers, body, status, reason] of [
    [{ ...BINARY, 'ce-id': '' }, '', 400, 'it lacks ce-id'],
    [STRUCTURED, '{"id":"1"}', 400, 'it lacks specversion, source, type'],
    [STRUCTURED, '{', 400, 'JSON'],
    [STRUCTURED, 'null', 400, 'no JSON object'],
    [BINARY, 'x'.repeat(8 * 2 ** 20 + 1), 413, 'larger than 8 MiB'],
  ] as const) {
    it(`answers ${status}: ${reason}`, async () => {
      const response = await post(headers, body);
      expect(response.status).to.equal(status);
      expect(await response.text()).to.include(reason);
    });
  }
});

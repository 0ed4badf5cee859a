import { expect } from 'chai';
import { until } from '../support/wait.ts';
import { cli, configMap, documents, events, lines, source, start } from './program.ts';

const render = (objects: object[], ...args: string[]) => cli(['render', '-f', '-', ...args], documents(...objects));

describe('render', () => {
  it('gives the same bodies for both engines over one ConfigMap', async () => {
    const using = (name: string, messageTemplate: string) =>
      source(name, { messageTemplate, configMapRef: { name: 'c' } });
    const objects = [configMap('c', { name: 'Ada' }), using('a', 'Hello {{name}}'), using('b', 'Hello {{.name}}')];
    const { stdout } = await render(objects, '--count', '1', '-o', 'json');
    expect(events(stdout).map(({ data }) => data)).to.eql(['Hello Ada', 'Hello Ada']);
  });

  it('honours schedules and bounds, and says which sources have no events', async () => {
    const startAt = '2130-01-01T00:00:00Z';
    const objects = [
      source('cron', { schedule: '0 9 * * *', timezone: 'Asia/Tokyo', startAt: '2130-01-01T01:00:00Z', count: 2 }),
      source('window', { interval: '1h', startAt, endAt: '2130-01-01T01:30:00Z' }),
      source('paused', { suspend: true }),
      source('over', { endAt: '2001-01-01T00:00:00Z' }),
    ];
    const { code, stdout, stderr } = await render(objects, '--count', '9', '-o', 'json');
    expect(events(stdout).map(({ time }) => time.slice(0, 13))).to.eql([
      '2130-01-02T00',
      '2130-01-03T00',
      '2130-01-01T00',
      '2130-01-01T01',
    ]);
    expect(lines(stderr)).to.eql([
      'default/paused has no events: it is suspended',
      'default/over has no events: no tick is left before its endAt, 2001-01-01T00:00:00.000Z',
    ]);
    expect(code).to.equal(0);
  });

  it('shows what is ahead of a source that started long ago', async () => {
    const beforeMs = Date.now();
    const { stdout } = await render([source('a', { interval: '1s', startAt: '2001-01-01T00:00:00Z' })], '-o', 'json');
    const [first] = events(stdout);
    expect(Date.parse(first.time)).to.be.at.least(beforeMs);
    expect(Date.parse(first.time)).to.equal(Date.parse('2001-01-01T00:00:00Z') + first.sequence * 1000);
  });

  it('keeps a JSON body on one line, with its digits, and with control characters escaped', async () => {
    const messageTemplate = '{\r\n\t"big": 12345678901234567890.10,\n  "text": "a  \x9b\u202e"\n}\n';
    const { stdout } = await render([source('a', { messageTemplate })], '--count', '1', '-o', 'json');
    expect(stdout).to.include('"data":{"big": 12345678901234567890.10,"text": "a  \\u009b\\u202e"}}\n');
    expect(events(stdout)[0]).to.include({ specversion: '1.0', datacontenttype: 'application/json' });
  });

  it('tells of a tick that does not render, shows the others, and fails', async () => {
    const { code, stdout, stderr } = await render([source('a', { messageTemplate: '{{div 6 (sub 1 sequence)}}' })]);
    expect(stdout.match(/^ {2}-?6$/gm)).to.eql(['  6', '  -6']);
    expect(stderr).to.include('default/a: spec.messageTemplate: event 1 did not render');
    expect(code).to.equal(1);
  });

  it('streams a count that no memory could hold, and ends quietly when the reader leaves', async () => {
    const { child, output, ended } = start(['render', '-f', 'examples/hello.yaml', '--count', '1000000000000']);
    await until(() => output.stdout.includes('this is event 100\n'));
    child.stdout.destroy();
    expect(await ended).to.include({ code: 0, stderr: '' });
  });
});

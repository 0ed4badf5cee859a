// What PingSource sends is taken from makeEvent in Knative Eventing's pkg/adapter/mtping/runner.go, and the meaning of
// its schedules from the parser of robfig/cron.
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect } from 'chai';
import fc from 'fast-check';
import { parseAllDocuments } from 'yaml';
import { ManifestFile } from '../../src/runtime/manifests/files.ts';
import { valuesOf } from '../../src/runtime/manifests/yaml-values.ts';
import { useScratch } from '../support/scratch.ts';
import { cli, documents, events, lines, REF } from './program.ts';

const TYPE = { apiVersion: 'sources.knative.dev/v1', kind: 'PingSource' };
const ping = (name: string, spec: object, metadata: object = {}) => ({
  ...TYPE,
  metadata: { name, namespace: 'shop', ...metadata },
  spec: { schedule: '0 2 * * *', sink: { ref: REF }, ...spec },
});
const convert = (input: string, ...args: string[]) => cli(['convert', '-f', '-', ...args], input);
const read = (text: string): any[] => Array.from(valuesOf(new ManifestFile('', text)), ({ value }) => value);

const pieces = fc.constantFrom(
  '{',
  '{{',
  '}}',
  '`',
  '\\',
  '"',
  "'",
  ' ',
  '\n',
  '\r',
  '\0',
  'é',
  '\ufeff',
  '\u2028',
  '#',
  'a',
);
const BODIES: { data?: string; dataBase64?: string; contentType?: string }[] = [
  {},
  { contentType: 'application/json' },
  { data: '{"a": 1}' },
  { data: '{"a": "{{name}}", "b": {"c": 1.50}}', contentType: 'application/json' },
  { data: '\n {"a": 1}\n', contentType: 'application/json' },
  { data: 'a={{b}}&c', contentType: 'application/x-www-form-urlencoded' },
  { data: '<a>{{b}}</a>', contentType: 'text/xml' },
  { data: 'yes', contentType: 'text/plain' },
  { dataBase64: '/wCA\nAQ==', contentType: 'image/png' },
  { dataBase64: 'eyJhIjogMX0=' },
  ...fc.sample(fc.array(pieces, { minLength: 1 }), { seed: 1, numRuns: 60 }).map((parts) => ({ data: parts.join('') })),
];

const COMMENTED = `# The first.
apiVersion: sources.knative.dev/v1
kind: PingSource
metadata:
  name: a
  labels: {paid: "yes"}
spec:
  # Often.
  schedule: "@every 90s" # or so
  contentType: text/plain
  data: |
    Hello {{name}}
  sink:
    uri: http://127.0.0.1/
`;
const OTHER = '---\n# Untouched.\napiVersion:   v1\nkind: ConfigMap\ndata: { a: yes,  b: "\u202e" }\n\n';

describe('convert', () => {
  const scratch = useScratch();

  it("gives sources whose sink receives PingSource's type, source, content type and bytes", async () => {
    const received = new Map<string, object>();
    const server = createServer((request, response) => {
      void buffer(request).then((body) => {
        const { 'ce-type': type, 'ce-source': source, 'ce-team': team, 'content-type': contentType } = request.headers;
        received.set(String(source), { type, team, contentType, body });
        response.end();
      });
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const sink = { uri: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
    const common = { schedule: '@every 1h', sink, ceOverrides: { extensions: { team: '{{a}}' } } };
    const converted = await convert(
      documents(...BODIES.map((body, index) => ping(`p${index}`, { ...common, ...body }, { uid: 'stored' }))),
    );
    const oneShots = read(converted.stdout).map((source) => ({ ...source, spec: { ...source.spec, count: 1 } }));
    await cli(['run', '-f', '-'], documents(...oneShots)).finally(() => server.close());

    expect(converted).to.include({ code: 0, stderr: `Converted ${BODIES.length} PingSources\n` });
    for (const [index, { data = '', dataBase64, contentType }] of BODIES.entries()) {
      const body = dataBase64 ? Buffer.from(dataBase64, 'base64') : Buffer.from(data);
      expect(received.get(`/apis/v1/namespaces/shop/pingsources/p${index}`), JSON.stringify(BODIES[index])).to.eql({
        type: 'dev.knative.sources.ping',
        team: '{{a}}',
        contentType: body.length > 0 ? contentType : undefined,
        body,
      });
    }
  });

  it('keeps the times of a schedule', async () => {
    // January 5, 2030 is a Saturday.
    const cases: [object, string][] = [
      [{ schedule: undefined }, '05T12:01:00 05T12:02:00'],
      [{ schedule: '0 9 * * *', timezone: 'Asia/Tokyo' }, '06T00:00:00 07T00:00:00'],
      [{ schedule: 'CRON_TZ=Asia/Tokyo @daily', timezone: '' }, '05T15:00:00 06T15:00:00'],
      [{ schedule: '@midnight', timezone: 'Local' }, '06T00:00:00 07T00:00:00'],
      [{ schedule: '0 12 * * ? *' }, '05T12:12:00 05T13:12:00'],
      [{ schedule: '0 0 ? * 1/2' }, '07T00:00:00 09T00:00:00'],
      [{ schedule: '0 0 */10 * MON' }, '07T00:00:00 11T00:00:00'],
      [{ schedule: '@every 1500ms', timezone: 'Asia/Tokyo' }, '05T12:00:01 05T12:00:02'],
    ];
    const { stdout } = await convert(documents(...cases.map(([spec], index) => ping(`p${index}`, spec))));
    const rendered = await cli(
      ['render', '-f', '-', '--at', '2030-01-05T12:00:01Z', '--count', '2', '-o', 'json'],
      stdout,
    );
    const times = events(rendered.stdout).map(({ time }) => time.slice(8, 19));
    expect(times).to.eql(cases.flatMap(([, expected]) => expected.split(' ')));
  });

  it('rewrites files in place, with their comments, line ends and other documents', async () => {
    const path = join(scratch.dir, 'a.yaml');
    writeFileSync(path, (OTHER + '---\n' + COMMENTED + OTHER).replaceAll('\n', '\r\n'));
    const [inPlace, printed] = await Promise.all([
      cli(['convert', '-f', scratch.dir, '--in-place', '-n', 'shop']),
      convert(readFileSync(path, 'utf8'), '-n', 'shop'),
    ]);
    const expected = COMMENTED.replace('sources.knative.dev/v1', 'samples.knative.dev/v1alpha1')
      .replace('PingSource', 'SampleSource')
      .replace('schedule: "@every ', 'interval: "')
      .replace('data: |\n    Hello {{', 'messageTemplate: |\n    Hello {{`{{`}}')
      .concat('  eventType: dev.knative.sources.ping\n  eventSource: /apis/v1/namespaces/shop/pingsources/a\n')
      .concat('  templateEngine: go\n');
    expect(inPlace).to.eql({ code: 0, stdout: '', stderr: 'Converted 1 PingSource\n' });
    expect(printed.stdout).to.equal((OTHER + '---\n' + expected + OTHER).replaceAll('\n', '\r\n'));
    expect(readFileSync(path, 'utf8')).to.equal(printed.stdout);
  });

  for (const [field, entry] of Object.entries({ patches: { path: './a.yaml' }, patchesStrategicMerge: 'a.yaml' })) {
    it(`leaves a file in a kustomization's ${field} alone, since defaults in it would override the base`, async () => {
      const dir = join(scratch.dir, field);
      mkdirSync(dir);
      const patch = JSON.stringify(ping('a', { schedule: '0 4 * * *' }));
      writeFileSync(join(dir, 'a.yaml'), patch);
      writeFileSync(join(dir, 'b.yaml'), JSON.stringify(ping('b', {})));
      writeFileSync(join(dir, 'kustomization.yaml'), JSON.stringify({ resources: ['b.yaml'], [field]: [entry] }));
      const { code, stderr } = await cli(['convert', '-f', dir, '--in-place']);
      expect(readFileSync(join(dir, 'a.yaml'), 'utf8')).to.equal(patch);
      expect(stderr).to.include('a: not converted: it is a kustomize patch').and.include('Converted 1 PingSource');
      expect(code).to.equal(1);
    });
  }

  it('finds the kustomization above a file that is given alone', async () => {
    const dir = join(scratch.dir, 'overlay');
    mkdirSync(join(dir, 'parts'), { recursive: true });
    const text = JSON.stringify(ping('a', {}));
    for (const name of ['patch', 'whole']) writeFileSync(join(dir, 'parts', `${name}.yaml`), text);
    const kustomization = { resources: ['parts/whole.yaml'], patches: [{ path: 'parts/patch.yaml' }] };
    writeFileSync(join(dir, 'Kustomization'), JSON.stringify(kustomization));
    const [patch, whole] = await Promise.all(
      ['patch', 'whole'].map((name) => cli(['convert', '-f', join(dir, 'parts', `${name}.yaml`)])),
    );
    expect(patch).to.include({ code: 1, stdout: text });
    expect(patch!.stderr).to.include('a: not converted: it is a kustomize patch');
    expect(whole).to.include({ code: 0, stderr: 'Converted 1 PingSource\n' });
  });

  it('gives eventSource the namespace and the name that kustomize gives the PingSource', async () => {
    const kustomizations = {
      one: { resources: ['../one-base'], namespace: 'prod', namePrefix: 'x-' },
      'one-base': { resources: ['a.yaml'], namespace: 'base', namePrefix: 'y-', nameSuffix: '-z' },
      two: { resources: ['a.yaml'], namespace: 'two' },
      'two-prod': { resources: ['../two'], namespace: 'prod' },
      'two-test': { bases: ['../two'], nameSuffix: '-test' },
      circle: { resources: ['a.yaml', '.'], namespace: 'round' },
    };
    const dir = join(scratch.dir, 'apps');
    for (const [name, kustomization] of Object.entries(kustomizations)) {
      mkdirSync(join(dir, name), { recursive: true });
      writeFileSync(join(dir, name, 'kustomization.yaml'), JSON.stringify(kustomization));
    }
    const files = ['one-base', 'two', 'circle'].map((name) => join(dir, name, 'a.yaml'));
    for (const file of files) writeFileSync(file, JSON.stringify(ping('a', {}, { namespace: undefined })));
    const { code, stderr } = await cli(['convert', '--in-place', '-R', '-f', dir]);
    expect(files.map((file) => JSON.parse(readFileSync(file, 'utf8')).spec.eventSource)).to.eql([
      '/apis/v1/namespaces/prod/pingsources/x-y-a-z',
      '/apis/v1/namespaces/prod/pingsources/a',
      '/apis/v1/namespaces/round/pingsources/a',
    ]);
    expect(lines(stderr)).to.have.length(2);
    expect(stderr).to.match(
      /a: in \S+two-test, patch eventSource to \/apis\/v1\/namespaces\/two\/pingsources\/a-test\n/,
    );
    expect(code).to.equal(0);
  });

  it('prints several files as YAML documents, of which kubectl reads every one', async () => {
    const [json, yaml] = [join(scratch.dir, 'from-jq.json'), join(scratch.dir, 'plain.yaml')];
    writeFileSync(json, ['b', 'c'].map((name) => JSON.stringify(ping(name, {}))).join('\n'));
    writeFileSync(yaml, COMMENTED);
    const { stdout } = await cli(['convert', '-f', json, yaml]);
    expect(stdout).to.match(/^---\n/);
    expect(parseAllDocuments(stdout).map((each) => each.getIn(['metadata', 'name']))).to.eql(['b', 'c', 'a']);
  });

  it('names each default that would override a base, if nothing tells whether it is given a patch', async () => {
    const body = { data: 'a', contentType: 'text/plain' };
    const specs = [{}, { data: 'a' }, { ...body, schedule: undefined }, body];
    const { stderr } = await convert(documents(...specs.map((spec) => ping('a', spec))));
    const named = lines(stderr).map(
      (line) => /defaults were written for (.*); if it is a kustomize patch/.exec(line)?.[1],
    );
    expect(named).to.eql(['messageTemplate, contentType', 'contentType', 'schedule', undefined]);
  });

  it('refuses a namespace that no cluster could have, such as an empty one', async () => {
    for (const result of await Promise.all(['', 'Shop'].map((namespace) => convert(COMMENTED, '-n', namespace)))) {
      expect(result).to.include({ code: 1, stdout: '' });
      expect(result.stderr).to.match(/^sample-source: --namespace: /);
    }
  });

  it('does not guess a namespace in place, so that a second run with -n gives the right source', async () => {
    const path = join(scratch.dir, 'no-namespace.yaml');
    writeFileSync(path, COMMENTED);
    const { code, stderr } = await cli(['convert', '-f', path, '--in-place']);
    await cli(['convert', '-f', path, '--in-place', '-n', 'shop']);
    expect(readFileSync(path, 'utf8')).to.include('/namespaces/shop/pingsources/a');
    expect(stderr).to.include('a: not converted: it names no namespace');
    expect(code).to.equal(1);
  });

  it("takes a list from kubectl get, leaves out the cluster's fields, and keeps JSON as JSON", async () => {
    const annotations = { 'sources.knative.dev/creator': 'ada', team: 'a' };
    const item = { ...ping('a', {}, { uid: 'u', resourceVersion: '1', annotations }), status: { sinkUri: 'x' } };
    const { stdout } = await convert(JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [item] }, null, 2));
    const [source] = JSON.parse(stdout).items;
    expect(source).to.have.keys('apiVersion', 'kind', 'metadata', 'spec');
    expect(source.metadata).to.eql({ name: 'a', namespace: 'shop', annotations: { team: 'a' } });
  });

  it('writes nothing if an alias would carry the conversion into another object', async () => {
    const path = join(scratch.dir, 'aliased.yaml');
    const item = JSON.stringify(ping('a', {})).replace('"PingSource"', ' &kind PingSource');
    const text = `kind: List\nitems:\n- ${item}\n- {kind: ConfigMap, data: {kind: *kind}}\n`;
    writeFileSync(path, text);
    const { code, stderr } = await cli(['convert', '-f', path, '--in-place']);
    expect(stderr).to.include('would change another object, so nothing was written');
    expect([code, readFileSync(path, 'utf8')]).to.eql([1, text]);
  });

  it('says so when it finds nothing to convert', async () => {
    const dir = join(scratch.dir, 'nothing');
    mkdirSync(dir);
    writeFileSync(join(dir, 'a.yaml'), OTHER);
    const [piped, folder] = await Promise.all([convert(OTHER), cli(['convert', '-f', dir, '--in-place'])]);
    expect(piped).to.eql({ code: 0, stdout: OTHER, stderr: 'Found no PingSource in 1 file\n' });
    expect(folder.stderr).to.equal('Found no PingSource in 1 file; -R reads subfolders\n');
  });

  it('writes out aliases that would carry one source into another', async () => {
    const item = (name: string, spec: string) => `- metadata: {name: ${name}, namespace: shop}\n  spec: ${spec}\n`;
    const spec = `{<<: &spec {schedule: '@daily', data: 'yes', sink: {uri: 'http://127.0.0.1/'}}}`;
    const list = `apiVersion: ${TYPE.apiVersion}\nkind: PingSourceList\nitems:\n${item('a', spec)}${item('b', '*spec')}`;
    const { stdout, stderr } = await convert(list);
    expect(stderr).to.include('its comments are lost');
    const rendered = await cli(['render', '-f', '-', '--count', '1'], stdout);
    expect(rendered.stdout).to.match(/pingsources\/a\n.*\n {2}yes\n[^]*pingsources\/b\n.*\n {2}yes\n/);
  });

  it('names whatever needs a hand, and leaves alone what it cannot convert', async () => {
    const cases: [object, string][] = [
      [
        ping('a', { sink: { ref: { ...REF, namespace: 'hub' } } }),
        'Service hub/event-display with samples.knative.dev/allow-from=shop',
      ],
      [ping('b', {}, { namespace: undefined }), 'give the real one with -n'],
      [ping('c', { ceOverrides: { extensions: { off: '50%' } } }), 'structured mode'],
      [{ ...ping('oidc', {}), status: { sinkAudience: 'broker/shop/default' } }, 'its OIDC tokens'],
      [{ kind: 'EventPolicy', spec: { from: [{ ref: { ...TYPE, name: 'a' } }] } }, 'refers to PingSource'],
      [ping('d', { sink: undefined }), 'not converted: it has no sink'],
      [ping('e', { data: 'x'.repeat(70_000) }), 'not converted: spec.messageTemplate'],
      [ping('f', { ceOverrides: { extensions: { sequence: '1' } } }), 'not converted: spec.ceOverrides'],
      [ping('g', { data: 5 }), 'not converted: spec.data: must be a string'],
      [ping('', {}, { name: null }), ' PingSource: not converted: it has no name'],
    ];
    const { code, stdout, stderr } = await convert(documents(...cases.map(([object]) => object)));
    for (const [index, [, note]] of cases.entries()) {
      const notes = lines(stderr).filter((line) => line.startsWith(`stdin:${index + 1}:`));
      expect(notes.join()).to.include(note);
    }
    expect(stdout.endsWith(documents(...cases.slice(4).map(([object]) => object)))).to.equal(true);
    expect(stderr).to.include('Converted 4 PingSources\nsample-source: 5 PingSources must be converted by hand');
    expect(code).to.equal(1);
  });

  it('writes nothing if a document is malformed', async () => {
    expect(await convert(`${COMMENTED}---\nname: {{ .Values.name }}\n`)).to.include({ code: 1, stdout: '' });
  });
});

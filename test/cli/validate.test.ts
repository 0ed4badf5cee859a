import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { cli, configMap, documents, lines, source } from './program.ts';

const validate = (input: string | Buffer, ...args: string[]) => cli(['validate', '-f', '-', ...args], input);
const greeter = (name: string, metadata = {}) =>
  source(name, { configMapRef: { name: 'words' }, messageTemplate: '{{word}}' }, metadata);

const MANY_FAULTS = `apiVersion: v1
kind: ConfigMap
metadata: {name: words}
data: {word: yes}
---
broken: {{word}}
---
apiVersion: samples.knative.dev/v1alpha1
kind: SampleSource
metadata:
  name: block
spec:
  intervall: 1s
  sink: {uri: "http://127.0.0.1/"}
  configMapRef: {name: words}
  messageTemplate: |
    one {{word}}
    two {{upper wrod}}
---
apiVersion: samples.knative.dev/v1alpha1
kind: SampleSource
metadata: {name: quoted}
spec:
  suspend: maybe
`;

const FAULTS: [object, string][] = [
  [source('a', { intervall: '1s' }), 'spec.intervall: unknown field; did you mean "interval"?'],
  [
    source('b', { variables: [{ name: 'v', value: '', fromat: 'uri' }] }),
    'spec.variables[0].fromat: unknown field; did',
  ],
  [{ ...source('c'), interval: '1s' }, 'interval: unknown field; does it belong under spec?'],
  [source('d', {}, { lables: {} }), 'metadata.lables: unknown field; did you mean "labels"?'],
  [source('e', {}, { labels: { a: 1 } }), 'metadata.labels.a: must be a string'],
  [source('f', {}, { labels: { 'a/b/c': '' } }), 'metadata.labels.a/b/c: invalid key'],
  [source('g', {}, { namespace: 'a.b' }), 'metadata.namespace: must be a valid dns1123Label: must not contain dots'],
  [source('ping', { data: 'hi' }), "spec.data: unknown field; PingSource's data is messageTemplate here"],
  [source('Upper'), 'metadata.name: must be a valid dns1123Subdomain: a lowercase RFC 1123 subdomain'],
  [source('', {}, { name: undefined }), 'metadata.name: is required'],
  [source('a'), 'metadata.name: SampleSource default/a is already defined at stdin:1:5'],
  [{ ...source('h'), kind: 'SampelSource' }, 'kind: "SampelSource" is unknown; did you mean "SampleSource"?'],
  [{ ...source('i'), apiVersion: 'v1' }, 'apiVersion: "v1" is unknown; did you mean "samples.knative.dev/v1alpha1"?'],
  [{ ...source('j'), spec: undefined }, 'spec: is required'],
  [
    source('k', { sink: { uri: 'http://me:pw@web' }, headers: [{ name: 'Authorization', value: 'x' }] }),
    'spec.headers[0].name: Authorization is already used',
  ],
  [source('l', { variables: [{ name: 'v' }] }), 'spec.variables[0]: "v" has no value'],
  [source('m', { messageTemplate: '{"a": }' }), 'spec.messageTemplate: the rendered body is not valid JSON'],
  [greeter('n'), 'spec.configMapRef.name: ConfigMap default/words is not among the files'],
  [configMap('o', { 'a b': '' }), 'data.a b: invalid key'],
  [configMap('o', {}), 'metadata.name: ConfigMap default/o is already defined'],
  [configMap('p', { big: 'x'.repeat(2 ** 20 + 1) }), 'data: must be at most 1 MiB'],
  [{ ...configMap('q', {}), binaryData: { a: '!' } }, 'binaryData.a: '],
  [{ ...configMap('r', {}), kind: 'Configmap' }, 'kind: "Configmap" is unknown'],
  [{ apiVersion: 'v1' }, 'kind: is required'],
  [[], 'a manifest must be a map'],
];

describe('validate', () => {
  it('tells every fault of every document at its place, and render and run refuse in the same words', async () => {
    const [validated, ...others] = await Promise.all(
      ['validate', 'render', 'run'].map((command) => cli([command, '-f', '-'], MANY_FAULTS)),
    );
    expect(lines(validated!.stderr)).to.eql([
      'stdin:4:8: data.word: must be a string; put it in quotes',
      'stdin:6:10: invalid YAML: a key must be text; a template that starts with {{ needs quotes around it',
      'stdin:13:3: spec.intervall: unknown field; did you mean "interval"?',
      'stdin:16:3: spec.messageTemplate: line 2, column 13: variable "wrod" is not defined; did you mean "word"?',
      'stdin:23:1: spec.sink: is required',
      'stdin:24:3: spec.suspend: must be a boolean',
      'sample-source: found 6 faults',
    ]);
    expect(validated).to.include({ code: 1, stdout: '' });
    expect(others).to.eql([validated, validated]);
  });

  describe('names the field and the cause', () => {
    let told: string[];
    before(async () => (told = lines((await validate(documents(...FAULTS.map(([object]) => object)))).stderr)));

    for (const [index, [, message]] of FAULTS.entries()) {
      it(message, () => {
        const onItsLine = told.filter((line) => line.startsWith(`stdin:${index + 1}:`));
        expect(onItsLine).to.have.length(1);
        expect(onItsLine[0]).to.include(`: ${message}`);
      });
    }
  });

  it('tells the syntax errors of templates whose variables are missing, and nothing of their names', async () => {
    const configMapRef = { name: 'words' };
    const { stderr } = await validate(
      documents(
        source('a', { configMapRef, messageTemplate: '{{#if word}}', eventSubject: '{{word}}' }),
        source('b', { variables: [{ name: 'word' }], eventSubject: '{{if\u00a0.word}}{{end}}' }),
      ),
    );
    expect(lines(stderr).map((line) => line.split(': ')[1])).to.eql([
      'spec.configMapRef.name',
      'spec.messageTemplate',
      'spec.variables[0]',
      'spec.eventSubject',
      'found 4 faults',
    ]);
    expect(stderr).to.include('unexpected "\\u00a0"');
  });

  it('prints warnings at their place, and still passes', async () => {
    const { code, stderr } = await validate(documents(source('a', { ceOverrides: { extensions: { n: '{{id}}' } } })));
    expect(stderr).to.match(/^stdin:1:\d+: warning: spec.ceOverrides.extensions.n: is sent as it is/);
    expect(code).to.equal(0);
  });

  it('opens a list whose kind is misspelt', async () => {
    const { stdout } = await validate(documents({ apiVersion: 'v1', kind: 'LIST', items: [source('a')] }));
    expect(stdout).to.equal('1 SampleSource is valid\n');
  });

  for (const [name, input, cause] of [
    ['numbers', documents(source('a', { variables: Array(1.3e6).fill(1) })), 'a document may have 1000000 tokens'],
    ['bad escapes', `a: "${'\\q'.repeat(1e6)}"`, 'a document may have 1000000 tokens'],
    ['malformed documents', '--- @\n'.repeat(1e6), 'stopped after 1000 faults'],
  ]) {
    it(`refuses over a million ${name} within a small heap`, async () => {
      const { code, stderr } = await cli(['validate', '-f', '-'], input, ['--max-old-space-size=256']);
      expect(stderr).to.include(cause);
      expect(code).to.equal(1);
    });
  }

  it('puts a manifest that names no namespace in that of --namespace', async () => {
    const input = documents(configMap('words', { word: 'hi' }), greeter('a', { namespace: 'shop' }));
    const [apart, together] = await Promise.all([validate(input), validate(input, '-n', 'shop')]);
    expect(apart.stderr).to.include('ConfigMap shop/words is not among the files, but default/words is');
    expect(together.code).to.equal(0);
  });

  it('fails when there is no SampleSource, and takes no other source for a misspelt one', async () => {
    const other = { ...source('a'), apiVersion: 'sources.knative.dev/v1alpha1', kind: 'CamelSource' };
    expect(await validate(documents(other))).to.include({
      code: 1,
      stderr: 'sample-source: found no SampleSource in 1 file\n',
    });
  });

  it('reads folders, lists, JSON, a BOM, CRLF and empty documents, and each file once', async () => {
    const folder = await mkdtemp(join(tmpdir(), 'sample-source-validate-'));
    const { apiVersion, kind: _, ...untyped } = greeter('b');
    const files = {
      'a.yml': `\ufeff---\n# nothing\n${documents(greeter('a'))}---\n`.replaceAll('\n', '\r\n'),
      'b.json': JSON.stringify({ apiVersion, kind: 'SampleSourceList', items: [untyped] }, null, '\t'),
      'notes.txt': 'not: [yaml',
      'deeper/c.yaml': documents({ ...source('c', {}, { uid: 'u', generation: 2 }), status: { anything: 1 } }),
    };
    const list = { apiVersion: 'v1', kind: 'List', items: [configMap('words', { word: 'hi' })] };
    try {
      await mkdir(join(folder, 'deeper'));
      for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);
      const [flat, deep] = await Promise.all([
        validate(documents(list), folder, '-f', join(folder, 'a.yml')),
        validate(documents(list), '-R', '-f', folder),
      ]);
      expect(flat).to.eql({ code: 0, stdout: '2 SampleSources are valid\n', stderr: '' });
      expect(deep.stdout).to.equal('3 SampleSources are valid\n');
    } finally {
      await rm(folder, { recursive: true });
    }
  });

  it('tries every row that a template takes in turn, and names the one that fails', async () => {
    const rows = `price\n${'4.50\n'.repeat(999)}free\n`;
    const shop = source('shop', {
      configMapRef: { name: 'prices' },
      variables: [{ name: 'rows', format: 'csv' }],
      messageTemplate: '{{printf "%.2f" (index .rows (mod .sequence (len .rows)) "price")}}',
    });
    const { code, stderr } = await validate(documents(configMap('prices', { rows }), shop));
    expect(stderr)
      .to.include('event 999 did not render')
      .and.include('"free" (while on row 1000 of "rows", line 1001)');
    expect(code).to.equal(1);
  });

  it('tries a stored source on the ticks that are to come', async () => {
    const spec = { messageTemplate: '{{if lt now.Year 2021}}{{fail "no rates for that year"}}{{end}}' };
    const { code } = await validate(documents(source('old', spec, { creationTimestamp: '2020-06-01T00:00:00Z' })));
    expect(code).to.equal(0);
  });

  it('refuses a file that is too large, or is not UTF-8', async () => {
    const [large, latin] = await Promise.all([
      validate('#'.repeat(17 * 2 ** 20)),
      validate(Buffer.from('a: é!', 'latin1')),
    ]);
    expect(large).to.include({ code: 1, stderr: 'sample-source: stdin: is larger than the limit of 16 MiB\n' });
    expect(latin.stderr).to.match(/stdin: .*utf-8/);
  });

  it('takes a List of 1,500 sources as kubectl prints them', async () => {
    const conditions = ['Ready', 'SinkProvided', 'Delivering'].map((type) => ({ type, status: 'True', reason: type }));
    const items = Array.from({ length: 1500 }, (_, index) => ({ ...source(`s${index}`), status: { conditions } }));
    const { stdout } = await validate(JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, null, 4));
    expect(stdout).to.equal('1500 SampleSources are valid\n');
  });

  it('takes 10,000 sources in one file', async () => {
    const sources = Array.from({ length: 10_000 }, (_, index) => greeter(`s${index}`));
    const { stdout } = await validate(documents(configMap('words', { word: 'hi' }), ...sources));
    expect(stdout).to.equal('10000 SampleSources are valid\n');
  });
});

import { expect } from 'chai';
import fc from 'fast-check';
import { parse } from 'yaml';
import { parseCsv } from '../../src/sample/event/csv.ts';
import { TemplateError } from '../../src/template/core/errors.ts';
import { bodyOf, refusalOf } from './messages.ts';

const yamlOf = (template: string, x: unknown, contentType = 'application/yaml') =>
  bodyOf(template, { x }, { contentType });

describe('a YAML body', () => {
  for (const [template, x] of [
    ['a: {{x}}', 'two words, [and] http://host/#more'],
    ['a: {{x}}\nb: {{x}}.5\nat: {{time}}', -3],
    ['a: {{x}}', 'true'],
    ['a: say {{x}}', 'no'],
    ["it's: {{x}} # it's \"{{x}}", 'say "hi"'],
    ['a: &{{x}} 1\nb: *{{x}}', 'name'],
    ['{{seed 1}}\na: [{{x}}, {b: {{x}}}]', 'word'],
    ['{{toJson x}}: {{toJson x}}\nb: [{{quote x}}]', 'a: "b"\n# c\0'],
    ['{ {{toJson x}}:{{toJson x}}, "b":{{toJson x}} }', 'a, b'],
    ['a: {{toPrettyJson x}}', { b: [1, null] }],
    ['a: {{squote x}}', 'b: c'],
    ['a: {{squote (repeat 500000 x)}}', 'ab'],
    ['a: |\n  Dear {{x}},\n  "{{x}}\nb: 1', 'it\'s: "#1"'],
    ['a: |{{nindent 2 x}}\nb: >-\n{{indent 4 x}}\n    more', 'one: 1\n\n  two\r\n'],
    ['a: |2\n{{indent 2 x}}', ' one\ntwo'],
    ['a:\n  {{- .x | nindent 2}}\n  d: {{.sequence}}', 'b: 1\nc: [2]'],
    ['a:\n  {{.x | indent 2 | trim}}\n  d: {{.sequence}}', 'b: 1\nc: [2]\n'],
    ['a:\n  {{.x | nindent 2 | trim}}\nd: |\n  {{.x | indent 2 | trim}} {{.x | quote}}', 'b: 1\nc: [2]\n'],
    ['a: {{printf "%8.2f" x}}', 3.5],
    ['{{x}}\n', 'a: 1\nb: 2'],
    ['a: {{{x}}}', '[b, c]'],
    ['a: {{`{{`}} b }}', ''],
  ] as const) {
    it(`has the bytes of a text body for ${JSON.stringify(template)}`, () => {
      expect(yamlOf(template, x)).to.equal(yamlOf(template, x, 'text/plain'));
    });
  }

  for (const [template, x, advice] of [
    ...['no', 'a: b', 'x # y', 'a\nb: c', '', '*a', '[a', '- a', '~'].map((x) => ['a: {{x}}', x, 'double quotes']),
    ['a: [{{x}}]', 'b, c', 'double quotes'],
    ['a: host:{{x}}', '', 'double quotes'],
    ["a: '{{x}}'", 'b\nc', 'double quotes'],
    ['a: 1 # {{x}}', 'b\nc: d', 'toJson'],
    ['a: |\n  {{x}}', 'b\nc: d', 'nindent'],
    ['a: |{{nindent 2 x}}', ' b\nc', '|2'],
    ['a: &{{x}} 1', 'b c', 'raw'],
    ['a: {{trim x}}', ' b: c', 'double quotes'],
    ['a: |\n    {{.x | indent 2 | trim}}', 'b\nc: d', 'nindent'],
    ['a: {{x}}', '  no', 'double quotes'],
    ['a:\n{{x}}: 1', '  b', 'double quotes'],
    ['{{indent 0 x}}\nc: {{x}}', 'a: b', 'double quotes'],
  ] as [string, string, string][]) {
    it(`refuses ${JSON.stringify(x)} in ${JSON.stringify(template)}`, () => {
      expect(refusalOf(() => yamlOf(template, x)).message)
        .to.include('YAML would misread')
        .and.include(advice);
    });
  }

  it('escapes a value inside quotes, under every YAML type', () => {
    for (const type of ['application/yaml', 'application/x-yaml', 'text/yaml; charset=utf-8', 'application/ld+yaml']) {
      expect(yamlOf(`a: "C:\\{{.x}}"\nb: '{{.x}}'`, `"it's"`, type)).to.equal(`a: "C:\\\\\\"it's\\""\nb: '"it''s"'`);
    }
  });

  it('names the tag and the row of the value that it refuses', () => {
    const { value: rows } = parseCsv('rows', 'id,country\n1,se\n2,no\n3,dk', ',');
    expect(refusalOf(() => yamlOf('{{range .x}}\n- {{.country}}: {{.id}}{{end}}', rows)).message).to.match(
      /^line 2, column 3: {{.country}} is "no", .* \(while on row 2 of "rows", line 3\)$/,
    );
  });

  it('refuses a body with too many tokens to read', () => {
    for (const piece of ['[', '- ', '? ', '&a ', 'a: "\n']) {
      const template = `{{raw (repeat 200000 ${JSON.stringify(piece)})}}{{.x}}`;
      expect(refusalOf(() => yamlOf(template, 'a')).message).to.include('too much work');
    }
  });

  describe('with any value', () => {
    const pieces = [
      ...'ab1 \t\n\r:#-?,[]{}&*!|>\'"%@`\\~é\x85\u2028\0'.split(''),
      ': ',
      ' #',
      '- ',
      '\n  ',
      '---',
      'no',
      '<<',
    ];
    const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 5 }).map((chosen) => chosen.join(''));
    const same = (x: string) => x;
    const trimmed = (x: string) => x.replaceAll('\r\n', '\n').trim();
    /** Unquoted, a value may also be one quoted string or JSON value. */
    const node = (x: string) => (/^["'[{]/.test(x) ? parse(x, { schema: 'failsafe' }) : x.trimEnd());

    for (const [template, expected] of [
      ['"{{x}}"', same],
      ["'{{x}}{{x}}'", (x) => x + x],
      ['{{toJson x}}', same],
      ['{{quote x}}', same],
      ['{{x}}', node],
      ['{{x}} # note', node],
      ['a {{x}}:{{x}}#b', (x) => `a ${x}:${x}#b`],
      ['[{{x}}, "{{x}}"]', (x) => [node(x), x]],
      ['{ k: {{x}} }', (x) => ({ k: node(x) })],
      ['\n      a{{x}}z: v', (x) => ({ [`a${x}z`]: 'v' })],
      ['v # {{x}}', () => 'v'],
      ['|-\n      {{x}}\n      end', (x) => `${x}\nend`.replaceAll('\r\n', '\n').replace(/\n {1,6}/g, '\n')],
      ['|-{{nindent 6 x}}\n      end', (x) => `${x}\nend`.replaceAll('\r\n', '\n')],
      ['|2-{{nindent 6 x}}', trimmed],
    ] as [string, (x: string) => unknown][]) {
      it(`reads back as written, or is refused, in ${JSON.stringify(template)}`, () => {
        let accepted = 0;
        const check = (x: string) => {
          let body: string;
          try {
            body = yamlOf(`list:\n  - before: 1\n    value: ${template}\n    after: "{{x}}"\n`, x);
          } catch (error) {
            if (error instanceof TemplateError && !/toJson|quote|^"/.test(template)) return;
            throw error;
          }
          accepted++;
          const { list, ...others } = parse(body, { schema: 'failsafe' });
          if (expected === trimmed) list[0].value = trimmed(list[0].value);
          expect([list, others]).to.deep.equal([[{ before: '1', value: expected(x), after: x }], {}]);
        };
        fc.assert(fc.property(texts, check), { seed: 1, numRuns: 400 });
        expect(accepted).to.be.above(20);
      });
    }
  });
});

import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { compileTemplate } from '../../src/template/template.ts';
import { refusalOf } from './messages.ts';

interface Case {
  template: string;
  output?: string;
  error?: 'parse' | 'execute';
}

const read = (path: string) => readFileSync(new URL(path, import.meta.url), 'utf8');
const { data, cases } = JSON.parse(read('../vectors/go-template.json')) as {
  data: Record<string, unknown>;
  cases: Case[];
};

/** Randomly generated templates over the same data, with what Go 1.26.3 made of each. */
const generated = read('fixtures/go-generated.jsonl')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line) as Case);

function check({ template, output, error }: Case) {
  const compile = () => compileTemplate(template, { engine: 'go' });
  if (error === 'parse') return expect(refusalOf(compile).line, template).to.be.at.least(1);
  const compiled = compile();
  if (error) return expect(refusalOf(() => compiled.render(data)).line, template).to.be.at.least(1);
  return expect(compiled.render(data), template).to.equal(output);
}

describe('Go templates', () => {
  it(`agree with Go on ${cases.length} vectors`, () => cases.forEach(check));

  it(`agree with Go on ${generated.length} generated cases`, () => generated.forEach(check));

  it('give the same output when the engine is detected', () => {
    // With nothing else to go by, `{{print}}` and `{{html}}` are Handlebars variables.
    const isAmbiguous = (template: string) => /^\[\{\{(print|html)\}\}/.test(template);
    for (const { template, output } of cases.filter((each) => !each.error && !isAmbiguous(each.template))) {
      expect(compileTemplate(template).render(data), template).to.equal(output);
    }
  });

  it('make a character of bytes that were cut apart and written side by side', () => {
    expect(compileTemplate('{{slice .s 0 1}}{{slice .s 1}} {{slice .s 0 2}}').render({ s: 'あ' })).to.equal(
      'あ \ufffd\ufffd',
    );
  });

  for (const [template, message] of [
    ['a\n 🚀{{.nmae}}', 'line 2, column 5: variable "nmae" is not defined; did you mean "name"?'],
    ['{{.app.version}}', 'line 1, column 3: variable "app" is not defined; did you mean {{index . "app.version"}}?'],
    ['{{.app-name}}', 'line 1, column 7: unexpected "-" in a Go action; use index, as in {{index . "app-name"}}'],
    ['x\n{{range .items}}', 'line 2, column 3: this {{range}} has no {{end}}'],
    ['{{eq .port 8080}}', 'line 1, column 3: eq: cannot compare string with int'],
    ['Hello {{.name}', 'line 1, column 7: this action is not closed with }}'],
  ] as const) {
    it(`explain ${JSON.stringify(template)}`, () => {
      expect(refusalOf(() => compileTemplate(template).render(data)).message).to.equal(message);
    });
  }
});

import { expect } from 'chai';
import { compileTemplate } from '../../src/template/template.ts';
import { refusalOf } from './messages.ts';

const TEMPLATES = {
  handlebars: [
    'no tags',
    'Hello {{name}}',
    '{{uuid}} {{add 1 2}}',
    '{{title}} on {{date}}',
    '{{start}} to {{end}}',
    '{{range}} {{template}}',
    '{{range.min}} {{template.id}}',
    '{{upper title}}',
    '{{2fa}}',
    "{{pick 'a' 'b'}}",
    '{{[app.version]}} {{app-name}}',
    '{{lookup . "a"}}',
    '{{#each a}}{{.}}{{.}}{{/each}}',
    '{{default "$1 | .x" a}}',
    '{{name}} \\{{.a}} \\{{.b}}',
    '{{!-- {{.a}} {{.b}} {{.c}} --}}',
  ],
  go: [
    'Hello {{.name}}',
    '{{.名前}}',
    '{{upper .name}}',
    '{{range .x}}a{{end}}',
    '{{range 3}}a{{end}}',
    '{{if true}}a{{else}}b{{end}}',
    '{{index . "app-name"}}',
    '{{uuid}} {{uuid}} {{uuid}} {{.a}}',
    '{{now | date "2006"}}',
    '{{"literal"}} {{42}}',
    '{{printf "%d\\n" 1}}',
    '{{add 0x10 1}}',
    '{{/* note */}}',
    '{{- uuid -}}',
  ],
};

describe('engine detection', () => {
  for (const [engine, templates] of Object.entries(TEMPLATES)) {
    for (const template of templates) {
      it(`reads ${template} as ${engine}`, () => expect(compileTemplate(template).engine).to.equal(engine));
    }
  }

  for (const [template, message] of [
    ['{{if .a}}open', 'this {{if}} has no {{end}}'],
    ['{{#if a}}open', '"{{#if a}}" is never closed'],
    ['{{#if a}}x{{end}}', '"{{#if a}}" is never closed'],
    ['{{if a}}x{{/if}}', 'a block opens with {{#'],
    ['{{if a}}{{#a}}{{/a}}', 'if is a block: write {{#if'],
    ['{{.a | uper}}', 'did you mean "upper"? (in Go'],
    ['{{.a}} {{b}}', 'in Go, a variable has a leading dot'],
    ['{{$x}}', 'variable "$x" is not declared'],
    ['{{{.a}}}', 'in a Go action'],
  ] as const) {
    it(`gives ${template} the error of the engine it was meant for`, () => {
      expect(refusalOf(() => compileTemplate(template)).message).to.contain(message);
    });
  }

  it('gives way to a chosen engine', () => {
    expect(compileTemplate('{{"a"}}', { engine: 'handlebars' }).render({ a: 'variable' })).to.equal('variable');
    expect(refusalOf(() => compileTemplate('{{name}}', { engine: 'go' })).message).to.contain('function "name"');
  });
});

import { expect } from 'chai';
import fc from 'fast-check';
import Handlebars from 'handlebars';
import { compileTemplate } from '../../src/template/template.ts';
import { refusalOf } from './messages.ts';

const data = {
  name: 'World',
  'a b': 'spaced',
  blank: '',
  zero: 0,
  ratio: 0.5,
  yes: true,
  no: false,
  nothing: null,
  none: [],
  items: ['a', 'b', ''],
  grid: [[1, 2], [], [0]],
  labels: { tier: 'web', app: 'shop' },
  user: { name: 'Ann', roles: ['dev'] },
};

const render = (template: string) => compileTemplate(template, { engine: 'handlebars' }).render(data);

/** What a generated template may mention at some point in it, so that it never names a missing variable or prints a map. */
interface Place {
  depth: number;
  printable: string[];
  inLoop: boolean;
}

const ROOT_VALUES = ['name', '[a b]', 'blank', 'zero', 'ratio', 'yes', 'no', 'nothing', 'items', 'grid', 'items.[1]'];
const SUBJECTS = ['items', 'grid', 'labels', 'none', 'nothing', 'zero', 'user.roles'].map((path) => `@root.${path}`);

function templates({ depth, printable, inLoop }: Place): fc.Arbitrary<string> {
  const tilde = fc.constantFrom('', '', '', '~');
  const tag = (inside: fc.Arbitrary<string> | string) =>
    fc
      .tuple(tilde, typeof inside === 'string' ? fc.constant(inside) : inside, tilde)
      .map((parts) => `{{${parts.join('')}}}`);
  const sequence = (...parts: fc.Arbitrary<string>[]) => fc.tuple(...parts).map((texts) => texts.join(''));
  const optional = (part: fc.Arbitrary<string>) => fc.option(part, { nil: '', freq: 2 });

  const loopValues = inLoop ? ['@index', '@key', '@first', '@last'] : [];
  const paths = [...printable, ...loopValues, '@root.user.name', '@root.items.length'];
  const value = fc.constantFrom(...paths, 'lookup @root.items 0', 'lookup (lookup @root "user") "name"');
  const test = fc.constantFrom(
    ...paths,
    'absent',
    '@root.absent.deeper',
    '@root.zero includeZero=true',
    '""',
    '1',
    'null',
  );
  const choices = [
    fc.constantFrom('x', ' ', '\n', '  \n', '\r\n\t', '<&>', ' } ', '\\{{y}} ', '{{!-- }} --}}'),
    tag(value),
    // Not any value: the stock runtime adds up unescaped numbers that stand side by side.
    tag(fc.constantFrom('{@root.name}', '&@root.name')),
    tag('! note '),
  ];

  if (depth > 0) {
    const same = templates({ depth: depth - 1, printable, inLoop });
    const parameters = printable.filter((name) => /^[vk]\d$/.test(name));
    const inside = (names: string[], loops: boolean) =>
      templates({ depth: depth - 1, printable: [...parameters, ...names], inLoop: loops });
    const otherwise = optional(sequence(tag(fc.constantFrom('else', '^')), same));
    const elseIf = optional(sequence(tag(test.map((text) => `else if ${text}`)), same));
    const outer = printable.includes('name') && printable.includes('zero') ? ['../name'] : [];
    const each = fc.constantFrom(...SUBJECTS).map((subject) => `#each ${subject} as |v${depth} k${depth}|`);
    const eachBody = inside(['this', `v${depth}`, `k${depth}`, ...outer, ...(inLoop ? ['@../index'] : [])], true);
    choices.push(
      sequence(tag(test.map((text) => `#if ${text}`)), same, elseIf, elseIf, otherwise, tag('/if')),
      sequence(tag(test.map((text) => `#unless ${text}`)), same, otherwise, tag('/unless')),
      sequence(tag(each), eachBody, otherwise, tag('/each')),
      sequence(
        tag('#with @root.user'),
        inside(['name', './name', 'this.roles', ...outer], inLoop),
        otherwise,
        tag('/with'),
      ),
      fc.constantFrom('yes', 'no', 'zero', 'blank', 'nothing', 'none', 'items', 'user').chain((name) => {
        const opening = fc.constantFrom(`#@root.${name}`, `^@root.${name}`);
        return sequence(tag(opening), templates({ depth: 0, printable: parameters, inLoop }), tag(`/@root.${name}`));
      }),
    );
  }
  return fc.array(fc.oneof(...choices), { maxLength: 4 }).map((parts) => parts.join(''));
}

describe('Handlebars templates', () => {
  it('render as the stock library does, where no value needs escaping', () => {
    fc.assert(
      fc.property(templates({ depth: 3, printable: ROOT_VALUES, inLoop: false }), (template) => {
        expect(render(template)).to.equal(Handlebars.compile(template)(data));
      }),
      { seed: 1, numRuns: 600 },
    );
  });

  for (const [template, output] of [
    ['{"n":{"m":{{zero}}}}', '{"n":{"m":0}}'],
    ['{"n":{{{zero}}}}', '{"n":0}'],
    ['{"n":{{#if yes}}1{{else}}2{{/if}}}', '{"n":1}'],
    ['{{upper "}}}"}}}', '}}}}'],
    ['{{ratio}}{{ratio}}', '0.50.5'],
    ['{{labels}}', '{"app":"shop","tier":"web"}'],
    ['{{"a b"}} {{&name}}', 'spaced World'],
    ['{{{{raw}}}}{{name}}{{{{/raw}}}}', '{{name}}'],
    ['{{default "none" absent.deeper}} {{default "none" (lookup user "age")}}', 'none none'],
    ['{{add 9007199254740993 0}}', '9007199254740993'],
    ['{{eq "8080" 8080}} {{gt ratio 0}} {{eq "true" yes}} {{eq name 1}}', 'true true true false'],
    ['{{printf "%.1f %03d" 3 "7"}}', '3.0 007'],
  ] as const) {
    it(`render ${template}`, () => expect(render(template)).to.equal(output));
  }

  for (const [template, message] of [
    ['a\n{{nmae}}', 'line 2, column 3: variable "nmae" is not defined; did you mean "name"?'],
    ['{{upper nmae}}', 'line 1, column 9: variable "nmae" is not defined; did you mean "name"?'],
    ['{{#each absent}}{{/each}}', 'line 1, column 9: variable "absent" is not defined'],
    [
      '{{#each items}}{{name}}{{/each}}',
      'line 1, column 18: variable "name" is not defined; did you mean "@root.name"?',
    ],
    ['{{lookup user "nam"}}', 'line 1, column 1: variable "nam" is not defined; did you mean "name"?'],
    ['{{#each name}}{{/each}}', 'line 1, column 1: #each needs a list or a map, not text'],
    ['{{uper name}}', 'line 1, column 1: function "uper" is not defined; did you mean "upper"?'],
    ['{{upper name name}}', 'line 1, column 1: wrong number of arguments for upper'],
    ['{{upper name loud=true}}', 'line 1, column 14: upper has no option "loud"'],
    ['{{upper .name}}', 'line 1, column 9: a name with a leading dot is Go syntax'],
    ['{{#eq 1 1}}{{/eq}}', 'line 1, column 1: "eq" is not a block helper; write {{#if (eq …)}}'],
    ['{{!-- a\nb --}} {{#if yes}}', 'line 2, column 8: "{{#if yes}}" is never closed'],
    ['{{#if yes}}{{/each}}', 'line 1, column 4: {{#if}} is closed by {{/each}}'],
    ['Hello {{name}', 'line 1, column 7: this tag is not closed with }}'],
    ['{{> header}}', 'line 1, column 1: partials are not supported'],
    ['{{#> layout}}{{/layout}}', 'line 1, column 1: partials are not supported'],
    ['{{#*inline "a"}}{{/inline}}', 'line 1, column 1: decorators are not supported'],
    ['{{log name}}', 'line 1, column 1: function "log" is not defined'],
  ] as const) {
    it(`explain ${JSON.stringify(template)}`, () =>
      expect(refusalOf(() => render(template)).message).to.contain(message));
  }
});

// The expected values are what `kubectl label --local -o json` makes of the same text.
import { expect } from 'chai';
import { ManifestFile } from '../../../src/runtime/manifests/files.ts';
import { valuesOf } from '../../../src/runtime/manifests/yaml-values.ts';

function read(text: string) {
  const file = new ManifestFile('f', text);
  const values = Array.from(valuesOf(file), ({ value }) => value);
  return { values, faults: file.faults.join('\n') };
}

const MEANINGS: [string, ...unknown[]][] = [
  ['[y, yes, on, True, n, NO, Off, yEs, "yes"]', [true, true, true, true, false, false, false, 'yEs', 'yes']],
  ['[010, 08, 0x1F, 1_000, 1e3, .5, +1]', [8, 8, 31, 1000, 1000, 0.5, 1]],
  ['[1:30, 2030-01-01T00:00:00Z, 1.2.3, e2, ., 0x]', ['1:30', '2030-01-01T00:00:00Z', '1.2.3', 'e2', '.', '0x']],
  ['[1_000.5, 0O17, -0x1F, 0b11, 1.]', [1000.5, 15, -31, 3, 1]],
  // A commit's hash and a long hexadecimal key are too large for numbers, so `kubectl get` prints them without quotes.
  [`[1234e567, 0x${'F'.repeat(40)}, 0x_, 0b2]`, ['1234e567', `0x${'F'.repeat(40)}`, '0x_', '0b2']],
  ['[~, Null, !!str 5]', [null, null, '5']],
  ['{yes: 1, 010: 2, a: }', { true: 1, 8: 2, a: null }],
  [
    '[&b {a: 1, b: 2}, {<<: *b, a: 5}, {c: 5, <<: *b}]',
    [
      { a: 1, b: 2 },
      { a: 5, b: 2 },
      { a: 1, b: 2, c: 5 },
    ],
  ],
  ['{<<: [{a: 7}, {a: 1, b: 2}]}', { a: 7, b: 2 }],
  ['a: |\r\n  one\r\n  two\r\nb: x\r\n', { a: 'one\ntwo\n', b: 'x' }],
  ['# old Mac\ra: |\r  one\r  two\rb: x\r', { a: 'one\ntwo\n', b: 'x' }],
  ['{\r  "a": [\r    1,\r    "\\r"\r  ]\r}\r', { a: [1, '\r'] }],
  ["s:\n  a: 'x\ny\n\n z'\n  b: c\nt: d", { s: { a: 'x y\nz', b: 'c' }, t: 'd' }],
  ['s:\n  - a: "x\\\n\ty\n# k\nz"\n    b: c\n', { s: [{ a: 'xy # k z', b: 'c' }] }],
  ['s:\n  a: \'{\n  "n": {{n}}\n}\'\n  b: [",", ","]', { s: { a: '{ "n": {{n}} }', b: [',', ','] } }],
  [
    "s:\r\n  a: 'x''\r\ny' # c\r\n  b: \"\r\n\"\r\n---\r\nc: |\r\n  'd\r\n",
    { s: { a: "x' y", b: ' ' } },
    { c: "'d\n" },
  ],
  ['{"a":1}{"a":2}\n{\n\t"a": "\\ud83d\\ude00"\n}\n', { a: 1 }, { a: 2 }, { a: '😀' }],
];

const tenfold = (level: number) => `- &a${level + 1} [${`*a${level}, `.repeat(10)}]\n`;

const REFUSALS = [
  ['a: {{name}}', 'f:1:5: invalid YAML: a key must be text; a template that starts with {{ needs quotes'],
  ['a: {{name}} and more', 'starts with {{ needs quotes'],
  ['a: b: c', 'a value that holds ": " needs quotes'],
  ['a: 1\nb: 2\na: 3', 'f:3:1: invalid YAML: duplicate key "a"'],
  ['yes: 1\non: 2', 'f:2:1: invalid YAML: duplicate key "on"'],
  ['a: 1\n]\n]\n---\nb: *c', 'f:5:4: invalid YAML: no anchor &c'],
  ['schedule: */5 * * * *', 'f:1:15: invalid YAML'],
  ['%YAML 1.1\n', 'f:2:1: '],
  ["a: 'x\n---\nb: c", "Missing closing 'quote"],
  ["a: 'it's'", 'f:1:8: invalid YAML'],
  ['a:b\nc: d', 'f:1:1: invalid YAML'],
  ['a:\u00a0b\nc: d', 'no-break spaces'],
  ['// note\n{\n"a": 1}', 'f:1:1: invalid YAML'],
  ['a: !!binary aGk=', 'f:1:4: invalid YAML: Unresolved tag'],
  ['<<: 1', 'Merge sources must be maps'],
  ['[&b {a: 1}, &c {<<: *b}, {a: 5, <<: [*c]}]', 'f:1:33: invalid YAML: << would override "a"; put it first'],
  ['['.repeat(100_000), 'nested 200 deep'],
  [`- &a0 x\n${Array.from({ length: 12 }, (_, level) => tenfold(level)).join('')}`, 'Excessive alias count'],
];

describe('reading YAML', () => {
  for (const [text, ...values] of MEANINGS) {
    it(`reads ${JSON.stringify(text)} as kubectl does`, () => expect(read(text)).to.eql({ values, faults: '' }));
  }

  for (const [text, cause] of REFUSALS) {
    it(`refuses ${JSON.stringify(text!.slice(0, 20))}`, () => expect(read(text!).faults).to.include(cause));
  }
});

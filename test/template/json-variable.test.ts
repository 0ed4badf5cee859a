import { expect } from 'chai';
import fc from 'fast-check';
import { runToEnd } from '../../src/slices.ts';
import { TemplateError } from '../../src/template/errors.ts';
import { parseJsonVariable } from '../../src/template/json-variable.ts';
import { bodyOf } from './messages.ts';

const parse = (text: string, partLength?: number) => runToEnd(parseJsonVariable(text, partLength));

/** With the keys in their order, or undefined if it is refused. */
function verdictOn(text: string, partLength: number) {
  try {
    return JSON.stringify(parse(text, partLength), (_, value) => (typeof value === 'bigint' ? `${value}n` : value));
  } catch (error) {
    if (error instanceof TemplateError) return undefined;
    throw error;
  }
}

describe('a JSON variable', () => {
  it('keeps every digit of a large integer', () => {
    const text =
      '{"12345678901234567890":[9007199254740993,-123456789012345678901234567890,"n1","9007199254740993",1.5]}';
    const variables = { v: parse(text) };
    expect(bodyOf('{{toJson v}}', variables)).to.equal(text);
    expect(bodyOf('{{range .v}}{{add (first .) 1}}{{end}}', variables)).to.equal('9007199254740994');
  });

  it('takes __proto__ for an ordinary key', () => {
    const v = parse('{"__proto__":{"a":9007199254740993}}');
    expect(Object.getPrototypeOf(v)).to.equal(Object.prototype);
    expect(bodyOf('{{.v.__proto__.a}}', { v })).to.equal('9007199254740993');
  });

  for (const [text, reason] of [
    ['{a:1}', 'not valid JSON'],
    ['1e999', 'too large'],
    ['9'.repeat(65), 'too large'],
    ['['.repeat(33) + ']'.repeat(33), 'nesting'],
  ] as const) {
    it(`refuses ${text.slice(0, 8)}`, () => expect(() => parse(text)).to.throw(reason));
  }

  it('gives the same value or refusal however it is cut into parts', () => {
    const word = fc.constantFrom('', 'a', '1', '__proto__', ',', '"', '\\', '[', '}', ':');
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 4 },
        fc.oneof(word, fc.constantFrom(0, null, 2 ** 60)),
        fc.array(tie('value'), { maxLength: 4 }),
        fc.dictionary(word, tie('value'), { maxKeys: 4 }),
      ),
    }));
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(1), fc.constantFrom('', ...',[]{}":\\ 1'.split(''))), {
      maxLength: 2,
    });
    let refused = 0;
    fc.assert(
      fc.property(value, fc.nat(1), edits, fc.nat(20), (json, indent, changes, partLength) => {
        let text = JSON.stringify(json, null, indent);
        for (const [at, removed, added] of changes) {
          text = text.slice(0, at % text.length) + added + text.slice((at % text.length) + removed) || ' ';
        }
        const whole = verdictOn(text, Infinity);
        if (whole === undefined) refused++;
        expect(verdictOn(text, partLength)).to.equal(whole);
      }),
      { seed: 1, numRuns: 5000 },
    );
    expect(refused).to.be.within(1000, 4000);
  });

  it('counts the position of a fault, and the nesting, from the start of a long text', () => {
    const items = '{"a":1},'.repeat(5000);
    expect(() => parse(`{"list":[${items}{"a" 1}]}`)).to.throw('at position 40014');
    expect(() => parse(`[[${items}1],]`)).to.throw('a value is missing at position 40005');
    const nested = (depth: number) => `${'['.repeat(depth)}${items}1${']'.repeat(depth)}`;
    expect(parse(nested(31))).to.eql(JSON.parse(nested(31)));
    expect(() => parse(nested(32))).to.throw('nesting');
  });

  it('can be paused all through a long text', () => {
    expect([...parseJsonVariable(`{"list":[${'{},'.repeat(100_000)}1]}`)]).to.have.length.above(30);
  });
});

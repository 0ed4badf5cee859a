import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { FORMAT_NAMES, type FormatName, validateFormat } from '../../src/formats/formats.ts';
import { documentedExamples } from './documented.ts';

const vectors: { format: FormatName; value: string; valid: boolean }[] = JSON.parse(
  readFileSync('test/vectors/formats.json', 'utf8'),
).cases;

describe('validateFormat', () => {
  for (const name of FORMAT_NAMES) {
    it(`gives the API server's verdicts, and those of docs/validation.md, for ${name}`, () => {
      for (const source of [vectors, documentedExamples()]) {
        const cases = source.filter(({ format }) => format === name);
        expect(cases.map(({ valid }) => valid)).to.include.members([true, false]);
        expect(cases.filter(({ value, valid }) => valid !== (validateFormat(name, value).length === 0))).to.deep.equal(
          [],
        );
      }
    });
  }

  it('lists every fault of a value', () => {
    expect(validateFormat('dns1123Label', 'A'.repeat(64))).to.have.length(2);
  });

  it('wants an IPv6 address in square brackets, as Kubernetes 1.34.3 does', () => {
    const valid = ['[::1]', '[::1]:80', '[::ffff:1.2.3.4]', '[fe80::1%25e%200]', '[fe80::1%25%41]'];
    const invalid = ['[]', '[::+]', '[1.2.3.4]', '[::1]x', '[fe80::1%e0]', '[fe80::1%25]', '[fe80::1%25%2f]'];
    const passing = [...valid, ...invalid].filter((host) => validateFormat('uri', `http://${host}/`).length === 0);
    expect(passing).to.deep.equal(valid);
  });

  it('never quotes a URI, which may hold a password', () => {
    expect(validateFormat('uri', 'http://user:secret/@host')).to.deep.equal(['invalid port after host']);
  });

  it('answers for values as large as a ConfigMap can hold', () => {
    for (const name of FORMAT_NAMES) {
      for (const piece of ['a', 'a.', 'a-', '0', '[']) {
        expect(validateFormat(name, `${piece.repeat(2 ** 20 / piece.length)}\n`), name).not.to.be.empty;
      }
    }
  });

  it('throws on an unknown format, and lists the known ones', () => {
    for (const name of ['email', 'constructor']) {
      expect(() => validateFormat(name as FormatName, 'a')).to.throw(RangeError, 'dns1123Label');
    }
  });
});

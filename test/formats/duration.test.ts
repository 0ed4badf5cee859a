import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import fc from 'fast-check';
import { formatGoDuration, parseDuration, parseGoDuration } from '../../src/formats/duration.ts';

const vectors: { input: string; nanoseconds?: string; string?: string; error?: true }[] = JSON.parse(
  readFileSync('test/vectors/go-duration.json', 'utf8'),
).cases;

describe('Go durations', () => {
  it('are read and printed as Go does', () => {
    for (const { input, nanoseconds, string } of vectors.filter(({ error }) => !error)) {
      expect(parseGoDuration(input), input).to.equal(BigInt(nanoseconds!));
      expect(parseDuration(input), input).to.equal(BigInt(nanoseconds!));
      expect(formatGoDuration(BigInt(nanoseconds!))).to.equal(string);
    }
  });

  it('are refused where Go refuses them', () => {
    for (const { input } of vectors.filter(({ error }) => error)) {
      expect(() => parseGoDuration(input), input).to.throw('invalid duration');
    }
  });

  it('survive printing and reading, over the whole range', () => {
    const anyDuration = fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n });
    const property = fc.property(anyDuration, fc.bigInt({ min: 0n, max: 63n }), (ns, shift) => {
      expect(parseGoDuration(formatGoDuration(ns >> shift))).to.equal(ns >> shift);
    });
    fc.assert(property, { seed: 1, numRuns: 2000, examples: [[-(2n ** 63n), 0n]] });
  });

  it('may have any number of digits or terms', () => {
    expect(parseGoDuration(`${'0'.repeat(1e6)}1.${'0'.repeat(1e5)}1s`)).to.equal(1_000_000_000n);
    expect(parseGoDuration('1ns'.repeat(1e5))).to.equal(100_000n);
    expect(() => parseGoDuration(`${'9'.repeat(1e6)}s`)).to.throw(RangeError);
    expect(() => parseGoDuration('9'.repeat(1e6))).to.throw(SyntaxError);
  });
});

describe('parseDuration', () => {
  it('reads one number with a unit in words', () => {
    const sameAs = { '1d': '24h', '5 minutes': '5m', '10S': '10s', '4.35 MS': '4350us', '.5w': '84h', '1y': '8766h' };
    for (const [worded, go] of Object.entries(sameAs))
      expect(parseDuration(worded), worded).to.equal(parseGoDuration(go));
  });

  it('refuses what is ambiguous, unknown or too long', () => {
    for (const text of ['', '10', '1M', '1 M', '1d2h', '-1d', '1 month', '1constructor', '293y', '2562048h']) {
      expect(parseDuration(text), text).to.equal(undefined);
    }
  });
});

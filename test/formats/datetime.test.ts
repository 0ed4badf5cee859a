import { expect } from 'chai';
import fc from 'fast-check';
import { formatTime, parseDatetimeMs } from '../../src/formats/datetime.ts';
import { parseSpec } from '../../src/sample/api/spec.ts';
import { datetimes } from './samples.ts';

describe('parseDatetimeMs', () => {
  it('reads offsets, fractions and either case', () => {
    expect(parseDatetimeMs('1970-01-01T09:30:01+09:30')).to.equal(1000);
    expect(parseDatetimeMs('1970-01-01t00:00:00.123999999z')).to.equal(123);
    expect(parseDatetimeMs('1969-12-31T23:59:59.5Z')).to.equal(-500);
  });

  it('refuses a text that names no moment', () => {
    for (const text of ['2021-02-29T00:00:00Z', '2021-01-01T24:00:00Z', '2021-01-01T00:00:00+99:99', '2021-01-01']) {
      expect(parseDatetimeMs(text), text).to.equal(undefined);
    }
  });

  it('is defined for exactly the values that the schema accepts', () => {
    const property = fc.property(datetimes, (startAt) => {
      const accepted = 'spec' in parseSpec({ startAt, sink: { uri: 'http://h' } });
      expect(Number.isInteger(parseDatetimeMs(startAt))).to.equal(accepted);
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

describe('formatTime', () => {
  it('writes what toISOString does, for times in any order', () => {
    const offsets = fc.array(fc.integer({ min: -2000, max: 2000 }));
    fc.assert(
      fc.property(fc.integer({ min: -1e14, max: 3e14 }), offsets, (aroundMs, offsetsMs) => {
        for (const timeMs of offsetsMs.map((offsetMs) => aroundMs + offsetMs)) {
          expect(formatTime(timeMs)).to.equal(new Date(timeMs).toISOString());
        }
      }),
      { seed: 1 },
    );
  });

  it('gives nothing for a time that never comes', () => {
    expect([undefined, Infinity, -Infinity].map(formatTime)).to.eql([undefined, undefined, undefined]);
  });
});

import { expect } from 'chai';
import { parseIsoDurationMs } from '../../src/formats/iso-duration.ts';

describe('parseIsoDurationMs', () => {
  it('adds up the parts, in whole milliseconds', () => {
    const expectedMs = {
      PT0S: 0,
      'PT0.0001S': 1,
      'PT1.1S': 1100,
      'PT0,5S': 500,
      PT1M: 60_000,
      P1M: 2_629_746_000,
      P1Y: 31_556_952_000,
      P1W1DT1H1M1S: 694_861_000,
    };
    for (const [text, ms] of Object.entries(expectedMs)) expect(parseIsoDurationMs(text), text).to.equal(ms);
  });

  it('refuses anything but one whole duration', () => {
    for (const text of ['', 'P', 'PT', 'P1DT', 'xxPT5Syy', 'PT5S\n', '-PT5S', 'pt5s', 'P5S', 'PT1S1M', 'PT.5S', '5s']) {
      expect(parseIsoDurationMs(text), text).to.equal(undefined);
    }
  });
});

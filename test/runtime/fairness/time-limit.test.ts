import { expect } from 'chai';
import { systemClock } from '../../../src/runtime/clock.ts';
import { withTimeLimit } from '../../../src/runtime/fairness/time-limit.ts';

describe('the time limit', () => {
  it('breaks off a regular expression, and lets results and errors through', () => {
    // A busy machine may give the work little of its time, which is not the work's fault.
    const busyClock = { ...systemClock, cpuMs: () => performance.now() };
    const endless = () => /^(a+)+$/.test(`${'a'.repeat(100)}b`);
    expect(withTimeLimit(busyClock, 50, endless)).to.equal(undefined);
    expect(() => withTimeLimit({ ...systemClock, cpuMs: () => 0 }, 50, endless)).to.throw('timed out');
    expect(withTimeLimit(busyClock, 10_000, () => 7)).to.equal(7);
    expect(() => withTimeLimit(busyClock, 10_000, () => JSON.parse('{'))).to.throw(SyntaxError);
  });
});

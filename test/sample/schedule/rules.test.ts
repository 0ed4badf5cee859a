// The next change of zone rules: an anchor whose record differs from the shipped offsets stands for one that an earlier
// release stored.
import { expect } from 'chai';
import fc from 'fast-check';
import { anchorFor } from '../../../src/sample/schedule/anchor.ts';
import { ManualTicks, planRequest } from '../../../src/sample/schedule/manual-plan.ts';
import { Schedule } from '../../../src/sample/schedule/schedule.ts';
import { Timeline } from '../../../src/sample/schedule/timeline.ts';
import { range } from '../../support/sink.ts';

const [MINUTE_MS, HOUR_MS, DAY_MS] = [60_000, 3_600_000, 86_400_000];
const START_MS = Date.parse('2030-01-01T00:00Z');
const at = (nowMs: number) => ({ nowMs, generation: 1, createdMs: START_MS, unstarted: 0 });

describe('a change of zone rules', () => {
  const timezone = 'Asia/Bangkok';
  const offsets = fc.constantFrom('+06:00', '+06:30', '+08:00', '+09:00');
  const upgrades = fc.integer({ min: START_MS + 2 * DAY_MS + 2 * HOUR_MS, max: START_MS + 2 * DAY_MS + 8 * HOUR_MS });

  /** Stores the timing under another offset than Bangkok's +07:00, and reconciles at the upgrade and soon after it. */
  function upgraded(timing, offset: string, nowMs: number, edit = {}) {
    const first = anchorFor(timing, undefined, at(START_MS));
    const old = { ...first, offsets: first.offsets!.replace('+07:00', offset) };
    const next = anchorFor(timing, old, at(nowMs));
    expect(next.epoch).to.be.above(old.epoch);
    expect(anchorFor(timing, next, at(nowMs + 1))).to.equal(next);
    const edited = anchorFor({ ...timing, ...edit }, next, at(nowMs + 10 * MINUTE_MS));
    const timeline = Timeline.of(old).with(next, 0).with(edited, 0);
    const due = range(new Schedule(old).firstAfter(nowMs));
    expect(due.map((index) => timeline.timeMs(index))).to.deep.equal(
      due.map((index) => new Schedule(old).timeMs(index)),
    );
    return timeline;
  }

  it('leaves a daily job one run on each day, also if it is edited just after', () => {
    const timings = fc.constantFrom(
      { schedule: '0 12 * * *' },
      { interval: '24h0m0s', startAt: '2030-01-01T05:00:00.000Z' },
    );
    const edits = fc.constantFrom({}, { excludeDates: ['2030-12-25'] });
    const property = fc.property(timings, offsets, upgrades, edits, (timing, offset, nowMs, edit) => {
      const timeline = upgraded({ ...timing, timezone }, offset, nowMs, edit);
      expect(range(6).map((index) => Math.floor((timeline.timeMs(index) - START_MS) / DAY_MS))).to.deep.equal(range(6));
      if ('schedule' in timing) expect(timeline.timeMs(5)).to.equal(START_MS + 5 * DAY_MS + 5 * HOUR_MS);
      // A job that works on the time since its previous run leaves nothing out.
      for (const index of range(4, 1))
        expect(timeline.scheduleOf(index).tick(index).previousMs()).to.equal(timeline.timeMs(index - 1));
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  it('leaves a frequent schedule even', () => {
    const property = fc.property(offsets, upgrades, (offset, nowMs) => {
      const timeline = upgraded({ schedule: '*/10 * * * *', timezone }, offset, nowMs);
      expect(range(400).map((index) => timeline.timeMs(index))).to.deep.equal(
        range(400).map((index) => START_MS + index * 10 * MINUTE_MS),
      );
    });
    fc.assert(property, { seed: 2, numRuns: 30 });
  });

  it('makes up no run that fell due while the source was suspended', () => {
    const timing = { schedule: '0 12 * * *', timezone };
    const first = anchorFor({ ...timing, suspend: true }, undefined, at(START_MS));
    const old = { ...first, offsets: first.offsets!.replace('+07:00', '+06:00') };
    const nowMs = START_MS + DAY_MS + 5.5 * HOUR_MS;
    expect(anchorFor(old.timing, old, at(nowMs))).to.equal(old);
    expect(new Schedule(anchorFor(timing, old, at(nowMs))).timeMs(0)).to.equal(START_MS + 2 * DAY_MS + 5 * HOUR_MS);
  });

  it('moves no tick of a backfill that is running', () => {
    const nowMs = START_MS + 9 * DAY_MS;
    const request = { kind: 'backfill' as const, request: 'r', times: { nowMs, fromMs: START_MS, toMs: nowMs } };
    const plan = planRequest(
      request,
      anchorFor({ schedule: '0 12 * * *', timezone }, undefined, at(START_MS)),
      0,
      nowMs,
    ).plan!;
    const old = { ...plan, firstTime: '2030-01-01T04:00:00.000Z', offsets: plan.offsets!.replace('+07:00', '+08:00') };
    expect(new ManualTicks(request, old).tick(8).timeMs).to.equal(START_MS + 8 * DAY_MS + 4 * HOUR_MS);
  });

  it('moves no tick of a backfill with no record, whichever rules it had', () => {
    const timing = { schedule: '0 9 * * *', timezone: 'America/Vancouver' };
    for (const firstTime of ['2030-01-01T16:00:00Z', '2030-01-01T17:00:00Z']) {
      const plan = { acceptedTime: firstTime, anchorTime: firstTime, firstTime, timing };
      expect(new ManualTicks({ kind: 'backfill', request: 'r' }, plan).tick(3).timeMs).to.equal(
        Date.parse(firstTime) + 3 * DAY_MS,
      );
    }
  });

  it('can always be detected, because the record of offsets is extended before it ends', () => {
    const timing = { schedule: '0 9 * * *', timezone: 'Europe/Berlin' };
    const first = anchorFor(timing, undefined, at(START_MS));
    expect(anchorFor(timing, first, at(START_MS + 700 * DAY_MS))).to.equal(first);
    const later = anchorFor(timing, first, at(START_MS + 800 * DAY_MS));
    expect({ ...later, offsets: '' }).to.deep.equal({ ...first, offsets: '' });
    expect(later.offsets).to.match(/^2029-12-30T00:00:00Z \+01:00 2030-03-31T01:00:00Z \+02:00 .* 2035-03-\S+$/);
  });

  it('refuses a record that was edited into nonsense', () => {
    const anchor = anchorFor({ schedule: '@daily', timezone }, undefined, at(START_MS));
    for (const offsets of [
      '',
      'x +01:00 y',
      '2030-01-01T00:00:00Z +01:00',
      '2031-01-01T00:00:00Z +01:00 2030-01-01T00:00:00Z',
    ]) {
      expect(() => new Schedule({ ...anchor, offsets })).to.throw(RangeError, 'offsets');
    }
  });
});

// A job does what its author last asked, whether or not a controller was running when they asked, and whether or not
// the spec was valid. The clock starts at 10:00, and the job is daily. To keep the tests quick it is due at 10:03.
import { expect } from 'chai';
import { nextTimesMs } from '../../src/cli/jobs/stored-source.ts';
import { range } from '../support/sink.ts';
import { START_MS } from '../support/virtual-clock.ts';
import { accepted, conditionOf, expectNoLoss, progressOf, rollOut, running, runUntil, timesOf } from './one-source.ts';
import { DAY, MINUTE, SECOND } from './time.ts';
import { World } from './world.ts';

const AT_3 = { schedule: '3 10 * * *' };
const AT_8 = { schedule: '8 10 * * *' };
const TYPO = { timezone: 'Europe/Berlinn' };
const MEND = { timezone: undefined };

type Step = 'stop' | 'start' | object;

/** Takes each step at its minute, and gives the minutes of the ticks that were sent by 10:10. */
async function minutesSent(world: World, steps: Record<number, Step | Step[]>) {
  for (const [minute, step] of Object.entries(steps)) {
    await runUntil(world, Number(minute) * MINUTE);
    for (const each of [step].flat()) {
      if (each === 'stop') world.replicas[0]!.terminate();
      else if (each === 'start') world.startReplica();
      else world.edit('job', each);
      await world.clock.run(3 * SECOND);
    }
  }
  await runUntil(world, 10 * MINUTE);
  return timesOf(world.attempts).map((timeMs) => Math.floor((timeMs - START_MS) / MINUTE));
}

describe('a daily job', () => {
  const SUSPENDED = { ...AT_3, suspend: true };
  const [SUSPEND, RESUME] = [{ suspend: true }, { suspend: false }];
  const cases: [string, object, Record<number, Step | Step[]>, number[]][] = [
    ['is suspended with no controller', AT_3, { 1: ['stop', SUSPEND], 5: 'start', 6: RESUME }, []],
    ['is suspended after its time, with no controller', AT_3, { 1: 'stop', 4: SUSPEND, 5: 'start', 6: RESUME }, [3]],
    ['is resumed with no controller', SUSPENDED, { 1: ['stop', RESUME], 5: 'start' }, [3]],
    ['is resumed after its time, with no controller', SUSPENDED, { 1: 'stop', 4: RESUME, 5: 'start' }, []],
    ['is moved earlier with no controller', AT_8, { 1: ['stop', AT_3], 5: 'start' }, [3]],
    ['is moved later with no controller', AT_3, { 1: ['stop', AT_8], 5: 'start' }, [8]],
    ['is moved to a time that has passed', AT_8, { 5: AT_3 }, []],
    ['is suspended while its spec is invalid', AT_3, { 1: TYPO, 2: SUSPEND, 5: MEND, 6: RESUME }, []],
    [
      'is suspended with a typo, and resumed with its mend',
      AT_3,
      { 1: { ...TYPO, ...SUSPEND }, 5: { ...MEND, ...RESUME } },
      [],
    ],
    ['is resumed while its spec is invalid', SUSPENDED, { 1: TYPO, 2: RESUME, 5: MEND }, [3]],
    ['is moved with a typo, which is mended later', AT_3, { 1: { ...AT_8, ...TYPO }, 5: MEND }, [8]],
    ['has a typo across its time', AT_3, { 1: TYPO, 5: MEND }, [3]],
    [
      'is created suspended with a typo, and resumed with its mend',
      { ...SUSPENDED, ...TYPO },
      { 5: { ...MEND, ...RESUME } },
      [],
    ],
    [
      'is edited, and after its time loses its suspend field',
      SUSPENDED,
      { 1: { jitter: '1s' }, 5: { suspend: undefined } },
      [],
    ],
    [
      'is resumed by a manifest that lacks the field',
      SUSPENDED,
      { 1: ['stop', { suspend: undefined, jitter: '1s' }], 5: 'start' },
      [3],
    ],
  ];
  for (const [what, spec, steps, minutes] of cases) {
    it(`${minutes.length > 0 ? 'runs once' : 'does not run'} if it ${what}`, async () => {
      const world = await running(spec);
      expect(await minutesSent(world, steps)).to.deep.equal(minutes);
      expect(progressOf(world)).to.include({ sent: minutes.length, skipped: 0 });
    });
  }

  for (const [minute, minutes] of [
    [1, [3]],
    [4, []],
  ] as const) {
    it(`counts from 10:0${minute} if it is created suspended, and resumed then, before any controller runs`, async () => {
      const world = new World(1);
      world.create('job', SUSPENDED);
      expect(await minutesSent(world, { [minute]: RESUME, 5: 'start' })).to.deep.equal(minutes);
    });
  }

  it('shows as Suspended although its spec is invalid', async () => {
    const world = await running(AT_3);
    world.edit('job', { ...TYPO, ...SUSPEND });
    await world.clock.run(SECOND);
    expect([world.source('job').status.status, conditionOf(world, 'Ready').reason]).to.eql([
      'Suspended',
      'InvalidSpec',
    ]);
  });
});

describe('a spec that is mended after ticks have expired', () => {
  it('has them counted in its status', async () => {
    const world = await running({ interval: '1s', catchUp: '5s' });
    world.edit('job', TYPO);
    await rollOut(world);
    await runUntil(world, 30.5 * SECOND);
    world.edit('job', MEND);
    await world.clock.run(15 * SECOND);
    expect(progressOf(world).skipped).to.equal(25);
  });
});

describe('a job whose calendar ends in a few days', () => {
  it('still runs after it is suspended and resumed', async () => {
    const calendar = (days: number) => ({ days: `${days}` });
    const world = new World(1);
    world.createConfigMap('calendar', 'team', calendar(30));
    const messageTemplate = '{{index (until (int .days)) .sequence}}';
    world.create('job', { schedule: '3 10 * * *', configMapRef: { name: 'calendar' }, messageTemplate }, 'team');
    world.startReplica();
    await runUntil(world, 10 * SECOND);
    world.createConfigMap('calendar', 'team', calendar(4));
    for (const suspend of [true, false]) {
      await world.clock.run(10 * SECOND);
      world.edit('job', { suspend });
    }
    await runUntil(world, 4 * MINUTE);
    expect(conditionOf(world, 'Ready').status).to.equal('True');
    expect(timesOf(accepted(world))).to.eql([START_MS + 3 * MINUTE]);
  });
});

describe('a source that is edited many times while its sink is away', () => {
  // With these dates, a dozen schedules fill the status.
  const excludeDates = range(400).map((day) => new Date(START_MS + (9 + day) * DAY).toISOString().slice(0, 10));
  const secondsOf = (world: World) => timesOf(accepted(world)).map((timeMs) => (timeMs - START_MS) / SECOND);

  it('lets an edit wait for room, says so, and then sends every tick', async () => {
    const world = await running({ schedule: '* * * * * *', excludeDates }, () => 503);
    for (const edits of range(20)) {
      world.edit('job', { excludeDates: excludeDates.slice(edits + 1) });
      await world.clock.run(2.1 * SECOND);
    }
    await rollOut(world);
    await runUntil(world, MINUTE);
    expect(conditionOf(world, 'Ready')).to.include({ status: 'False', reason: 'TooManyEdits' });
    expect(progressOf(world).behind).not.to.equal('0s');
    expect(nextTimesMs(world.source('job'), START_MS + MINUTE, 1)).to.equal('not known until the source is Ready');
    expect(JSON.stringify(world.source('job').status.pastAnchors).length).to.be.below(72 * 1024);

    world.respond = () => 202;
    await runUntil(world, 100.5 * SECOND);
    expect(conditionOf(world, 'Ready').status).to.equal('True');
    expect(secondsOf(world)).to.have.members(range(101));
    expectNoLoss(world, 101);
  });

  it('obeys a suspension meanwhile, and has a daily job run at its last time only', async () => {
    const world = await running({ schedule: '2 0 10 * * *', excludeDates }, () => 503);
    for (const second of range(14).map((edits) => 3 + 4 * edits)) {
      await runUntil(world, second * SECOND);
      world.edit('job', { schedule: `${second + 3} 0 10 * * *` });
    }
    await world.clock.run(SECOND);
    expect(conditionOf(world, 'Ready').reason).to.equal('TooManyEdits');
    const owed = world.source('job').status.anchor.sequence;
    world.edit('job', { suspend: true });
    await runUntil(world, 70 * SECOND);
    world.respond = () => 202;
    await runUntil(world, 90 * SECOND);
    expect([world.source('job').status.status, accepted(world)]).to.eql(['Suspended', []]);

    world.respond = () => 503;
    world.edit('job', { suspend: false, schedule: '2 10 * * *' });
    await runUntil(world, 130 * SECOND);
    world.respond = () => 202;
    await runUntil(world, 3 * MINUTE);
    expect(secondsOf(world)).to.have.members([...range(owed).map((tick) => 2 + 4 * tick), 120]);
    expectNoLoss(world, owed + 1);
  });
});

describe('an edit that a replica sees late', () => {
  it('renumbers no tick that the replica has started meanwhile', async () => {
    const world = await running({ schedule: '* * * * * *' });
    world.replicas[0]!.staleUntilMs = 9 * SECOND;
    world.edit('job', { schedule: '*/2 * * * * *' });
    await runUntil(world, 15 * SECOND - 1);
    const seconds = world.attempts.map(({ timeMs }) => (timeMs - START_MS) / SECOND);
    expect(seconds).to.deep.equal([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14]);
    expect(world.attempts.map(({ sequence }) => sequence)).to.deep.equal([...seconds.keys()]);
  });
});

describe('a one-shot that is applied suspended, and then resumed', () => {
  for (const [what, startMs, timesMs] of [
    ['stays silent if it was due last month', START_MS - 30 * DAY, []],
    ['is sent with its own time if it was due within catchUp', START_MS - MINUTE, [START_MS - MINUTE]],
  ] as const) {
    it(what, async () => {
      const world = await running({ count: 1, startAt: new Date(startMs).toISOString(), suspend: true });
      await world.clock.run(10 * SECOND);
      expect(world.attempts).to.have.length(0);
      world.edit('job', { suspend: false });
      await world.clock.run(10 * SECOND);
      expect([timesOf(world.attempts), conditionOf(world, 'Completed').status]).to.deep.equal([timesMs, 'True']);
    });
  }
});

describe('a backfill that waits on a 503', () => {
  it('is sent from the template as it has since been mended', async () => {
    const world = await running({ schedule: '0 2 * * *', messageTemplate: 'old' }, () => 503);
    const [now, from, to] = [0, 100, 0].map((days) => new Date(START_MS - days * DAY).toISOString());
    world.annotate('job', { 'samples.knative.dev/backfill': `${now} ${from} ${to}` });
    await world.clock.run(7 * MINUTE);
    world.edit('job', { messageTemplate: 'new' });
    await world.clock.run(SECOND);
    world.respond = () => 202;
    await world.clock.run(MINUTE);
    expect(accepted(world).map(({ body }) => body)).to.deep.equal(Array(100).fill('new'));
  });
});

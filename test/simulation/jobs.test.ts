// Seeded histories of slow jobs that share one bucket with a heartbeat. Users backfill and cancel, the sink fails, and
// replicas come and go. In every third history some are killed. SIMULATION_SEEDS and SIMULATION_FIRST_SEED apply.
import { expect } from 'chai';
import { bucketIndexOf } from '../../src/runtime/sharding/shares.ts';
import { range } from '../support/sink.ts';
import { checkStatusInvariants } from '../support/status-invariants.ts';
import { START_MS } from '../support/virtual-clock.ts';
import { Random } from './random.ts';
import { at, each } from './rules.ts';
import { groupBy, wasBrokenOff } from './source-record.ts';
import { DAY, iso, MINUTE, SECOND } from './time.ts';
import { type Attempt, deadLetterSinkOf, World } from './world.ts';

const SEEDS = range(Number(process.env.SIMULATION_SEEDS ?? 9), Number(process.env.SIMULATION_FIRST_SEED ?? 0));
const [HEARTBEAT, ...JOBS] = range(200)
  .map((index) => `source-${index}`)
  .filter((name) => bucketIndexOf(`team/${name}`) === 0)
  .slice(0, 4) as [string, ...string[]];
const PERIOD_MS = 2 * MINUTE;
const BACKFILL_TICKS = 5;

class JobHistory {
  readonly world: World;
  readonly random: Random;
  readonly hasCrashes: boolean;
  readonly steps: string[] = [];
  readonly backfills: { name: string; atMs: number; fromMs: number }[] = [];
  readonly cancels: { name: string; atMs: number; isAll: boolean }[] = [];
  #failsUntilMs = 0;

  constructor(seed: number) {
    [this.world, this.random, this.hasCrashes] = [new World(seed), new Random(`jobs ${seed}`), seed % 3 === 2];
  }

  get nowMs() {
    return this.world.clock.nowMs();
  }

  async run() {
    const { world, random } = this;
    const takesMs = new Map(JOBS.map((name) => [name, random.pick([20, 3 * SECOND, 15 * SECOND, 80 * SECOND])]));
    world.respond = ({ name, arrivedMs }) => {
      if (name === HEARTBEAT) return 202;
      return { status: arrivedMs < this.#failsUntilMs ? 500 : 202, delayMs: takesMs.get(name)! };
    };
    world.startReplica();
    await world.clock.run(2 * SECOND);
    world.create(HEARTBEAT, { interval: '5s' }, 'team');
    for (const name of JOBS) {
      const concurrencyPolicy = random.pick(['Allow', 'Forbid']);
      const delivery = { deadLetterSink: deadLetterSinkOf(name) };
      world.create(name, { schedule: '*/2 * * * *', count: 4, catchUp: '2h', concurrencyPolicy, delivery }, 'team');
    }

    while (world.clock.elapsedMs < 8 * MINUTE) {
      await world.clock.run(random.between(SECOND, random.pick([3 * SECOND, MINUTE])));
      const [step, name] = [random.pick(['backfill', 'cancel', 'replace', 'fail'] as const), random.pick(JOBS)];
      this.steps.push(`${at(this.nowMs)}: ${step} ${this[step](name) ?? ''}`);
    }
    const isOver = (name: string) => {
      const { status, requests = [] } = world.source(name).status;
      return status !== 'Running' && requests.every(({ state }) => state !== 'Running');
    };
    do await world.clock.run(100 * SECOND);
    while (!JOBS.every(isOver) && world.clock.elapsedMs < 2 * 60 * MINUTE);
    await world.clock.run(100 * SECOND);
    return this;
  }

  /** As the admission policy demands, a request is made only once the one before it has been accepted. */
  backfill(name: string) {
    const before = this.backfills.findLast((backfill) => backfill.name === name);
    if (before && !this.requestOf(before)) return 'not yet';
    const [atMs, fromMs] = [this.nowMs, START_MS - DAY + this.backfills.length * 10 * MINUTE];
    const value = [atMs, fromMs, fromMs + (BACKFILL_TICKS - 1) * PERIOD_MS].map(iso).join(' ');
    this.world.annotate(name, { 'samples.knative.dev/backfill': value });
    this.backfills.push({ name, atMs, fromMs });
    return name;
  }

  cancel(name: string) {
    const { metadata, status } = this.world.source(name);
    if (metadata.annotations?.['samples.knative.dev/cancel'] !== status.lastCancel?.request) return 'not yet';
    const isAll = this.random.chance(0.3);
    this.world.annotate(name, { 'samples.knative.dev/cancel': iso(this.nowMs) + (isAll ? ' all' : '') });
    this.cancels.push({ name, atMs: this.nowMs, isAll });
    return isAll ? `${name} all` : name;
  }

  replace() {
    const how = this.hasCrashes && this.random.chance(0.5) ? 'kill' : 'terminate';
    if (this.world.replicas.length > 1 || this.random.chance(0.7)) this.world.replicas[0]![how]();
    this.world.startReplica();
    return how;
  }

  fail() {
    this.#failsUntilMs = this.nowMs + this.random.between(SECOND, 40 * SECOND);
  }

  requestOf({ name, atMs }: { name: string; atMs: number }) {
    return this.world.source(name).status.requests?.find(({ request }) => request === iso(atMs));
  }

  /** When a cancel first covered this event. */
  cancelledAtMs({ name, manual, timeMs }: Pick<Attempt, 'name' | 'manual' | 'timeMs'>) {
    const madeMs = manual ? this.backfills.findLast(({ fromMs }) => fromMs <= timeMs)!.atMs : timeMs;
    const covers = (cancel) => cancel.name === name && cancel.atMs >= madeMs && (manual || cancel.isAll);
    return this.cancels.find(covers)?.atMs ?? Infinity;
  }
}

/** Each lists the ways in which a history broke it. */
const PROPERTIES: Record<string, (history: JobHistory) => string[]> = {
  nothingStartsAfterItsCancel: (history) => {
    const late = history.world.attempts.filter((attempt) => attempt.arrivedMs > history.cancelledAtMs(attempt) + 500);
    return [...each(late, 'was sent after its cancel'), ...each(history.world.deadLetters, 'was dead-lettered')];
  },

  allElseIsSent: (history) => {
    const ticks = JOBS.flatMap((name) =>
      range(4, 1).map((index) => ({ name, manual: undefined, timeMs: START_MS + index * PERIOD_MS })),
    );
    const byHand = history.backfills.flatMap(({ name, fromMs }) =>
      range(BACKFILL_TICKS).map((index) => ({ name, manual: 'backfill', timeMs: fromMs + index * PERIOD_MS })),
    );
    const isSent = ({ name, timeMs }) =>
      history.world.attempts.some((sent) => sent.name === name && sent.timeMs === timeMs && sent.status === 202);
    const lost = [...ticks, ...byHand].filter((run) => !isSent(run) && history.cancelledAtMs(run) === Infinity);
    return each(lost, 'was neither sent nor cancelled');
  },

  /** A crash can lose the news that an open request succeeded, but never makes one up. */
  totalsAddUp: (history) =>
    history.backfills.flatMap((backfill) => {
      const { state, progress } = history.requestOf(backfill) ?? {};
      if (state === undefined) return [];
      const isOwn = ({ timeMs }: Attempt) => timeMs >= backfill.fromMs && timeMs < backfill.fromMs + 10 * MINUTE;
      const taken = groupBy(
        history.world.attempts.filter((attempt) => isOwn(attempt) && attempt.status === 202),
        ({ id }) => id,
      ).size;
      const isRight =
        (history.hasCrashes ? progress.sent <= taken : progress.sent === taken) &&
        progress.sent + progress.skipped === BACKFILL_TICKS &&
        (state === 'Cancelled' || (state === 'Succeeded' && progress.skipped === 0));
      return isRight ? [] : [`${at(backfill.atMs)}: ${state} with ${JSON.stringify(progress)}, and ${taken} taken`];
    }),

  /** Only a job's first run can be broken off, since nobody knew that it would not fit. It is then waited out. */
  runsOnce: ({ world, hasCrashes }) => {
    const ofJobs = hasCrashes ? [] : world.attempts.filter(({ name }) => name !== HEARTBEAT);
    const isKnown = ({ name, arrivedMs }: Attempt) =>
      ofJobs.some((other) => other.name === name && !wasBrokenOff(other) && other.endedMs < arrivedMs);
    const repeats = [...groupBy(ofJobs, ({ id }) => id).values()].flatMap((attempts) =>
      attempts.slice(1).filter(({ arrivedMs }, index) => {
        const before = attempts[index]!;
        return before.status === 202 || arrivedMs < before.arrivedMs + before.reply.delayMs;
      }),
    );
    return [...each(repeats, 'ran again'), ...each(ofJobs.filter(wasBrokenOff).filter(isKnown), 'was broken off')];
  },

  othersGoOn: ({ world, hasCrashes }) => {
    const beats = hasCrashes ? [] : world.attempts.filter(({ name }) => name === HEARTBEAT);
    return each(
      beats.filter(({ arrivedMs, timeMs, sequence }, index) => arrivedMs > timeMs + 3 * SECOND || sequence !== index),
      'was late or repeated',
    );
  },

  comesToRest: ({ world }) => {
    const held = world.replicas.reduce((sum, replica) => sum + replica.gauges().bucketsHeld, 0);
    const running = JOBS.filter((name) => {
      checkStatusInvariants(world.source(name));
      return world.source(name).status.history.some(({ outcome }) => outcome === 'running');
    });
    return [
      ...running.map((name) => `${name} still shows a run`),
      ...(held === 16 ? [] : [`${held} buckets are held`]),
    ];
  },
};

describe('a simulation of jobs that are cancelled and handed over', function () {
  this.timeout(SEEDS.length * 5000 + 60_000);

  it(`breaks no rule in ${SEEDS.length} histories`, async () => {
    for (const seed of SEEDS) {
      const history = await new JobHistory(seed).run();
      const broken = Object.values(PROPERTIES).flatMap((property) => property(history).slice(0, 3));
      expect(broken, [`seed ${seed}`, ...history.steps].join('\n')).to.eql([]);
    }
  });
});

// One source named "job" under the whole controller, on virtual time, which starts on Tuesday 2030-01-01 at 10:00 UTC.
import type { Build } from '../../simulation/replica.ts';
import { DAY, HOUR, iso, MINUTE, SECOND } from '../../simulation/time.ts';
import { World } from '../../simulation/world.ts';

export { DAY, HOUR, iso, MINUTE, SECOND };

/** Its first tick comes a minute after the start. */
export const DAILY = { schedule: '1 11 * * *', timezone: 'Europe/Berlin' };
export const FAST = { interval: '1s' };
export const FORBID = { concurrencyPolicy: 'Forbid' };

export class Job {
  readonly world = new World(1);

  static async start(spec: object, build?: Build) {
    const job = new Job();
    job.world.startReplica(0, build);
    await job.run(2 * SECOND);
    job.world.create('job', spec, 'team');
    await job.run(SECOND);
    return job;
  }

  get status() {
    const { status } = this.world.source('job');
    return { ...status, ...Object.fromEntries(status.conditions.map((condition) => [condition.type, condition])) };
  }

  /** The latest. */
  get request() {
    return this.status.requests?.at(-1);
  }

  get attempts() {
    return this.world.attempts;
  }

  get manual() {
    return this.attempts.filter(({ manual }) => manual);
  }

  get now() {
    return iso(this.world.clock.nowMs());
  }

  get writes() {
    return this.world.api.history.filter(({ collection }) => collection === 'samplesources').length;
  }

  run(durationMs: number) {
    return this.world.clock.run(durationMs);
  }

  /** Steps the wall clock, since simulating every Lease renewal of a day is slow. */
  jump(durationMs: number) {
    this.world.clock.wallOffsetMs += durationMs;
    return this.run(70 * SECOND);
  }

  trigger(now = this.now, waitMs = 3 * SECOND) {
    this.world.annotate('job', { 'samples.knative.dev/trigger': now });
    return this.run(waitMs);
  }

  backfill(from: string, to: string, waitMs = 3 * SECOND) {
    this.world.annotate('job', { 'samples.knative.dev/backfill': `${this.now} ${from} ${to}` });
    return this.run(waitMs);
  }

  cancel(value = this.now, waitMs = 3 * SECOND) {
    this.world.annotate('job', { 'samples.knative.dev/cancel': value });
    return this.run(waitMs);
  }

  /** The Kubernetes Events with this reason, once for each write. */
  events(wanted: string) {
    return this.world.api.events.filter(({ reason }) => reason === wanted);
  }

  edit(change: object) {
    this.world.edit('job', change);
    return this.run(SECOND);
  }

  /** Stops the replica and starts another. */
  replace(how: 'terminate' | 'kill', waitMs = 15 * SECOND, build?: Build) {
    this.world.replicas[0]![how]();
    this.world.startReplica(0, build);
    return this.run(waitMs);
  }
}

export const timesOf = (attempts: { timeMs: number }[]) => attempts.map(({ timeMs }) => iso(timeMs));

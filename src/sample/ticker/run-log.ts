// What a job remembers so that an operator can see what happened: its runs, the last answer to each, and whether it
// needs attention. A job is a source that has such a log. Its ticks are a minute or more apart, or it had a manual run.
import { shorten } from '../../formats/excerpt.ts';
import { formatTime } from '../../formats/datetime.ts';
import type { JobReading } from '../../runtime/controller/worker.ts';
import type { Range } from '../../runtime/delivery/ranges.ts';
import { CANCELLED, type Settlement } from '../../runtime/delivery/settlement.ts';
import { sizeOf } from '../../runtime/fairness/size.ts';
import type { Answer } from '../../runtime/http/transport.ts';
import type { Anchor, Progress, Run, Status } from '../api/status.ts';
import { Schedule } from '../schedule/schedule.ts';
import type { Unreported } from './checkpoint.ts';
import { History, MAX_RUNS } from './history.ts';
import type { TickSeries, Track } from './tick-series.ts';

/** A run that ends sooner than this costs one write of the status, and not two. */
const SHOW_RUNNING_AFTER_MS = 1000;
const MAX_ANSWER_LENGTH = 256;
/** The memory of an empty log, and of the gate beside it. */
const LOG_BYTES = 600;
const NO_RUNS: Run[] = [];

export class RunLog {
  /** Those whose runs it records. Undefined until the ticker has opened its outboxes. */
  tracks: readonly Track[] | undefined;
  readonly history: History;
  /** When a run was last settled on this replica. */
  settledAtMs = -Infinity;
  /** The runs that were tried and are not settled, as of their last answer. The latest is first. */
  #tried: Run[];
  #showsRunning = false;
  #failingSinceMs: number | undefined;
  #givenUpAtMs: number | undefined;

  constructor(status: Status | undefined, inherited?: Unreported) {
    const { history = [], progress } = status ?? {};
    this.history = new History(history.filter(isSettled), inherited?.runs ?? []);
    this.#tried = history.filter((run) => !isSettled(run));
    // The checkpoint may know of a success that the status does not.
    const unlessCleared = (time = ''): number | undefined =>
      Date.parse(time) > (inherited?.lastSuccessMs ?? 0) ? Date.parse(time) : undefined;
    this.#failingSinceMs = unlessCleared(progress?.failingSince);
    const [latest] = this.history.unreported;
    const wasGivenUp = latest?.outcome === 'failed' || latest?.outcome === 'dead_lettered';
    this.#givenUpAtMs = wasGivenUp ? Date.parse(latest.time) : unlessCleared(progress?.givenUpTime);
  }

  get slowestRunMs(): number {
    return Math.max(0, ...this.history.stored.map(({ durationMs = 0 }) => durationMs));
  }

  get progress(): Pick<Progress, 'failingSince' | 'givenUpTime'> {
    return { failingSince: formatTime(this.#failingSinceMs), givenUpTime: formatTime(this.#givenUpAtMs) };
  }

  /** What `status.history` should be, if these runs were missed since it was written. */
  runsWith(missed: Run[]): Run[] {
    const running = this.tracks?.flatMap((track) => this.#runningIn(track)) ?? this.#tried;
    return [...running.slice(0, MAX_RUNS), ...this.history.runsWith(missed)];
  }

  read(isRunning: boolean): JobReading {
    return { failingSinceMs: this.#failingSinceMs, givenUpAtMs: this.#givenUpAtMs, isRunning };
  }

  /** True if a run is taking a while, and the status does not show it. */
  hidesRunAt(nowMs: number): boolean {
    const isSlow = ({ outbox }: Track): boolean => nowMs - (outbox.firstStartMs ?? nowMs) >= SHOW_RUNNING_AFTER_MS;
    return !this.#showsRunning && this.tracks?.some(isSlow) === true;
  }

  observe(stored: Run[] = NO_RUNS): void {
    this.#showsRunning = !stored.every(isSettled);
    this.history.observe(this.#showsRunning ? stored.filter(isSettled) : stored);
  }

  /** `range` is the one run that the sink has answered. */
  onAnswer(series: TickSeries, range: Range, answer: Answer, durationMs: number): void {
    const run = { ...this.#runAt(series, range.from), attempts: range.attempts, durationMs: Math.round(durationMs) };
    run.code = answer.status || undefined;
    run.answer = answer.excerpt || (answer.error && shorten(answer.error, MAX_ANSWER_LENGTH));
    this.#tried = [run, ...this.#triedWithout([run])].slice(0, 2 * MAX_RUNS);
  }

  onFailure(nowMs: number): void {
    this.#failingSinceMs ??= nowMs;
  }

  /** For every event of the source, recorded or not. */
  onOutcome({ outcome, cause }: Settlement, nowMs: number): void {
    if (outcome === 'sent') this.#failingSinceMs = this.#givenUpAtMs = undefined;
    else if (cause !== CANCELLED) this.#givenUpAtMs = nowMs;
    else if (!this.tracks?.some(({ outbox }) => outbox.hasFailures)) this.#failingSinceMs = undefined;
  }

  record(series: TickSeries, settlement: Settlement, nowMs: number): void {
    const { outcome, status, cause } = settlement;
    const runs = this.#lastRunsIn(series, settlement);
    this.#tried = this.#triedWithout(runs);
    this.settledAtMs = nowMs;
    // The rest of a cancelled backfill would push out the runs that it did send, which are those that matter.
    if (cause === CANCELLED && settlement.attempts === 0 && runs[0]?.manual === 'backfill') return;
    this.history.add(runs.map((run) => ({ ...run, outcome, code: run.code ?? (status || undefined) })));
  }

  #runningIn({ series, outbox }: Track): Run[] {
    const tried = outbox.cursor.unsettled.filter(({ attempts }) => attempts > 0).slice(-MAX_RUNS);
    return tried.reverse().flatMap((range) => this.#lastRunsIn(series, range));
  }

  /** Newest first, each as of its last answer. */
  #lastRunsIn(series: TickSeries, { from, to, attempts }: Pick<Range, 'from' | 'to' | 'attempts'>): Run[] {
    return Array.from({ length: Math.min(MAX_RUNS, to - from) }, (_, back) => {
      const untried = this.#runAt(series, to - 1 - back);
      const run = (attempts > 0 && this.#tried.find((tried) => isOfSameTick(tried, untried))) || untried;
      return { ...run, attempts: Math.max(attempts, run.attempts) };
    });
  }

  #runAt(series: TickSeries, index: number): Run {
    const { timeMs, manual } = series.tick(index);
    return { time: new Date(timeMs).toISOString(), outcome: 'running', attempts: 0, manual: manual?.kind };
  }

  #triedWithout(runs: Run[]): Run[] {
    return this.#tried.filter((tried) => !runs.some((run) => isOfSameTick(run, tried)));
  }
}

/** What a log takes beside the history itself: the last answers of the runs that are not settled. */
export function sizeOfRunLog(history: Run[] | undefined): number {
  return history ? LOG_BYTES + 2 * sizeOf(history.filter((run) => !isSettled(run))) : 0;
}

/** False for an anchor that cannot be used. */
export function isSparseAnchor(anchor: Anchor | undefined): boolean {
  try {
    return anchor !== undefined && new Schedule(anchor).isSparse;
  } catch {
    return false;
  }
}

function isSettled({ outcome }: Run): boolean {
  return outcome !== 'running';
}

function isOfSameTick(first: Run, second: Run): boolean {
  return first.time === second.time && first.manual === second.manual;
}

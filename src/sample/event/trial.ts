// Tries a source's templates on some of its ticks, so that a mistake shows before they are due. A source that is new or
// edited must render all its coming ticks. Any other is stopped only if no tick renders, as that would lose the good ones.
import { DAY_MS } from '../../formats/time-zone.ts';
import { type Grid, LATEST_TIME_MS } from '../../schedule/grid.ts';
import { Budget } from '../../template/core/limits.ts';
import { GridTick, type Tick, type TickOrigin } from '../schedule/tick.ts';
import { timesAround } from '../schedule/timing-grid.ts';
import { RenderError } from './render-error.ts';
import type { Source } from './source.ts';

/** What the controller knows of a stored source, beyond its spec. */
export interface Standing {
  readonly nowMs: number;
  /** Earlier ticks are past their deadline. */
  readonly owedFromMs: number;
  /** Whether its templates have passed a trial before, even if they or their variables have changed since. */
  readonly wasAccepted: boolean;
  /** Its user waits for a verdict: the spec was edited, or the last trial failed. */
  readonly isInQuestion: boolean;
  /** About the number of its next tick. */
  readonly sequence: number;
}

export interface TrialLimits {
  /** The trial ends after this many ticks. */
  readonly ticks: number;
  /** Whether it goes on beyond them while the templates take items of a list that they have not taken before. */
  readonly followsLists: boolean;
  /** No further tick is tried once the earlier ones have taken this many steps together. */
  readonly steps: number;
}

/** What the controller tries, on a source that is new or edited. */
export const BRIEF_TRIAL: TrialLimits = { ticks: 16, followsLists: false, steps: 50_000 };
/** What `validate` tries: enough to reach every row that a template takes in turn. */
export const FULL_TRIAL: TrialLimits = { ticks: 64, followsLists: true, steps: 200_000_000 };

/** For finding the tick's time, and for the work around its templates. */
const STEPS_PER_TICK = 500;
/** For all the sample ticks of one template together. */
const STEPS_FOR_SAMPLES = 150_000;
/** More than a ConfigMap can hold. A template that makes a list of a new length on each tick would have no end of them. */
const MAX_ITEMS = 1_000_000;
/** While a list has items left and no tick takes one, the gap between the tried ticks doubles after so many. */
const TICKS_PER_STRIDE = 4;
/** The search for a tick that renders tries so many days and ticks, within so many steps. */
const SEARCH = { ticks: 16, steps: 500_000 };
const CONSECUTIVE_SAMPLES = 128;
const HOUR_MS = 3_600_000;
const YEAR_MS = 366 * DAY_MS;

/** The periods after which a part of a date or time repeats: a minute up to a week, then months and years. */
const PERIODS_MS = [60_000, HOUR_MS, 12 * HOUR_MS, ...[1, 7, 28, 29, 30, 31, 365, 366].map((days) => days * DAY_MS)];

/** The ticks that the source would have had if it had run unchanged since it was created, from `fromMs` on. */
export class TrialTicks {
  readonly #anchor: TickOrigin;
  readonly #grid: Grid;
  readonly #endMs: number;

  constructor(
    private readonly source: Source,
    fromMs = source.createdMs,
    private readonly firstSequence = 0,
  ) {
    const { timing, createdMs } = source;
    const originMs = timing.startAt ? Date.parse(timing.startAt) : createdMs;
    this.#anchor = { epoch: 0, time: new Date(originMs).toISOString(), timing };
    this.#grid = timesAround(timing, originMs, Math.max(originMs, createdMs, fromMs));
    this.#endMs = timing.endAt ? Date.parse(timing.endAt) : LATEST_TIME_MS;
  }

  /** A source that has no tick is tried at the time of its creation. */
  get first(): Tick {
    return this.at(this.firstSequence) ?? new GridTick(this.#anchor, 0, this.source.createdMs);
  }

  /** Undefined if the source ends before this tick. */
  at(sequence: number): Tick | undefined {
    if (sequence >= (this.source.timing.count ?? Infinity)) return undefined;
    const timeMs = this.#grid.timeMs(sequence - this.firstSequence);
    return timeMs <= this.#endMs ? new GridTick(this.#anchor, sequence, timeMs) : undefined;
  }

  /** The schedule's time at this index, whatever its `count` and `endAt`, as a tick with this number. */
  unboundedAt(index: number, sequence: number): Tick {
    return new GridTick(this.#anchor, sequence, this.#grid.timeMs(index));
  }

  /**
   * Visits the first ticks, and some later ones at which a date or a time of day comes round. A costly template is
   * sampled on fewer.
   */
  sample(visit: (tick: Tick, budget: Budget) => void): void {
    const grid = this.#grid;
    const firstMs = grid.timeMs(0);
    if (firstMs > this.#endMs) return;
    // Look a year ahead, since searching a rare schedule further is slow, but always at the first two ticks.
    const end = grid.countUntil(Math.min(this.#endMs, Math.max(firstMs + YEAR_MS, grid.timeMs(1))));
    const first = Array.from({ length: CONSECUTIVE_SAMPLES }, (_, sequence) => sequence);
    const later = PERIODS_MS.map((periodMs) => grid.countUntil(firstMs + periodMs) - 1);
    const budget = new Budget();
    for (const sequence of new Set([...first, ...later])) {
      const tick = sequence < end ? this.at(sequence) : undefined;
      if (tick !== undefined && budget.spent < STEPS_FOR_SAMPLES) visit(tick, budget);
    }
  }
}

/** Adds up the steps of all the renders that it gives a budget to. */
export class StepCounter {
  readonly #budgets: Budget[] = [];

  get spent(): number {
    return this.#budgets.reduce((sum, { spent }) => sum + spent, 0);
  }

  readonly newBudget = (): Budget => {
    const budget = new Budget();
    this.#budgets.push(budget);
    return budget;
  };
}

/** The result of `attempt` on the first tick that renders. If none does, throws the RenderError of the tick that is next. */
export function onAnyTick<T>(source: Source, standing: Standing, attempt: (tick: Tick, counter: StepCounter) => T): T {
  const counter = new StepCounter();
  const errors: RenderError[] = [];
  for (const tick of ticksToSearch(source, standing)) {
    try {
      return attempt(tick, counter);
    } catch (error) {
      if (!(error instanceof RenderError)) throw error;
      if (errors.push(error) >= 2 && counter.spent > SEARCH.steps) break;
    }
  }
  throw errors[1] ?? errors[0]!;
}

/**
 * The source's very first tick leads, so that its content type does not depend on when it is compiled. A calendar may
 * have dropped that date, and may lack today's, so the next tick follows, and then later days and ticks.
 */
function* ticksToSearch(source: Source, { nowMs, sequence }: Standing): Generator<Tick> {
  yield new TrialTicks(source).first;
  const later = function* (days: number, ticks: number): Generator<Tick> {
    const tick = new TrialTicks(source, nowMs + days * DAY_MS).unboundedAt(ticks, sequence + days + ticks);
    if (tick.timeMs <= LATEST_TIME_MS) yield tick;
  };
  for (let days = 0; days < SEARCH.ticks; days++) yield* later(days, 0);
  for (let ticks = 1; ticks < SEARCH.ticks; ticks++) yield* later(0, ticks);
}

/** One run through a source's ticks, from the first that it is given. */
export class Trial {
  /** The positions that were taken, by the length of their list, since a list that a function makes is new on every tick. */
  readonly #taken = new Map<number, Set<number>>();
  #takenCount = 0;
  #itemCount = 0;

  constructor(private readonly limits: TrialLimits) {}

  /**
   * Throws the first RenderError of `render`. The result is undefined unless the steps ran out while the templates
   * were going through a list. Then it is the number of the first tick that was not reached.
   */
  run(ticks: TrialTicks, render: (tick: Tick, counter: StepCounter) => void): number | undefined {
    const { first } = ticks;
    let [steps, stride, idleTicks] = [0, 1, 0];
    let isInList = false;
    for (let tick: Tick | undefined = first; tick !== undefined; tick = ticks.at(tick.sequence + stride)) {
      if (stride > 1 && tick.timeMs > first.timeMs + YEAR_MS) break;
      const [counter, takenBefore] = [new StepCounter(), this.#takenCount];
      try {
        render(tick, counter);
      } catch (error) {
        // A distant tick is tried only for its item. Its date may be one that a calendar will get later.
        if (stride > 1 && this.#takenCount === takenBefore && error instanceof RenderError) break;
        throw error;
      }
      steps += STEPS_PER_TICK + counter.spent;
      idleTicks = this.#takenCount > takenBefore ? 1 : idleTicks + 1;
      isInList ||= this.#takenCount > takenBefore && tick !== first;

      if (idleTicks >= (stride === 1 ? this.limits.ticks : TICKS_PER_STRIDE)) {
        if (this.#takenCount === this.#itemCount) break;
        // The item has stayed the same for several strides, so twice the stride skips none.
        [stride, idleTicks] = [2 * stride, 1];
      }
      if (steps > this.limits.steps) return isInList ? tick.sequence + 1 : undefined;
    }
    return undefined;
  }

  readonly onItem = (length: number, position: number): void => {
    if (!this.limits.followsLists || this.#takenCount >= MAX_ITEMS || position >= length) return;
    const taken = this.#taken.get(length) ?? new Set();
    if (taken.has(position)) return;
    if (taken.size === 0) this.#itemCount += length;
    this.#taken.set(length, taken.add(position));
    this.#takenCount++;
  };
}

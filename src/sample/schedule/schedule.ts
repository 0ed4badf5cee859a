// The ticks that follow from one anchor. They depend on nothing else, so every replica finds the same ones.
import type { Anchor } from '../api/status.ts';
import type { Grid } from '../../schedule/grid.ts';
import { rulesOf } from './rules.ts';
import { GridTick, type Tick } from './tick.ts';
import { gridOf, originOf } from './timing-grid.ts';

export class Schedule {
  readonly epoch: number;
  /** The number of the first tick. */
  readonly first: number;
  readonly suspended: boolean;
  readonly #grid: Grid;
  readonly #endMs: number;
  /** The lowest number that `count` or `suspend` rules out. */
  readonly #end: number;
  #isSparse: boolean | undefined;

  /** Throws for an anchor from a newer release, or one that was edited into nonsense. */
  constructor(readonly anchor: Anchor) {
    const { epoch, sequence, time, timing } = anchor;
    const { endAt, count = Infinity, suspend = false } = timing;
    this.epoch = epoch;
    this.first = sequence;
    this.suspended = suspend;
    this.#grid = gridOf(timing, Date.parse(time), originOf(anchor), rulesOf(anchor));
    this.#endMs = endAt === undefined ? Infinity : Date.parse(endAt);
    this.#end = suspend ? sequence : Math.max(sequence, count);
  }

  /** True if `count` allows one tick: in all, or in this epoch, as when a finished one-off is used again. */
  get isOneOff(): boolean {
    const { count } = this.anchor.timing;
    return count === 1 || count === this.first + 1;
  }

  /** True for a one-off, and if ticks are a minute or more apart. */
  get isSparse(): boolean {
    const isFarFromNext = (index: number): boolean =>
      !(this.#grid.timeMs(index + 1) - this.#grid.timeMs(index) < 60_000);
    return (this.#isSparse ??= this.isOneOff || (isFarFromNext(0) && isFarFromNext(1)));
  }

  /** When the tick with this number, `first` or later, is due. Infinity if there is no such tick. */
  timeMs(sequence: number): number {
    const timeMs = sequence < this.#end ? this.#grid.timeMs(sequence - this.first) : Infinity;
    return timeMs <= this.#endMs ? timeMs : Infinity;
  }

  /** The tick with this number, `first` or later. Its time is Infinity if there is no such tick. */
  tick(sequence: number, timeMs: number = this.timeMs(sequence)): Tick {
    return new GridTick(this.anchor, sequence, timeMs);
  }

  /** The lowest number that is not due at this time. */
  firstAfter(timeMs: number): number {
    return Math.min(this.#end, this.first + this.#grid.countUntil(Math.min(timeMs, this.#endMs)));
  }
}

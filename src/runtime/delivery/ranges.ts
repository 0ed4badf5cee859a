// Sets of waiting events, kept as ranges of their numbers. A million neighbours in the same state take one entry.
import { isDeepStrictEqual } from 'node:util';
import { bisect } from '../../formats/bisect.ts';

/** Why the sink did not take an event. */
export interface Refusal {
  /** The sink's last HTTP status, or 0 if it gave none. */
  status: number;
  /** The start of the answer's body, or else the error. */
  detail?: Buffer;
}

/** The events numbered from `from` up to but not including `to`, which are all in the same state. */
export interface Range {
  from: number;
  to: number;
  /** How many requests to the sink each of them has had. */
  attempts: number;
  /** When each may be tried again, if its retries are counted. Otherwise 0. */
  retryAtMs: number;
  /** Set once they are bound for the dead-letter sink. */
  refusal?: Refusal;
}

/** It takes scattered failures to make this many. */
export const MAX_RANGES = 16_384;
const FEW_RANGES = 4;
/** The memory that a range takes. */
export const RANGE_BYTES = 100;

export interface MemoryUser {
  readonly isShortOfMemory: boolean;
}

/** An outbox with this many ranges starts no new event. Those that expire meanwhile are neighbours, and share a range. */
export function maxRanges({ isShortOfMemory }: MemoryUser): number {
  return isShortOfMemory ? FEW_RANGES : MAX_RANGES;
}

export function untriedRange(from: number, to: number): Range {
  return { from, to, attempts: 0, retryAtMs: 0 };
}

export function attempted({ from, to, attempts }: Range): Range {
  return { from, to, attempts: attempts + 1, retryAtMs: 0 };
}

export function countIn(ranges: readonly Range[]): number {
  return ranges.reduce((count, { from, to }) => count + to - from, 0);
}

/** The parts of the ranges that lie from `low` up to but not including `high`. */
export function clip(ranges: readonly Range[], low: number, high: number): Range[] {
  return ranges
    .map((range) => ({ ...range, from: Math.max(range.from, low), to: Math.min(range.to, high) }))
    .filter(({ from, to }) => from < to);
}

/** Joins neighbours that differ only in their attempts. The joined range has the fewest attempts of its parts. */
export function joinIgnoringAttempts(ranges: readonly Range[]): Range[] {
  const joined: Range[] = [];
  for (const range of ranges) {
    const last = joined.at(-1);
    if (last?.to === range.from && !last.refusal && !range.refusal) {
      last.to = range.to;
      last.attempts = Math.min(last.attempts, range.attempts);
    } else {
      joined.push({ ...range });
    }
  }
  return joined;
}

/** Most lists never hold anything, and share this array until they do. */
const NO_RANGES: Range[] = [];

export class RangeList {
  #ranges = NO_RANGES;

  /** In rising order, and without overlap. */
  get ranges(): readonly Range[] {
    return this.#ranges;
  }

  get isEmpty(): boolean {
    return this.#ranges.length === 0;
  }

  /** The lowest number in the list that is `low` or higher. Infinity if there is none. */
  firstFrom(low: number): number {
    return Math.max(low, this.#ranges[this.#positionOf(low)]?.from ?? Infinity);
  }

  /** Adds events that are not in the list yet. */
  add(range: Range): void {
    if (this.#ranges === NO_RANGES) this.#ranges = [];
    const position = this.#positionOf(range.from);
    this.#ranges.splice(position, 0, { ...range });
    this.#joinWithNext(position);
    this.#joinWithNext(position - 1);
  }

  /** Takes out one event, which must be in the list. */
  take(index: number): Range {
    const position = this.#positionOf(index);
    const range = this.#ranges[position]!;
    this.#ranges.splice(position, 1, ...clip([range], 0, index), ...clip([range], index + 1, Infinity));
    return { ...range, from: index, to: index + 1 };
  }

  /** Takes out all events below this number. */
  takeBelow(index: number): Range[] {
    const taken = this.#ranges.splice(0, this.#positionOf(index));
    const [first] = this.#ranges;
    if (first !== undefined && first.from < index) {
      taken.push({ ...first, to: index });
      first.from = index;
    }
    return taken;
  }

  /** The position of the first range that ends after this number. */
  #positionOf(index: number): number {
    return bisect(-1, this.#ranges.length, (position) => this.#ranges[position]!.to > index);
  }

  #joinWithNext(position: number): void {
    const [first, second] = [this.#ranges[position], this.#ranges[position + 1]];
    if (first === undefined || second === undefined || first.to !== second.from) return;
    if (first.attempts !== second.attempts || first.retryAtMs !== second.retryAtMs) return;
    if (!isDeepStrictEqual(first.refusal, second.refusal)) return;
    first.to = second.to;
    this.#ranges.splice(position + 1, 1);
  }
}

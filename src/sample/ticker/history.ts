// The last few settled runs of a source, for `status.history`. The status holds them. A replica keeps only those that it
// has yet to see there, and passes them on in its checkpoint, so a handover drops none.
import { MANUAL_KINDS } from '../api/manual-runs.ts';
import type { Run } from '../api/status.ts';

/** Of each kind, so that a backfill does not push the scheduled runs out. */
export const MAX_RUNS = 10;
/** A run's `manual`. */
const KINDS = [undefined, ...MANUAL_KINDS];

type Packed = [
  timeMs: number,
  outcome: string,
  attempts: number,
  code: number | null,
  durationMs: number | null,
  answer: string | null,
  manual: string | null,
];

export class History {
  /** Both are newest first. */
  #stored: Run[];
  /** Packed, because on a replica with more runs than status writes, every source has ten of these. */
  #packedUnreported = '';
  #unreportedCount = 0;

  /** A checkpoint can be older than the status, so the runs that are inherited from it may be stored already. */
  constructor(stored: Run[], inherited: Run[]) {
    this.#stored = stored;
    this.#keep(inherited.filter((run) => !stored.some((other) => isSameRun(run, other))));
  }

  get stored(): Run[] {
    return this.#stored;
  }

  get unreported(): Run[] {
    return this.#unreportedCount > 0 ? (JSON.parse(this.#packedUnreported) as Packed[]).map(unpack) : [];
  }

  get unreportedCount(): number {
    return this.#unreportedCount;
  }

  /** What the status should have, if these runs were missed since it was written. */
  runsWith(missed: Run[]): Run[] {
    return lastOfEachKind([...this.unreported, ...missed, ...this.#stored]);
  }

  add(newestFirst: Run[]): void {
    this.#keep(lastOfEachKind([...newestFirst, ...this.unreported]));
  }

  /** Takes in the settled runs that the status has now, and forgets those that have reached it. */
  observe(stored: Run[]): void {
    const { unreported } = this;
    if (unreported.length > 0) {
      const left = KINDS.flatMap((kind) =>
        stillUnreported(ofKind(unreported, kind), ofKind(this.#stored, kind), ofKind(stored, kind)),
      );
      this.#keep(unreported.filter((run) => left.includes(run)));
    }
    this.#stored = stored;
  }

  #keep(unreported: Run[]): void {
    this.#packedUnreported = unreported.length > 0 ? JSON.stringify(unreported.map(pack)) : '';
    this.#unreportedCount = unreported.length;
  }
}

function ofKind(runs: Run[], kind: string | undefined): Run[] {
  return runs.filter(({ manual }) => manual === kind);
}

function lastOfEachKind(runs: Run[]): Run[] {
  const kept = new Set(KINDS.flatMap((kind) => ofKind(runs, kind).slice(0, MAX_RUNS)));
  return runs.filter((run) => kept.has(run));
}

/** The `unreported` runs that the status still lacks, now that its runs of this kind have gone from `before` to `after`. */
function stillUnreported(unreported: Run[], before: Run[], after: Run[]): Run[] {
  if (startsWith(after, [...unreported, ...before].slice(0, MAX_RUNS))) return [];
  // Two backfills of one tick look alike, so a run counts as stored only if the stored runs have changed.
  if (after.length === before.length && startsWith(after, before)) return unreported;
  const start = unreported.findIndex((_, index) => startsWith(after, unreported.slice(index)));
  return start < 0 ? unreported : unreported.slice(0, start);
}

function startsWith(runs: Run[], start: Run[]): boolean {
  return start.every((run, index) => isSameRun(run, runs[index]));
}

/** It compares only what a checkpoint has of a run. */
function isSameRun(run: Run, other: Run | undefined): boolean {
  return (['time', 'outcome', 'attempts', 'code', 'manual'] as const).every((field) => run[field] === other?.[field]);
}

function pack({ time, outcome, attempts, code, durationMs, answer, manual }: Run): Packed {
  return [Date.parse(time), outcome, attempts, code ?? null, durationMs ?? null, answer ?? null, manual ?? null];
}

function unpack([timeMs, outcome, attempts, code, durationMs, answer, manual]: Packed): Run {
  return {
    time: new Date(timeMs).toISOString(),
    outcome,
    attempts,
    code: code ?? undefined,
    durationMs: durationMs ?? undefined,
    answer: answer ?? undefined,
    manual: manual ?? undefined,
  };
}

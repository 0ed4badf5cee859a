// Turns a request for manual runs into the ticks that it stands for. The plan is stored in the status, so that every
// replica finds the same ticks even if the schedule is edited meanwhile.
import { parseDatetimeMs } from '../../formats/datetime.ts';
import { DAY_MS } from '../../formats/time-zone.ts';
import {
  annotationOf,
  MANUAL_RULES,
  type ManualRequest,
  MAX_BACKFILL_TICKS,
  type RequestName,
} from '../api/manual-runs.ts';
import type { Anchor, RequestStatus } from '../api/status.ts';
import type { Grid } from '../../schedule/grid.ts';
import { withShippedOffsets } from './anchor-rules.ts';
import { calendarDaysOf, latestRules, recordRules, rulesOf, type RulesRecord } from './rules.ts';
import { Schedule } from './schedule.ts';
import { GridTick, type Tick, type TickOrigin } from './tick.ts';
import { timesAround } from './timing-grid.ts';

type StoredPlan = NonNullable<RequestStatus['plan']>;

/** A TO that is no further ahead than this means the present, on a clock that is a little fast. */
const STILL_NOW_MS = 10_000;

export function planRequest(manual: ManualRequest, anchor: Anchor, createdMs: number, nowMs: number): RequestStatus {
  const { kind, request, times } = manual;
  if (times === undefined) return declined(manual, 'Refused', MANUAL_RULES[kind].message);
  const ignored = ignoredIfOlder(manual, createdMs);
  if (ignored !== undefined) return ignored;

  const { timing } = anchor;
  const accepted = (count: number, firstMs: number, anchorTime: string, rules?: RulesRecord): RequestStatus => {
    const [acceptedTime, firstTime] = [new Date(nowMs).toISOString(), new Date(firstMs).toISOString()];
    return { kind, request, state: 'Running', count, plan: { acceptedTime, firstTime, anchorTime, timing, ...rules } };
  };
  if (kind === 'trigger') {
    return accepted(1, times.nowMs, anchor.originTime ?? anchor.time, {
      version: anchor.version,
      ...(anchor.offsets && { offsets: anchor.offsets }),
    });
  }

  const fromMs = Math.max(0, times.fromMs, timing.startAt ? Date.parse(timing.startAt) : 0);
  const isUpToNow = times.toMs <= nowMs + STILL_NOW_MS;
  const toMs = Math.min(times.toMs, lastTimeMs(anchor), isUpToNow ? nowMs : Infinity);
  const anchorTime = anchorTimeAt(anchor, (fromMs + toMs) / 2);
  // Calendar days keep the time of day that their origin had on the anchor's clock.
  const isDays = calendarDaysOf(timing) !== undefined;
  const rules = { ...latestRules(timing), ...(isDays && { zone: rulesOf(anchor).zone }) };
  const grid = timesAround(timing, Date.parse(anchorTime), fromMs, rules);
  const count = grid.countUntil(toMs);
  if (count === 0) return declined(manual, 'Refused', 'the schedule has no tick from FROM to TO');
  if (grid.timeMs(count - 1) > nowMs) {
    const [ahead, now] = [count - grid.countUntil(nowMs), new Date(nowMs).toISOString()];
    return declined(manual, 'Refused', `TO is in the future, and so are ${ahead} of its ticks; it is now ${now}`);
  }
  if (count <= MAX_BACKFILL_TICKS) {
    const firstMs = grid.timeMs(0);
    const originMs = isDays ? Date.parse(timing.startAt ?? anchorTime) : firstMs;
    const lastMs = Math.max(originMs, grid.timeMs(count - 1));
    const span = { fromMs: Math.min(firstMs, originMs), untilMs: Math.min(lastMs, nowMs) + DAY_MS };
    return accepted(count, firstMs, anchorTime, recordRules(timing, rules.zone.rules, span));
  }
  const advice = `set TO to ${new Date(grid.timeMs(MAX_BACKFILL_TICKS - 1)).toISOString()}`;
  return declined(
    manual,
    'Refused',
    `a backfill may have ${MAX_BACKFILL_TICKS} ticks, and this has ${count}; ${advice}`,
  );
}

/** A request from before the object's creation was made of an earlier object, of which this is a copy. */
export function ignoredIfOlder(named: RequestName, createdMs: number): RequestStatus | undefined {
  if ((parseDatetimeMs(named.request) ?? Infinity) >= createdMs) return undefined;
  const created = new Date(createdMs).toISOString();
  return declined(named, 'Ignored', `its NOW is before ${created}, when this object was created or restored`);
}

export function declined({ kind, request }: RequestName, state: 'Refused' | 'Ignored', cause: string): RequestStatus {
  return { kind, request, state, message: `${annotationOf(kind)}: ${cause}`, count: 0 };
}

/** The ticks of a request that was accepted. */
export class ManualTicks {
  readonly #origin: TickOrigin;
  readonly #firstMs: number;
  readonly #grid: Grid | undefined;

  /** Throws for a plan that was edited into nonsense. */
  constructor(
    private readonly request: RequestName,
    plan: StoredPlan,
  ) {
    const { acceptedTime, anchorTime, firstTime, timing, version = 2, offsets } = plan;
    if ([acceptedTime, anchorTime, firstTime].map(Date.parse).some(Number.isNaN)) {
      throw new RangeError('one of its times is invalid');
    }
    this.#firstMs = Date.parse(firstTime);
    this.#origin = { epoch: 0, time: anchorTime, timing, version, offsets };
    if (request.kind === 'trigger') return;

    const gridBy = (origin: TickOrigin): Grid =>
      timesAround(timing, Date.parse(anchorTime), this.#firstMs, rulesOf(origin));
    // A plan with no record is read by the earlier offsets, unless its first tick shows that it had the shipped ones.
    if (offsets === undefined && gridBy(this.#origin).timeMs(0) !== this.#firstMs) {
      this.#origin = withShippedOffsets(this.#origin);
    }
    this.#grid = gridBy(this.#origin);
  }

  tick(sequence: number): Tick {
    const { kind, request } = this.request;
    return new GridTick(this.#origin, sequence, this.#grid?.timeMs(sequence) ?? this.#firstMs, { kind, request });
  }
}

/** An interval starts anew when it is resumed or edited. Before that, its ticks fell in step with an earlier time. */
function anchorTimeAt({ time, originTime, previousTime, timing }: Anchor, timeMs: number): string {
  if (originTime !== undefined) return originTime;
  return timeMs >= Date.parse(time) ? time : (timing.startAt ?? previousTime ?? time);
}

/** The time after which `endAt` or `count` leaves the schedule no tick. */
function lastTimeMs(anchor: Anchor): number {
  const { interval, startAt, endAt, count } = anchor.timing;
  const endMs = endAt === undefined ? Infinity : Date.parse(endAt);
  if (count === undefined) return endMs;
  if (count <= anchor.sequence) return Math.min(endMs, Date.parse(anchor.previousTime ?? anchor.time));
  // An interval counts from its `startAt`, also if it had ended by the time that its first anchor was made.
  const time =
    interval && startAt && anchor.previousEpoch === undefined && anchor.sequence === 0 ? startAt : anchor.time;
  const running = new Schedule({ ...anchor, time, timing: { ...anchor.timing, suspend: false } });
  return Math.min(endMs, running.timeMs(count - 1));
}

// The runs that users ask for with annotations. A request is accepted by storing it in the status, and from then on
// it is a short series of events with an outbox of its own. It is carried out even if its annotation is replaced.
import { isDeepStrictEqual } from 'node:util';
import type { WorkerContext } from '../../runtime/controller/worker.ts';
import { type Cursor, merge, NO_PROGRESS } from '../../runtime/delivery/cursor.ts';
import type { OutboxListener, OutboxOptions } from '../../runtime/delivery/outbox.ts';
import { sizeOf } from '../../runtime/fairness/size.ts';
import type { ManualRequest } from '../api/manual-runs.ts';
import type { CancelStatus, RequestStatus } from '../api/status.ts';
import { ManualTicks } from '../schedule/manual-plan.ts';
import type { Tick } from '../schedule/tick.ts';
import { BackfillPace } from './backfill-pace.ts';
import { cursorFromTotals, totalsOf } from './progress.ts';
import { idOf, type KnownRequests, type RequestsPlan } from './requests-plan.ts';
import { LAST_TICK_PATIENCE_MS, TickSeries, type Track } from './tick-series.ts';

/** Its series and its outbox, with a few events waiting. */
const RUNNING_REQUEST_BYTES = 6 * 1024;

class ManualSeries extends TickSeries {
  catchUpMs = 0;
  readonly #ticks: ManualTicks;
  readonly #acceptedMs: number;

  /** Throws if the request has no plan that can be used. */
  constructor(readonly status: RequestStatus) {
    super();
    if (status.plan === undefined) throw new RangeError('it is missing');
    this.#ticks = new ManualTicks(status, status.plan);
    this.#acceptedMs = Date.parse(status.plan.acceptedTime);
  }

  override tick(index: number): Tick {
    return this.#ticks.tick(index);
  }

  /** They are due at once, whatever their `time`. */
  override dueAtMs(index: number): number {
    return index < this.status.count ? this.#acceptedMs : Infinity;
  }

  override deadlineMs(index: number): number {
    return this.dueAtMs(index) + Math.max(LAST_TICK_PATIENCE_MS, this.catchUpMs);
  }
}

interface Running extends Track {
  series: ManualSeries;
  /** The options that keep its events in order. */
  pace: Partial<OutboxOptions>;
}

export class ManualRuns implements KnownRequests {
  known: RequestStatus[] = [];
  lastCancel: CancelStatus | undefined;
  /** By `idOf`. */
  readonly #running = new Map<number, Running>();

  constructor(
    private readonly context: WorkerContext,
    private readonly listenerFor: (series: TickSeries) => OutboxListener,
    /** From the previous owner's checkpoint. */
    private readonly inherited: ReadonlyMap<number, Cursor>,
  ) {}

  get running(): Running[] {
    return [...this.#running.values()];
  }

  /** For the checkpoint. With the cursors of finished requests in it, a wiped status repeats none of them. */
  get cursors(): ReadonlyMap<number, Cursor> {
    if (this.known.length === 0) return this.inherited;
    return new Map(this.known.map((request) => [idOf(request), this.cursorOf(request)]));
  }

  /** Cancels or closes the outboxes of the requests that are over. */
  follow({ known, cancelled, lastCancel }: RequestsPlan): void {
    // Only an outbox reports skipped events, so a cancelled request gets one even if it never ran on this replica.
    this.open(cancelled);
    [this.known, this.lastCancel] = [known, lastCancel];
    for (const [id, { outbox }] of this.#running) {
      const request = known.find((each) => idOf(each) === id);
      if (request?.plan) continue;
      if (request?.state === 'Cancelled') {
        outbox.cancelBelow(request.count);
        // The outbox stays until its open requests have ended, and a plan has counted their outcomes.
        if (outbox.inFlight > 0 || !isDeepStrictEqual(request.progress, totalsOf(outbox.cursor))) continue;
      }
      this.context.scheduler.close(outbox);
      this.#running.delete(id);
    }
  }

  /** Opens a paused outbox for each request that is running and has none yet. */
  open(requests: RequestStatus[] = this.known): void {
    for (const request of requests) {
      if (request.plan && !this.#running.has(idOf(request))) this.#running.set(idOf(request), this.#open(request));
    }
  }

  stop(): void {
    for (const { outbox } of this.running) this.context.scheduler.close(outbox);
  }

  cursorOf(request: RequestStatus): Cursor {
    const { plan, count, progress } = request;
    const id = idOf(request);
    const own = this.#running.get(id)?.outbox.cursor;
    if (own !== undefined) return own;
    const inherited = (plan && this.inherited.get(id)) ?? NO_PROGRESS;
    return merge(inherited.next <= count ? inherited : NO_PROGRESS, cursorFromTotals(progress, count));
  }

  #open(request: RequestStatus): Running {
    const series = new ManualSeries(request);
    const pace = new BackfillPace(this.context.clock);
    const listener = pace.watch(this.listenerFor(series));
    const outbox = this.context.scheduler.open(this.context, series, listener, this.cursorOf(request));
    return { series, outbox, pace: pace.optionsFor(outbox) };
  }
}

/** The memory that a source's requests take, if those that the annotations ask for are accepted. */
export function sizeOfRequests(asked: ManualRequest[], stored: RequestStatus[]): number {
  const storedIds = new Set(stored.map(idOf));
  const open = [
    ...stored.filter(({ plan }) => plan !== undefined),
    ...asked.filter((each) => !storedIds.has(idOf(each))),
  ];
  return RUNNING_REQUEST_BYTES * open.length + (stored.length > 0 ? sizeOf(stored) : 0);
}

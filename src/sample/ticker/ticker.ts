// The worker of one SampleSource. It has an outbox for its schedule and one for each manual run, and keeps them in
// step with the spec. What becomes of each tick is up to those outboxes.
import type { Plan, Reading, Worker, WorkerContext } from '../../runtime/controller/worker.ts';
import type { Cursor } from '../../runtime/delivery/cursor.ts';
import { firstWhere } from '../../runtime/delivery/event-series.ts';
import type { Outbox, OutboxListener, OutboxOptions } from '../../runtime/delivery/outbox.ts';
import type { Sink } from '../../runtime/delivery/sink.ts';
import { sizeOf } from '../../runtime/fairness/size.ts';
import type { SourceObject } from '../../runtime/kube/source-object.ts';
import type { Inputs } from '../../runtime/resolve/inputs.ts';
import { MAX_DRAIN_MS } from '../../runtime/sharding/bucket.ts';
import { manualRequestsIn } from '../api/manual-runs.ts';
import type { Spec } from '../api/spec.ts';
import type { Status } from '../api/status.ts';
import { bytesOfEarlierSchedules } from '../schedule/size.ts';
import { decodeCheckpoint, encodeCheckpoint, mostRunsIn, type Unreported } from './checkpoint.ts';
import { ManualRuns, sizeOfRequests } from './manual-runs.ts';
import { type MissedPlan, MissedRuns, planMissed } from './missed-runs.ts';
import { hasRequests, planRequests, type RequestsPlan, ticksCancelledUpToMs } from './requests-plan.ts';
import { FORBID_TIMEOUT_MS, RunGate } from './run-gate.ts';
import { isSparseAnchor, RunLog, sizeOfRunLog } from './run-log.ts';
import { planSchedule, readSchedule, type SampleSpecTypes } from './schedule-report.ts';
import { ScheduledRuns, type SchedulePlan } from './scheduled-runs.ts';
import { catchUpMsOf } from './scheduled-series.ts';
import { TickListener } from './tick-listener.ts';
import type { TickSeries, Track } from './tick-series.ts';

export interface SampleTypes extends SampleSpecTypes {
  plan: TickerPlan;
}

interface TickerPlan extends Plan<SampleTypes> {
  /** Undefined if the ticker is to stand still. */
  schedule?: SchedulePlan;
  requests: RequestsPlan | undefined;
  missed: MissedPlan | undefined;
}

const NO_REQUESTS: ReadonlyMap<number, Cursor> = new Map();
/** A checkpoint has no room for a run's answer and duration, so a handover gives it this long to reach the status. */
const STATUS_PATIENCE_MS = 2000;

export class Ticker implements Worker<SampleTypes> {
  readonly uid: string;
  readonly scheduled: ScheduledRuns;
  /** These four exist only for the sources that use them, and most do not. */
  gate: RunGate | undefined;
  log: RunLog | undefined;
  #manual: ManualRuns | undefined;
  #missed: MissedRuns | undefined;

  constructor(
    { metadata, status }: SourceObject<Status>,
    readonly context: WorkerContext,
  ) {
    const bytes = context.takeCheckpoint();
    const { position, requests, busyUntilMs, unreported } = (bytes && decodeCheckpoint(bytes)) ?? {};
    this.uid = metadata.uid;
    this.scheduled = new ScheduledRuns(this.uid, context, this.#listenerFor, position);
    if (requests?.size) this.#manual = new ManualRuns(context, this.#listenerFor, requests);
    if (busyUntilMs) this.gate = new RunGate(context, this, busyUntilMs);
    if (unreported === undefined) return;
    this.log = new RunLog(status, unreported);
    if (unreported.lastSuccessMs > context.health.lastSuccessMs) context.health.onSuccess(unreported.lastSuccessMs);
  }

  get outboxes(): Outbox[] {
    const scheduled = this.scheduled.outbox ? [this.scheduled.outbox] : [];
    return this.#manual ? [...scheduled, ...this.#manual.running.map(({ outbox }) => outbox)] : scheduled;
  }

  get inFlight(): number {
    return this.outboxes.reduce((sum, { inFlight }) => sum + inFlight, 0);
  }

  observe(status: Status | undefined): void {
    if (status?.history) this.log ??= new RunLog(status);
    this.log?.observe(status?.history);
    if (this.log?.history.unreportedCount) this.context.onProgress(true);
  }

  plan(inputs: Inputs<SampleTypes>): TickerPlan {
    const { object, prepared } = inputs;
    const nowMs = this.context.clock.nowMs();

    // 1. Which schedule does the spec call for?
    const { fields, ...report } = planSchedule(this.scheduled, inputs, nowMs);
    const anchor = report.problem ? undefined : fields.anchor;

    // 2. Which manual runs do the annotations ask for, or cancel?
    const manual = this.#manual ?? (hasRequests(object) ? this.#newManualRuns() : undefined);
    const requests = manual && planRequests(object, manual, report.schedule && anchor, nowMs);

    // 3. What has a suspension missed?
    const missed = planMissed(object, anchor, nowMs);

    return {
      ...report,
      inputs,
      requests,
      missed,
      fields: {
        ...prepared?.status,
        ...fields,
        progress: fields.progress && { ...fields.progress, ...this.log?.progress },
        history: unlessEmpty(this.log?.runsWith(missed?.runs ?? []) ?? missed?.runs),
        requests: unlessEmpty(requests?.shown),
        lastCancel: requests?.lastCancel,
      },
      hasLosses: fields.progress && fields.progress.failed + fields.progress.skipped > 0,
      mustBeStored: report.mustBeStored || requests?.hasNew === true,
    };
  }

  follow({ inputs, schedule, requests, missed }: TickerPlan): void {
    const { source, prepared, sink } = inputs;
    if (requests) (this.#manual ??= this.#newManualRuns()).follow(requests);
    if (source && schedule) {
      this.scheduled.follow(schedule, source);
      this.#manual?.open();
    }
    this.#missed = missed && (this.#missed ?? new MissedRuns(this.context));
    if (missed) this.#missed?.follow(missed);

    const { series, outbox } = this.scheduled;
    if (series === undefined || outbox === undefined) {
      // A job with a bad spec is still a job, for the alerts.
      if (isSparseAnchor(inputs.object.status?.anchor)) this.log ??= new RunLog(inputs.object.status);
      return;
    }
    const tracks: [Track, ...Track[]] = [{ series, outbox }, ...(this.#manual?.running ?? [])];
    this.#assignTracks(tracks, series.timeline.current.isSparse, inputs);
    const cancelledMs = ticksCancelledUpToMs(requests?.lastCancel);
    if (cancelledMs !== undefined) {
      outbox.cancelBelow(firstWhere(outbox.oldest, (index) => series.timeMs(index) > cancelledMs));
    }

    for (const track of tracks) track.series.maker = prepared;
    if (source && prepared && sink && schedule) this.#resume(tracks[0], source.spec, sink);
    else for (const track of tracks) track.outbox.pause();
  }

  read(): Reading {
    const { outboxes, log } = this;
    const nowMs = this.context.clock.nowMs();
    return {
      backlog: outboxes.reduce((sum, outbox) => sum + outbox.backlog(nowMs), 0),
      hasFailures: outboxes.some(({ hasFailures }) => hasFailures),
      job: log?.read(outboxes.some(({ inFlightToSink }) => inFlightToSink > 0)),
      hasNews: log?.hidesRunAt(nowMs) === true || nowMs >= (this.#missed?.nextMs ?? Infinity),
      ...readSchedule(this.scheduled, this.gate?.isOccupied === true, nowMs),
    };
  }

  stop(): void {
    this.scheduled.stop();
    this.#manual?.stop();
  }

  // Handovers.

  get openSinceMs(): number {
    return this.gate?.openSinceMs ?? Infinity;
  }

  get handoverDelayMs(): number {
    const { log, context } = this;
    const awaitsStatus = log?.history.unreportedCount && context.clock.nowMs() < log.settledAtMs + STATUS_PATIENCE_MS;
    return this.openSinceMs < Infinity || awaitsStatus ? MAX_DRAIN_MS : 0;
  }

  checkpoint(maxBytes: number): Uint8Array | undefined {
    const position = this.scheduled.outbox && this.scheduled.position;
    if (position === undefined) return undefined;
    const checkpoint = {
      position,
      busyUntilMs: this.gate?.busyUntilForNextOwnerMs ?? 0,
      unreported: this.#unreported(mostRunsIn(maxBytes)),
      requests: this.#manual?.cursors ?? NO_REQUESTS,
    };
    return encodeCheckpoint(checkpoint, maxBytes);
  }

  /** The settled runs that the status lacks. Undefined if there are none, or more than the checkpoint has room for. */
  #unreported(maxRuns: number): Unreported | undefined {
    const history = this.log?.history;
    if (history === undefined || history.unreportedCount === 0 || history.unreportedCount > maxRuns) return undefined;
    return { runs: history.unreported, lastSuccessMs: this.context.health.lastSuccessMs };
  }

  // Following a plan.

  /** Gives the log and the gate the tracks that have a job's runs. Under `Forbid`, the gate gets every track. */
  #assignTracks(tracks: Track[], isSparse: boolean, { object, source }: Inputs<SampleTypes>): void {
    const runs = isSparse ? tracks : tracks.slice(1);
    const isForbid = source ? source.spec.concurrencyPolicy === 'Forbid' : this.gate?.isForbid === true;
    if (runs.length > 0) this.log ??= new RunLog(object.status);
    if (runs.length > 0 || isForbid) this.gate ??= new RunGate(this.context, this);
    if (this.log) this.log.tracks = runs;
    if (this.gate === undefined) return;
    this.gate.tracks = isForbid ? tracks : runs;
    this.gate.isForbid = isForbid;
  }

  #resume(scheduled: Track, spec: Spec, resolved: Sink): void {
    const { gate } = this;
    const sink = gate?.isForbid ? resolved.withDefaultTimeout(FORBID_TIMEOUT_MS) : resolved;
    if (gate) gate.timeoutMs = sink.timeoutMs;
    const resume = (track: Track, pace?: Partial<OutboxOptions>): void =>
      track.outbox.resume({ sink, hasChosenDeadline: Boolean(spec.catchUp), ...(gate?.guard(track, pace) ?? pace) });

    if (spec.suspend) scheduled.outbox.pause();
    else resume(scheduled);
    for (const manual of this.#manual?.running ?? []) {
      manual.series.catchUpMs = catchUpMsOf(spec);
      resume(manual, manual.pace);
    }
    gate?.passTurn();
  }

  #newManualRuns(): ManualRuns {
    return new ManualRuns(this.context, this.#listenerFor, NO_REQUESTS);
  }

  readonly #listenerFor = (series: TickSeries): OutboxListener => new TickListener(this, series);
}

/** What a ticker keeps of the status, and for the manual runs that the annotations ask for. */
export function sizeOfTicker({ metadata, status }: SourceObject<Status>): number {
  const { pastAnchors, history, requests = [] } = status ?? {};
  // These count twice, because the ticker also keeps the schedules and the runs that it makes from them.
  const stored = 2 * (sizeOf(pastAnchors) + sizeOf(history)) + bytesOfEarlierSchedules(status ?? {});
  return stored + sizeOfRunLog(history) + sizeOfRequests(manualRequestsIn(metadata.annotations), requests);
}

function unlessEmpty<T>(items: T[] | undefined): T[] | undefined {
  return items?.length ? items : undefined;
}

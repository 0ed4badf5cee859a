// Prometheus metrics. Only the jobs in trouble and the sources that ask for it are named in a label, so a scrape is as
// small with 10,000 sources as with ten.
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { JobSeries, type JobTrouble } from './job-series.ts';
import { type MetricWording, OTHERS, OUTCOMES, type SourceReading, SourceSeries } from './source-series.ts';

/** What the controller reports as it happens. */
export interface Meter {
  started(latenessMs: number): void;
  /** With the source's name, it also counts in that source's own series, if the source is tracked. */
  settled(namespace: string, outcome: string, count: number, name?: string): void;
  /** Counts the reconcile's result, and passes it on. */
  reconciling<T>(work: Promise<T>): Promise<T>;
  /** Gives a source series of its own. Calling it again replaces `read` and keeps the counts. */
  trackSource(namespace: string, name: string, read: () => SourceReading): void;
  /** Does nothing for a source that is not tracked. */
  untrackSource(namespace: string, name: string): void;
}

/** What the controller is asked at each scrape. */
export interface Gauges {
  sources: number;
  notReady: number;
  notDelivering: number;
  backlog: number;
  inFlight: number;
  bucketsHeld: number;
  queueLength: number;
  memoryUsedBytes: number;
  memoryBudgetBytes: number;
  jobs: JobTrouble[];
}

const DEFAULT_WORDING: MetricWording = {
  backlog: { name: 'backlog_events', help: 'Events that are due and not settled.' },
  nextDue: { name: 'next_event_timestamp_seconds', help: 'When the next event is due.' },
};

const BUCKETS_SECONDS = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30, 300];
const MAX_NAMESPACE_LABELS = 500;

export class Metrics implements Meter {
  readonly #registry = new Registry();
  readonly #events: Counter;
  readonly #attempts: Counter;
  readonly #reconciles: Counter;
  readonly #lateness: Histogram;
  readonly #delivery: Histogram;
  readonly #gauges: Record<Exclude<keyof Gauges, 'jobs'>, Gauge>;
  readonly #sourceSeries: SourceSeries;
  readonly #jobSeries: JobSeries;
  /**
   * What has happened since the last scrape: events by namespace and outcome, and answers by the first digit of their
   * status. A counter builds a key from its labels for each increment, which took 6% of an event's time.
   */
  readonly #newEvents = new Map<string, Record<string, number>>();
  readonly #newAnswers = Array<number>(10).fill(0);

  /** Every name starts with the prefix, such as `feed_source_`. */
  constructor(prefix: string, wording: MetricWording = DEFAULT_WORDING) {
    const registers = [this.#registry];
    const counter = (name: string, help: string, labelNames: string[]): Counter =>
      new Counter({ name: prefix + name, help, labelNames, registers });
    const gauge = (name: string, help: string): Gauge => new Gauge({ name: prefix + name, help, registers });
    const histogram = (name: string, help: string): Histogram =>
      new Histogram({ name: prefix + name, help, buckets: BUCKETS_SECONDS, registers });

    this.#events = counter('events_total', 'Events settled, by outcome.', ['namespace', 'outcome']);
    this.#attempts = counter('attempts_total', 'Requests to sinks, by class of answer.', ['code']);
    this.#reconciles = counter('reconciles_total', 'Reconciles, by result.', ['result']);
    this.#lateness = histogram('lateness_seconds', 'From when an event is due until its first attempt.');
    this.#delivery = histogram('delivery_seconds', 'From a request to a sink until its answer.');
    this.#gauges = {
      sources: gauge('sources', 'Sources that run on this replica.'),
      notReady: gauge('sources_not_ready', "Sources in this replica's buckets that are not Ready."),
      notDelivering: gauge('sources_not_delivering', 'Ready sources whose events wait while Delivering is False.'),
      backlog: gauge(wording.backlog.name, wording.backlog.help),
      inFlight: gauge('requests_in_flight', 'Requests to sinks that await an answer.'),
      bucketsHeld: gauge('buckets_held', 'Buckets that this replica holds, of 16.'),
      queueLength: gauge('reconcile_queue_length', 'Sources that wait to be reconciled.'),
      memoryUsedBytes: gauge('memory_used_bytes', "The estimated memory of this replica's sources."),
      memoryBudgetBytes: gauge('memory_budget_bytes', 'The memory that namespaces share for their sources.'),
    };
    this.#sourceSeries = new SourceSeries(this.#registry, prefix, wording);
    this.#jobSeries = new JobSeries(this.#registry, prefix);
    for (const result of ['success', 'error']) this.#reconciles.inc({ result }, 0);
  }

  get contentType(): string {
    return this.#registry.contentType;
  }

  includeProcess(): void {
    collectDefaultMetrics({ register: this.#registry, eventLoopMonitoringPrecision: 50 });
  }

  started(latenessMs: number): void {
    this.#lateness.observe(latenessMs / 1000);
  }

  /** A status of 0 means that no answer came. */
  answered(status: number, tookMs: number): void {
    this.#newAnswers[Math.floor(status / 100)]!++;
    this.#delivery.observe(tookMs / 1000);
  }

  settled(namespace: string, outcome: string, count: number, name?: string): void {
    this.#newEventsOf(namespace)[outcome]! += count;
    if (name !== undefined) this.#sourceSeries.settled(namespace, name, outcome, count);
  }

  async reconciling<T>(work: Promise<T>): Promise<T> {
    try {
      const result = await work;
      this.#reconciles.inc({ result: 'success' });
      return result;
    } catch (error) {
      this.#reconciles.inc({ result: 'error' });
      throw error;
    }
  }

  trackSource(namespace: string, name: string, read: () => SourceReading): void {
    this.#sourceSeries.track(namespace, name, read);
  }

  untrackSource(namespace: string, name: string): void {
    this.#sourceSeries.untrack(namespace, name);
  }

  async scrape({ jobs, ...gauges }: Gauges): Promise<string> {
    for (const [key, gauge] of Object.entries(this.#gauges)) gauge.set(gauges[key as keyof typeof gauges]);
    this.#updateCounters();
    this.#sourceSeries.collect();
    this.#jobSeries.collect(jobs);
    return this.#registry.metrics();
  }

  #newEventsOf(namespace: string): Record<string, number> {
    const known = this.#newEvents.get(namespace);
    if (known !== undefined) return known;
    if (this.#newEvents.size >= MAX_NAMESPACE_LABELS && namespace !== OTHERS) return this.#newEventsOf(OTHERS);
    // Every outcome starts at 0, so that an alert on its increase sees the first one.
    const counts = Object.fromEntries(OUTCOMES.map((outcome) => [outcome, 0]));
    this.#newEvents.set(namespace, counts);
    return counts;
  }

  #updateCounters(): void {
    for (const [namespace, counts] of this.#newEvents) {
      for (const outcome of OUTCOMES) {
        this.#events.inc({ namespace, outcome }, counts[outcome]);
        counts[outcome] = 0;
      }
    }
    for (const [digit, count] of this.#newAnswers.entries()) {
      if (count > 0) this.#attempts.inc({ code: digit === 0 ? 'none' : `${digit}xx` }, count);
    }
    this.#newAnswers.fill(0);
  }
}

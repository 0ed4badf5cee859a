// The alerts, defined once. The PrometheusRule has a rule for each, and the dashboard a graph.
import { OTHERS } from '../../src/runtime/telemetry/source-series.ts';

export interface Alert {
  name: string;
  /** Of its graph. */
  title: string;
  /** The alert fires while this is above the threshold. */
  query: string;
  threshold: number;
  /** One of Grafana's units. */
  unit: 'short' | 's' | 'percentunit' | 'ops';
  /** How long that must last. */
  for?: string;
  severity: 'critical' | 'warning';
  /** The labels that tell its series apart. */
  by: string[];
  /** Its `namespace` is that of a source, and not the controller's. */
  isAboutSources?: true;
  summary: string;
  description: string;
}

/**
 * How much a counter rose in 10 minutes. `increase` misses a rise that came before the first scrape in that time, as
 * after a restart. So the counter is also compared with its last earlier value. If it is new or was reset, all counts.
 */
function rise(counter: string): string {
  const [now, before] = [`last_over_time(${counter}[10m])`, `last_over_time(${counter}[1h] offset 10m)`];
  return `increase(${counter}[10m]) > 0 or ${now} - ${before} >= 0 or ${now}`;
}

/** Every process has the `process_` metrics. This keeps the replicas' series, whatever their job is called. */
export function ofReplicas(query: string): string {
  return `${query} and on (job, instance) sample_source_buckets_held`;
}

/**
 * Aggregates series whose `namespace` is a source's. OpenShift overrides `honorLabels`, which moves that label to
 * `exported_namespace`, and it also overwrites an alert's `namespace`. So this copies the label back, and keeps both.
 */
export function ofSources(operator: 'sum' | 'max', by: string[], series: string): string {
  const restored = `label_replace(${series}, "namespace", "$1", "exported_namespace", "(.+)")`;
  return `${operator} by (${['namespace', 'exported_namespace', ...by].join(', ')}) (${restored})`;
}

const NAMESPACE = '{{ or $labels.exported_namespace $labels.namespace }}';
const DESCRIBE =
  `{{ if eq $labels.name "${OTHERS}" }}Too many jobs are in trouble to name each. Run "kubectl samplesource status -A".` +
  `{{ else }}Run "kubectl -n ${NAMESPACE} describe samplesource {{ $labels.name }}".{{ end }}`;

/** A controller counts as holding no bucket for an hour after its last pod was scraped, or for as long as no other is. */
const BUCKETS_HELD = [
  'sum by (namespace) (sample_source_buckets_held)',
  'or 0 * sum by (namespace) (last_over_time(sample_source_buckets_held[1h]))',
  'or on () vector(0)',
].join(' ');

/**
 * A time for each job that is in trouble. While a job moves to another replica, no replica has its series, and its last
 * value counts. A job that has recovered has the value 0, so its alert ends at once.
 */
function troubleTime(metric: string): string {
  const [current, last] = [metric, `last_over_time(${metric}[5m])`].map((series) => ofSources('max', ['name'], series));
  return `(${current} or ${last}) > 0`;
}

export const FAILING_SINCE = troubleTime('sample_source_job_failing_since_timestamp_seconds');
export const GIVEN_UP_AT = troubleTime('sample_source_job_given_up_timestamp_seconds');
const LABELLED_LOSSES = ofSources('sum', ['name'], rise('sample_source_source_events_total{outcome!="sent"}'));

export const ALERTS: Alert[] = [
  {
    name: 'SampleSourceBucketsUnheld',
    title: 'Buckets that no replica holds',
    query: `16 - (${BUCKETS_HELD})`,
    threshold: 0,
    unit: 'short',
    for: '1m',
    severity: 'critical',
    by: ['namespace'],
    summary: 'Some SampleSources have no replica.',
    description: "No replica holds {{ $value }} of the 16 buckets, or none is scraped. Look at the controller's pods.",
  },
  {
    name: 'SampleSourceTicksDropped',
    title: 'Ticks failed or skipped in 10 minutes',
    query: ofSources('sum', [], rise('sample_source_events_total{outcome=~"failed|skipped"}')),
    threshold: 0,
    unit: 'short',
    severity: 'warning',
    by: ['namespace'],
    isAboutSources: true,
    summary: 'Ticks were given up or skipped.',
    description: `The Warning Events in ${NAMESPACE} name the sources and the times.`,
  },
  {
    name: 'SampleSourceNotReady',
    title: 'Sources that are not Ready',
    query: 'sum by (namespace) (sample_source_sources_not_ready)',
    threshold: 0,
    unit: 'short',
    for: '15m',
    severity: 'warning',
    by: ['namespace'],
    summary: 'Some SampleSources are not Ready, and send nothing.',
    description: 'Sources not Ready: {{ $value }}. "kubectl get samplesources -A" gives the reasons.',
  },
  {
    name: 'SampleSourceNotDelivering',
    title: 'Sources whose ticks cannot be delivered',
    query: 'sum by (namespace) (sample_source_sources_not_delivering)',
    threshold: 0,
    unit: 'short',
    // By default a tick is given up after 5 minutes, and this must come first.
    for: '2m',
    severity: 'warning',
    by: ['namespace'],
    summary: 'Some SampleSources cannot deliver their ticks, and may soon drop them.',
    description: 'Sources not delivering: {{ $value }}. "kubectl samplesource status -A" gives the reasons.',
  },
  {
    name: 'SampleSourceTicksLate',
    title: 'Lateness, 99th percentile',
    query: 'histogram_quantile(0.99, sum by (namespace, le) (rate(sample_source_lateness_seconds_bucket[5m])))',
    threshold: 1,
    unit: 's',
    for: '10m',
    severity: 'warning',
    by: ['namespace'],
    summary: 'Over 1% of ticks start more than a second late.',
    description: 'Look for a failing sink, or for a replica that is short of CPU.',
  },
  {
    name: 'SampleSourceReplicaOverloaded',
    title: 'CPU, of one core',
    query: ofReplicas('rate(process_cpu_seconds_total[5m])'),
    threshold: 0.85,
    unit: 'percentunit',
    for: '10m',
    severity: 'warning',
    by: ['pod'],
    summary: 'A replica uses nearly all of the one core that it can use.',
    description: '{{ $labels.pod }} has no room to clear a backlog. Add a replica.',
  },
  {
    name: 'SampleSourceReconcilesFailing',
    title: 'Failed reconciles',
    query: 'sum by (namespace) (rate(sample_source_reconciles_total{result="error"}[5m]))',
    threshold: 0,
    unit: 'ops',
    for: '10m',
    severity: 'warning',
    by: ['namespace'],
    summary: 'Reconciles keep failing.',
    description: 'The log lines with "msg":"will retry" give the cause.',
  },
  {
    name: 'SampleSourceRunMissed',
    title: 'How long jobs have been failing',
    query: `time() - (${FAILING_SINCE}) unless ${GIVEN_UP_AT}`,
    threshold: 15 * 60,
    unit: 's',
    severity: 'critical',
    by: ['namespace', 'name'],
    isAboutSources: true,
    summary: 'A run has been failing, or unable to start, for 15 minutes.',
    description: DESCRIBE,
  },
  {
    name: 'SampleSourceRunFailed',
    title: 'Jobs that have lost a run',
    query: `sgn(${GIVEN_UP_AT} or ${LABELLED_LOSSES})`,
    threshold: 0,
    unit: 'short',
    severity: 'critical',
    by: ['namespace', 'name'],
    isAboutSources: true,
    summary: 'A run was given up, skipped or sent to the dead-letter sink.',
    description: DESCRIBE,
  },
];

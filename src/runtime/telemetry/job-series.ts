// The series that name the jobs in trouble. A job needs no label for them, and has none until it is first in trouble.
// Their number is limited as that of labelled sources' series is.
import { Gauge, type Registry } from 'prom-client';
import { OTHERS, withinLimits } from './source-series.ts';

/** Both times are 0 for a job that has recovered. That ends its alert at once, where a series that vanished would not. */
export interface JobTrouble {
  namespace: string;
  name: string;
  failingSinceMs: number;
  givenUpAtMs: number;
}

export class JobSeries {
  readonly #failingSince: Gauge;
  readonly #givenUpAt: Gauge;

  constructor(registry: Registry, prefix: string) {
    const gauge = (name: string, help: string): Gauge =>
      new Gauge({ name: prefix + name, help, labelNames: ['namespace', 'name'], registers: [registry] });
    this.#failingSince = gauge('job_failing_since_timestamp_seconds', 'When a job began to fail, or 0.');
    this.#givenUpAt = gauge('job_given_up_timestamp_seconds', 'When a run was given up with no success since, or 0.');
  }

  /** Brings the registry up to date, for a scrape. */
  collect(jobs: JobTrouble[]): void {
    const startOf = (job: JobTrouble): number => job.failingSinceMs || job.givenUpAtMs;
    // The newest come first, because the others have had their alert.
    const troubled = jobs.filter((job) => startOf(job) > 0).sort((first, second) => startOf(second) - startOf(first));
    const named = withinLimits(byNamespace(troubled));
    const recovered = withinLimits(byNamespace(jobs.filter((job) => startOf(job) === 0)));

    this.#failingSince.reset();
    this.#givenUpAt.reset();
    for (const job of [...named, ...summaryOfRest(troubled, named), ...recovered]) {
      const labels = { namespace: job.namespace, name: job.name };
      this.#failingSince.set(labels, job.failingSinceMs / 1000);
      this.#givenUpAt.set(labels, job.givenUpAtMs / 1000);
    }
  }
}

function byNamespace(jobs: JobTrouble[]): JobTrouble[][] {
  const groups = new Map<string, JobTrouble[]>();
  for (const job of jobs) {
    const group = groups.get(job.namespace) ?? [];
    group.push(job);
    groups.set(job.namespace, group);
  }
  return [...groups.values()];
}

/** The jobs past the limits count as one job of their namespace, with the earliest times, so they still raise an alert. */
function summaryOfRest(jobs: JobTrouble[], named: JobTrouble[]): JobTrouble[] {
  const [namedJobs, namedNamespaces] = [new Set(named), new Set(named.map(({ namespace }) => namespace))];
  const rest = jobs
    .filter((job) => !namedJobs.has(job))
    .map((job) => ({ ...job, namespace: namedNamespaces.has(job.namespace) ? job.namespace : OTHERS, name: OTHERS }));
  // A time of 0 means none, and so is never the earlier one.
  const earlier = (firstMs: number, secondMs: number): number => Math.min(firstMs || secondMs, secondMs || firstMs);
  return byNamespace(rest).map((group) =>
    group.reduce((summary, job) => ({
      ...summary,
      failingSinceMs: earlier(summary.failingSinceMs, job.failingSinceMs),
      givenUpAtMs: earlier(summary.givenUpAtMs, job.givenUpAtMs),
    })),
  );
}

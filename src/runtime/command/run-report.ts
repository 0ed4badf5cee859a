// What `run` says on stderr: a line when a source begins or ceases to fail, never one for each retry, and a summary.
import { createHistogram } from 'node:perf_hooks';
import type { Verdict } from '../status/conditions.ts';
import type { Settled } from '../status/losses.ts';
import { redactUrls } from '../telemetry/redact.ts';
import type { Output } from './output.ts';

export class RunReport {
  readonly #totals = { sent: 0, dead_lettered: 0, failed: 0, skipped: 0 };
  readonly #failing = new Set<string>();
  readonly #latenciesUs = createHistogram();

  constructor(private readonly stderr: Output) {}

  /** Events that never reached their sink. */
  get lostCount(): number {
    return this.#totals.failed + this.#totals.dead_lettered + this.#totals.skipped;
  }

  /** A status of 0 means that no answer came, so there is no latency to record. */
  onAnswer(status: number, tookMs: number): void {
    if (status !== 0) this.#latenciesUs.record(Math.max(1, Math.round(tookMs * 1000)));
  }

  onSettled({ outcome, count }: Settled): void {
    this.#totals[outcome] += count;
  }

  onHealth(key: string, { status, message = '' }: Verdict): void {
    if (status === 'False' && !this.#failing.has(key)) {
      this.#failing.add(key);
      void this.stderr.print([{ style: 'yellow', text: `${key}: ${redactUrls(message)}` }]);
    } else if (status === 'True' && this.#failing.delete(key)) {
      void this.stderr.print([{ style: 'green', text: `${key}: delivering again` }]);
    }
  }

  printSummary(unsettledCount: number, elapsedMs: number): Promise<void> {
    const { sent, failed, dead_lettered: deadLettered, skipped } = this.#totals;
    const others = Object.entries({ failed, 'dead-lettered': deadLettered, skipped, unsettled: unsettledCount })
      .filter(([, count]) => count > 0)
      .map(([outcome, count]) => `, ${count} ${outcome}`);
    return this.stderr.print([...this.#speed(elapsedMs), `${sent} sent${others.join('')}`]);
  }

  #speed(elapsedMs: number): string[] {
    const latencies = this.#latenciesUs;
    // One answer makes no rate and no percentiles.
    if (latencies.count < 2) return [];
    const seconds = elapsedMs / 1000;
    const [p50, p99, max] = [50, 99, 100].map((percent) => rounded(latencies.percentile(percent) / 1000));
    const rate = `rate ${rounded(this.#totals.sent / seconds)} a second over ${rounded(seconds)} s`;
    return [`${rate}; latency p50 ${p50} ms, p99 ${p99} ms, max ${max} ms`];
  }
}

/** To three significant digits. */
function rounded(value: number): number {
  return Number(value.toPrecision(3));
}

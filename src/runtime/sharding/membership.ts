// Who is there to share the work. Each process renews a presence Lease of its own, and clears away expired ones.
import { type Clock, sleep } from '../clock.ts';
import type { Leases } from '../kube/leases.ts';
import { OUTAGE_GRACE_MS, RENEW_INTERVAL_MS, RETRY_INTERVAL_MS } from './bucket.ts';

/** As long as any other request to the API server may take. */
const PATIENT_TIMEOUT_MS = 15_000;
const LEAVE_PATIENCE_MS = 1000;
const LEAVE_RETRY_MS = 100;

export class Membership {
  #pending: Promise<void> | undefined;
  #renewAtMs = 0;
  #hasJoined = false;
  #hasFailed = false;

  constructor(
    private readonly clock: Clock,
    private readonly leases: Leases,
    private readonly leasePrefix: string,
    private readonly identity: string,
  ) {}

  /** True from the first renewal, and through an outage for as long as buckets go on sending. */
  get joined(): boolean {
    return this.#hasJoined && this.clock.monotonicMs() - this.leases.writtenAtMs < OUTAGE_GRACE_MS;
  }

  /** The identities of the live replicas, this one among them, in order. */
  replicas(): string[] {
    const holders = this.#presenceLeases().flatMap((name) => this.leases.liveHolder(name) ?? []);
    return [...new Set([this.identity, ...holders])].sort();
  }

  renewIfDue(): void {
    if (this.clock.monotonicMs() < this.#renewAtMs) return;
    this.#pending ??= this.#renew().finally(() => (this.#pending = undefined));
  }

  /** Until its Lease is gone the others count this replica, and leave its share of the buckets untaken. */
  async leave(): Promise<void> {
    await this.#pending;
    this.#hasJoined = false;
    const name = this.leasePrefix + this.identity;
    const giveUpAtMs = this.clock.monotonicMs() + LEAVE_PATIENCE_MS;
    while (this.leases.get(name) !== undefined && this.clock.monotonicMs() < giveUpAtMs) {
      if ((await this.leases.delete(name)) === 'written') return;
      await sleep(this.clock, LEAVE_RETRY_MS);
    }
  }

  async #renew(): Promise<void> {
    const startMs = this.clock.monotonicMs();
    // The API server may only be slow. No source depends on this Lease, so it is the one to wait and find out how slow.
    const options = this.#hasFailed ? { timeoutMs: PATIENT_TIMEOUT_MS } : {};
    const written = (await this.leases.write(this.leasePrefix + this.identity, this.identity, options)) === 'written';
    this.#hasFailed = !written;
    this.#renewAtMs = startMs + (written ? RENEW_INTERVAL_MS : RETRY_INTERVAL_MS);
    if (!written) return;
    this.#hasJoined = true;
    const expired = this.#presenceLeases().filter((name) => this.leases.liveHolder(name) === undefined);
    await Promise.all(expired.map((name) => this.leases.delete(name)));
  }

  #presenceLeases(): string[] {
    return this.leases.names().filter((name) => name.startsWith(this.leasePrefix));
  }
}

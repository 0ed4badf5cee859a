// Keep-alive connections, shared by the sources that have the same origin and the same CACerts.
// A request gets a connection to itself and never queues, so it cannot wait behind another source's hung one.
// The Scheduler limits how many are in use. If the idle ones take too much memory, the longest idle are closed.
import { isDeepStrictEqual } from 'node:util';
import { IDLE_CONNECTION_BYTES, KIB } from '../fairness/limits.ts';
import type { Cancel, Clock } from '../clock.ts';
import { Connection, type Dial, LIFETIME_MS } from './connection.ts';
import type { Dialler } from './dialler.ts';
import type { Endpoint } from './endpoint.ts';

const SWEEP_INTERVAL_MS = 5000;
/**
 * How long the spare connections that a burst has left behind may be idle. A TLS handshake takes as much CPU as
 * about a hundred requests, so those connections are kept for the next burst.
 */
const SPARE_IDLE_MS = { http: SWEEP_INTERVAL_MS, https: LIFETIME_MS.max };

/** Measured as resident memory, since most of it is outside the heap. */
const HTTP_BYTES = 16 * KIB;
const HTTPS_BYTES = 48 * KIB;
const TRUST_BYTES = 32 * KIB;
const TRUST_BYTES_PER_CHARACTER = 8;

/** What it takes to trust these certificates. */
export function trustBytes(caCerts: string): number {
  return TRUST_BYTES + TRUST_BYTES_PER_CHARACTER * caCerts.length;
}

/** What one open connection takes. It keeps its certificates in memory, even when no source names them any more. */
export function connectionBytes({ origin, caCerts = '' }: Endpoint): number {
  return (origin.startsWith('https:') ? HTTPS_BYTES : HTTP_BYTES) + TRUST_BYTES_PER_CHARACTER * caCerts.length;
}

export class Pool {
  /** A stack, so that a few connections are used again and again, and the rest time out. */
  readonly #idle: { connection: Connection; sinceMs: number }[] = [];
  #inUse = 0;
  #closed = false;

  constructor(
    private readonly dial: Dial,
    private readonly clock: Clock,
    private readonly spareIdleMs: number,
    /** Told by how much the number of idle connections has changed. */
    private readonly onIdle: (change: number) => void,
  ) {}

  get isEmpty(): boolean {
    return this.#inUse === 0 && this.#idle.length === 0;
  }

  take(): Connection {
    const nowMs = this.clock.monotonicMs();
    for (let idle = this.#idle.pop(); idle !== undefined; idle = this.#idle.pop()) {
      const { connection, sinceMs } = idle;
      this.onIdle(-1);
      if (nowMs < connection.expiresAtMs) {
        this.#inUse++;
        connection.idleMs = nowMs - sinceMs;
        return connection;
      }
      connection.destroy();
    }
    return this.takeNew();
  }

  takeNew(): Connection {
    this.#inUse++;
    return new Connection(this.dial, this.clock.monotonicMs());
  }

  giveBack(connection: Connection): void {
    this.#inUse--;
    if (this.#closed) return connection.destroy();
    this.#idle.push({ connection, sinceMs: this.clock.monotonicMs() });
    this.onIdle(1);
  }

  /** For a connection whose request did not end normally. */
  discard(connection: Connection): void {
    this.#inUse--;
    connection.destroy();
  }

  /** Closes the spare connections whose time is up, and any connection that has been idle for `maxIdleMs`. */
  sweep(maxIdleMs: number): void {
    const nowMs = this.clock.monotonicMs();
    const limitMs = (): number => (this.#idle.length === 1 ? maxIdleMs : Math.min(maxIdleMs, this.spareIdleMs));
    while (this.#idle.length > 0 && nowMs - this.#idle[0]!.sinceMs >= limitMs()) {
      this.#idle.shift()?.connection.destroy();
      this.onIdle(-1);
    }
  }

  close(): void {
    this.#closed = true;
    this.sweep(0);
  }
}

export class Connections {
  /** By CACerts, and then by origin. */
  readonly #groups = new Map<string, { authorities: string[]; pools: Map<string, Pool> }>();
  #idleBytes = 0;
  #trustBundles: string[] = [];
  #cancelSweep: Cancel | undefined;

  constructor(
    private readonly dialler: Dialler,
    private readonly clock: Clock,
  ) {}

  /** Sets the authorities that every source trusts. Connections made under the old ones are not used again. */
  trust(bundles: string[]): void {
    if (isDeepStrictEqual(bundles, this.#trustBundles)) return;
    this.#trustBundles = bundles;
    this.close();
  }

  /** Throws if the endpoint's address is denied. */
  poolFor(endpoint: Endpoint): Pool {
    return this.#groups.get(endpoint.caCerts ?? '')?.pools.get(endpoint.origin) ?? this.#addPool(endpoint);
  }

  close(): void {
    for (const { pools } of this.#groups.values()) for (const pool of pools.values()) pool.close();
    this.#groups.clear();
    this.#cancelSweep?.();
    this.#cancelSweep = undefined;
  }

  #addPool(endpoint: Endpoint): Pool {
    const { origin, caCerts = '' } = endpoint;
    const authorities = [...this.#trustBundles, caCerts].filter(Boolean);
    const group = this.#groups.get(caCerts) ?? { authorities, pools: new Map<string, Pool>() };
    const bytes = connectionBytes(endpoint);
    const dial = this.dialler.dialFor(origin, group.authorities, this.#trustBundles);
    const spareIdleMs = SPARE_IDLE_MS[origin.startsWith('https:') ? 'https' : 'http'];
    const pool = new Pool(dial, this.clock, spareIdleMs, (change) => this.#countIdle(change * bytes));
    group.pools.set(origin, pool);
    this.#groups.set(caCerts, group);
    this.#cancelSweep ??= this.clock.after(SWEEP_INTERVAL_MS, this.#sweepOnTime);
    return pool;
  }

  #countIdle(bytes: number): void {
    this.#idleBytes += bytes;
    if (bytes < 0 || this.#idleBytes <= IDLE_CONNECTION_BYTES) return;
    // A quarter is freed at once, so that the pools are not gone through for every request.
    for (let idleMs = SWEEP_INTERVAL_MS; this.#idleBytes > 0.75 * IDLE_CONNECTION_BYTES; idleMs >>= 1) {
      this.#sweep(idleMs);
    }
  }

  readonly #sweepOnTime = (): void => {
    this.#sweep(LIFETIME_MS.max);
    this.#cancelSweep = this.#groups.size > 0 ? this.clock.after(SWEEP_INTERVAL_MS, this.#sweepOnTime) : undefined;
  };

  #sweep(maxIdleMs: number): void {
    for (const [caCerts, { pools }] of this.#groups) {
      for (const [origin, pool] of pools) {
        pool.sweep(maxIdleMs);
        if (pool.isEmpty) pools.delete(origin);
      }
      if (pools.size === 0) this.#groups.delete(caCerts);
    }
  }
}

// Decides which sources a replica has room for, by one Quota of memory and one of slots. What does not fit waits until
// there is room, and nothing that was admitted is ever stopped for another source's sake.
//
// A namespace can borrow a little memory beyond its share. So one with a few small sources always gets in, and a small
// edit fits even if other namespaces have filled the replica since.
//
// Room must also survive a change of replica, or a restart would let refused sources push out those that ran:
// - After a takeover, the sources that ran before are `expected`. Until each has been looked at, others may only borrow.
// - In a rollout, buckets move to and fro. Sources that were refused get no room for ROLLOUT_MS after each move.
import type { Cancel, Clock } from '../clock.ts';
import { namespaceOf } from './fair-queue.ts';
import { BORROWED_PART, MIN_SOURCE_SLOTS, ROLLOUT_MS } from './limits.ts';
import { Quota, SHARE } from './quota.ts';
import type { Size } from './size.ts';

export interface Need extends Size {
  /** 1 for a source that is to run. Otherwise 0. */
  slots: number;
}

/** `turn`: there may be room, but the sources that ran before a takeover have not all been admitted yet. */
export type Shortage = 'memory' | 'slots' | 'turn';

/** What one source, or one object that sources name, has been granted. Only Admission changes it. */
export class Charge {
  granted: Need = NOTHING;
  /** A source that has run is never refused a slot, so a failover may overfill a replica but stops nothing. */
  hasRun = false;

  constructor(
    /** Starts with "NAMESPACE/", which is who pays. */
    readonly key: string,
    /** Called when a request that was refused would fit, or when one that waited for its turn has no room any more. */
    readonly onRoom: (key: string) => void,
  ) {}
}

interface Refusal {
  /** What the charge asked for beyond what it holds. */
  more: Need;
  shortage: Shortage;
  /** The sources that it asked for. One that ran before a takeover may join them while the charge waits. */
  sourceKeys: Iterable<string>;
}

const NOTHING: Need = { bytes: 0, slots: 0 };
/** Room that has come free is offered after this long, so that many changes cost one pass over those that wait. */
const OFFER_AFTER_MS = 500;
/** Scales a share up to all the room that the other namespaces leave. */
const ALL_THAT_IS_LEFT = 1 / SHARE;

export class Admission {
  readonly memory: Quota;
  readonly #slots: Quota;
  readonly #accounts = new Map<string, Account>();
  readonly #waiting = new Map<Charge, Refusal>();
  /** The sources that ran before this replica took them over, until each has been looked at. */
  readonly #expected = new Set<string>();
  #expectsMoreUntilMs = 0;
  #keepsRoomUntilMs = 0;
  #cancelOffer: Cancel | undefined;

  constructor(
    private readonly clock: Clock,
    memoryBytes: number,
    readonly maxSources: number,
  ) {
    this.memory = new Quota(memoryBytes);
    this.#slots = new Quota(maxSources / SHARE, MIN_SOURCE_SLOTS);
  }

  /** Makes others wait for this source, and lets it use all the room that is left. */
  expect(key: string): void {
    this.#expected.add(key);
  }

  /** Makes others wait this long too, for sources that ran before and whose buckets may be about to come. */
  expectMore(durationMs: number): void {
    this.#expectsMoreUntilMs = this.clock.monotonicMs() + durationMs;
  }

  stopExpecting(key: string): void {
    this.#expected.delete(key);
  }

  /** Call it when sources leave for another replica. They may come back soon, and must then find their room. */
  keepFreedRoom(): void {
    this.#keepsRoomUntilMs = this.clock.monotonicMs() + ROLLOUT_MS;
  }

  /** Replaces what the charge holds, for the sake of these sources. If that is refused, it keeps its own bytes. */
  request(charge: Charge, need: Need, sourceKeys: Iterable<string> = [charge.key]): Shortage | undefined {
    const namespace = namespaceOf(charge.key);
    const account = this.#accounts.get(namespace) ?? new Account();
    const isExpected = this.#expectsAnyOf(sourceKeys);
    const more = { bytes: account.growthBytes(charge.granted, need), slots: need.slots - charge.granted.slots };
    charge.hasRun ||= isExpected;

    const shortage = this.#shortageOf(charge, more, isExpected);
    if (shortage !== undefined) {
      this.#refuse(charge, { more, shortage, sourceKeys });
      return shortage;
    }
    this.#waiting.delete(charge);
    const isWithinShare = this.#fitsShare(namespace, more.bytes, isExpected);
    account.borrowedBytes = isWithinShare ? 0 : Math.max(0, account.borrowedBytes + more.bytes);
    account.replace(charge.granted, need);
    if (account.isEmpty) this.#accounts.delete(namespace);
    else this.#accounts.set(namespace, account);
    this.#add(namespace, more, 1);
    charge.granted = need;
    charge.hasRun ||= need.slots > 0;
    if (more.bytes < 0 || more.slots < 0) this.#planOffer();
    return undefined;
  }

  /** For a charge that was refused: it is called back only once there is room for this much more too. */
  waitForMore(charge: Charge, bytes: number): void {
    const refusal = this.#waiting.get(charge);
    if (refusal !== undefined) refusal.more = { ...refusal.more, bytes: refusal.more.bytes + bytes };
  }

  /** Gives the room back, and stops waiting for more. */
  release(charge: Charge): void {
    this.request(charge, NOTHING);
  }

  stop(): void {
    this.#waiting.clear();
    this.#cancelOffer?.();
  }

  #refuse(charge: Charge, refusal: Refusal): void {
    const { shortage } = refusal;
    // A refused source lets go of what it shared. If all the sharers need a new version of a ConfigMap, the last of them
    // can then swap the old one for it. After that the others need no more room, so each gets one more try.
    const wasSharing = shortage === 'memory' && charge.granted.shared !== undefined;
    if (wasSharing) this.request(charge, { ...charge.granted, shared: undefined });
    this.#waiting.set(charge, wasSharing ? { ...refusal, more: NOTHING, shortage: 'turn' } : refusal);
    if (wasSharing || shortage === 'turn') this.#planOffer();
  }

  #shortageOf({ key, hasRun }: Charge, more: Need, isExpected: boolean): Shortage | undefined {
    const namespace = namespaceOf(key);
    if (more.slots > 0 && !hasRun && !this.#slots.hasRoom(namespace)) return 'slots';
    if (more.bytes <= 0 || this.#fitsShare(namespace, more.bytes, isExpected)) return undefined;
    const borrowedBytes = (this.#accounts.get(namespace)?.borrowedBytes ?? 0) + more.bytes;
    const mayBorrow = borrowedBytes <= BORROWED_PART * this.memory.total;
    if (mayBorrow && this.memory.hasRoom(namespace, more.bytes, Infinity)) return undefined;
    return this.memory.hasRoom(namespace, more.bytes) ? 'turn' : 'memory';
  }

  #expectsAnyOf(sourceKeys: Iterable<string>): boolean {
    return this.#expected.size > 0 && [...sourceKeys].some((key) => this.#expected.has(key));
  }

  get #isExpecting(): boolean {
    return this.#expected.size > 0 || this.clock.monotonicMs() < this.#expectsMoreUntilMs;
  }

  #fitsShare(namespace: string, bytes: number, isExpected: boolean): boolean {
    if (isExpected) return this.memory.hasRoom(namespace, bytes, ALL_THAT_IS_LEFT);
    return !this.#isExpecting && this.memory.hasRoom(namespace, bytes);
  }

  #add(namespace: string, { bytes, slots }: Need, sign: 1 | -1): void {
    this.memory.add(namespace, sign * bytes);
    this.#slots.add(namespace, sign * slots);
  }

  #planOffer(): void {
    if (this.#waiting.size > 0) this.#cancelOffer ??= this.clock.after(OFFER_AFTER_MS, () => this.#offerRoom());
  }

  /** Calls back as many as would fit together, those that have waited longest first. */
  #offerRoom(): void {
    this.#cancelOffer = undefined;
    const offered: [Charge, Need][] = [];
    const isKeepingRoom = this.clock.monotonicMs() < this.#keepsRoomUntilMs;
    for (const [charge, { more, shortage, sourceKeys }] of this.#waiting) {
      if (isKeepingRoom && shortage === 'memory') continue;
      const shortageNow = this.#shortageOf(charge, more, this.#expectsAnyOf(sourceKeys));
      if (shortageNow === undefined) {
        this.#add(namespaceOf(charge.key), more, 1);
        offered.push([charge, more]);
      } else if (shortage === 'turn' && shortageNow !== 'turn') {
        // Others took the room while it waited. It must ask again, so that its status can say so.
        offered.push([charge, NOTHING]);
      }
    }
    for (const [charge, more] of offered) {
      this.#add(namespaceOf(charge.key), more, -1);
      this.#waiting.delete(charge);
      charge.onRoom(charge.key);
    }
    // They may take less than they asked for, and leave room for more.
    if (offered.length > 0 || isKeepingRoom || this.#isExpecting) this.#planOffer();
  }
}

/** What one namespace has borrowed, and which values its sources share. It pays for each of those once. */
class Account {
  borrowedBytes = 0;
  readonly #sharerCounts = new Map<unknown, number>();

  get isEmpty(): boolean {
    return this.borrowedBytes === 0 && this.#sharerCounts.size === 0;
  }

  growthBytes(before: Size, after: Size): number {
    let bytes = after.bytes - before.bytes;
    for (const [value, size] of after.shared ?? []) if (!this.#sharerCounts.has(value)) bytes += size;
    for (const [value, size] of before.shared ?? []) {
      if (this.#sharerCounts.get(value) === 1 && !after.shared?.has(value)) bytes -= size;
    }
    return bytes;
  }

  replace(before: Size, after: Size): void {
    for (const value of after.shared?.keys() ?? []) this.#count(value, 1);
    for (const value of before.shared?.keys() ?? []) this.#count(value, -1);
  }

  #count(value: unknown, change: number): void {
    const count = (this.#sharerCounts.get(value) ?? 0) + change;
    if (count > 0) this.#sharerCounts.set(value, count);
    else this.#sharerCounts.delete(value);
  }
}

/** The text of a NamespaceFull. It holds nothing that changes by itself, since each change would be a status write. */
export function describeLackOfMemory(what: string, { bytes, shared }: Size): string {
  const kibibytes = [...(shared?.values() ?? [])].reduce((sum, size) => sum + size, bytes) / 1024;
  const size = kibibytes < 1024 ? `${Math.ceil(kibibytes)} KiB` : `${(kibibytes / 1024).toFixed(1)} MiB`;
  return (
    `${what} would take about ${size}, and this namespace has used up its share of the controller's memory; ` +
    "delete or shrink the namespace's largest sources or their ConfigMaps, or add a replica"
  );
}

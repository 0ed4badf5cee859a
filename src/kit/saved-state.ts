// What a source's next owner needs: the author's checkpoint, whether `run` has completed, and the totals.
//
// It is stored twice, and the copy with the higher revision wins. The bucket's Lease is written every few seconds but
// has limited room. The status is written seldom, but has room for every source and outlives a deleted Lease.
//
// The entry in the Lease is a stored format (docs/stored-formats.md): six varints, and then the saved JSON. The varints
// are one of FORMATS, the revision, the totals sent and failed, the completed generation or 0, and the JSON's length.
import { ByteReader, ByteWriter } from '../runtime/sharding/varint.ts';
import type { KitProgress } from './status.ts';

const MAX_CHECKPOINT_BYTES = 1024;

/** The first number of an entry in the Lease. A short entry says only which revision to look for in the status. */
const FORMATS = { whole: 1, short: 2 } as const;

export class SavedState {
  sent = 0;
  failed = 0;
  revisionInStatus = 0;
  /** The source has just saved its first checkpoint, and a crash would leave it with none. */
  isFirstUnstored = false;
  #json: string | undefined;
  #completedGeneration = 0;
  #revision = 0;
  #revisionInLease = 0;

  constructor(entry: Uint8Array | undefined) {
    const reader = new ByteReader(entry ?? new Uint8Array());
    // An entry that is damaged, or in a later format, leaves only the copy in the status.
    const [stored] = reader.records(() => ({
      format: reader.number(),
      revision: reader.number(),
      sent: reader.number(),
      failed: reader.number(),
      completedGeneration: reader.number(),
      json: reader.bytes(reader.number()).toString(),
    }));
    if (stored?.format !== FORMATS.whole && stored?.format !== FORMATS.short) return;
    ({ revision: this.#revisionInLease, sent: this.sent, failed: this.failed } = stored);
    if (stored.format === FORMATS.short) return;
    ({ revision: this.#revision, completedGeneration: this.#completedGeneration } = stored);
    this.#json = stored.json || undefined;
  }

  get hasCheckpoint(): boolean {
    return this.#json !== undefined;
  }

  /** `run` has sent, saved or completed, on this replica or another. */
  get hasProgress(): boolean {
    return this.sent + this.failed + this.#revision > 0;
  }

  /** A new copy each time. */
  get checkpoint(): unknown {
    return this.#json === undefined ? undefined : JSON.parse(this.#json);
  }

  /** The Lease tells of a revision that this replica has not seen in the status yet. */
  get isBehind(): boolean {
    return this.#revision < this.#revisionInLease;
  }

  get isInStatus(): boolean {
    return this.revisionInStatus >= this.#revision;
  }

  get progress(): KitProgress {
    return {
      sent: this.sent,
      failed: this.failed,
      checkpoint: this.#json,
      completedGeneration: this.#completedGeneration || undefined,
      revision: this.#revision || undefined,
    };
  }

  hasCompleted(generation: number): boolean {
    return this.#completedGeneration === generation;
  }

  /** Takes whatever is newer in the status. Once `run` has been given a checkpoint, only `run` may change it. */
  readStatus(stored: KitProgress | undefined, hasRun: boolean): void {
    const { sent = 0, failed = 0, revision = 0, checkpoint, completedGeneration = 0 } = stored ?? {};
    this.sent = Math.max(this.sent, sent);
    this.failed = Math.max(this.failed, failed);
    this.revisionInStatus = revision;
    if (checkpoint !== undefined) this.isFirstUnstored = false;
    const isSame = checkpoint === this.#json && completedGeneration === this.#completedGeneration;
    if (revision < this.#revision || (revision === this.#revision && isSame)) return;
    if (hasRun) this.#revision = revision + 1;
    else [this.#revision, this.#json, this.#completedGeneration] = [revision, checkpoint, completedGeneration];
  }

  save(json: string): void {
    if (!this.hasCheckpoint) this.isFirstUnstored = true;
    if (json !== this.#json) this.#raiseRevision();
    this.#json = json;
  }

  /** With 0, the source is no longer Completed. */
  complete(generation: number): void {
    this.#completedGeneration = generation;
    this.#raiseRevision();
  }

  /** When room is short, a checkpoint that the status holds gives up its place to those that it does not. */
  leaseEntry(maxBytes: number): Uint8Array {
    const whole = this.#encode(FORMATS.whole, this.#json ?? '');
    return whole.length > maxBytes && this.isInStatus ? this.#encode(FORMATS.short, '') : whole;
  }

  #encode(format: number, json: string): Buffer {
    const bytes = Buffer.from(json);
    const writer = new ByteWriter().number(format).number(this.#revision).number(this.sent).number(this.failed);
    return Buffer.concat([writer.number(this.#completedGeneration).number(bytes.length).finish(), bytes]);
  }

  #raiseRevision(): void {
    this.#revision = Math.max(this.#revision, this.#revisionInLease) + 1;
  }
}

/** Throws if the value cannot be a checkpoint. */
export function checkpointJson(value: unknown): string {
  const json: string | undefined = JSON.stringify(value, refuseWhatJsonAlters);
  if (json === undefined) throw new TypeError(`a checkpoint must be a JSON value, not ${typeof value}`);
  const bytes = Buffer.byteLength(json);
  if (bytes <= MAX_CHECKPOINT_BYTES) return json;
  throw new RangeError(`a checkpoint must be at most 1 KiB as JSON, and this one is ${bytes} bytes`);
}

/** JSON would turn NaN into null, a Date into a string and a Set into `{}`, and the next `run` would get that. */
function refuseWhatJsonAlters(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  const tag = Object.prototype.toString.call(original).slice('[object '.length, -1);
  const isAltered = typeof original === 'number' && !Number.isFinite(original);
  if (!isAltered && /^(Object|Array|String|Number|Boolean|Null|Undefined)$/.test(tag)) return value;
  throw new TypeError(`a checkpoint must be a JSON value, and cannot hold ${isAltered ? original : `a ${tag}`}`);
}

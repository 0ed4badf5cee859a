// What a SampleSource leaves in its bucket's Lease for its next owner. This is a stored format (docs/stored-formats.md).
// Every number is a varint. A checkpoint has these parts:
//
// 1. The cursor's epoch.
// 2. The time of the first unsettled tick in ms, plus 2. It is 1 if there is no such tick, and 0 if its time is unknown.
// 3. The schedule's cursor. The checkpoint may end here.
// 4. Until when the next owner must wait for a request that the handover broke off, in seconds since 1970, or 0.
// 5. The number of settled runs that are not in `status.history` yet. If there are any, the last success in ms follows,
//    and then the runs, newest first. Each is its time in ms, its place in OUTCOMES, its attempts, its HTTP status or 0,
//    and its place in ORIGINS.
// 6. An id and a cursor for each trigger or backfill. The id is the first 32 bits of the SHA-256 of "KIND/NOW".
//
// A cursor is `next` (the lowest tick that was never started), the totals `failed` and `skipped`, and the number of
// unsettled ranges. The ranges follow, highest first, as four numbers each:
//
// 1. The gap from its end to the start of the range above, or to `next`.
// 2. Its number of ticks.
// 3. Attempts × 2, plus 1 if the ticks are waiting for the dead-letter sink.
// 4. For dead letters, the sink's last status. Otherwise, when a counted retry is due, in seconds since 1970, or 0.
//
// A source's record in the Lease takes about 26 bytes, plus 5 for each range.
import { type Cursor, withFewerRanges } from '../../runtime/delivery/cursor.ts';
import type { Range } from '../../runtime/delivery/ranges.ts';
import { ByteReader, ByteWriter } from '../../runtime/sharding/varint.ts';
import type { Run } from '../api/status.ts';

/** How far a schedule has got. */
export interface Position {
  /** The epoch that the cursor was made under. */
  epoch: number;
  cursor: Cursor;
  /** The time of the first unsettled tick: Infinity if there is none, and undefined if it is not known. */
  resumeMs: number | undefined;
}

/** Runs that are settled and have not reached `status.history` yet. */
export interface Unreported {
  /** Newest first. */
  runs: Run[];
  /** 0 if there has been none. */
  lastSuccessMs: number;
}

export interface Checkpoint {
  position: Position;
  /** Under `Forbid`: until when a request that the previous owner left open may still be at work. Otherwise 0. */
  busyUntilMs: number;
  unreported?: Unreported;
  /** The cursors of manual runs, by the id of their request. */
  requests: ReadonlyMap<number, Cursor>;
}

const [TIME_UNKNOWN, TIME_NEVER, TIME_OFFSET] = [0, 1, 2];
/** A run stores its place in these lists, so add only at their ends. */
const OUTCOMES = ['sent', 'dead_lettered', 'failed', 'skipped'];
const ORIGINS = [undefined, 'trigger', 'backfill'];

/** No more runs than this fit in a checkpoint of this size. Each takes 10 bytes or more, and the rest at least 16. */
export function mostRunsIn(maxBytes: number): number {
  return Math.floor((maxBytes - 16) / 10);
}

/** If it is too long, its runs are left out and its cursors shortened, which can cause repeats and never a loss. */
export function encodeCheckpoint(checkpoint: Checkpoint, maxBytes: number): Uint8Array {
  const whole = encode(checkpoint, Math.max(1, maxBytes));
  if (whole.length <= maxBytes) return whole;
  for (let maxRanges = maxBytes; ; maxRanges = Math.ceil(maxRanges / 2)) {
    const bytes = encode({ ...checkpoint, unreported: undefined }, Math.max(1, maxRanges));
    if (bytes.length <= maxBytes || maxRanges <= 1) return bytes;
  }
}

/** Undefined for bytes that are damaged. */
export function decodeCheckpoint(bytes: Uint8Array): Checkpoint | undefined {
  const reader = new ByteReader(bytes);
  try {
    const [epoch, time] = [reader.number(), reader.number()];
    const resumeMs = time === TIME_UNKNOWN ? undefined : time === TIME_NEVER ? Infinity : time - TIME_OFFSET;
    const position = { epoch, resumeMs, cursor: readCursor(reader) };
    const busyUntilMs = reader.isAtEnd ? 0 : reader.number() * 1000;
    const unreported = reader.isAtEnd ? undefined : readUnreported(reader);
    const requests = new Map<number, Cursor>();
    while (!reader.isAtEnd) requests.set(reader.number(), readCursor(reader));
    return { position, busyUntilMs, ...(unreported && { unreported }), requests };
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

function encode({ position, busyUntilMs, unreported, requests }: Checkpoint, maxRanges: number): Uint8Array {
  const { epoch, cursor, resumeMs } = position;
  const time =
    resumeMs === undefined ? TIME_UNKNOWN : resumeMs === Infinity ? TIME_NEVER : Math.max(0, resumeMs) + TIME_OFFSET;
  const writer = new ByteWriter().number(epoch).number(time);
  writeCursor(writer, withFewerRanges(cursor, maxRanges));
  if (busyUntilMs === 0 && unreported === undefined && requests.size === 0) return writer.finish();
  writeUnreported(writer.number(Math.ceil(busyUntilMs / 1000)), unreported);
  for (const [id, requestCursor] of requests) writeCursor(writer.number(id), withFewerRanges(requestCursor, maxRanges));
  return writer.finish();
}

function writeUnreported(writer: ByteWriter, unreported: Unreported | undefined): void {
  writer.number(unreported?.runs.length ?? 0);
  if (!unreported?.runs.length) return;
  writer.number(unreported.lastSuccessMs);
  for (const { time, outcome, attempts, code = 0, manual } of unreported.runs) {
    writer.number(Math.max(0, Date.parse(time))).number(OUTCOMES.indexOf(outcome));
    writer.number(attempts).number(code).number(ORIGINS.indexOf(manual));
  }
}

function readUnreported(reader: ByteReader): Unreported | undefined {
  const count = reader.number();
  if (count === 0) return undefined;
  const lastSuccessMs = new Date(reader.number()).getTime() || 0;
  const runs: Run[] = [];
  while (runs.length < count) {
    const [time, outcome] = [new Date(reader.number()).toISOString(), OUTCOMES[reader.number()]];
    const [attempts, code, manual] = [reader.number(), reader.number(), ORIGINS[reader.number()]];
    if (outcome === undefined) throw new RangeError('an outcome is unknown');
    runs.push({ time, outcome, attempts, ...(code > 0 && { code }), ...(manual && { manual }) });
  }
  return { runs, lastSuccessMs };
}

function writeCursor(writer: ByteWriter, { next, failed, skipped, unsettled }: Cursor): void {
  writer.number(next).number(failed).number(skipped).number(unsettled.length);
  let end = next;
  for (const { from, to, attempts, retryAtMs, refusal } of unsettled.toReversed()) {
    writer.number(end - to).number(to - from);
    writer.number(attempts * 2 + (refusal ? 1 : 0)).number(refusal ? refusal.status : Math.ceil(retryAtMs / 1000));
    end = from;
  }
}

function readCursor(reader: ByteReader): Cursor {
  const [next, failed, skipped, count] = [reader.number(), reader.number(), reader.number(), reader.number()];
  const unsettled: Range[] = [];
  for (let end = next; unsettled.length < count; end = unsettled.at(-1)!.from) {
    const to = end - reader.number();
    const from = to - reader.number();
    const [state, detail] = [reader.number(), reader.number()];
    if (from < 0 || from === to) throw new RangeError('a range is impossible');
    const waitsFor = state % 2 === 1 ? { retryAtMs: 0, refusal: { status: detail } } : { retryAtMs: detail * 1000 };
    unsettled.push({ from, to, attempts: Math.floor(state / 2), ...waitsFor });
  }
  return { next, failed, skipped, unsettled: unsettled.reverse() };
}

// The requests that one Outbox has in flight to one endpoint, and the bounds on them.
import { SOURCE_IN_FLIGHT_BYTES, SOURCE_IN_FLIGHT_REQUESTS } from '../fairness/limits.ts';
import type { Range } from './ranges.ts';
import type { Posted } from './sink.ts';
import type { Attempt, Throttle } from './throttle.ts';

export interface OpenRequest extends Attempt {
  /** One event, as it stood before this request. */
  range: Range;
  startedAtMs: number;
  /** The throttle of the address that it went to. */
  throttle: Throttle;
  posted: Posted | undefined;
}

/** A backlog starts with this many requests, and then gets one more at each step, so that it cannot swamp a sink. */
const SLOW_START = { start: 64, stepMs: 20 };

/** Most windows are empty for most of the time, and then keep no array of their own. */
const NO_REQUESTS: readonly OpenRequest[] = [];

export class Window {
  /** In the order in which they were started. */
  requests = NO_REQUESTS;
  /** When the window was last empty, or the endpoint came back. */
  slowStartSinceMs = 0;
  #bytes = 0;
  #connectionBytes = 0;

  /** All the memory that the requests take. */
  get heldBytes(): number {
    return this.#bytes + this.#connectionBytes;
  }

  /** From when the slow start allows a backlog one more request. */
  get slowStartAtMs(): number {
    const steps = this.requests.length + 1 - SLOW_START.start;
    return steps > 0 ? this.slowStartSinceMs + steps * SLOW_START.stepMs : 0;
  }

  get isFull(): boolean {
    return this.requests.length >= SOURCE_IN_FLIGHT_REQUESTS || this.#bytes >= SOURCE_IN_FLIGHT_BYTES;
  }

  add(request: OpenRequest, posted: Posted): void {
    if (this.requests.length === 0) this.slowStartSinceMs = request.startedAtMs;
    request.posted = posted;
    this.requests = this.requests.length === 0 ? [request] : [...this.requests, request];
    this.#bytes += posted.bytes;
    this.#connectionBytes += posted.connectionBytes;
  }

  remove(request: OpenRequest): void {
    const { requests } = this;
    this.requests = requests.length === 1 ? NO_REQUESTS : requests.toSpliced(requests.indexOf(request), 1);
    this.#bytes -= request.posted!.bytes;
    this.#connectionBytes -= request.posted!.connectionBytes;
  }

  cancelAll(): void {
    for (const { posted } of this.requests) posted!.cancel();
    this.requests = NO_REQUESTS;
    this.#bytes = this.#connectionBytes = 0;
  }
}

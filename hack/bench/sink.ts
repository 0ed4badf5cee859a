// The benchmark's sink, in a process of its own. It answers 202 and keeps a tally for each path.
// It reads just enough HTTP for that, because node:http would take half a core from the process being measured.
import { type AddressInfo, createServer } from 'node:net';

/** Starts a new tally of the events that are due in this span. */
export interface Window {
  fromMs: number;
  toMs: number;
}

export interface Tally {
  events: number;
  repeats: number;
  /** Ticks that never came, although a later one of their source did. At most 100 for each source. */
  gaps: number;
  sources: number;
  p50Ms: number;
  p99Ms: number;
  maxMs: number;
}

export type Report = Record<string, Tally>;

const MAX_GAPS_PER_SOURCE = 100;

class PathTally {
  events = 0;
  repeats = 0;
  readonly sources = new Map<string, { low: number; next: number; missing: Set<number> | undefined }>();
  readonly countByLatenessMs = new Uint32Array(600_000);

  add(source: string, sequence: number, latenessMs: number): void {
    const seen = this.sources.get(source) ?? { low: sequence, next: sequence, missing: undefined };
    this.sources.set(source, seen);
    if (sequence >= seen.low && sequence < seen.next && !seen.missing?.delete(sequence)) {
      this.repeats++;
      return;
    }
    // A source that is overloaded on purpose skips so much that remembering it all would stall this process.
    for (; seen.next < sequence && (seen.missing?.size ?? 0) < MAX_GAPS_PER_SOURCE; seen.next++) {
      (seen.missing ??= new Set()).add(seen.next);
    }
    seen.next = Math.max(seen.next, sequence + 1);
    this.events++;
    this.countByLatenessMs[Math.max(0, Math.min(latenessMs, this.countByLatenessMs.length - 1))]!++;
  }

  report(): Tally {
    const percentile = (share: number): number => {
      let below = 0;
      return this.countByLatenessMs.findIndex((count) => (below += count) >= share * this.events);
    };
    const { events, repeats, sources } = this;
    const gaps = [...sources.values()].reduce((sum, { missing }) => sum + (missing?.size ?? 0), 0);
    return {
      events,
      repeats,
      gaps,
      sources: sources.size,
      p50Ms: percentile(0.5),
      p99Ms: percentile(0.99),
      maxMs: percentile(1),
    };
  }
}

let window: Window = { fromMs: 0, toMs: 0 };
const tallies = new Map<string, PathTally>();

const ACCEPTED = Buffer.from('HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n');

const server = createServer({ noDelay: true }, (socket) => {
  let unread = '';
  socket.on('error', () => {});
  // A client sends its next request only after the answer, so there is never more than one here.
  socket.on('data', (chunk) => {
    unread += chunk.toString('latin1');
    const headEnd = unread.indexOf('\r\n\r\n');
    if (headEnd < 0 || unread.length < headEnd + 4 + Number(headerOf(unread, 'content-length: '))) return;
    count(unread);
    unread = '';
    socket.write(ACCEPTED);
  });
});

function headerOf(request: string, label: string): string {
  const start = request.indexOf(label) + label.length;
  return request.slice(start, request.indexOf('\r', start));
}

function count(request: string): void {
  const timeMs = Date.parse(headerOf(request, 'ce-time: '));
  // What lies outside the window is tallied apart, so that this code is warm when the window opens.
  const isInside = timeMs >= window.fromMs && timeMs < window.toMs;
  const path = isInside ? request.slice('POST '.length, request.indexOf(' HTTP')) : 'outside';
  const tally = tallies.get(path) ?? new PathTally();
  tallies.set(path, tally);
  tally.add(headerOf(request, 'ce-source: '), Number(headerOf(request, 'ce-sequence: ')), Date.now() - timeMs);
}

process.on('message', (message: Window | 'report') => {
  if (message !== 'report') {
    window = message;
    tallies.clear();
  }
  process.send!(Object.fromEntries([...tallies].map(([path, tally]) => [path, tally.report()])));
});
process.on('disconnect', () => process.exit());
server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }, () =>
  process.send!((server.address() as AddressInfo).port),
);

// The benchmark's sink, in a process of its own. It answers 202 and keeps a tally for each path.
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

/** Starts a new tally of the events that are due in this span. */
export interface Window {
  fromMs: number;
  toMs: number;
}

export interface Tally {
  events: number;
  repeats: number;
  /** Ticks that never came, although a later one of their source did. */
  gaps: number;
  sources: number;
  p50Ms: number;
  p99Ms: number;
  maxMs: number;
}

export type Report = Record<string, Tally>;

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
    // A source that is overloaded on purpose skips long runs, which are not worth remembering.
    if (sequence - seen.next > 100) seen.next = sequence;
    for (; seen.next <= sequence; seen.next++) if (seen.next < sequence) (seen.missing ??= new Set()).add(seen.next);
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

const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
  const { url = '', headers } = request;
  const timeMs = Date.parse(headers['ce-time'] as string);
  if (timeMs >= window.fromMs && timeMs < window.toMs) {
    const tally = tallies.get(url) ?? new PathTally();
    tallies.set(url, tally);
    tally.add(headers['ce-source'] as string, Number(headers['ce-sequence']), Date.now() - timeMs);
  }
  request.resume();
  response.writeHead(202, { 'content-length': 0 }).end();
});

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

// A queue of keys, never of events. A key waits at most once and is worked on once at a time, so any number of changes
// cost one more pass. If the work fails, the key comes back after a backoff. Keys start with "NAMESPACE/".
import { FairQueue, namespaceOf } from '../fairness/fair-queue.ts';
import { QUEUE_CONCURRENCY } from '../fairness/limits.ts';
import { delayAfterMs, hasStatus } from './api.ts';
import type { Cluster } from './watch.ts';

const MIN_BACKOFF_MS = 100;
const MAX_BACKOFF_MS = 10_000;

export function workQueue(
  { clock, log }: Pick<Cluster, 'clock' | 'log'>,
  work: (key: string) => Promise<void>,
): FairQueue<string> {
  const running = new Map<string, { isWantedAgain: boolean }>();
  const failureCounts = new Map<string, number>();
  const queue = new FairQueue(clock, { namespaceOf, work: runOnce, concurrency: QUEUE_CONCURRENCY });

  function runOnce(key: string): Promise<void> | undefined {
    const current = running.get(key);
    if (current === undefined) return run(key);
    current.isWantedAgain = true;
    return undefined;
  }

  async function run(key: string): Promise<void> {
    const current = { isWantedAgain: false };
    running.set(key, current);
    try {
      await work(key);
      failureCounts.delete(key);
    } catch (error) {
      // A process that ends breaks off its requests, and another replica does this work.
      if (!queue.isStopped) retryLater(key, error as Error);
    }
    running.delete(key);
    if (current.isWantedAgain) queue.addUrgent(key);
  }

  function retryLater(key: string, error: Error): void {
    const failures = failureCounts.get(key) ?? 0;
    failureCounts.set(key, failures + 1);
    queue.addAfter(key, delayAfterMs(error, Math.min(MAX_BACKOFF_MS, MIN_BACKOFF_MS * 2 ** failures)));
    // These two say only that the object has changed or gone since it was read.
    const isRoutine = failures > 0 || hasStatus(error, 404, 409);
    log[isRoutine ? 'debug' : 'warn']({ key, error: error.message }, 'will retry');
  }

  return queue;
}

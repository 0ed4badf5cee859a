import { setTimeout as sleep } from 'node:timers/promises';

/** Resolves with the first truthy result. A check that throws counts as not yet, until the time is up. */
export async function until<T>(check: () => T | Promise<T>, timeoutMs = 30_000): Promise<NonNullable<T>> {
  const deadlineMs = performance.now() + timeoutMs;
  for (;;) {
    let cause: unknown;
    try {
      const result = await check();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    if (performance.now() > deadlineMs) throw new Error(`timed out waiting for ${String(check)}`, { cause });
    await sleep(20);
  }
}

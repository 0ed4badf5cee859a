// Tunes V8's heap for a process that keeps much and makes garbage fast. Only the `controller` command calls it.
import { setFlagsFromString } from 'node:v8';

export function keepHeapSmall(): void {
  // Left alone, V8 lets the heap grow to four times what is live before it collects.
  setFlagsFromString('--heap-growing-percent=40');
  // Thousands of sources loaded at once would make V8 expect long-lived objects, and put events in the old space too.
  setFlagsFromString('--no-allocation-site-pretenuring');
}

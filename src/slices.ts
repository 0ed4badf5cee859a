// Time slicing. Work that can take long, such as parsing a megabyte, is written as a generator that yields wherever it
// may be paused. The controller runs it a few milliseconds at a time, and sends other sources' events in between.

export type Sliced<T> = Generator<void, T, void>;

/** For a caller that has nothing else to do meanwhile. */
export function runToEnd<T>(work: Sliced<T>): T {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}

/** For a result that takes no time to make. */
export function* ready<T>(result: T): Sliced<T> {
  yield;
  return result;
}

// An error in a timer, an event listener or a promise that nobody awaits would end the process, and every source in it.
// Node carries an AsyncLocalStorage into such callbacks, so the error can go to the `run` that set them up.
import { AsyncLocalStorage } from 'node:async_hooks';

type Handler = (error: unknown) => void;

const handlers = new AsyncLocalStorage<Handler | undefined>();

/** Uncaught errors from `work`, and from whatever it starts, go to `handler`. With none they end the process. */
export function withUncaughtErrorsTo<T>(handler: Handler | undefined, work: () => T): T {
  return handlers.run(handler, work);
}

export function routeUncaughtErrors(process: NodeJS.Process): void {
  const onError = (error: unknown): void => {
    const handler = handlers.getStore();
    if (handler !== undefined) return withUncaughtErrorsTo(undefined, () => handler(error));
    // It comes from the controller, or from something that all sources share, such as a client made outside `run`.
    // If the process went on, a source could hang, or save a checkpoint past the event that the error dropped. A crash
    // loses nothing. Node 20 also gets here from `queueMicrotask`, whose context it has left by now.
    console.error(error);
    process.exit(1);
  };
  process.on('uncaughtException', onError).on('unhandledRejection', onError);
}

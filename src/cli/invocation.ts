// What a command gets from the process around it, besides its options.

export interface Invocation {
  env: NodeJS.ProcessEnv;
  /** Aborts on SIGINT or SIGTERM. */
  signal: AbortSignal;
}

// The log that `run` is given, and the words in which its errors are reported.
import { inspect } from 'node:util';
import type { Log } from '../runtime/telemetry/log.ts';
import { redactUrls } from '../runtime/telemetry/redact.ts';

/** Adds the field `source` to every line. */
export function logOfSource(log: Log, source: string): Log {
  const at =
    (level: keyof Log) =>
    (first: unknown, ...rest: unknown[]): void => {
      const fields = first instanceof Error ? { err: first } : first;
      const args = typeof fields === 'object' ? [{ ...fields, source }, ...rest] : [{ source }, first, ...rest];
      Reflect.apply(log[level], log, args);
    };
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}

/** With its cause, since `fetch` says no more than "fetch failed". Anything at all can be thrown. */
export function describeError(error: unknown): string {
  const cause = error instanceof Error && error.cause !== undefined ? `: ${messageOf(error.cause)}` : '';
  return redactUrls(messageOf(error) + cause);
}

function messageOf(thrown: unknown): string {
  if (!(thrown instanceof Error)) return typeof thrown === 'string' ? thrown : inspect(thrown);
  // When no address of a host can be reached, Node throws an AggregateError with no message of its own.
  const inner = thrown instanceof AggregateError ? thrown.errors.filter((each) => each instanceof Error) : [];
  return thrown.message || inner.join(', ') || thrown.name;
}

/** The stack without the message, which may hold a URL's credentials. */
export function framesOf(error: unknown): string[] | undefined {
  return error instanceof Error ? (error.stack?.match(/(?<=^ {4}at ).*/gm) ?? undefined) : undefined;
}

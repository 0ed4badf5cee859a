// How events end, as an Outbox reports it.
import type { Range } from './ranges.ts';

export type Outcome = 'sent' | 'dead_lettered' | 'failed' | 'skipped';

/** The cause of events that a user has cancelled. They count as skipped. */
export const CANCELLED = 'cancelled on request';

export interface Settlement extends Pick<Range, 'from' | 'to' | 'attempts'> {
  outcome: Outcome;
  /** The sink's last HTTP status, or 0 if it gave none. */
  status: number;
  /** Why the sink did not get them, for people. It holds nothing of an answer's body. Undefined if they were sent. */
  cause: string | undefined;
}

export function settlementOf(range: Range, outcome: Outcome, status: number = range.refusal?.status ?? 0): Settlement {
  const { from, to, attempts } = range;
  const cause = outcome === 'sent' ? undefined : causeOf(outcome, attempts, status);
  return { from, to, attempts, outcome, status, cause };
}

function causeOf(outcome: Outcome, attempts: number, status: number): string {
  if (status > 0) return `the sink answered HTTP ${status}`;
  if (attempts > 0) return 'the sink did not answer';
  if (outcome === 'failed') return 'no request could be made';
  if (outcome === 'skipped') return 'the deadline passed before a request could be made';
  // A checkpoint does not say which of the two made a dead letter.
  return 'the deadline passed or the event did not render, so no request was made';
}

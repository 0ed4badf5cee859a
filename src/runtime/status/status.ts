// The status that a reconcile amounts to. Pure: the same report gives the same status.
import { isDeepStrictEqual } from 'node:util';
import { urlWithoutQuery } from '../http/endpoint.ts';
import { accountNameOf } from '../resolve/identity.ts';
import type { Inputs, SpecRules, SpecTypes } from '../resolve/inputs.ts';
import type { Problem } from '../schema/problem.ts';
import { isReady, type SourceStatus } from '../schema/source-status.ts';
import { deriveConditions, type Verdict, verdictOn } from './conditions.ts';

/** A worker's part of the status. */
export interface WorkerReport<T extends SpecTypes> {
  inputs: Inputs<T>;
  /** The kind's own fields. */
  fields: T['status'];
  completed: Verdict;
  /** Some event did not reach the sink, which makes a source that has ended Incomplete. */
  hasLosses?: boolean;
  isSuspended: boolean;
  /** It is not Ready yet, although nothing has failed. */
  isStarting?: boolean;
  /** Why the worker cannot run, although its inputs may be whole. */
  problem?: Problem;
}

/** The same, with what the runtime knows of the source's deliveries. */
export interface Report extends WorkerReport<SpecTypes> {
  delivering: Verdict;
  lastSuccessTime: string | undefined;
  lastError: string | undefined;
}

export type StatusRules = Pick<SpecRules<SpecTypes>, 'names' | 'preparedCondition' | 'progressFields'>;

export function statusOf({ preparedCondition }: StatusRules, report: Report, nowMs: number): SourceStatus {
  const { inputs, fields, lastSuccessTime, lastError } = report;
  const { object, problems, addresses: sinks } = inputs;
  const required: Record<string, Verdict> = {
    Deployed: verdictOn(problems.source ?? report.problem ?? (report.isStarting ? undefined : inputs.source)),
    SinkProvided: verdictOn(problems.sink ?? inputs.sink),
  };
  if (preparedCondition) required[preparedCondition] = verdictOn(problems.prepared ?? inputs.prepared);
  else if (problems.prepared) required.Deployed = verdictOn(problems.prepared);
  const informative = { Delivering: report.delivering, Completed: report.completed };
  const conditions = deriveConditions({ required, informative }, object.status?.conditions, nowMs);

  const status: SourceStatus = {
    observedGeneration: object.metadata.generation,
    conditions,
    status: phaseOf(report, isReady({ conditions })),
    sinkUri: sinks?.sink.endpoint.url,
    sinkUriWithoutQuery: sinks && urlWithoutQuery(sinks.sink.endpoint),
    sinkCACerts: sinks?.sink.address.caCerts,
    sinkAudience: sinks?.sink.address.audience,
    deadLetterSinkUri: sinks?.deadLetterSink?.endpoint.url,
    auth: { serviceAccountName: accountNameOf(object, problems.source?.reason !== 'InvalidSpec') },
    ...fields,
    progress: fields.progress && { ...fields.progress, lastSuccessTime, lastError },
  };
  // As the API server will store it, with no undefined fields, so that the two compare.
  return JSON.parse(JSON.stringify(status)) as SourceStatus;
}

/**
 * True if they differ in more than progress. A first delivery counts as progress, so that a new source costs one
 * write, and so does a new message for a failure that goes on.
 */
export function differsInSubstance(
  { progressFields = [] }: StatusRules,
  before: SourceStatus | undefined,
  after: SourceStatus,
): boolean {
  const substance = ({ conditions, ...rest }: SourceStatus): object => ({
    ...rest,
    conditions: conditions?.map((condition) => (condition.type === 'Delivering' ? condition.reason : condition)),
    ...Object.fromEntries(['progress', ...progressFields].map((name) => [name, undefined])),
  });
  return before === undefined || !isDeepStrictEqual(substance(before), substance(after));
}

function phaseOf({ completed, hasLosses, isSuspended }: Report, canSend: boolean): string {
  if (completed.status === 'True') return hasLosses ? 'Incomplete' : 'Completed';
  if (isSuspended) return 'Suspended';
  return canSend ? 'Running' : 'Pending';
}

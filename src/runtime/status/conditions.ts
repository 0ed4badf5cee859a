// Conditions, Knative's way of saying what works and why the rest does not. Ready is derived here and nowhere else.
import { Problem } from '../schema/problem.ts';
import { type Condition, findCondition, type SourceStatus } from '../schema/source-status.ts';

export type Verdict = Pick<Condition, 'reason' | 'message'> & { status: 'True' | 'False' | 'Unknown' };

/** By the type of their condition. */
export interface Verdicts {
  /** Ready is True when all of these are. Otherwise it repeats the first that is not. */
  required: Record<string, Verdict>;
  /** These do not affect Ready. */
  informative: Record<string, Verdict>;
}

/** False for a Problem, Unknown for a step that was not reached, and True for any other result. */
export function verdictOn(result: unknown): Verdict {
  if (result instanceof Problem) return { status: 'False', reason: result.reason, message: result.message };
  return { status: result === undefined ? 'Unknown' : 'True' };
}

export function storedVerdict(stored: SourceStatus | undefined, type: string): Verdict {
  const { status, reason, message } = findCondition(stored?.conditions, type) ?? {};
  return { status: status === 'True' || status === 'False' ? status : 'Unknown', reason, message };
}

/** All conditions, Ready first. One whose status is as before keeps its transition time. */
export function deriveConditions(verdicts: Verdicts, previous: Condition[] | undefined, nowMs: number): Condition[] {
  const now = `${new Date(nowMs).toISOString().slice(0, 19)}Z`;
  const stamp = ([type, verdict]: [string, Verdict]): Condition => {
    const before = findCondition(previous, type);
    const lastTransitionTime = before?.status === verdict.status ? before.lastTransitionTime : now;
    return { type, ...verdict, lastTransitionTime };
  };
  const required = Object.values(verdicts.required);
  const worst =
    required.find(({ status }) => status === 'False') ?? required.find(({ status }) => status === 'Unknown');
  return [
    stamp(['Ready', worst ?? { status: 'True' }]),
    ...Object.entries(verdicts.required).map(stamp),
    ...Object.entries(verdicts.informative).map((entry) => ({ ...stamp(entry), severity: 'Info' })),
  ];
}

// The annotations with which a user asks for manual runs, and cancels them. They leave the spec alone, and so to Git.
import { parseDatetimeMs, parseDatetimeNs } from '../../formats/datetime.ts';
import type { Rule } from '../../runtime/schema/rules.ts';
import { GROUP } from './resource.ts';
import { celIsMoment, celTimestamp } from './time-fields.ts';

export const MANUAL_KINDS = ['trigger', 'backfill'] as const;
export type ManualKind = (typeof MANUAL_KINDS)[number];

export const MAX_BACKFILL_TICKS = 10_000;
/** Of one source. A further request waits in its annotation until one of these is done. */
export const MAX_RUNNING_REQUESTS = 8;

/** Tells one request of a source from its others. */
export interface RequestName {
  kind: ManualKind;
  /** NOW as it was written. Another NOW is another request. */
  request: string;
}

export interface ManualRequest extends RequestName {
  /** Undefined if the annotation is malformed. A trigger's span is its NOW. */
  times: { nowMs: number; fromMs: number; toMs: number } | undefined;
}

export interface CancelRequest {
  /** The annotation's words, as `status.lastCancel` shows them. */
  request: string;
  nowMs: number;
}

const WORD = /[^ \t\r\n]+/g;
const MAX_ANNOTATION_LENGTH = 256;
const MAX_REQUEST_LENGTH = 64;

/** The form of each annotation, for the admission policy and for the controller. */
export const MANUAL_RULES: Record<ManualKind, Rule<string>> = {
  trigger: listOfTimes(1, 'must be the present time in RFC 3339, such as 2030-01-31T09:00:00Z'),
  backfill: listOfTimes(3, 'must be three RFC 3339 times, NOW FROM TO, with FROM no later than TO'),
};

export const CANCEL_RULE: Rule<string> = {
  cel: celOnWords([
    `(words.size() == 1 || words.size() == 2 && words[1] == 'all')`,
    `[words[0]].all(word, ${celIsMoment('word')})`,
  ]),
  check: (self) => {
    const [now = '', ...rest] = wordsOf(self);
    const isTime = self.length <= MAX_ANNOTATION_LENGTH && parseDatetimeNs(now) !== undefined;
    return isTime && ['', 'all'].includes(rest.join(' '));
  },
  message: 'must be the present time in RFC 3339, such as 2030-01-31T09:00:00Z, and may end with the word all',
};

/** By the annotation's name. */
export const ANNOTATION_RULES: Record<string, Rule<string>> = {
  [annotationOf('trigger')]: MANUAL_RULES.trigger,
  [annotationOf('backfill')]: MANUAL_RULES.backfill,
  [annotationOf('cancel')]: CANCEL_RULE,
};

export function annotationOf(kind: ManualKind | 'cancel'): string {
  return `${GROUP}/${kind}`;
}

/** The requests that these annotations make. An empty annotation makes none. */
export function manualRequestsIn(annotations: Record<string, string> | undefined): ManualRequest[] {
  if (annotations === undefined) return [];
  return MANUAL_KINDS.flatMap((kind) => {
    const text = annotations[annotationOf(kind)];
    if (!text) return [];
    const words = wordsOf(text);
    const [nowMs = NaN, fromMs = nowMs, toMs = nowMs] = words.slice(0, 3).map(parseDatetimeMs);
    const times = MANUAL_RULES[kind].check(text) ? { nowMs, fromMs, toMs } : undefined;
    return { kind, request: (words[0] ?? '').slice(0, MAX_REQUEST_LENGTH), times };
  });
}

/** Undefined if there is no such annotation, or a malformed one. */
export function cancelRequestIn(annotations: Record<string, string> | undefined): CancelRequest | undefined {
  const text = annotations?.[annotationOf('cancel')];
  if (!text || !CANCEL_RULE.check(text)) return undefined;
  const words = wordsOf(text);
  return { request: words.join(' '), nowMs: parseDatetimeMs(words[0] ?? '') ?? NaN };
}

/** NOW alone, or NOW FROM TO. */
function listOfTimes(count: 1 | 3, message: string): Rule<string> {
  const tests = [`words.size() == ${count}`, `words.all(word, ${celIsMoment('word')})`];
  if (count === 3) tests.push(`${celTimestamp('words[1]')} <= ${celTimestamp('words[2]')}`);
  return {
    cel: celOnWords(tests),
    check: (self) => {
      if (self.length > MAX_ANNOTATION_LENGTH) return false;
      const timesNs = wordsOf(self).map(parseDatetimeNs);
      return timesNs.length === count && !timesNs.includes(undefined) && (count === 1 || timesNs[1]! <= timesNs[2]!);
    },
    message,
  };
}

export function celWords(text: string): string {
  return `${text}.findAll(r'${WORD.source}')`;
}

function celOnWords(tests: string[]): string {
  return `self.size() <= ${MAX_ANNOTATION_LENGTH} && [${celWords('self')}].all(words, ${tests.join(' && ')})`;
}

function wordsOf(text: string): string[] {
  return text.slice(0, MAX_ANNOTATION_LENGTH).match(WORD) ?? [];
}

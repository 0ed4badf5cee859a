// What one template may take from a process that every tenant shares. Work is counted, never timed, so a template
// that renders once renders every time, on every replica.

import { TemplateFault } from './errors.ts';

export const MAX_TEMPLATE_BYTES = 64 * 1024;
export const MAX_BODY_BYTES = 1024 * 1024;

/** Of blocks and parentheses in a template, and of lists and maps in a JSON variable. */
export const MAX_NESTING = 32;

/** Of a value being printed. Functions can wrap a value further, and a caller's data can be cyclic. */
const MAX_VALUE_DEPTH = 2 * MAX_NESTING;

/** A step is about the work of visiting one node: a tenth of a microsecond or less. */
const MAX_STEPS = 500_000;

/** Paying for every string that is made also bounds what variables can hold: 8 million characters in all. */
const COPIED_CHARACTERS_PER_STEP = 16;
const STEPS_PER_ESCAPE = 2;

/** Counts the steps of one render, and ends it at the limit. Code calls `spend` before it loops or allocates. */
export class Budget {
  #spent = 0;
  #paidFor: Set<string> | undefined;

  get spent(): number {
    return this.#spent;
  }

  spend(steps: number): void {
    this.#spent += steps;
    if (this.#spent > MAX_STEPS)
      throw new TemplateFault(`the template does too much work: the limit is ${MAX_STEPS} steps`);
  }

  /** As `spend`, but never throws. For work that another limit bounds already. */
  count(steps: number): void {
    this.#spent += steps;
  }

  /** For text that is copied, compared or hashed whole. Text that is handled a character at a time costs more. */
  spendOnText(length: number): void {
    this.spend(1 + length / COPIED_CHARACTERS_PER_STEP);
  }

  /** Replaces each match of `special`, and pays for it. */
  escape(text: string, special: RegExp, replacement: (match: string) => string): string {
    return text.replace(special, (match) => {
      this.spend(STEPS_PER_ESCAPE);
      return replacement(match);
    });
  }

  /** For filling a cache. Each render pays, so that the verdict does not depend on what the cache holds. */
  spendOnce(key: string, steps: number): void {
    this.#paidFor ??= new Set();
    if (!this.#paidFor.has(key)) this.spend(steps);
    this.#paidFor.add(key);
  }
}

export function checkTextLength(length: number): void {
  if (length > MAX_BODY_BYTES) throw new TemplateFault('the result is larger than the limit of 1 MiB');
}

export function checkNesting(depth: number, offset?: number): void {
  if (depth > MAX_NESTING) throw new TemplateFault(`nesting is deeper than the limit of ${MAX_NESTING}`, offset);
}

export function checkValueDepth(depth: number): void {
  if (depth > MAX_VALUE_DEPTH)
    throw new TemplateFault(`a value's nesting is deeper than the limit of ${MAX_VALUE_DEPTH}`);
}

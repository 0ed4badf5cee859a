// A compiled Handlebars template. Every source keeps one for as long as it runs, so a node holds only what a render
// needs: functions and block parameters are already resolved, and a position is one offset.

import type { TemplateFunction } from '../functions/definition.ts';
import type { Exemption } from '../core/rendering.ts';

export interface HandlebarsTree {
  readonly body: HandlebarsBody;
  /** Whether it calls a function such as `set`. */
  readonly changesMaps: boolean;
}

export type HandlebarsBody = readonly (string | Variable | Mustache | Block)[];

export interface Mustache {
  readonly kind: 'mustache';
  readonly offset: number;
  readonly value: HandlebarsExpression;
  readonly exemption: Exemption | undefined;
}

export interface Block {
  readonly kind: 'block';
  readonly offset: number;
  /** A section is a block named after a value, as in Mustache. `#unless` is an `if` with its bodies swapped. */
  readonly helper: 'if' | 'each' | 'with' | 'section';
  readonly subject: HandlebarsExpression;
  readonly includeZero: HandlebarsExpression | undefined;
  readonly body: HandlebarsBody;
  readonly inverse: HandlebarsBody;
}

export type HandlebarsExpression = Literal | Variable | Path | HelperCall | KeyLookup;

interface Literal {
  readonly kind: 'literal';
  readonly value: unknown;
}

/** One bare name. This is the commonest tag, so `{{name}}` needs no Mustache around it. */
export interface Variable {
  readonly kind: 'variable';
  readonly offset: number;
  readonly name: string;
  /** The function without arguments that the name stands for, unless a variable has the name. */
  readonly fallback: TemplateFunction | undefined;
}

export interface Path {
  readonly kind: 'path';
  readonly offset: number;
  /** Where the path starts: a context, the @-variables, or a block's first or second parameter. */
  readonly origin: 'context' | 'data' | 'item' | 'key';
  /** How many contexts, loops or blocks further out that is. */
  readonly depth: number;
  readonly names: readonly string[];
}

interface HelperCall {
  readonly kind: 'call';
  readonly offset: number;
  readonly fn: TemplateFunction;
  readonly args: readonly HandlebarsExpression[];
}

interface KeyLookup {
  readonly kind: 'lookup';
  readonly offset: number;
  readonly container: HandlebarsExpression;
  readonly key: HandlebarsExpression;
}

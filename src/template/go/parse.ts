// Parses the structure of a Go template: text, actions, and the blocks that `if`, `with`, `range`, `define` and
// `block` open. It refuses what Go refuses when parsing, and leaves the rest for execution, as Go does.

import { excerpt, TemplateFault } from '../core/errors.ts';
import { checkNesting } from '../core/limits.ts';
import type { Exemption } from '../core/rendering.ts';
import { type Token, Tokens } from './lex.ts';
import { stringValue } from './literals.ts';
import { type Findings, NIL, parsePipeline, Scope } from './parse-pipeline.ts';
import type { Body, Choice, Expression, TemplateCall, Node, RangeLoop, Tree } from './tree.ts';

const EMPTY: Body = [];

export function parseGo(text: string): Tree {
  return new Parser(new Tokens(text)).tree();
}

class Parser {
  readonly #findings: Findings = { changesMaps: false };
  #definitions: Map<string, Body> | undefined;

  constructor(private readonly tokens: Tokens) {}

  tree(): Tree {
    const body = this.#body(new Scope(0), false);
    if (this.tokens.peek().kind !== 'end of template') {
      const { text, offset } = this.tokens.peek(1);
      throw new TemplateFault(`unexpected {{${text}}}: no block is open`, offset);
    }
    return { body, definitions: this.#definitions, changesMaps: this.#findings.changesMaps };
  }

  /** Reads up to, but not including, an `{{else`, an `{{end` or the end of the template. */
  #body(scope: Scope, inLoop: boolean): Body {
    const { tokens } = this;
    const nodes: Node[] = [];
    while (tokens.peek().kind !== 'end of template' && !this.#at('else') && !this.#at('end')) {
      const token = tokens.next();
      const node = token.kind === 'text' ? token.text : this.#action(token, scope, inLoop);
      if (node) nodes.push(node);
    }
    // The copy drops the spare capacity of an array that grew.
    return nodes.slice();
  }

  #action({ offset }: Token, scope: Scope, inLoop: boolean): Node | undefined {
    const { tokens } = this;
    const keyword = tokens.peek().text;
    switch (keyword) {
      case 'if':
      case 'with':
        return this.#choice(keyword, scope, inLoop);
      case 'range':
        return this.#range(scope, inLoop);
      case 'template':
      case 'block':
        return this.#invocation(scope);
      case 'define':
        this.#definition(scope);
        return undefined;
      case 'break':
      case 'continue':
        if (!inLoop) throw new TemplateFault(`{{${keyword}}} is outside {{range}}`, offset);
        tokens.next();
        tokens.expect('}}');
        return { kind: keyword };
      default: {
        const value = parsePipeline(tokens, scope, this.#findings);
        return { kind: 'action', offset, value, exemption: exemptionOf(value) };
      }
    }
  }

  #choice(kind: Choice['kind'], outer: Scope, inLoop: boolean): Choice {
    const { tokens } = this;
    const opening = tokens.peek();
    const scope = nestedScope(opening, outer.depth, outer);
    const branches: Choice['branches'][number][] = [];
    let hasElse: boolean;
    do {
      tokens.next();
      branches.push({ test: parsePipeline(tokens, scope, this.#findings), body: this.#body(scope, inLoop) });
      hasElse = this.#take('else');
    } while (hasElse && tokens.peek().text === kind);
    return { kind, branches: branches.slice(), otherwise: this.#ending(opening, hasElse, scope, inLoop) };
  }

  #range(outer: Scope, inLoop: boolean): RangeLoop {
    const opening = this.tokens.next();
    const scope = nestedScope(opening, outer.depth, outer);
    const subject = parsePipeline(this.tokens, scope, this.#findings, 2);
    const body = this.#body(scope, true);
    const otherwise = this.#ending(opening, this.#take('else'), scope, inLoop);
    return { kind: 'range', offset: opening.offset, subject, body, otherwise };
  }

  #invocation(scope: Scope): TemplateCall {
    const { tokens } = this;
    const opening = tokens.next();
    const name = stringValue(tokens.expect('string'));
    const isBare = opening.text === 'template' && tokens.peek().kind === '}}';
    if (isBare) tokens.next();
    const argument = isBare ? NIL : parsePipeline(tokens, scope, this.#findings);
    if (opening.text === 'block') this.#define(opening, name, scope);
    return { kind: 'template', offset: opening.offset, name, argument };
  }

  #definition(scope: Scope): void {
    const { tokens } = this;
    const opening = tokens.next();
    if (scope.depth > 0) throw new TemplateFault('{{define}} is allowed only at the top level', opening.offset);
    const name = stringValue(tokens.expect('string'));
    tokens.expect('}}');
    this.#define(opening, name, scope);
  }

  /** A name may be defined again only if one of the two bodies is blank, and then the other one counts. */
  #define(opening: Token, name: string, outer: Scope): void {
    const scope = nestedScope(opening, outer.depth);
    const body = this.#body(scope, false);
    this.#ending(opening, false, scope, false);
    this.#definitions ??= new Map();
    if (isBlank(this.#definitions.get(name) ?? EMPTY)) this.#definitions.set(name, body);
    else if (!isBlank(body)) throw new TemplateFault(`template ${excerpt(name)} is defined twice`, opening.offset);
  }

  /** Reads what follows `{{else`, if there was one, and then `{{end}}`. */
  #ending(opening: Token, hasElse: boolean, scope: Scope, inLoop: boolean): Body {
    const { tokens } = this;
    if (hasElse) tokens.expect('}}');
    const otherwise = hasElse ? this.#body(scope, inLoop) : EMPTY;
    if (this.#at('else')) throw new TemplateFault('unexpected {{else}}; expected {{end}}', tokens.peek().offset);
    if (!this.#take('end')) throw new TemplateFault(`this {{${opening.text}}} has no {{end}}`, opening.offset);
    tokens.expect('}}');
    return otherwise;
  }

  #at(keyword: string): boolean {
    return this.tokens.peek().kind === '{{' && this.tokens.peek(1).text === keyword;
  }

  #take(keyword: string): boolean {
    if (!this.#at(keyword)) return false;
    this.tokens.next();
    this.tokens.next();
    return true;
  }
}

function nestedScope(opening: Token, outerDepth: number, visible?: Scope): Scope {
  checkNesting(outerDepth + 1, opening.offset);
  return new Scope(outerDepth + 1, visible);
}

function isBlank(body: Body): boolean {
  return body.every((node) => typeof node === 'string' && !/\P{White_Space}/u.test(node));
}

/** The escaping that an action's value is excused from. The last function of a pipeline decides. */
function exemptionOf(value: Expression): Exemption | undefined {
  if (value.kind === 'pipeline') return exemptionOf(value.stages.at(-1) ?? value.first);
  // A constant, as in {{"{{"}}, is how the author spells the template's own text. Under YAML that is not checked.
  if (value.kind === 'literal') return 'yaml';
  return value.kind === 'call' ? value.fn.exemption : undefined;
}

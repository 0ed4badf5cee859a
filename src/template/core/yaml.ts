// Keeps the values in a YAML body from changing the structure around them. What is safe depends on the text on both
// sides of a value, so the values are checked once the body is complete. The `yaml` package's lexer reads an outline of
// the body, which has a harmless stand-in for each value, and each value must then suit the token that it fell in.

import { CST, Lexer } from 'yaml';
import { unicodeEscape } from '../../formats/excerpt.ts';
import { excerpt, ValueFault } from './errors.ts';
import { isJson, quoteJson } from './json.ts';
import type { Budget } from './limits.ts';

interface Value {
  /** Where its stand-in is in the outline. */
  readonly position: number;
  readonly standIn: string;
  /** Makes the render's next error name this value's tag and rows. */
  readonly blame: () => void;
  text: string;
}

interface Token {
  readonly kind: 'plain' | 'plain in brackets' | 'block' | 'block with set margin' | CST.TokenType | null;
  readonly start: number;
  readonly source: string;
}

const STEPS_PER_TOKEN = 3;
const STEPS_PER_VALUE = 8;

const WORD = 'x';
/** Among keys and items this is a comment, so what `indent` puts there is not checked: it is meant as YAML. */
const INDENTED = '#';

/** Control characters other than the tab, and all that some YAML version takes for a line break. */
const NOT_ON_ONE_LINE = /[^\t -~\xa0-\u2027\u202a-\ufffd]/;
/** The same, apart from the usual line breaks. */
const NOT_IN_BLOCK = /[^\t\n\r -~\xa0-\u2027\u202a-\ufffd]|\r(?!\n)/;
const NOT_ESCAPED_BY_JSON = /[\x7f-\x9f\u2028\u2029\ufffe\uffff]/g;
const ENDS_IN_OPEN_ESCAPE = /(?<!\\)(?:\\\\)*\\$/;
/** What `quote` and `squote` write. */
const QUOTED = /^"(?:[^"\\]|\\["\\abfnrtv]|\\(?:x|u\w\w|U\w{6})[\da-f]{2})*"$|^'(?:[^']|'')*'$/;

/** Any of these makes a reader take unquoted text for something else, or for less than all of it. */
const NOT_PLAIN = [
  /^(?:$|[\s,[\]{}#&*!|>'"%@`]|[-?](?:\s|$))/, // an indicator at the start
  /:(?:\s|$)|\s#|(?:^|\n)(?:---|\.\.\.)(?:\s|$)/, // the end of a key, a comment, the end of a document
  /^(?:y|n|yes|no|on|off|~|<<|=)\s*$/i, // a boolean, null or a special key in YAML 1.1
];
const NOT_PLAIN_IN_BRACKETS = /[,[\]{}]|^[?:]/;

export class YamlBody {
  #outline = '';
  readonly #values: Value[] = [];
  #lastIndented: { text: string; margin: string } | undefined;

  constructor(private readonly budget: Budget) {}

  /** `indent` and `nindent` report each result. The margin that it starts with counts as the template's own text. */
  noteIndented(text: string, margin: string): void {
    this.#lastIndented = { text, margin };
  }

  /** What was indented stays so when its ends are trimmed, as in Helm's `indent 2 | trim`. */
  noteTrimmed(text: string, trimmed: string): void {
    if (this.#lastIndented?.text === text) this.#lastIndented.text = trimmed;
  }

  addText(text: string): void {
    this.#outline += text;
  }

  addValue(text: string, blame: () => void): void {
    this.budget.spend(STEPS_PER_VALUE);
    const indented = this.#lastIndented?.text === text ? this.#lastIndented : undefined;
    const margin = indented && text.startsWith(indented.margin) ? indented.margin : '';
    this.#lastIndented = undefined;
    // The line break ends the comment, so that it hides nothing that follows on its line.
    const standIn = indented ? `${INDENTED}\n${indented.margin.replace('\n', '')}` : WORD;
    this.#values.push({
      position: this.#outline.length + margin.length,
      standIn,
      blame,
      text: text.slice(margin.length),
    });
    this.#outline += margin + standIn;
  }

  /** The body. Throws a ValueFault for the first value that cannot stand where it is. */
  finish(): string {
    const values = this.#values;
    // A value that is the whole body has no structure around it.
    let next = this.#outline.trim() === WORD ? values.length : 0;
    for (const token of tokensOf(this.#outline, this.budget)) {
      if (next === values.length) break;
      const first = next;
      while ((values[next]?.position ?? Infinity) < token.start + token.source.length) next++;
      if (next > first) this.#fit(values.slice(first, next), token);
    }
    return this.#filled(0, this.#outline.length, values);
  }

  /** Escapes or refuses the values of one token. */
  #fit(values: Value[], { kind, start, source }: Token): void {
    const filled = (): string => this.#filled(start, start + source.length, values);
    const hasOneLine = ({ text }: Value): boolean => !NOT_ON_ONE_LINE.test(text);
    switch (kind) {
      case 'double-quoted-scalar':
        return this.#escapeInDoubleQuotes(values, start);
      case 'single-quoted-scalar':
        demand(values, hasOneLine, 'put the tag in double quotes');
        for (const value of values) value.text = this.budget.escape(value.text, /'/g, () => "''");
        return;
      case 'comment':
        return demand(values, (value) => value.standIn !== WORD || hasOneLine(value), 'use toJson');
      case 'block':
      case 'block with set margin':
        demand(values, ({ text }) => !NOT_IN_BLOCK.test(text), 'use toJson in place of the block');
        if (staysInBlock(filled(), source, kind === 'block')) return;
        return refuseOneOf(values, 'use nindent, and start the block with |2 if the value starts with a space');
      case 'plain':
      case 'plain in brackets': {
        const [text, isInBrackets] = [filled(), kind !== 'plain'];
        // After a key, the spaces that `printf "%5d"` puts first mean nothing.
        const followsKey = /^\S: $/.test(this.#outline.slice(Math.max(0, start - 3), start));
        if (values.every(hasOneLine) && isPlain(followsKey ? text.replace(/^ +/, '') : text, isInBrackets)) return;
        if (source === WORD && isOneNode(text)) return;
        // As in JSON, a quoted key in brackets needs no space after its colon.
        if (
          isInBrackets &&
          source.startsWith(`${WORD}:`) &&
          isJson(`{${text}}`) &&
          values.every(({ text }) => isOneNode(text))
        )
          return;
        return refuseOneOf(values, 'put the text in double quotes, or use toJson, or raw if it is meant as YAML');
      }
      default:
        return demand(values, ({ text }) => /^[\w.-]+$/.test(text), 'use raw if it is meant as YAML');
    }
  }

  #escapeInDoubleQuotes(values: Value[], start: number): void {
    let textStart = start;
    for (const value of values) {
      // In "C:\{{.dir}}" the backslash would swallow the value's first character, so it is made a literal one.
      const backslash = ENDS_IN_OPEN_ESCAPE.test(this.#outline.slice(textStart, value.position)) ? '\\' : '';
      value.blame();
      const escaped = quoteJson(value.text, this.budget).slice(1, -1);
      value.text = backslash + this.budget.escape(escaped, NOT_ESCAPED_BY_JSON, unicodeEscape);
      textStart = value.position + value.standIn.length;
    }
  }

  /** A part of the outline, with the values in place of their stand-ins. */
  #filled(start: number, end: number, values: Value[]): string {
    let [result, textStart] = ['', start];
    for (const { position, standIn, text } of values) {
      result += this.#outline.slice(textStart, position) + text;
      textStart = position + standIn.length;
    }
    return result + this.#outline.slice(textStart, end);
  }
}

function* tokensOf(outline: string, budget: Budget): Generator<Token> {
  let [start, depth] = [0, 0];
  let blockHeader: string | undefined;
  let previous = '';
  for (const source of new Lexer().lex(outline)) {
    budget.spend(STEPS_PER_TOKEN);
    let kind: Token['kind'] = CST.tokenType(source);
    // The lexer announces an unquoted scalar with a mark that is not in the text.
    if (previous === CST.SCALAR) {
      if (blockHeader === undefined) kind = depth > 0 ? 'plain in brackets' : 'plain';
      else kind = /\d/.test(blockHeader) ? 'block with set margin' : 'block';
      blockHeader = undefined;
    }
    previous = source;
    if (kind === 'block-scalar-header') blockHeader = source;
    else if (kind === 'flow-map-start' || kind === 'flow-seq-start') depth++;
    else if (kind === 'flow-map-end' || kind === 'flow-seq-end') depth = Math.max(0, depth - 1);
    else if (kind === 'flow-error-end') depth = 0;
    if (!outline.startsWith(source, start)) continue;
    yield { kind, start, source };
    start += source.length;
  }
}

function isPlain(text: string, isInBrackets: boolean): boolean {
  return !NOT_PLAIN.some((pattern) => pattern.test(text)) && !(isInBrackets && NOT_PLAIN_IN_BRACKETS.test(text));
}

/** Whether it is one JSON value or one quoted string, which ends by itself. */
function isOneNode(text: string): boolean {
  return text === text.trim() && (isJson(text) || (QUOTED.test(text) && !NOT_ON_ONE_LINE.test(text)));
}

/** A block ends at the first line that starts left of its margin. Unless its header sets that, its first line does. */
function staysInBlock(block: string, outline: string, firstLineSetsMargin: boolean): boolean {
  const [margins, ownMargins] = [marginsOf(block), marginsOf(outline)];
  const margin = ownMargins.reduce((least, width) => Math.min(least, width));
  if (margins.some((width) => width < margin)) return false;
  if (!firstLineSetsMargin || margins.length === 0) return true;
  const upToFirstText = block.slice(0, block.search(/[^ \r\n]/));
  return !upToFirstText.includes(' '.repeat(margin + 1));
}

/** The spaces before each line that is not blank. */
function marginsOf(block: string): number[] {
  return block
    .split(/\r?\n/)
    .map((line) => line.search(/[^ ]/))
    .filter((width) => width >= 0);
}

function demand(values: Value[], isSafe: (value: Value) => boolean, advice: string): void {
  const unsafe = values.filter((value) => !isSafe(value));
  if (unsafe.length > 0) refuseOneOf(unsafe, advice);
}

/** Blames the first value that is more than a word, or else the first. */
function refuseOneOf(values: Value[], advice: string): never {
  const culprit = values.find(({ text }) => !/^\w+$/.test(text)) ?? values[0]!;
  culprit.blame();
  throw new ValueFault(`is ${excerpt(culprit.text)}, which YAML would misread here; ${advice}`);
}

// Parses a `format: json` variable in slices. JSON.parse cannot be paused, and a megabyte can keep it busy for half a
// second. So a long list or map is cut at its commas into parts, which are parsed one by one and put together again.

import type { Sliced } from '../slices.ts';
import { TemplateError, TemplateFault } from './errors.ts';
import { parseJson } from './json.ts';
import { checkNesting } from './limits.ts';

/** A stretch of the text. */
interface Span {
  start: number;
  end: number;
}

const PART_LENGTH = 8192;
/** What can come before the opening bracket of a list or map: blanks, and in a map, its key. */
const BEFORE_ITEM = /[ \t\r\n]*(?=[[{])/y;
const BEFORE_ENTRY = /[ \t\r\n]*"[^"\\]*(?:\\.[^"\\]*)*"[ \t\r\n]*:[ \t\r\n]*(?=[[{])/y;

/** Throws a TemplateError that says what is wrong with the text. Only tests give a `partLength`. */
export function* parseJsonVariable(text: string, partLength: number = PART_LENGTH): Sliced<unknown> {
  try {
    return yield* new PartParser(text, partLength).whole();
  } catch (error) {
    throw error instanceof TemplateFault ? new TemplateError(error.message) : error;
  }
}

class PartParser {
  constructor(
    private readonly text: string,
    private readonly partLength: number,
  ) {}

  *whole(): Sliced<unknown> {
    const all = { start: 0, end: this.text.length };
    const opening = this.#openingOfLongValue(all, BEFORE_ITEM);
    if (opening === undefined) return this.#parse('', all, '', 0);
    const { value, end } = yield* this.#container(opening, 0);
    this.#parse('[]', { start: end, end: all.end }, '', 0);
    return value;
  }

  /** The list or map that opens at this position, inside `depth` others, and where it ends. */
  *#container(opening: number, depth: number): Sliced<{ value: unknown; end: number }> {
    checkNesting(depth + 1);
    const isList = this.text[opening] === '[';
    const [open, close] = isList ? '[]' : '{}';
    const value = isList ? [] : {};
    for (let start = opening + 1; ;) {
      const span = this.#partFrom(start);
      yield;
      const inner = this.#openingOfLongValue(span, isList ? BEFORE_ITEM : BEFORE_ENTRY);
      // The last part brings its own closing bracket, so that a wrong or missing one is an error.
      const isLast = this.text[span.end] !== ',';
      const closing = isLast ? this.text.charAt(span.end) : close!;
      let part: object;
      if (inner === undefined) {
        part = this.#parse(open!, span, closing, depth) as object;
        const isAlone = isLast && start === opening + 1;
        if (!isAlone && Object.keys(part).length === 0) throw this.#fault('a value is missing', span.end);
      } else {
        // With an empty list in place of the long value, the text around it is checked and gives the key.
        const nested = yield* this.#container(inner, depth + 1);
        const before = this.#parse(open!, { start, end: inner }, `[]${close}`, depth) as object;
        this.#parse(isList ? '[[]' : '{"":[]', { start: nested.end, end: span.end }, closing, depth);
        part = isList ? [nested.value] : { [Object.keys(before)[0]!]: nested.value };
      }
      addAll(value, part);
      if (isLast) return { value, end: span.end + 1 };
      start = span.end + 1;
    }
  }

  /** One long item, or as many short ones as fit in a part. It ends before a comma or a closing bracket. */
  #partFrom(start: number): Span {
    const { text, partLength } = this;
    let lastComma: number | undefined;
    let end = start;
    for (let depth = 0; end < text.length; end++) {
      if (end - start > partLength && lastComma !== undefined) return { start, end: lastComma };
      const character = text[end];
      if (character === '"') end = this.#endOfString(end);
      else if (character === '[' || character === '{') depth++;
      else if ((character === ']' || character === '}') && depth-- === 0) break;
      else if (character === ',' && depth === 0) lastComma = end;
    }
    const isTooLong = end - start > partLength && lastComma !== undefined;
    return { start, end: isTooLong ? lastComma! : Math.min(end, text.length) };
  }

  #endOfString(opening: number): number {
    let index = opening + 1;
    while (index < this.text.length && this.text[index] !== '"') index += this.text[index] === '\\' ? 2 : 1;
    return index;
  }

  /** Undefined if the span is short, or holds no list or map. A long string is quick to parse. */
  #openingOfLongValue({ start, end }: Span, before: RegExp): number | undefined {
    before.lastIndex = start;
    return end - start > this.partLength && before.test(this.text) ? before.lastIndex : undefined;
  }

  /** Parses a span with this text around it. */
  #parse(prefix: string, { start, end }: Span, suffix: string, depth: number): unknown {
    try {
      return parseJson(prefix + this.text.slice(start, end) + suffix, depth);
    } catch (error) {
      if (!(error instanceof TemplateFault) || start === 0) throw error;
      // Positions in the message count from the start of the part.
      const shift = (_: string, position: string): string => `at position ${Number(position) + start - prefix.length}`;
      throw new TemplateFault(error.message.replace(/at position (\d+)( \(line \d+ column \d+\))?$/, shift));
    }
  }

  #fault(cause: string, position: number): TemplateFault {
    return new TemplateFault(`not valid JSON: ${cause} at position ${position}`);
  }
}

function addAll(container: object, part: object): void {
  if (Array.isArray(container)) container.push(...(part as unknown[]));
  // Assigning would take a key named __proto__ for the prototype.
  else Object.defineProperties(container, Object.getOwnPropertyDescriptors(part));
}

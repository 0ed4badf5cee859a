// Functions on text. The text comes last, as in Sprig, so that Go can pipe it in. Lengths count bytes, as in Go.
// A function whose result can be far larger than its arguments checks the size before it builds the result.

import { fromBytes, toBytes } from '../core/bytes.ts';
import { checkTextLength } from '../core/limits.ts';
import type { Arguments, FunctionEntry } from './definition.ts';
import { mapOf } from './maps.ts';
import { printed } from './printing.ts';

/** Go's white space. JavaScript's has the byte order mark too, and lacks U+0085. */
const SPACE = /\p{White_Space}/u;
const STEPS_PER_TRIMMED_CHARACTER = 3;

export const textFunctions: readonly FunctionEntry[] = [
  {
    name: 'trim',
    usage: 'TEXT',
    description: 'Without white space at either end.',
    example: ['{{trim "  hello  "}}', 'hello'],
    run: (args) => trim(args, args.text(0), (character) => SPACE.test(character)),
  },
  {
    name: 'trimAll',
    usage: 'CHARACTERS TEXT',
    description: 'Without any of these characters at either end.',
    example: ['{{trimAll "/" "/a/b/"}}', 'a/b'],
    run: (args) => {
      const unwanted = new Set(args.costlyText(0));
      return trim(args, args.text(1), (character) => unwanted.has(character));
    },
  },
  {
    name: 'trimPrefix',
    usage: 'PREFIX TEXT',
    description: 'Without the prefix, if it is there.',
    example: ['{{trimPrefix "v" "v1.4"}}', '1.4'],
    run: (args) => {
      const [prefix, text] = [args.text(0), args.text(1)];
      return text.startsWith(prefix) ? text.slice(prefix.length) : text;
    },
  },
  {
    name: 'trimSuffix',
    usage: 'SUFFIX TEXT',
    description: 'Without the suffix, if it is there.',
    example: ['{{trimSuffix ".txt" "notes.txt"}}', 'notes'],
    run: (args) => {
      const [suffix, text] = [args.text(0), args.text(1)];
      return text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text;
    },
  },
  {
    name: 'trunc',
    usage: 'LENGTH TEXT',
    description: 'The first bytes or, for a negative length, the last. `printf "%.5s"` counts characters.',
    example: ['{{trunc 5 "hello world"}}', 'hello'],
    run: (args) => {
      const [length, bytes] = [args.int(0), toBytes(args.text(1), args.budget)];
      return fromBytes(length < 0 ? bytes.subarray(length) : bytes.subarray(0, length), args.budget);
    },
  },
  {
    name: 'substr',
    usage: 'START END TEXT',
    description: 'The bytes from START up to END. A negative END means the end of the text.',
    example: ['{{substr 6 9 "hello world"}}', 'wor'],
    run: (args) => {
      const [start, end, bytes] = [args.int(0), args.int(1), toBytes(args.text(2), args.budget)];
      return fromBytes(bytes.subarray(Math.max(start, 0), end < 0 ? undefined : end), args.budget);
    },
  },
  {
    name: 'replace',
    usage: 'OLD NEW TEXT',
    description: 'With every OLD replaced by NEW.',
    example: ['{{replace " " "-" "a b c"}}', 'a-b-c'],
    run: (args) => {
      const [old, replacement] = [args.text(0), args.text(1)];
      const pieces = split(args, old, args.text(2));
      return join(args, old === '' ? ['', ...pieces, ''] : pieces, replacement);
    },
  },
  {
    name: 'repeat',
    usage: 'COUNT TEXT',
    description: 'The text, COUNT times over.',
    example: ['{{repeat 3 "ab"}}', 'ababab'],
    run: (args) => repeat(args.text(1), args.count(0)),
  },
  {
    name: 'indent',
    usage: 'COUNT TEXT',
    description: 'With COUNT spaces before each line.',
    example: ['[{{indent 2 "a"}}]', '[  a]'],
    run: (args) => indent(args, ''),
  },
  {
    name: 'nindent',
    usage: 'COUNT TEXT',
    description: 'As `indent`, after a line break.',
    example: ['{{toJson (nindent 2 "a")}}', '"\\n  a"'],
    run: (args) => indent(args, '\n'),
  },
  {
    name: 'contains',
    usage: 'PART TEXT',
    description: 'Whether the text has the part in it.',
    example: ['{{contains "ell" "hello"}}', 'true'],
    run: (args) => split(args, args.text(0), args.text(1)).length > 1 || args.text(0) === '',
  },
  {
    name: 'hasPrefix',
    usage: 'PREFIX TEXT',
    description: 'Whether the text starts with the prefix.',
    example: ['{{hasPrefix "he" "hello"}}', 'true'],
    run: (args) => args.text(1).startsWith(args.text(0)),
  },
  {
    name: 'hasSuffix',
    usage: 'SUFFIX TEXT',
    description: 'Whether the text ends with the suffix.',
    example: ['{{hasSuffix "he" "hello"}}', 'false'],
    run: (args) => args.text(1).endsWith(args.text(0)),
  },
  {
    name: 'cat',
    usage: 'VALUE...',
    description: 'The values, with spaces between them.',
    example: ['{{cat "event" 7}}', 'event 7'],
    run: (args) => join(args, args.texts(args.values), ' '),
  },
  {
    name: 'plural',
    usage: 'ONE MANY COUNT',
    description: 'ONE if the count is 1, or else MANY.',
    example: ['{{plural "item" "items" 2}}', 'items'],
    run: (args) => args.text(args.float(2) === 1 ? 0 : 1),
  },
  {
    name: 'splitList',
    usage: 'SEPARATOR TEXT',
    description: 'The list of pieces between the separators.',
    example: ['{{toJson (splitList "," "a,b")}}', '["a","b"]'],
    run: (args) => split(args, args.text(0), args.text(1)),
  },
  {
    name: 'split',
    usage: 'SEPARATOR TEXT',
    description: 'As `splitList`, but a map with the keys `_0`, `_1` and so on.',
    example: ['{{toJson (split "," "a,b")}}', '{"_0":"a","_1":"b"}'],
    run: (args) => numbered(args, split(args, args.text(0), args.text(1))),
  },
  {
    name: 'splitn',
    usage: 'SEPARATOR LIMIT TEXT',
    description: 'As `split`, but the last of LIMIT pieces holds the rest.',
    example: ['{{toJson (splitn "," 2 "a,b,c")}}', '{"_0":"a","_1":"b,c"}'],
    run: (args) => {
      const [separator, limit] = [args.text(0), args.int(1)];
      const pieces = limit === 0 ? [] : split(args, separator, args.text(2));
      if (limit > 0 && pieces.length > limit) pieces.push(pieces.splice(limit - 1).join(separator));
      return numbered(args, pieces);
    },
  },
  {
    name: 'join',
    usage: 'SEPARATOR LIST',
    description: 'The items, with the separator between them.',
    example: ['{{join "-" (list 1 2 3)}}', '1-2-3'],
    run: (args) => join(args, args.texts(args.list(1)), args.text(0)),
  },
  {
    name: 'toString',
    usage: 'VALUE',
    description: 'The value as text.',
    example: ['{{toJson (toString 7)}}', '"7"'],
    run: (args) => (args.rendering.dialect.engine === 'go' ? printed(args, args.values[0]) : args.text(0)),
  },
];

function trim({ budget, rendering }: Arguments, text: string, isUnwanted: (character: string) => boolean): string {
  let rest = text;
  for (;;) {
    budget.spend(STEPS_PER_TRIMMED_CHARACTER);
    // Two UTF-16 units hold at least one whole character.
    const [first, last] = [Array.from(rest.slice(0, 2)).at(0), Array.from(rest.slice(-2)).at(-1)];
    if (first !== undefined && isUnwanted(first)) rest = rest.slice(first.length);
    else if (last !== undefined && isUnwanted(last)) rest = rest.slice(0, -last.length);
    else break;
  }
  rendering.output.yaml?.noteTrimmed(text, rest);
  return rest;
}

function numbered({ budget }: Arguments, pieces: readonly string[]): unknown {
  budget.spend(pieces.length);
  const entries = pieces.map((piece, index) => [`_${index}`, piece] as const);
  return mapOf(entries, budget);
}

function repeat(text: string, count: number): string {
  checkTextLength(text.length * count);
  return text && text.repeat(count);
}

function split(args: Arguments, separator: string, text: string): string[] {
  // At worst, a search compares the whole separator at every position.
  args.budget.spendOnText((text.length * separator.length) / 16);
  const pieces = separator === '' ? Array.from(text) : text.split(separator);
  args.budget.spend(pieces.length);
  return pieces;
}

function join(args: Arguments, pieces: readonly string[], separator: string): string {
  args.budget.spend(pieces.length);
  checkTextLength(pieces.reduce((length, piece) => length + piece.length + separator.length, -separator.length));
  return pieces.join(separator);
}

function indent(args: Arguments, lineBreak: string): string {
  const margin = repeat(' ', args.count(0));
  const text = lineBreak + margin + join(args, split(args, '\n', args.text(1)), `\n${margin}`);
  args.rendering.output.yaml?.noteIndented(text, lineBreak + margin);
  return text;
}

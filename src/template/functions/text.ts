// Functions on text. The text comes last, as in Sprig, so that Go can pipe it in. Lengths count characters.
// A function whose result can be far larger than its arguments checks the size before it builds the result.

import { checkTextLength } from '../limits.ts';
import type { Arguments, FunctionEntry } from './definition.ts';

export const textFunctions: readonly FunctionEntry[] = [
  {
    name: 'upper',
    usage: 'TEXT',
    description: 'In upper case.',
    example: ['{{upper "hello"}}', 'HELLO'],
    run: (args) => args.text(0).toUpperCase(),
  },
  {
    name: 'lower',
    usage: 'TEXT',
    description: 'In lower case.',
    example: ['{{lower "HELLO"}}', 'hello'],
    run: (args) => args.text(0).toLowerCase(),
  },
  {
    name: 'title',
    usage: 'TEXT',
    description: 'With the first letter of each word in upper case.',
    example: ['{{title "hello world"}}', 'Hello World'],
    run: (args) => args.costlyText(0).replace(/(?<![\p{L}\p{M}\p{N}_])\p{Ll}/gu, (letter) => letter.toUpperCase()),
  },
  {
    name: 'trim',
    usage: 'TEXT',
    description: 'Without white space at either end.',
    example: ['{{trim "  hello  "}}', 'hello'],
    run: (args) => args.text(0).trim(),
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
    description: 'The first characters or, for a negative length, the last.',
    example: ['{{trunc 5 "hello world"}}', 'hello'],
    run: (args) => {
      const [length, characters] = [args.int(0), Array.from(args.costlyText(1))];
      return (length < 0 ? characters.slice(length) : characters.slice(0, length)).join('');
    },
  },
  {
    name: 'substr',
    usage: 'START END TEXT',
    description: 'The characters from START up to END. A negative END means the end of the text.',
    example: ['{{substr 6 9 "hello world"}}', 'wor'],
    run: (args) => {
      const [start, end, characters] = [args.int(0), args.int(1), Array.from(args.costlyText(2))];
      return characters.slice(Math.max(start, 0), end < 0 ? undefined : end).join('');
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
    run: indent,
  },
  {
    name: 'nindent',
    usage: 'COUNT TEXT',
    description: 'As `indent`, after a line break.',
    example: ['{{toJson (nindent 2 "a")}}', '"\\n  a"'],
    run: (args) => `\n${indent(args)}`,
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
    run: (args) => args.each((index) => args.text(index)).join(' '),
  },
  {
    name: 'splitList',
    usage: 'SEPARATOR TEXT',
    description: 'The list of pieces between the separators.',
    example: ['{{toJson (splitList "," "a,b")}}', '["a","b"]'],
    run: (args) => split(args, args.text(0), args.text(1)),
  },
  {
    name: 'join',
    usage: 'SEPARATOR LIST',
    description: 'The items, with the separator between them.',
    example: ['{{join "-" (list 1 2 3)}}', '1-2-3'],
    run: (args) => {
      args.budget.spend(args.list(1).length);
      const items = args.list(1).map((item) => args.rendering.print(item));
      return join(args, items, args.text(0));
    },
  },
  {
    name: 'toString',
    usage: 'VALUE',
    description: 'The value as text.',
    example: ['{{toJson (toString 7)}}', '"7"'],
    run: (args) => args.text(0),
  },
];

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

function indent(args: Arguments): string {
  const margin = repeat(' ', args.count(0));
  return margin + join(args, split(args, '\n', args.text(1)), `\n${margin}`);
}

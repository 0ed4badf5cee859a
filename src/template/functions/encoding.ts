// JSON, base64 and digests. Text is encoded as UTF-8.

import { createHash } from 'node:crypto';
import { unicodeEscape } from '../../formats/excerpt.ts';
import { fromBytes, toBytes } from '../core/bytes.ts';
import { parseJson, toJson } from '../core/json.ts';
import type { Arguments, FunctionEntry } from './definition.ts';

const STEPS_PER_DIGEST = 50;
const STEPS_PER_PARSE = 20;

// What Go escapes in JSON beyond what JavaScript does. These characters can only stand inside strings.
const ALWAYS_ESCAPED = /[\u2028\u2029]/g;
const ESCAPED_FOR_HTML = /[<>&\u2028\u2029]/g;

export const encodingFunctions: readonly FunctionEntry[] = [
  {
    name: 'toJson',
    aliases: ['mustToJson'],
    usage: 'VALUE',
    description: 'The value as JSON, with sorted keys. As in Go, `<`, `>` and `&` are written as `\\u` escapes.',
    example: ['{{toJson (dict "b" "x" "a" 1)}}', '{"a":1,"b":"x"}'],
    run: (args) => goJson(args, ESCAPED_FOR_HTML),
  },
  {
    name: 'toRawJson',
    aliases: ['mustToRawJson'],
    usage: 'VALUE',
    description: 'As `toJson`, with `<`, `>` and `&` as they are.',
    example: ['{{toRawJson "a&b"}}', '"a&b"'],
    run: (args) => goJson(args, ALWAYS_ESCAPED),
  },
  {
    name: 'toPrettyJson',
    aliases: ['mustToPrettyJson'],
    usage: 'VALUE',
    description: 'As `toJson`, indented by two spaces.',
    example: ['{{quote (toPrettyJson (list 1))}}', '"[\\n  1\\n]"'],
    run: (args) => goJson(args, ESCAPED_FOR_HTML, '  '),
  },
  {
    name: 'fromJson',
    aliases: ['mustFromJson'],
    usage: 'TEXT',
    description: 'The value that the JSON stands for. `format: json` on a variable does this once, not for each event.',
    example: ['{{len (fromJson "[1, 2]")}}', '2'],
    run: (args) => {
      args.budget.spend(STEPS_PER_PARSE);
      return parseJson(args.costlyText(0));
    },
  },
  {
    name: 'b64enc',
    usage: 'TEXT',
    description: 'In base64.',
    example: ['{{b64enc "hello"}}', 'aGVsbG8='],
    run: (args) => toBytes(args.text(0), args.budget).toString('base64'),
  },
  {
    name: 'b64dec',
    usage: 'TEXT',
    description: 'Decoded from base64.',
    example: ['{{b64dec "aGVsbG8="}}', 'hello'],
    run: (args) => {
      const text = args.text(0).replace(/[\r\n]+/g, '');
      // Buffer would skip whatever is not base64.
      if (text.length % 4 !== 0 || !/^[A-Za-z\d+/]*={0,2}$/.test(text)) throw args.mismatch(0, 'base64');
      return fromBytes(Buffer.from(text, 'base64'), args.budget);
    },
  },
  digest('sha1', 'SHA-1', 'aaf4c61d'),
  digest('sha256', 'SHA-256', '2cf24dba'),
  digest('sha512', 'SHA-512', '9b71d224'),
];

function goJson({ values, budget }: Arguments, escaped: RegExp, indent = ''): string {
  return budget.escape(toJson(values[0], budget, indent), escaped, unicodeEscape);
}

function digest(algorithm: string, title: string, startForHello: string): FunctionEntry {
  return {
    name: `${algorithm}sum`,
    usage: 'TEXT',
    description: `The ${title} digest, in hexadecimal.`,
    example: [`{{trunc 8 (${algorithm}sum "hello")}}`, startForHello],
    run: (args) => {
      args.budget.spend(STEPS_PER_DIGEST);
      return createHash(algorithm)
        .update(toBytes(args.text(0), args.budget))
        .digest('hex');
    },
  };
}

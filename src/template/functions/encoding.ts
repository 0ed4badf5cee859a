// JSON, base64 and digests. Text is encoded as UTF-8.

import { createHash } from 'node:crypto';
import { fromBytes, toBytes } from '../bytes.ts';
import { parseJson, toJson } from '../json.ts';
import type { FunctionEntry } from './definition.ts';

const STEPS_PER_DIGEST = 50;
const STEPS_PER_PARSE = 20;

export const encodingFunctions: readonly FunctionEntry[] = [
  {
    name: 'toJson',
    usage: 'VALUE',
    description: 'The value as JSON, with sorted keys.',
    example: ['{{toJson (dict "b" "x" "a" 1)}}', '{"a":1,"b":"x"}'],
    run: ({ values, budget }) => toJson(values[0], budget),
  },
  {
    name: 'toPrettyJson',
    usage: 'VALUE',
    description: 'The value as JSON, indented by two spaces.',
    example: ['{{quote (toPrettyJson (list 1))}}', '"[\\n  1\\n]"'],
    run: ({ values, budget }) => toJson(values[0], budget, '  '),
  },
  {
    name: 'fromJson',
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
  {
    name: 'sha256sum',
    usage: 'TEXT',
    description: 'The SHA-256 digest, in hexadecimal.',
    example: ['{{trunc 8 (sha256sum "hello")}}', '2cf24dba'],
    run: (args) => {
      args.budget.spend(STEPS_PER_DIGEST);
      return createHash('sha256')
        .update(toBytes(args.text(0), args.budget))
        .digest('hex');
    },
  },
];

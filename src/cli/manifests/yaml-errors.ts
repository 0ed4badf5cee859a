// Why a document is not YAML: the library's finding, and the slip of the hand that most likely lies behind it.
import { type Document, type ErrorCode, visit } from 'yaml';
import type { ManifestFile } from './manifest-file.ts';

export const TEMPLATE_NEEDS_QUOTES = 'a template that starts with {{ needs quotes around it';

/** By the look of the line that the error is on. */
const LINE_HINTS: [RegExp, string][] = [
  [/^[ -]*\w+: +\{\{/, TEMPLATE_NEEDS_QUOTES],
  [/^ *```/, 'remove the Markdown fence'],
  [/^ *\/[/*]/, 'a comment starts with #, and JSON has none'],
  [/^[ -]*([\w"]+:)?\u00a0/, 'replace the no-break spaces (U+00A0) with plain ones'],
];

const CODE_HINTS: Partial<Record<ErrorCode, string>> = {
  BLOCK_AS_IMPLICIT_KEY: 'check the indentation, and quote a value that holds ": "',
  MULTILINE_IMPLICIT_KEY: 'a key needs a colon and a space after it',
};

/** Of the document's first error. */
export function explain(document: Document.Parsed, { text }: ManifestFile): [offset: number, message: string] {
  const { code, message, pos } = document.errors[0]!;
  const [offset] = pos;
  const opening = misquotedAt(offset, document, text);
  if (opening !== undefined) {
    const escape = text[opening] === '"' ? '\\"' : "''";
    return [
      opening,
      `invalid YAML: this value lacks its closing quote, or holds a quote that must be written ${escape}`,
    ];
  }
  const fromLineStart = text.slice(text.lastIndexOf('\n', offset) + 1);
  const hint = LINE_HINTS.find(([look]) => look.test(fromLineStart))?.[1] ?? CODE_HINTS[code];
  return [offset, `invalid YAML: ${message}${hint === undefined ? '' : `; ${hint}`}`];
}

/** The start of a quoted value that ends at the wrong quote, or at none. The library blames either of its ends. */
function misquotedAt(offset: number, document: Document.Parsed, text: string): number | undefined {
  let opening: number | undefined;
  visit(document, {
    Scalar(_, { type, range }) {
      if (!range || !type?.startsWith('QUOTE')) return;
      const [start, end] = range;
      if (offset === end || (offset === start && /[^\s:,\]}]/.test(text.charAt(end)))) opening = start;
    },
  });
  return opening;
}

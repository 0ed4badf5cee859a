// The YAML or JSON documents of a file, one at a time. Every scalar is still text: what it means is kubectl's to say.
import { Composer, CST, Lexer, type ParsedNode, Parser, type YAMLError } from 'yaml';
import type { ManifestFile } from './manifest-file.ts';

/** The composer recurses, and the parser holds a few hundred bytes for each token until its document ends. */
const MAX_NESTING = 200;
const MAX_DOCUMENT_TOKENS = 4_000_000;

/** The library's search for duplicate keys takes quadratic time, so tree.ts makes its own. */
const OPTIONS = { schema: 'failsafe', resolveKnownTags: false, merge: false, uniqueKeys: false } as const;

export const TEMPLATE_NEEDS_QUOTES = 'a template that starts with {{ needs quotes around it';

/** The root of each document that is well formed. Of any other, only the first error is told: the rest follow from it. */
export function* documentsOf(file: ManifestFile): Generator<ParsedNode> {
  for (const { errors, contents } of new Composer(OPTIONS).compose(tokensOf(file), true)) {
    const [error] = errors;
    if (error !== undefined) file.report(error.pos[0], `invalid YAML: ${error.message}${hintFor(error, file.text)}`);
    else if (contents !== null) yield contents;
  }
}

function* tokensOf(file: ManifestFile): Generator<CST.Token> {
  const parser = new Parser();
  let tokenCount = 0;
  let hasErred = false;
  for (const lexeme of new Lexer().lex(file.text)) {
    if (++tokenCount > MAX_DOCUMENT_TOKENS) {
      return file.report(parser.offset, `the document has more than ${MAX_DOCUMENT_TOKENS} tokens; split it`);
    }
    if (parser.stack.length > MAX_NESTING) {
      return file.report(parser.offset, `nesting is deeper than the limit of ${MAX_NESTING}`);
    }
    for (const token of feed(parser, lexeme)) {
      // Once a document has ended too early, each token up to the next one is an error of its own.
      if (token.type === 'error' && hasErred) continue;
      if (token.type === 'error' || token.type === 'document') hasErred = token.type === 'error';
      if (token.type === 'document') tokenCount = 0;
      yield token;
    }
  }
  yield* parser.end();
}

/** JSON objects may follow one another with nothing between them, as jq prints them. Each is a document. */
function* feed(parser: Parser, lexeme: string): Generator<CST.Token> {
  if (lexeme === '{' && hasClosedRoot(parser)) {
    yield* parser.end();
    yield* parser.next(CST.DOCUMENT);
  }
  yield* parser.next(lexeme);
}

function hasClosedRoot({ stack: [document, open] }: Parser): boolean {
  const root = open ?? (document?.type === 'document' ? document.value : undefined);
  return root?.type === 'flow-collection' && root.end.length > 0;
}

function hintFor({ code, message, pos: [offset] }: YAMLError, text: string): string {
  const lineSoFar = text.slice(text.lastIndexOf('\n', offset) + 1, offset + 2);
  if (/^[\s-]*\w+: +\{\{/.test(lineSoFar)) return `; ${TEMPLATE_NEEDS_QUOTES}`;
  if (code === 'BLOCK_AS_IMPLICIT_KEY') return '; check the indentation, and quote a value that holds ": "';
  return /closing .quote/.test(message) ? '; if the value goes on, indent its further lines more than its key' : '';
}

// The YAML or JSON documents of a file, one at a time. Every scalar is still text: what it means is kubectl's to say.
import { CST, type ParsedNode, Parser } from 'yaml';
import type { ManifestFile } from './manifest-file.ts';
import { explain } from './yaml-errors.ts';
import { firstErrorComposer, kubectlLexer } from './yaml-stages.ts';

/** The composer recurses, and the parser holds a few hundred bytes for each token until its document ends. */
const MAX_NESTING = 200;
const MAX_DOCUMENT_TOKENS = 4_000_000;

/** The root of each document that is well formed. Of any other, only the first error is told: the rest follow from it. */
export function* documentsOf(file: ManifestFile): Generator<ParsedNode> {
  for (const document of firstErrorComposer().compose(tokensOf(file), true, file.text.length)) {
    if (document.errors.length > 0) file.reportUnread(...explain(document, file));
    else if (document.contents !== null) yield document.contents;
    if (file.hasTooManyFaults) return;
  }
}

function* tokensOf(file: ManifestFile): Generator<CST.Token> {
  const parser = new Parser();
  let tokenCount = 0;
  let hasErred = false;
  let previous = '';
  for (const lexeme of kubectlLexer().lex(file.text)) {
    if (++tokenCount > MAX_DOCUMENT_TOKENS) {
      return file.reportUnread(parser.offset, `the document has more than ${MAX_DOCUMENT_TOKENS} tokens; split it`);
    }
    if (parser.stack.length > MAX_NESTING) {
      return file.reportUnread(parser.offset, `nesting is deeper than the limit of ${MAX_NESTING}`);
    }
    // The composer would say so too, but only once the parser has held every comma that follows.
    if (lexeme === ',' && previous === ',') return file.reportUnread(parser.offset, 'invalid YAML: stray comma');
    if (lexeme !== CST.SCALAR && lexeme.trim() !== '') previous = lexeme;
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

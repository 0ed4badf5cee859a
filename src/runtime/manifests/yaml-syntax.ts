// Splits a file into the syntax trees of its YAML documents. The `yaml` package does the parsing. This adds a bound on
// a document's size, and two forms that kubectl reads although YAML forbids them.
import { CST, Lexer, Parser } from 'yaml';
import type { ManifestFile } from './files.ts';

/** Each token takes a few hundred bytes until its document ends, and each level of nesting takes stack. */
const MAX_TOKENS = 1_000_000;
const MAX_NESTING = 200;

export function* syntaxTreesOf(file: ManifestFile): Generator<CST.Token> {
  const parser = new Parser();
  let tokenCount = 0;
  for (const lexeme of lexemesOf(file.text)) {
    // An escape counts as a token, because the library keeps an error for each bad one.
    if (lexeme !== CST.SCALAR && lexeme !== ' ') tokenCount += lexeme[0] === '"' ? lexeme.split('\\').length : 1;
    if (tokenCount > MAX_TOKENS) {
      const advice = "split a long List with `kubectl get … -o json | jq '.items[]'`";
      return file.report(parser.offset, `a document may have ${MAX_TOKENS} tokens; ${advice}`);
    }
    if (parser.stack.length > MAX_NESTING)
      return file.report(parser.offset, `a document may be nested ${MAX_NESTING} deep`);
    // JSON objects may follow one another with no `---` between them, as jq prints them.
    const ended = lexeme === '{' && hasClosedRoot(parser) ? [...parser.end(), ...parser.next(CST.DOCUMENT)] : [];
    for (const tree of [...ended, ...parser.next(lexeme)]) {
      if (tree.type === 'document') tokenCount = 0;
      yield tree;
    }
  }
  yield* parser.end();
}

function hasClosedRoot({ stack: [document, open] }: Parser): boolean {
  const root = open ?? (document?.type === 'document' ? document.value : undefined);
  return root?.type === 'flow-collection' && root.end.length > 0;
}

/**
 * YAML cuts a quoted value short at a line that is indented too little, while kubectl reads on to the closing quote.
 * So does a new lexer that starts at the opening quote, as it knows of no indentation. It then takes over.
 */
function* lexemesOf(text: string): Generator<string> {
  let lexemes = new Lexer().lex(text);
  let [offset, previous] = [0, ''];
  for (let next = lexemes.next(); !next.done; next = lexemes.next()) {
    let lexeme = next.value;
    if (previous !== CST.SCALAR && /^['"]/.test(lexeme) && /[\r\n]/.test(text.charAt(offset + lexeme.length))) {
      const unindented = new Lexer().lex(text.slice(offset));
      unindented.next(); // The start of a document.
      const whole = unindented.next().value!;
      if (whole.length > lexeme.length) [lexeme, lexemes] = [whole, unindented];
    }
    // The lexer's markers stand for no text.
    if (![CST.DOCUMENT, CST.SCALAR, CST.FLOW_END].includes(lexeme)) offset += lexeme.length;
    yield (previous = lexeme);
  }
}

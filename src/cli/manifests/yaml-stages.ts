// Two stages of the `yaml` package, changed where it has no option. Both reach members that it keeps private, and no
// other file does. test/cli/yaml.test.ts fails if a release moves them.
import { Composer, Lexer } from 'yaml';

/** The library's search for duplicate keys takes quadratic time, so tree.ts makes its own. */
const OPTIONS = { schema: 'failsafe', resolveKnownTags: false, merge: false, uniqueKeys: false } as const;

/** As in kubectl, and unlike YAML's own rule, a quoted value goes on to its closing quote however it is indented. */
export function kubectlLexer(): Lexer {
  const lexer = new Lexer();
  const lexQuoted: () => Generator<string, string> = lexer['parseQuotedScalar'].bind(lexer);
  lexer['parseQuotedScalar'] = function* (): Generator<string, string> {
    const leastIndent: number = lexer['indentNext'];
    lexer['indentNext'] = 0;
    const nextState = yield* lexQuoted();
    lexer['indentNext'] = leastIndent;
    return nextState;
  };
  return lexer;
}

/** Keeps a document's first error and no warning. The stock one makes an Error, stack and all, of every bad token. */
export function firstErrorComposer(): Composer {
  const composer = new Composer(OPTIONS);
  const keep: (place: unknown, code: string, message: string) => void = composer['onError'];
  composer['onError'] = (place: unknown, code: string, message: string, isWarning?: boolean): void => {
    if (!isWarning && composer['errors'].length === 0) keep(place, code, message);
  };
  return composer;
}

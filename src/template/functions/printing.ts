// Go's built-in functions that print and escape, with Go's results byte for byte, and their Sprig cousins.

import { rejoinRawBytes } from '../core/bytes.ts';
import { escapeForForm } from '../core/output.ts';
import type { Directive } from '../fmt/directive.ts';
import { type PrintfOptions, sprintf } from '../fmt/printf.ts';
import { hex, isPrintable } from '../fmt/string.ts';
import { printInEvent, suitVerb } from '../fmt/suit.ts';
import { printValue } from '../fmt/value.ts';
import { asNumber, floatValue, kindOf } from '../core/values.ts';
import type { Arguments, FunctionEntry } from './definition.ts';

const HTML_ENTITIES: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&#34;',
  "'": '&#39;',
  '\0': '\ufffd',
};

export const printingFunctions: readonly FunctionEntry[] = [
  {
    name: 'print',
    usage: '[VALUE...]',
    description: 'The values run together, with a space between two that are not strings.',
    example: ['{{print "n=" 1 2}}', 'n=1 2'],
    run: (args) => print(args, args.values),
  },
  {
    name: 'println',
    usage: '[VALUE...]',
    description: 'The values with spaces between them, and a line break.',
    example: ['{{toJson (println "a" 1)}}', '"a 1\\n"'],
    run: (args) => rejoinRawBytes(`${args.values.map((value) => printed(args, value)).join(' ')}\n`, args.budget),
  },
  {
    name: 'printf',
    usage: 'FORMAT [VALUE...]',
    description: "Go's `fmt.Sprintf`. A verb takes any value that has one meaning under it, and any other is an error.",
    example: ['{{printf "%05d %.2f" 42 2.5}}', '00042 2.50'],
    run: (args) => {
      const [format, ...values] = args.values;
      if (typeof format !== 'string') throw args.mismatch(0, 'a string');
      args.budget.spendOnText(format.length);
      return rejoinRawBytes(sprintf(format, values, args.budget, printfOptions(args)), args.budget);
    },
  },
  {
    name: 'quote',
    usage: 'VALUE...',
    description: 'Each value in double quotes, with the escapes of Go. For JSON, use `toJson`.',
    example: ['{{quote 8080}}', '"8080"'],
    run: (args) => eachQuoted(args, (text) => sprintf('%q', [text], args.budget)),
  },
  {
    name: 'squote',
    usage: 'VALUE...',
    description: 'Each value in single quotes.',
    example: ['{{squote "a"}}', "'a'"],
    run: (args) => eachQuoted(args, (text) => `'${text}'`),
  },
  {
    name: 'html',
    usage: '[VALUE...]',
    description: 'Escaped for HTML or XML. Under such a content type the result is not escaped again.',
    example: ['{{html "a<b"}}', 'a&lt;b'],
    exemption: 'markup',
    run: (args) =>
      args.budget.escape(textToEscape(args), /[&<>"']|[^ -\uffff]/g, (match) => HTML_ENTITIES[match] ?? match),
  },
  {
    name: 'js',
    usage: '[VALUE...]',
    description: 'Escaped for a JavaScript string.',
    example: ['{{js "a<b"}}', 'a\\u003Cb'],
    run: (args) => args.budget.escape(textToEscape(args), /[\\'"<>&=]|[^ -\x7f\p{Cs}]/gu, escapeForJavaScript),
  },
  {
    name: 'urlquery',
    usage: '[VALUE...]',
    description: "Escaped for a URL's query.",
    example: ['{{urlquery "a b&c"}}', 'a+b%26c'],
    exemption: 'form',
    run: (args) => escapeForForm(textToEscape(args), args.budget),
  },
  {
    name: 'raw',
    usage: 'VALUE',
    description: 'The value, written with no escaping whatever the content type, as `{{{x}}}` is in Handlebars.',
    example: ['{{raw "<b/>"}}', '<b/>'],
    exemption: 'all',
    run: (args) => args.values[0],
  },
];

/** Sprig leaves null out. In an event that is an error, and Handlebars takes null for empty text. */
function eachQuoted(args: Arguments, quote: (text: string) => string): string {
  const skipsNull = args.rendering.dialect.engine === 'go' && !args.rendering.isEvent;
  return (skipsNull ? args.texts(args.values) : args.each((index) => args.text(index))).map(quote).join(' ');
}

/** As Go's `%v` does, in either engine. */
export function printed({ budget, rendering }: Arguments, value: unknown): string {
  const text = rendering.isEvent ? printInEvent(value, budget) : printValue(value, budget);
  budget.spendOnText(text.length);
  return text;
}

function print(args: Arguments, values: readonly unknown[]): string {
  const pieces = values.map((value, index) => {
    const needsSpace = index > 0 && typeof value !== 'string' && typeof values[index - 1] !== 'string';
    return (needsSpace ? ' ' : '') + printed(args, value);
  });
  return rejoinRawBytes(pieces.join(''), args.budget);
}

function printfOptions({ rendering: { isEvent, dialect } }: Arguments): PrintfOptions {
  if (isEvent) return { convert: suitVerb, refusesMistakes: true };
  return dialect.engine === 'handlebars' ? { convert: suitNumericVerb } : {};
}

/** Handlebars has one kind of number, so its author cannot be asked to tell 3 from 3.0. */
function suitNumericVerb(value: unknown, { verb }: Directive): unknown {
  const number = 'dfFeEgG'.includes(verb) ? asNumber(value) : undefined;
  if (number === undefined) return value;
  return verb === 'd' ? number : floatValue(Number(number));
}

function textToEscape(args: Arguments): string {
  const values = args.values.map((value) => (kindOf(value) === 'nil' ? args.rendering.print(value) : value));
  return print(args, values);
}

function escapeForJavaScript(character: string): string {
  if ('\\\'"'.includes(character)) return `\\${character}`;
  const code = character.codePointAt(0)!;
  return code >= 0x80 && isPrintable(character) ? character : `\\u${hex(code, 4).toUpperCase()}`;
}

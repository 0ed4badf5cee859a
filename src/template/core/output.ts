// Collects the body that either engine renders. The template's own text is written as it is. A value is escaped for
// the body's format, or refused, so that it never changes the structure around it.

import { rejoinRawBytes, toBytes } from './bytes.ts';
import { excerpt, ValueFault } from './errors.ts';
import { isJson, quoteJson } from './json.ts';
import { type Budget, checkTextLength, MAX_BODY_BYTES } from './limits.ts';
import { YamlBody } from './yaml.ts';

export type Escaping = 'none' | 'json' | 'markup' | 'form' | 'csv' | 'yaml';

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const MAX_BYTES_PER_UTF16_UNIT = 3;
const STEPS_PER_JSON_CHECK = 10;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };

/** Also matches nothing at all, which is what a tag such as `seed` prints. */
const PART_OF_NUMBER = /^[\d.eE+-]*$/;
const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const SPECIAL_IN_JSON_STRING = /["\\]|[^ -\uffff]/;
const SPECIAL_IN_CSV = /[",;\t\r\n]/;

export class BodyWriter {
  /** Under YAML it is given all that is written, and makes the body at the end. */
  readonly yaml: YamlBody | undefined;
  #body = '';
  /** Where the end of the body is, in the formats that have quoted strings. */
  #place: 'outside' | 'inString' | 'afterBackslash' = 'outside';

  constructor(
    readonly escaping: Escaping,
    private readonly budget: Budget,
  ) {
    if (escaping === 'yaml') this.yaml = new YamlBody(budget);
  }

  /** Whether the next thing written is JSON syntax, and not the inside of a string. */
  get expectsJson(): boolean {
    return this.escaping === 'json' && this.#place === 'outside';
  }

  writeVerbatim(text: string): void {
    this.#append(text);
    if (this.escaping === 'json' || this.escaping === 'csv') this.#followQuotes(text);
    else this.yaml?.addText(text);
  }

  writeEscaped(text: string): void {
    // In "C:\{{.dir}}" the backslash would swallow the value's first character, so it is made a literal one.
    if (this.#place === 'afterBackslash') this.writeVerbatim('\\');
    this.#append(this.#escape(text));
  }

  /** The body. Any bytes in it that are not UTF-8 are still there, as lone surrogates (see bytes.ts). */
  finish(): string {
    const body = rejoinRawBytes(this.yaml?.finish() ?? this.#body, this.budget);
    if (body.length * MAX_BYTES_PER_UTF16_UNIT > MAX_BODY_BYTES) checkTextLength(Buffer.byteLength(body));
    return body;
  }

  #append(text: string): void {
    checkTextLength(this.#body.length + text.length);
    this.#body += text;
  }

  #escape(text: string): string {
    const isQuoted = this.#place === 'inString';
    switch (this.escaping) {
      case 'none':
      case 'yaml':
        return text;
      case 'json':
        if (!isQuoted) return this.#asJsonValue(text);
        return SPECIAL_IN_JSON_STRING.test(text) ? quoteJson(text, this.budget).slice(1, -1) : text;
      case 'markup':
        return this.budget.escape(text, /[&<>"']/g, (character) => ENTITIES[character]!);
      case 'form':
        return escapeForForm(text, this.budget);
      case 'csv':
        if (isQuoted) return this.budget.escape(text, /"/g, () => '""');
        if (!SPECIAL_IN_CSV.test(text)) return text;
        throw new ValueFault(`is ${excerpt(text)}, which would break its CSV field; put the tag in double quotes`);
    }
  }

  #asJsonValue(text: string): string {
    if (PART_OF_NUMBER.test(text)) return text;
    this.budget.spend(STEPS_PER_JSON_CHECK);
    // A JSON file in a ConfigMap may start with a byte order mark.
    const value = text.replace(/^\ufeff/, '');
    if (value.trim() === '' || isJson(value)) return value;
    throw new ValueFault(
      `is ${excerpt(text)}, which is not one JSON value, so the body is not valid JSON; ` +
        'put the tag in double quotes, or use toJson, or raw if it is meant as JSON syntax',
    );
  }

  #followQuotes(text: string): void {
    const hasBackslashEscapes = this.escaping === 'json';
    let place = this.#place;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (place === 'afterBackslash') place = 'inString';
      else if (code === QUOTE) place = place === 'outside' ? 'inString' : 'outside';
      else if (code === BACKSLASH && place === 'inString' && hasBackslashEscapes) place = 'afterBackslash';
    }
    this.#place = place;
  }
}

/** Text such as "" or "007" is let through outside a JSON string, but is valid only as part of a longer value. */
export function isPartialJson(text: string): boolean {
  return PART_OF_NUMBER.test(text) && !JSON_NUMBER.test(text);
}

/** For a form's body or a URL's query. */
export function escapeForForm(text: string, budget: Budget): string {
  return budget.escape(toBytes(text, budget).toString('latin1'), /[^\w.~-]/g, (byte) =>
    byte === ' ' ? '+' : `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`,
  );
}

// What a content type means for a rendered body: how its values are escaped, whether it must be JSON, and which
// characters it may hold. Also chooses the content type of a template that names none.

import { isAscii, isUtf8 } from 'node:buffer';
import { excerpt, TemplateError } from './core/errors.ts';
import { isJson, jsonProblem } from './core/json.ts';
import type { Escaping } from './core/output.ts';

export const BYTES_TYPE = 'application/octet-stream';

/** `jsonLines` is one JSON value on each line. */
type BodyFormat = Escaping | 'jsonLines';

export interface BodyType {
  readonly contentType: string;
  readonly format: BodyFormat;
  /** In lower case. Undefined if the content type names none. */
  readonly charset: string | undefined;
}

const CHARSET = /; *charset="?([^";\s]+)/i;
const XML_ENCODING = /^<\?xml\s[^>]{0,100}?encoding=["']([\w.-]{1,40})/;
const UTF_8 = /^utf-?8$/i;
/** In these, not even ASCII text has the bytes that it has in UTF-8. */
const WIDE_CHARSET = /^(?:utf-?(?:16|32)|ucs-?[24])/i;

const OPENS_LIKE_OBJECT = /^\s*\{\s*"/;
/** `["`, `[{"` or `[1,`, at any depth. A log line such as `[7] started` is none of these. */
const OPENS_LIKE_ARRAY = /^\s*\[[\s[]*(?:"|\{\s*["}]|(?:-?\d[\d.eE+-]*|true|false|null)\s*,)/;

const JSON_TYPE = bodyTypeOf('application/json');
const TEXT_TYPE = bodyTypeOf('text/plain; charset=utf-8');

export function bodyTypeOf(contentType: string): BodyType {
  return { contentType, format: formatOf(contentType), charset: CHARSET.exec(contentType)?.[1]?.toLowerCase() };
}

function formatOf(contentType: string): BodyFormat {
  const mediaType = contentType.replace(/;.*/s, '').trim().toLowerCase();
  if (/[/+]json$/.test(mediaType)) return 'json';
  if (/\/(?:x-)?(?:ndjson|jsonl|jsonlines)$/.test(mediaType)) return 'jsonLines';
  if (/[/+]xml$|\/html$/.test(mediaType)) return 'markup';
  if (/[/+](?:x-)?ya?ml$/.test(mediaType)) return 'yaml';
  if (mediaType === 'application/x-www-form-urlencoded') return 'form';
  return mediaType === 'text/csv' ? 'csv' : 'none';
}

/** Text is sent in UTF-8. Throws a TemplateError if the receiver is told to read it in a way that gives other text. */
export function checkCharsetOfText(body: string, type: BodyType): void {
  const charset = type.charset ?? (type.format === 'markup' ? XML_ENCODING.exec(body)?.[1] : undefined);
  if (charset === undefined || UTF_8.test(charset) || body === '') return;
  if (!WIDE_CHARSET.test(charset) && Buffer.byteLength(body) === body.length) return;
  throw new TemplateError(
    `the body would be sent in UTF-8 and labelled ${excerpt(charset)}; ` +
      'label it utf-8, or give its bytes in base64 and set messageEncoding: base64',
  );
}

/** Throws a TemplateError if the bytes cannot be in the charset. Only UTF-8 and ASCII can be told from other bytes. */
export function checkCharsetOfBytes(body: Buffer, { charset = '' }: BodyType): void {
  if (UTF_8.test(charset) ? isUtf8(body) : !/^(?:us-)?ascii$/.test(charset) || isAscii(body)) return;
  throw new TemplateError(`the body's bytes are not ${charset}; name their charset in contentType, or name none`);
}

/** Throws a TemplateError if the format is one of JSON's and the body is not valid in it. */
export function checkJson(body: string, format: BodyFormat): void {
  if (format === 'json') {
    const problem = jsonProblem(body);
    if (problem) throw new TemplateError(`the rendered body is not valid JSON: ${problem}`);
  } else if (format === 'jsonLines') {
    for (const [index, line] of body.split('\n').entries()) {
      const problem = line.trim() && jsonProblem(line);
      if (problem) throw new TemplateError(`line ${index + 1} of the rendered body is not valid JSON: ${problem}`);
    }
  }
}

/** JSON or plain text, judged from drafts of the first body. */
export function inferContentType(render: (escaping: Escaping) => string): BodyType {
  const plain = render('none');
  // Whatever opens like JSON is meant as JSON, so that a typo in it is an error and not a text body.
  if (OPENS_LIKE_OBJECT.test(plain) || OPENS_LIKE_ARRAY.test(plain)) return JSON_TYPE;
  if (!/^\s*[[{]/.test(plain)) return TEXT_TYPE;
  if (isJson(plain.trimStart())) return JSON_TYPE;
  // A list with strings further on may be valid only once their values are escaped.
  try {
    return plain.includes('"') && isJson(render('json')) ? JSON_TYPE : TEXT_TYPE;
  } catch (error) {
    if (error instanceof TemplateError) return TEXT_TYPE;
    throw error;
  }
}

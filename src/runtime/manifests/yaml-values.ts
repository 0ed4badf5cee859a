// Turns a file's YAML documents into the values that kubectl would send.
import {
  Composer,
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  Schema,
  type Tags,
  visit,
  YAMLError,
  type YAMLMap,
} from 'yaml';
import type { ManifestFile } from './files.ts';
import { syntaxTreesOf } from './yaml-syntax.ts';

const MAX_ALIAS_USES = 10_000;

/** kubectl has YAML 1.1's booleans, such as `yes`, and reads numbers as Go does. */
const KUBECTL_TAGS: Tags = [
  ...new Schema({ schema: 'yaml-1.1' }).tags.filter(({ tag }) => tag.endsWith(':bool')),
  { tag: 'tag:yaml.org,2002:float', default: true, test: /^[-+]?\.?\d[\w.+-]*$/, resolve: numberOrText },
];

/** `010` is 8, and `1_000` is 1000. What overflows stays text, such as the hash `1234e567` or a long `0x…` key. */
function numberOrText(text: string): number | string {
  const digits = text.replaceAll(/^[-+]|_/g, '').replace(/^0(?=[0-7]+$)/, '0o');
  const size = Number(digits);
  const fits = /^0[box]/i.test(digits) ? size <= 2 ** 64 : Number.isFinite(size);
  if (!fits) return text;
  return text.startsWith('-') ? -size : size;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

/** Yields the well-formed documents. Of any other, only the first error is reported, since the rest follow from it. */
export function* valuesOf(file: ManifestFile): Generator<{ document: Document.Parsed; value: unknown }> {
  const options = { schema: 'core', resolveKnownTags: false, merge: true, uniqueKeys: false };
  const composer = new Composer({ ...options, customTags: (core) => [...KUBECTL_TAGS, ...core] });
  const documents = composer.compose(syntaxTreesOf(file), true, file.text.length);
  while (!file.hasTooManyFaults) {
    const document = withoutStackTraces(() => documents.next().value);
    if (!document) return;
    try {
      yield { document, value: valueOf(document) };
    } catch (error) {
      const offset = error instanceof YAMLError ? error.pos[0] : document.contents!.range[0];
      const line = file.text.slice(file.text.lastIndexOf('\n', offset - 1) + 1);
      file.report(offset, `invalid YAML: ${(error as Error).message}${hintFor(line)}`);
    }
  }
}

/** The library makes an Error of every bad token, and their stack traces would take most of the time and memory. */
function withoutStackTraces<T>(work: () => T): T {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return work();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

function valueOf(document: Document.Parsed): unknown {
  const error = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
  if (error !== undefined) throw error;
  const anchors = new Set<string | undefined>();
  visit(document, (_, node) => {
    if (isAlias(node) && !anchors.has(node.source)) throw errorAt(node, `no anchor &${node.source} comes before this`);
    if (isNode(node)) anchors.add(node.anchor);
    if (isMap(node)) checkKeys(node, document);
  });
  return document.toJS({ maxAliasCount: MAX_ALIAS_USES });
}

/** The library's own search for duplicate keys takes quadratic time, and does not name the key. */
function checkKeys({ items }: YAMLMap, document: Document): void {
  const names = new Set<string>();
  for (const { key, value } of items) {
    if (!isScalar(key)) throw errorAt(key, 'a key must be text');
    if (key.source !== '<<') {
      if (names.has(String(key.value))) throw errorAt(key, `duplicate key "${key.source}"`);
      names.add(String(key.value));
    } else if (names.size > 0 && isNode(value)) {
      // kubectl lets a merge override the keys above it. YAML does not.
      const merged = [value.toJS(document)].flat().filter(isRecord).flatMap(Object.keys);
      const overridden = merged.find((name) => names.has(name));
      if (overridden !== undefined) throw errorAt(key, `<< would override "${overridden}"; put it first in its map`);
    }
  }
}

function errorAt(node: unknown, message: string): YAMLError {
  const offset = (isNode(node) && node.range?.[0]) || 0;
  return new YAMLError('YAMLParseError', [offset, offset], 'UNEXPECTED_TOKEN', message);
}

function hintFor(line: string): string {
  if (/^.*\u00a0/.test(line)) return '; replace the no-break spaces (U+00A0) with plain ones';
  if (/^[ -]*\w+: +\{\{/.test(line)) return '; a template that starts with {{ needs quotes around it';
  return /^[ -]*\w+: +[^'"{[].*: /.test(line) ? '; a value that holds ": " needs quotes around it' : '';
}

// `sample-source convert`: turns the PingSources in some files into SampleSources. Every other byte stays as it is,
// and so does a PingSource that cannot be converted. Nothing is written until the output has been read back.
import { writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { isMap, type ParsedNode } from 'yaml';
import { type FileOptions, ManifestFile, readFiles } from '../../runtime/manifests/files.ts';
import { checkNamespaceOption } from '../../runtime/manifests/manifest-set.ts';
import { isRecord, textOf, valuesOf } from '../../runtime/manifests/yaml-values.ts';
import { API_VERSION, KIND } from '../../sample/api/resource.ts';
import { throwOnFaults } from '../../runtime/command/faults.ts';
import type { Invocation } from '../../runtime/command/invocation.ts';
import { counted } from '../../runtime/command/output.ts';
import { buildsOf, type Kustomization, kustomizationsAround } from './kustomizations.ts';
import { convertPingSource, type FileUse, isPingSource } from './ping-source.ts';
import { applyEdits, type Edit, Rewriter } from './rewrite.ts';

export interface ConvertOptions extends FileOptions {
  namespace?: string;
  inPlace: boolean;
}

export async function convert(options: ConvertOptions, invocation: Invocation): Promise<void> {
  const { stdout, stderr } = invocation;
  if (options.inPlace && options.filename.includes('-')) throw new Error('--in-place cannot rewrite stdin');
  if (options.namespace !== undefined) checkNamespaceOption(options.namespace);
  const files = await readFiles(options, invocation);
  const converter = new Converter(options, await kustomizationsAround(files, invocation));
  const results = files.map((file) => converter.convertFile(file));
  await throwOnFaults(
    files.flatMap((file) => file.faults),
    invocation,
  );

  for (const result of results) checkByReadingBack(result);
  if (options.inPlace) {
    for (const { name, text, isChanged } of results) if (isChanged) await writeFile(name, text);
  } else {
    await stdout.printFile(results.length === 1 ? results[0]!.text : joined(results));
  }

  const { notes, convertedCount, leftCount } = converter;
  await stderr.print(notes.map((text) => ({ style: 'yellow', text })));
  if (convertedCount + leftCount === 0) {
    const hasFolder = options.filename.some((path) => path !== '-' && !files.some(({ name }) => name === path));
    const hint = hasFolder && !options.recursive ? '; -R reads subfolders' : '';
    return stderr.print([{ style: 'yellow', text: `Found no PingSource in ${counted(files.length, 'file')}${hint}` }]);
  }
  await stderr.print([`Converted ${counted(convertedCount, 'PingSource')}`]);
  if (leftCount > 0) throw new Error(`${counted(leftCount, 'PingSource')} must be converted by hand`);
}

interface ConvertedFile {
  name: string;
  text: string;
  isChanged: boolean;
  /** What its documents must read as. */
  values: unknown[];
}

/** Several files as one YAML stream, in which a byte order mark has no place. */
function joined(files: ConvertedFile[]): string {
  const texts = files.map(({ text }) => withDocumentMarkers(new ManifestFile('', text)));
  const text = texts
    .reduce((all, next) => `${all}${all.endsWith('\n') ? '' : '\n'}---\n${next}`)
    // kubectl takes a stream that starts with a brace for JSON.
    .replace(/^(?=\s*\{)/, '---\n');
  const values = files.flatMap((file) => file.values);
  if (!readsAs(text, values)) throw new Error('these files cannot be joined unchanged; convert them one at a time');
  return text;
}

/** In a JSON file, one object can follow another directly. In a YAML stream, kubectl would silently drop the second. */
function withDocumentMarkers(file: ManifestFile): string {
  const edits = Array.from(valuesOf(file))
    .slice(1)
    .flatMap(({ document: { contents, directives } }) => {
      if (!isMap(contents) || !contents.flow || directives.docStart) return [];
      const [start] = contents.range;
      return { start, end: start, text: file.columnOf(start) === 0 ? '---\n' : '\n---\n' };
    });
  return applyEdits(file.original, edits);
}

function checkByReadingBack({ name, text, isChanged, values }: ConvertedFile): void {
  if (!isChanged || readsAs(text, values)) return;
  throw new Error(
    `${name}: converting its PingSources would change another object, so nothing was written; ` +
      'write out any aliases that refer into a PingSource',
  );
}

/** Empty documents do not count, as kubectl passes over them. */
function readsAs(text: string, values: unknown[]): boolean {
  const file = new ManifestFile('', text);
  const found = Array.from(valuesOf(file), ({ value }) => value);
  const objectsOf = (all: unknown[]): unknown[] => all.filter((value) => value !== null);
  return file.faults.length === 0 && isDeepStrictEqual(objectsOf(found), objectsOf(values));
}

class Converter {
  readonly notes: string[] = [];
  convertedCount = 0;
  leftCount = 0;

  constructor(
    private readonly options: ConvertOptions,
    private readonly kustomizations: Kustomization[],
  ) {}

  convertFile(file: ManifestFile): ConvertedFile {
    const path = resolve(file.name);
    const isPatch = this.kustomizations.some(({ patches }) => patches.includes(path));
    const use = { ...this.options, isPatch, builds: buildsOf(path, this.kustomizations) };
    const values: unknown[] = [];
    const edits: Edit[] = [];
    for (const { document, value } of valuesOf(file)) {
      const root = document.contents;
      if (root === null) continue;
      const converted = this.#convertObject(value, file.placeOf(root.range[0]), use);
      values.push(converted);
      edits.push(...this.#editsFor(file, root, value, converted));
    }
    const text = file.byteOrderMark + applyEdits(file.original, edits);
    return { name: file.name, text, isChanged: edits.length > 0, values };
  }

  /** Edits a document field by field. If aliases or merges defeat that, its SampleSources are written out whole. */
  #editsFor(file: ManifestFile, root: ParsedNode, from: unknown, to: unknown): Edit[] {
    const [start, , end] = root.range;
    const edits = new Rewriter(file).editsFor(root, from, to);
    const last = edits.at(-1);
    if (last === undefined) return [];
    const edited = ' '.repeat(file.columnOf(start)) + applyEdits(file.original, edits, start, Math.max(end, last.end));
    if (readsAs(edited, [to])) return edits;
    this.notes.push(`${file.placeOf(start)}: its aliases were written out, and its comments are lost`);
    return new Rewriter(file, ({ kind }) => kind === KIND).editsFor(root, from, to);
  }

  #convertObject(value: unknown, place: string, use: FileUse): unknown {
    if (isRecord(value) && Array.isArray(value.items)) {
      // The items of a typed list may leave their type to it.
      const isTyped = value.kind === 'PingSourceList';
      const type = { apiVersion: value.apiVersion, kind: 'PingSource' };
      const items = value.items.map((item) => this.#convertObject(isTyped ? { ...type, ...item } : item, place, use));
      return { ...value, ...(isTyped && { apiVersion: API_VERSION, kind: `${KIND}List` }), items };
    }
    if (!isPingSource(value)) {
      if (/"(PingSource|pingsources(\.sources\.knative\.dev)?)"|kind: PingSource/.test(JSON.stringify(value))) {
        this.notes.push(`${place}: this refers to PingSource; make it refer to ${KIND} in ${API_VERSION}`);
      }
      return value;
    }
    const { source, notes } = convertPingSource(value, use);
    const name = (isRecord(value.metadata) && textOf(value.metadata.name)) || 'PingSource';
    this.notes.push(
      ...notes.map((note) => `${place}: ${name}: ${source === undefined ? 'not converted: ' : ''}${note}`),
    );
    if (source === undefined) this.leftCount++;
    else this.convertedCount++;
    return source ?? value;
  }
}

// `sample-source convert`: turns the PingSources in some files into SampleSources. Every other document stays as it
// is, byte for byte, and so does a PingSource that cannot be converted.
import { writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type FileOptions, type ManifestFile, readFiles } from '../../runtime/manifests/files.ts';
import { checkNamespaceOption } from '../../runtime/manifests/manifest-set.ts';
import { isRecord, textOf, valuesOf } from '../../runtime/manifests/yaml-values.ts';
import { API_VERSION, KIND } from '../../sample/api/resource.ts';
import { throwOnFaults } from '../../runtime/command/faults.ts';
import type { Invocation } from '../../runtime/command/invocation.ts';
import { counted } from '../../runtime/command/output.ts';
import { type FileRole, kustomizeRolesOf } from './kustomizations.ts';
import { type Conversion, convertPingSource, isPingSource } from './ping-source.ts';
import { rewrite } from './rewrite.ts';

export interface ConvertOptions extends FileOptions {
  namespace?: string;
  inPlace: boolean;
}

export async function convert(options: ConvertOptions, invocation: Invocation): Promise<void> {
  const { stdout, stderr } = invocation;
  if (options.inPlace && options.filename.includes('-')) throw new Error('--in-place cannot rewrite stdin');
  if (options.namespace !== undefined) checkNamespaceOption(options.namespace);
  const files = await readFiles(options, invocation);
  const converter = new Converter(options, await kustomizeRolesOf(files, invocation));
  const texts = files.map((file) => converter.convertFile(file));
  await throwOnFaults(
    files.flatMap((file) => file.faults),
    invocation,
  );

  if (options.inPlace) {
    for (const [index, file] of files.entries())
      if (texts[index] !== file.text) await writeFile(file.name, texts[index]!);
  } else {
    await stdout.printFile(texts.reduce((all, text) => `${all}${all.endsWith('\n') ? '' : '\n'}---\n${text}`));
  }
  await stderr.print(converter.notes.map((text) => ({ style: 'yellow', text })));
  await stderr.print([`Converted ${counted(converter.convertedCount, 'PingSource')}`]);
  if (converter.leftCount > 0)
    throw new Error(`${counted(converter.leftCount, 'PingSource')} must be converted by hand`);
}

class Converter {
  readonly notes: string[] = [];
  convertedCount = 0;
  leftCount = 0;

  constructor(
    private readonly options: ConvertOptions,
    private readonly roles: Map<string, FileRole>,
  ) {}

  convertFile(file: ManifestFile): string {
    const newline = file.text.includes('\r\n') ? '\r\n' : '\n';
    const role = this.roles.get(resolve(file.name));
    let [text, start] = ['', 0];
    for (const { document, value } of valuesOf(file)) {
      const end = document.range[2];
      const place = file.placeOf(document.contents?.range[0] ?? start);
      const converted = this.#convertObject(value, place, role);
      if (isDeepStrictEqual(converted, value)) text += file.text.slice(start, end);
      else {
        const rewritten = rewrite(document, value, converted);
        text += rewritten.text.replaceAll(/\r?\n/g, newline);
        if (!rewritten.keptComments)
          this.notes.push(`${place}: its aliases were written out, and its comments are lost`);
      }
      start = end;
    }
    return text + file.text.slice(start);
  }

  #convertObject(value: unknown, place: string, role: FileRole | undefined): unknown {
    if (isRecord(value) && Array.isArray(value.items)) {
      // The items of a typed list may leave their type to it.
      const isTyped = value.kind === 'PingSourceList';
      const type = { apiVersion: value.apiVersion, kind: 'PingSource' };
      const items = value.items.map((item) => this.#convertObject(isTyped ? { ...type, ...item } : item, place, role));
      return { ...value, ...(isTyped && { apiVersion: API_VERSION, kind: `${KIND}List` }), items };
    }
    if (!isPingSource(value)) {
      if (/"(PingSource|pingsources(\.sources\.knative\.dev)?)"|kind: PingSource/.test(JSON.stringify(value))) {
        this.notes.push(`${place}: this refers to PingSource; make it refer to ${KIND} in ${API_VERSION}`);
      }
      return value;
    }
    const { source, notes } = this.#convertPingSource(value, role);
    const name = (isRecord(value.metadata) && textOf(value.metadata.name)) || 'PingSource';
    this.notes.push(
      ...notes.map((note) => `${place}: ${name}: ${source === undefined ? 'not converted: ' : ''}${note}`),
    );
    if (source === undefined) this.leftCount++;
    else this.convertedCount++;
    return source ?? value;
  }

  #convertPingSource(ping: Record<string, unknown>, role: FileRole | undefined): Conversion {
    if (role === 'patch')
      return { notes: ['it is a kustomize patch; change its apiVersion and kind, and rename its fields'] };
    const { inPlace, namespace } = this.options;
    // Once the file is rewritten, a second run could not correct a guess.
    if (inPlace && namespace === undefined && isRecord(ping.metadata) && !ping.metadata.namespace)
      return { notes: ['it names no namespace, which is part of eventSource; give it with -n'] };
    return convertPingSource(ping, namespace, role === 'resource');
  }
}

// What `-f` names: files, folders and `-`, chosen as kubectl chooses them. Each is read once, however often it is named.
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { addAbortSignal, type Readable } from 'node:stream';
import { getSystemErrorMap } from 'node:util';
import type { Invocation } from '../invocation.ts';
import { readBytes } from '../read-bytes.ts';
import { ManifestFile } from './manifest-file.ts';

const MAX_FILE_MIB = 16;
const MANIFEST_EXTENSION = /\.(ya?ml|json)$/;

/** Throws for a path that cannot be read. */
export async function readFiles(
  paths: string[],
  recursive: boolean,
  { stdin, signal }: Invocation,
): Promise<ManifestFile[]> {
  const files = new Map<string, ManifestFile>();
  for (const given of paths) {
    for (const path of given === '-' ? [given] : await filesAt(given, recursive).catch(blame(given))) {
      if (files.has(resolve(path))) continue;
      const [name, stream] = path === '-' ? ['stdin', stdin] : [path, createReadStream(path)];
      const text = await readText(addAbortSignal(signal, stream)).catch(blame(name));
      files.set(resolve(path), new ManifestFile(name, text));
    }
  }
  return [...files.values()];
}

async function filesAt(path: string, recursive: boolean): Promise<string[]> {
  if (/^https?:\/\//.test(path)) throw new Error('URLs are not read; download it, or pipe it to -f -');
  if (!(await stat(path)).isDirectory()) return [path];
  const entries = await readdir(path, { recursive, withFileTypes: true });
  const found = entries.filter((entry) => !entry.isDirectory() && MANIFEST_EXTENSION.test(entry.name));
  if (found.length === 0)
    throw new Error(`holds no .yaml, .yml or .json file${recursive ? '' : '; -R reads subfolders'}`);
  return found.map(({ parentPath, name }) => join(parentPath, name)).sort();
}

async function readText(stream: Readable): Promise<string> {
  const bytes = await readBytes(stream, MAX_FILE_MIB * 2 ** 20);
  if (bytes === undefined) throw new Error(`is larger than the limit of ${MAX_FILE_MIB} MiB`);
  return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
}

function blame(name: string): (error: NodeJS.ErrnoException) => never {
  return ({ errno = 0, message }) => {
    throw new Error(`${name}: ${getSystemErrorMap().get(errno)?.[1] ?? message}`);
  };
}

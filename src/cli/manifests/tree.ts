// A document as the value that kubectl would send, with the place in the file of every part of it.
// An alias shares its anchor's value and is charged for its size, so no file stands for more than a bounded amount.
import { type Alias, isAlias, isMap, isScalar, type ParsedNode, type YAMLMap } from 'yaml';
import { excerpt } from '../../template/errors.ts';
import { documentsOf } from './documents.ts';
import type { ManifestFile } from './manifest-file.ts';
import { scalarValue } from './scalars.ts';
import { TEMPLATE_NEEDS_QUOTES } from './yaml-errors.ts';

export interface Tree {
  value: unknown;
  /** Where a fault in it is shown: at its key, if it has one. */
  offset: number;
  /** By key, or by index for a list. */
  children?: Map<string | number, Tree>;
  /** A scalar as the file spells it. */
  spelling?: { text: string; offset: number };
  /** About how many characters it would take with its aliases written out. */
  size: number;
}

const NODE_SIZE = 16;
const MAX_ALIASED_SIZE = 64 * 2 ** 20;

export function* treesOf(file: ManifestFile): Generator<Tree> {
  const builder = new TreeBuilder(file);
  for (const root of documentsOf(file)) {
    const tree = builder.document(root);
    if (tree !== undefined) yield tree;
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

class TreeBuilder {
  readonly #anchors = new Map<string, Tree>();
  #aliasedSize = 0;
  #broken = false;

  constructor(private readonly file: ManifestFile) {}

  /** Undefined for a document that has no value in JSON. */
  document(root: ParsedNode): Tree | undefined {
    this.#anchors.clear();
    this.#broken = false;
    const tree = this.#build(root);
    return this.#broken ? undefined : tree;
  }

  #build(node: ParsedNode): Tree {
    if (isAlias(node)) return this.#follow(node);
    const [offset, end] = node.range;
    let tree: Tree;
    if (isScalar(node)) {
      const spelling = { text: this.file.text.slice(offset, end), offset };
      tree = { value: scalarValue(node), offset, spelling, size: NODE_SIZE + end - offset };
    } else if (isMap(node)) {
      const entries = this.#entriesOf(node);
      tree = collection(Object.fromEntries(Array.from(entries, ([key, { value }]) => [key, value])), offset, entries);
    } else {
      const items = node.items.map((item) => this.#build(item));
      tree = collection(
        items.map(({ value }) => value),
        offset,
        new Map(items.entries()),
      );
    }
    if (node.anchor !== undefined) this.#anchors.set(node.anchor, tree);
    return tree;
  }

  #entriesOf(map: YAMLMap.Parsed): Map<string | number, Tree> {
    const entries = new Map<string | number, Tree>();
    const written = new Map<string, number>();
    for (const pair of map.items) {
      const key = this.#build(pair.key);
      const { offset } = key;
      const child = pair.value === null ? nullAt(offset) : { ...this.#build(pair.value), offset };
      if (key.children !== undefined) {
        this.#refuse(offset, `a map or list cannot be a key; ${TEMPLATE_NEEDS_QUOTES}`);
      } else if (key.spelling?.text === '<<') {
        this.#merge(child, entries);
      } else {
        const name = String(key.value);
        const first = written.get(name);
        if (first === undefined) written.set(name, offset);
        else this.file.report(offset, `duplicate key ${excerpt(name)}, first set at ${this.file.placeOf(first)}`);
        entries.set(name, child);
      }
    }
    return entries;
  }

  /** As in kubectl, and unlike YAML's own rule, a merge overrides the keys that stand above it. */
  #merge(merged: Tree, entries: Map<string | number, Tree>): void {
    const maps = Array.isArray(merged.value) ? [...merged.children!.values()].reverse() : [merged];
    for (const { value, children } of maps) {
      if (!isRecord(value)) this.#refuse(merged.offset, '<< takes a map, or a list of maps');
      else for (const [key, child] of children!) entries.set(key, child);
    }
  }

  #follow({ source, range: [offset] }: Alias.Parsed): Tree {
    const target = this.#anchors.get(source);
    if (target === undefined)
      return this.#refuse(offset, `no anchor &${source} comes before this alias in its document`);
    this.#aliasedSize += target.size;
    return this.#aliasedSize <= MAX_ALIASED_SIZE ? target : this.#refuse(offset, 'aliases expand to more than 64 MiB');
  }

  #refuse(offset: number, message: string): Tree {
    if (!this.#broken) this.file.reportUnread(offset, `invalid YAML: ${message}`);
    this.#broken = true;
    return nullAt(offset);
  }
}

function collection(value: unknown, offset: number, children: Map<string | number, Tree>): Tree {
  let size = NODE_SIZE;
  for (const [key, child] of children) size += String(key).length + child.size;
  return { value, offset, children, size };
}

function nullAt(offset: number): Tree {
  return { value: null, offset, size: NODE_SIZE };
}

// A shortcut for the commonest template, which only prints variables. Its bodies differ in nothing but the tick's id,
// time and sequence, so it is rendered once with marks in their places, and each tick just fills the holes.
// None of the three needs escaping, and JSON that is valid with sequence 0 is valid with any other.

import type { Program } from './program.ts';

export interface Filling {
  id: string;
  time: string;
  sequence: number;
}

/** Text and the names of holes in turn. */
export type Stencil = readonly string[];

export const MARKS: Filling = { id: 'stencil-id-mark', time: 'stencil-time-mark', sequence: 8_642_975_310_246_357 };

const HOLES = ['id', 'time', 'sequence'] as const;
const ANY_MARK = new RegExp(`(${Object.values(MARKS).join('|')})`);

export function onlyPrintsVariables(program: Program): boolean {
  if (program.engine === 'go') {
    return program.tree.body.every(
      (node) =>
        typeof node === 'string' ||
        (node.kind === 'action' && node.value.kind === 'field' && node.value.of.kind === 'dot'),
    );
  }
  return program.tree.every(
    (node) =>
      typeof node === 'string' ||
      (node.kind === 'mustache' &&
        node.value.kind === 'path' &&
        node.value.names.length === 1 &&
        node.value.origin === 'context' &&
        node.value.fallback === undefined),
  );
}

/** From a body that was rendered with MARKS. */
export function cutStencil(marked: string): Stencil {
  const holeOf = (mark: string): string => HOLES.find((name) => String(MARKS[name]) === mark)!;
  return marked.split(ANY_MARK).map((part, index) => (index % 2 === 0 ? part : holeOf(part)));
}

export function fill(stencil: Stencil, filling: Filling): string {
  let body = stencil[0]!;
  for (let index = 1; index < stencil.length; index += 2) {
    body += filling[stencil[index] as keyof Filling] + stencil[index + 1]!;
  }
  return body;
}

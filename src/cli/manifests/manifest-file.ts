// One file of manifests, and the faults found in it. Reading goes on after a fault, so that one run tells them all.
import { LineCounter } from 'yaml';
import type { Line } from '../output.ts';

export class ManifestFile {
  readonly #lines = new LineCounter();
  readonly #faults = new Map<string, { offset: number; message: string }>();

  constructor(
    readonly name: string,
    readonly text: string,
  ) {
    this.#lines.addNewLine(0);
    for (const { index } of text.matchAll(/\n/g)) this.#lines.addNewLine(index + 1);
  }

  /** `file:line:column`, which terminals and editors make a link of. */
  placeOf(offset: number): string {
    const { line, col } = this.#lines.linePos(offset);
    return `${this.name}:${line}:${col}`;
  }

  /** A fault that two checks find is kept once. */
  report(offset: number, message: string): void {
    this.#faults.set(`${offset} ${message}`, { offset, message });
  }

  /** One line for each fault, from the top of the file down. */
  faultLines(): Line[] {
    return [...this.#faults.values()]
      .sort((first, second) => first.offset - second.offset)
      .map(({ offset, message }) => [{ style: 'bold', text: `${this.placeOf(offset)}: ` }, message]);
  }
}

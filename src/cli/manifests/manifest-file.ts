// One file of manifests, and the faults found in it. Reading goes on after a fault, so that one run tells many.
import { LineCounter } from 'yaml';
import type { Line } from '../output.ts';

const MAX_FAULTS = 1000;

export class ManifestFile {
  readonly text: string;
  /** Some of it could not be read, so an object that seems to be missing may be in it. */
  hasUnreadPart = false;
  readonly #lines = new LineCounter();
  readonly #faults = new Map<string, { offset: number; message: string }>();

  constructor(
    readonly name: string,
    text: string,
  ) {
    // A lone CR ends a line in YAML and for kubectl, but not for the `yaml` package.
    this.text = text.replaceAll(/\r(?!\n)/g, '\n');
    this.#lines.addNewLine(0);
    for (const { index } of this.text.matchAll(/\n/g)) this.#lines.addNewLine(index + 1);
  }

  get hasTooManyFaults(): boolean {
    return this.#faults.size > MAX_FAULTS;
  }

  /** `file:line:column`, which terminals and editors make a link of. */
  placeOf(offset: number): string {
    const { line, col } = this.#lines.linePos(offset);
    return `${this.name}:${line}:${col}`;
  }

  /** A fault that two checks find is kept once. */
  report(offset: number, message: string): void {
    if (this.hasTooManyFaults) return;
    this.#faults.set(`${offset} ${message}`, { offset, message });
    if (this.#faults.size < MAX_FAULTS) return;
    this.#faults.set('', { offset: this.text.length, message: `stopped after ${MAX_FAULTS} faults in this file` });
    this.hasUnreadPart = true;
  }

  /** For a fault that keeps a document from being read. */
  reportUnread(offset: number, message: string): void {
    this.hasUnreadPart = true;
    this.report(offset, message);
  }

  /** One line for each fault, from the top of the file down. */
  faultLines(): Line[] {
    return [...this.#faults.values()]
      .sort((first, second) => first.offset - second.offset)
      .map(({ offset, message }) => [{ style: 'bold', text: `${this.placeOf(offset)}: ` }, message]);
  }
}

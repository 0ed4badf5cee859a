// Writes to stdout and stderr. Events, file names and errors hold other people's text, so every character that could
// steer a terminal is written as an escape. The only control codes that reach one are newlines, tabs and colours.
import type { WriteStream } from 'node:tty';
import { unicodeEscape } from '../../formats/excerpt.ts';

const SGR_CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;
const UNPRINTABLE = /(?!\t)[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;
/** Up to this many characters of a long text are escaped and written at a time. */
const PIECE_LENGTH = 16_384;
const PIECE = new RegExp(`.{1,${PIECE_LENGTH}}`, 'gsu');

export type Span = string | { style: keyof typeof SGR_CODES; text: string };
export type Line = Span | Span[];

export class Output {
  readonly #coloured: boolean;

  constructor(
    private readonly stream: WriteStream,
    env: NodeJS.ProcessEnv,
  ) {
    this.#coloured = stream.isTTY && !env.NO_COLOR && env.TERM !== 'dumb';
  }

  /** Resolves once the reader has taken the lines, or has gone. Whoever waits for that cannot outrun a slow reader. */
  print(lines: Line[]): Promise<void> {
    return this.#write([...this.#pieces(lines)].join(''));
  }

  /** As `print`, but holds only a little of the text at a time. Wait for one call to end before the next. */
  async printGradually(lines: Iterable<Line>): Promise<void> {
    let text = '';
    for (const piece of this.#pieces(lines)) {
      text += piece;
      if (text.length < PIECE_LENGTH) continue;
      await this.#write(text);
      text = '';
    }
    await this.#write(text);
  }

  /** For the text of a file, which escapes would corrupt. It is escaped only on a terminal. */
  printFile(text: string): Promise<void> {
    return this.stream.isTTY ? this.print(text.replace(/\r?\n$/, '').split(/\r?\n/)) : this.#write(text);
  }

  #write(text: string): Promise<void> {
    return new Promise((resolve) => this.stream.write(text, () => resolve()));
  }

  *#pieces(lines: Iterable<Line>): Generator<string> {
    for (const line of lines) {
      for (const span of Array.isArray(line) ? line : [line]) {
        const [text, style] = typeof span === 'string' ? [span] : [span.text, this.#coloured && span.style];
        if (style) yield `\x1b[${SGR_CODES[style]}m`;
        if (text.length <= PIECE_LENGTH) yield printable(text);
        else for (const [piece] of text.matchAll(PIECE)) yield printable(piece);
        if (style) yield '\x1b[0m';
      }
      yield '\n';
    }
  }
}

/** The escapes are JSON's, so a line of JSON keeps its meaning. */
export function printable(text: string): string {
  return text.replaceAll(UNPRINTABLE, unicodeEscape);
}

/** `1 fault`, `2 faults`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

// The one way to stdout and stderr. Events, file names and errors hold other people's text, so every character that
// could steer a terminal is written as an escape. The only control codes that leave here are newlines, tabs and colours.
import type { WriteStream } from 'node:tty';

const SGR_CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;
const UNPRINTABLE = /(?!\t)[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

type Span = string | { style: keyof typeof SGR_CODES; text: string };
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
    const text = lines.map((line) => `${this.#format(line)}\n`).join('');
    return new Promise((resolve) => this.stream.write(text, () => resolve()));
  }

  #format(line: Line): string {
    if (typeof line === 'string') return printable(line);
    if (Array.isArray(line)) return line.map((span) => this.#format(span)).join('');
    const text = printable(line.text);
    return this.#coloured ? `\x1b[${SGR_CODES[line.style]}m${text}\x1b[0m` : text;
  }
}

/** The escapes are JSON's, so a line of JSON keeps its meaning. */
function printable(text: string): string {
  return text.replaceAll(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** `1 fault`, `2 faults`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

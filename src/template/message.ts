// A source's template, bound to its variables and its content type. The content type never changes, and a Message never
// returns a body that contradicts it, such as one that is not JSON under a JSON type.

import { isUtf8 } from 'node:buffer';
import {
  type BodyType,
  bodyTypeOf,
  BYTES_TYPE,
  checkCharsetOfBytes,
  checkCharsetOfText,
  checkJson,
  inferContentType,
} from './content-type.ts';
import { BUILT_INS, LISTED_BUILT_INS } from './core/built-ins.ts';
import { excerpt, NOT_UTF8, TemplateError } from './core/errors.ts';
import type { Budget } from './core/limits.ts';
import type { Escaping } from './core/output.ts';
import type { Engine, RenderContext, RenderingOptions } from './core/rendering.ts';
import { noteOnRows } from './core/rows.ts';
import { MapView } from './core/values.ts';
import { compileProgram, type Program, renderProgram, startRendering } from './program.ts';

/** What a template knows of its tick: the built-in variables, and what its functions depend on. */
export interface TickFacts extends RenderContext {
  readonly sequence: number;
  readonly time: string;
  /** The neighbouring times of the schedule, or '' if there is none. They are read only if a template names them. */
  readonly previousTime: string;
  readonly nextTime: string;
  /** Also seeds the random functions. */
  readonly id: string;
  readonly sourceName: string;
  readonly sourceNamespace: string;
  /** Not a variable: the time that `now` gives. */
  readonly timeMs: number;
  /** Not a variable: the IANA zone of the calendar functions. */
  readonly timezone: string;
}

/** The user's variables: strings, and parsed JSON or CSV. A Map will do. */
export interface Variables {
  get(name: string): unknown;
  keys(): Iterable<string>;
}

export interface MessageOptions {
  contentType?: string;
  /** Kept, not copied. */
  variables: Variables;
  /** The tick whose body decides the content type, if none is given. */
  trial: TickFacts;
  /** Gives the budget for each render of that tick. */
  newBudget?: () => Budget;
}

/** Turns the rendered text into the body. Throws a TemplateError if that contradicts its content type. */
type Finish<Body> = (text: string, type: BodyType) => Body;

const STEPS_PER_CHECKED_CHARACTER = 1 / 8;
const PLAIN_TEXT = bodyTypeOf('text/plain');

/** Throws a TemplateError if the template does not parse. */
export function parseMessage(text: string, engine: Engine | undefined): Program {
  // An editor's byte order mark comes along when a template file is pasted or included.
  return compileProgram(text.replace(/^\ufeff/, ''), engine);
}

/** Throws a TemplateError if it has no content type and fails on trial. */
export function bodyMessage(program: Program, { contentType, variables, trial, newBudget }: MessageOptions): Message {
  const renderDraft = (escaping: Escaping): string =>
    new Message(program, variables, PLAIN_TEXT, escaping, (body) => body).renderDraft(trial, newBudget?.());
  const type = contentType ? bodyTypeOf(contentType) : inferContentType(renderDraft);
  return new Message(program, variables, type, type.format === 'jsonLines' ? 'json' : type.format, finishText);
}

/** For a template that renders its body in base64. */
export function base64Message(program: Program, { contentType, variables }: MessageOptions): Message<Buffer> {
  return new Message(program, variables, bodyTypeOf(contentType || BYTES_TYPE), 'none', finishBytes);
}

/** For text that is not a body, and is not escaped. */
export function textMessage(program: Program, variables: Variables, finish: (text: string) => string): Message {
  return new Message(program, variables, PLAIN_TEXT, 'none', finish);
}

export class Message<Body = string> {
  constructor(
    readonly program: Program,
    private readonly variables: Variables,
    private readonly type: BodyType,
    private readonly escaping: Escaping,
    private readonly finish: Finish<Body>,
  ) {}

  get engine(): Engine {
    return this.program.engine;
  }

  get contentType(): string {
    return this.type.contentType;
  }

  /** Throws a TemplateError if this tick cannot be rendered. Renders that are given one `budget` share its steps. */
  render(tick: TickFacts, budget?: Budget): Body {
    return this.#render(tick, { isEvent: true, escaping: this.escaping, budget });
  }

  /** As `render`, for a body that only decides a content type. */
  renderDraft(tick: TickFacts, budget?: Budget): Body {
    return this.#render(tick, { isEvent: true, isDraft: true, escaping: this.escaping, budget });
  }

  #render(tick: TickFacts, options: RenderingOptions): Body {
    const rendering = startRendering(this.program, tick, options);
    let text: string | undefined;
    try {
      text = renderProgram(this.program, new TickVariables(this.variables, tick), rendering);
      rendering.budget.count(text.length * STEPS_PER_CHECKED_CHARACTER);
      if (!text.isWellFormed()) throw new TemplateError(`the result ${NOT_UTF8}`);
      return this.finish(text, this.type);
    } catch (error) {
      const suspects = text === undefined ? undefined : rendering.suspectRows;
      if (error instanceof TemplateError) error.message += noteOnRows(suspects ?? rendering.rows);
      throw error;
    }
  }
}

function finishText(text: string, type: BodyType): string {
  const body = type.format === 'json' ? trimJson(text) : text;
  checkJson(body, type.format);
  checkCharsetOfText(body, type);
  return body;
}

function finishBytes(text: string, type: BodyType): Buffer {
  const body = decodeBase64(text);
  if (type.format === 'json' || type.format === 'jsonLines') {
    if (!isUtf8(body)) throw new TemplateError('the rendered body is not valid JSON: it is not UTF-8 text');
    checkJson(body.toString(), type.format);
  }
  checkCharsetOfBytes(body, type);
  return body;
}

/** The user's variables, laid over the built-in ones. */
class TickVariables extends MapView {
  constructor(
    private readonly variables: Variables,
    private readonly tick: TickFacts,
  ) {
    super();
  }

  override get(name: string): unknown {
    const value = this.variables.get(name);
    return value === undefined && BUILT_INS.has(name) ? this.tick[name as keyof TickFacts] : value;
  }

  override keys(): string[] {
    return [...new Set([...this.variables.keys(), ...LISTED_BUILT_INS])];
  }
}

/** The JavaScript SDK cannot read JSON that starts with white space, or a bare number that ends with a line break. */
function trimJson(text: string): string {
  const body = text.trimStart();
  return /^[[{"]/.test(body) ? body : body.trimEnd();
}

/** Checks the text first, because Buffer would skip what is not base64 and stop at the first `=`. */
function decodeBase64(text: string): Buffer {
  const base64 = text.replaceAll(/\s+/g, '');
  const digits = base64.length % 4 === 0 ? base64.replace(/==?$/, '') : base64;
  const position = digits.search(/[^A-Za-z\d+/]/);
  if (position >= 0) {
    throw new TemplateError(`the rendered text is not base64, from ${excerpt(base64.slice(position))} on`);
  }
  if (digits.length % 4 === 1) throw new TemplateError('the rendered text is not base64: it ends within a byte');
  return Buffer.from(digits, 'base64');
}

// The state of one render, shared by the engine and the functions it calls. Nothing in it outlives the render, and
// its context is all that a function knows of the world.

import { excerpt, TemplateFault } from './errors.ts';
import { toJson } from './json.ts';
import { Budget } from './limits.ts';
import { BodyWriter, type Escaping, isPartialJson } from './output.ts';
import { Random } from './random.ts';
import { asBoolean, entryOf, isTruthy, kindOf, MapView, refuseMissing, type RowPlace } from './values.ts';

export type Engine = 'handlebars' | 'go';

/** What differs between the engines once a template is parsed and a value is in hand. */
export interface Dialect {
  readonly engine: Engine;
  print(value: unknown, rendering: Rendering): string;
}

export interface RenderContext {
  /** Seeds every random value. */
  readonly id: string;
  /** Stands for "now". */
  readonly timeMs: number;
  /** The IANA zone in which dates are written and days are counted. UTC if unset. */
  readonly timezone?: string | undefined;
  /** Told of each item that is taken from a list by its position, so that a trial can go on until all have had a turn. */
  readonly onItem?: ((length: number, position: number) => void) | undefined;
}

export interface RenderingOptions {
  /**
   * The library gives Go's and Sprig's results. In an event, a result that the author almost surely did not mean is
   * replaced by the one that they meant or, if that is not certain, by an error.
   */
  readonly isEvent: boolean;
  /** True if the text only decides a content type. It may yet prove to be JSON, in which null can be written. */
  readonly isDraft?: boolean;
  readonly escaping: Escaping;
  readonly budget?: Budget | undefined;
}

/** The escaping that a value has had already, or is excused from. */
export type Exemption = 'markup' | 'form' | 'yaml' | 'all';

export class Rendering {
  readonly isEvent: boolean;
  readonly isDraft: boolean;
  readonly budget: Budget;
  readonly output: BodyWriter;
  /** Where in the template the work is, for blaming a fault. */
  offset = 0;
  /** The rows in hand when a value was first written that may have made the body invalid JSON. */
  suspectRows: RowPlace[] | undefined;
  /** For each CSV variable, the row that was read last. */
  #rows: Map<object, RowPlace> | undefined;
  #random: Random | undefined;

  constructor(
    readonly dialect: Dialect,
    readonly context: RenderContext,
    { isEvent, isDraft = false, escaping, budget = new Budget() }: RenderingOptions,
  ) {
    this.isEvent = isEvent;
    this.isDraft = isDraft;
    this.budget = budget;
    this.output = new BodyWriter(escaping, budget);
  }

  get rows(): RowPlace[] {
    return [...(this.#rows?.values() ?? [])];
  }

  get random(): Random {
    return (this.#random ??= new Random(this.context.id));
  }

  /** From here on, random values depend on this seed and not on the event's id. */
  reseed(seed: string): void {
    this.#random = new Random(seed);
  }

  /** As `entryOf`, and remembers a CSV row, so that an error can name it. */
  entry(map: unknown, key: string): unknown {
    const place = map instanceof MapView ? map.place : undefined;
    if (place) (this.#rows ??= new Map()).set(place.table, place);
    return entryOf(map, key);
  }

  /** The item at a position that a template has chosen. */
  item(list: readonly unknown[], position: number): unknown {
    this.context.onItem?.(list.length, position);
    return list[position];
  }

  /** Whether a condition holds, by Go's rules. */
  holds(condition: unknown, zeroIsFalse = true): boolean {
    this.checkCondition(condition, zeroIsFalse);
    return isTruthy(condition, this.budget);
  }

  /** In both engines, any text but the empty one is true. So an event refuses the text of a value that is false. */
  checkCondition(condition: unknown, zeroIsFalse: boolean): void {
    if (!this.isEvent || typeof condition !== 'string') return;
    if (zeroIsFalse && condition === '0') {
      throw new TemplateFault('the text "0" would count as true; compare it, as in (ne X 0) or (ne X "")');
    }
    if (asBoolean(condition) !== false) return;
    throw new TemplateFault(
      `the text ${excerpt(condition)} would count as true; give its variable "format: json", or compare it, as in (eq X true)`,
    );
  }

  print(value: unknown): string {
    if (typeof value === 'string') return value;
    refuseMissing(value, this.budget);
    return this.dialect.print(value, this);
  }

  write(value: unknown, exemption?: Exemption): void {
    const { output } = this;
    // Neither engine's own way of printing a list, a map or null is JSON.
    const text = output.expectsJson && isStructure(value) ? toJson(value, this.budget) : this.print(value);
    if (this.#rows && exemption !== 'all' && output.expectsJson && isPartialJson(text)) this.suspectRows ??= this.rows;
    if (exemption === 'all' || exemption === output.escaping) return output.writeVerbatim(text);
    output.writeEscaped(text);
    output.yaml?.addValue(text, this.#bookmark());
  }

  /** Gives a function that returns to this tag and these rows, for an error that is found later. */
  #bookmark(): () => void {
    const [offset, rows] = [this.offset, this.#rows && new Map(this.#rows)];
    return () => {
      this.offset = offset;
      this.#rows = rows;
    };
  }
}

function isStructure(value: unknown): boolean {
  const kind = kindOf(value);
  return value === null || kind === 'list' || kind === 'map';
}

// The rows of a CSV variable, and the note in an error that says which of them a render was working on.

import { excerpt } from './errors.ts';
import { MapView, type RowPlace } from './values.ts';

/** What all the rows of one variable share. */
interface Table {
  readonly name: string;
  /** The position of each column's field in a row. */
  readonly columns: ReadonlyMap<string, number>;
}

export class Row extends MapView implements RowPlace {
  constructor(
    readonly table: Table,
    readonly number: number,
    readonly line: number,
    private readonly fields: readonly string[],
  ) {
    super();
  }

  override get place(): RowPlace {
    return this;
  }

  override get(name: string): string | undefined {
    const column = this.table.columns.get(name);
    return column === undefined ? undefined : this.fields[column];
  }

  override keys(): string[] {
    return [...this.table.columns.keys()];
  }
}

/** Ends an error's message. Empty if there are no rows. */
export function noteOnRows(rows: Iterable<RowPlace>): string {
  const places = Array.from(rows, ({ table, number, line }) => `row ${number} of ${excerpt(table.name)}, line ${line}`);
  return places.length === 0 ? '' : ` (while on ${places.slice(-3).join(' and ')})`;
}

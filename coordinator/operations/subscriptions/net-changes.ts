/** Values as text, by column. A column that the source did not send is undefined. */
export type Values = Record<string, string | null | undefined>;

/** One row through a run of changes. One that `wasStored` keeps its stored value wherever it has no other. */
export type ChangedRow = { values: Values; wasStored: boolean };

/** The stored rows that had this key before the run, and what became of them. */
export type Removal = Readonly<{ key: Values; rows: ChangedRow[] }>;

/**
 * Reduces a run of one table's changes to keys to remove and rows to add, so that two set-wise statements apply them
 * in any order of rows. A table with no key has all of its columns for one, and may hold a row several times.
 */
export class NetChanges {
  readonly removals = new Map<string, Removal>();
  readonly #living = new Map<string, ChangedRow[]>();
  readonly #key: readonly string[];

  constructor(key: readonly string[]) {
    this.#key = key;
  }

  /** The rows that are there after the run. */
  get rows(): ChangedRow[] {
    return [...this.#living.values()].flat();
  }

  insert(values: Values): void {
    this.#place({ values, wasStored: false });
  }

  update(key: Values, values: Values): void {
    const row = this.delete(key);
    for (const column in values) if (values[column] !== undefined) row.values[column] = values[column];
    this.#place(row);
  }

  delete(key: Values): ChangedRow {
    const name = this.#nameOf(key);
    const known = this.#living.get(name)?.pop();
    if (known) return known;
    const keyAlone = (): Values => Object.fromEntries(this.#key.map((column) => [column, key[column]]));
    const row = { values: Object.assign(Object.create(null), keyAlone()), wasStored: true };
    if (!this.removals.has(name)) this.removals.set(name, { key: keyAlone(), rows: [] });
    this.removals.get(name)!.rows.push(row);
    return row;
  }

  #place(row: ChangedRow): void {
    const name = this.#nameOf(row.values);
    const rows = this.#living.get(name);
    if (rows) rows.push(row);
    else this.#living.set(name, [row]);
  }

  #nameOf(values: Values): string {
    return JSON.stringify(this.#key.map((column) => values[column]));
  }
}

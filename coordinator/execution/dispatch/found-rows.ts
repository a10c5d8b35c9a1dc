// The rows that a recursion has found, on their segments. A UNION reads them at each step, and each step adds a frame.
// So frames are merged in levels, and their number grows with the logarithm of the steps.
import { duck } from "../../../proto/sql.ts";
import type { Dispatcher } from "./dispatcher.ts";
import { sourcesOn, spoolInput, type Input, type Spool } from "./input.ts";
import { engineColumns, render, selectFrom, type Forms } from "./sql/select.ts";

const MERGED_FRAMES = 8;

/** `merged` names the spool that this one followed, which no step reads by the time that this one is full. */
type Level = Spool & Readonly<{ frames: number; merged?: string }>;

export class FoundRows {
  readonly #name: string;
  readonly #forms: Forms;
  readonly #levels: Level[];
  #spools = 0;

  constructor(name: string, forms: Forms) {
    this.#name = name;
    this.#forms = forms;
    this.#levels = [this.#emptyLevel()];
  }

  /** The spool that takes the next step's rows. */
  get newest(): string {
    return this.#levels[0].name;
  }

  get input(): Input {
    const parts = this.#levels.map(spoolInput);
    if (parts.length === 1) return parts[0];
    const selects = parts.map(({ select }) => render(select));
    return {
      sources: Object.fromEntries(parts.flatMap(({ sources }) => Object.entries(sources))),
      select: selectFrom(duck`(${duck.join(selects, " UNION ALL ")})`, this.#forms),
      mayHaveRows: (node) => parts.some((part) => part.mayHaveRows(node)),
    };
  }

  /** Notes a frame that has been written to a level. */
  add({ rows, holders }: Pick<Spool, "rows" | "holders">, at = 0): void {
    const level = this.#levels[at];
    const all = new Set([...level.holders, ...holders]);
    this.#levels[at] = { ...level, rows: level.rows + rows, holders: all, frames: level.frames + 1 };
  }

  async merge(dispatcher: Dispatcher): Promise<void> {
    for (let at = 0; this.#levels[at].frames === MERGED_FRAMES; at++) {
      const full = this.#levels[at];
      const { name } = (this.#levels[at + 1] ??= this.#emptyLevel());
      const input = spoolInput(full);
      const work = { sql: render(input.select), columns: engineColumns(this.#forms), discard: full.merged };
      await Promise.all(
        [...full.holders].map((node) =>
          dispatcher.task(node, {
            ...work,
            inputs: sourcesOn(input, node),
            sink: { kind: "spool", spool: name, targets: [node], routed: false },
          }),
        ),
      );
      this.add(full, at + 1);
      this.#levels[at] = { ...this.#emptyLevel(), merged: full.name };
    }
  }

  #emptyLevel(): Level {
    // Spools are discarded by how their names start.
    return { name: `${this.#name}_${this.#spools++}_`, forms: this.#forms, rows: 0, holders: new Set(), frames: 0 };
  }
}

import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { Row } from "../../base/wire/rows.ts";
import { recordText } from "./values.ts";
import type { Column, Type } from "../../data/catalog/type-names.ts";

/** What a function returns is held in memory until it ends. */
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
const BYTES_PER_ROW = 16;

/** What one call of a routine returns: one text for each row. */
export class Output {
  readonly type: Type;
  /** Present if the rows are composite. For a bare `record`, only once the routine has shown them. */
  columns?: readonly Column[];
  readonly rows: (string | null)[] = [];
  #bytes = 0;

  constructor(type: Type, columns: readonly Column[] | undefined) {
    this.type = type;
    this.columns = columns;
  }

  add(text: string | null): void {
    this.#bytes += (text?.length ?? 0) + BYTES_PER_ROW;
    if (this.#bytes > MAX_OUTPUT_BYTES) {
      throw new SqlError(
        SQLSTATE.programLimitExceeded,
        "a function that uses distributed tables returned more than 64 MiB",
        {
          hint: "Write the rows to a table, or use a view.",
        },
      );
    }
    this.rows.push(text);
  }

  addCells(cells: Row): void {
    this.add(this.columns ? recordText(cells) : cells[0]);
  }
}

// The columns that hold the values of several Parquet files.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { Footer } from "../parquet/footer.ts";
import { describeSql, sourceColumns } from "../parquet/schema.ts";
import { commonType, suggestedType, UNKNOWN } from "../parquet/types.ts";
import type { Workbench } from "./sniffer.ts";

export class ParquetColumns {
  readonly #bench: Workbench;
  readonly #types = new Map<string, string>();

  constructor(bench: Workbench) {
    this.#bench = bench;
  }

  get found(): [name: string, type: string][] {
    return [...this.#types].map(([name, type]) => [name, type.replace(UNKNOWN, "text")]);
  }

  /** Gives the file's columns as `found` names them. A name in another letter case is the same, unless the file has both. */
  async add(file: string, footer: Footer): Promise<string[]> {
    const content = Buffer.concat([Buffer.from("PAR1"), footer.tail]);
    const own = sourceColumns(
      file,
      footer,
      await this.#bench.query(content, ["column_name", "column_type", "arrow"], describeSql),
    );
    return own.map(({ name, type }) => {
      const isAlike = (other: string): boolean =>
        other.toLowerCase() === name.toLowerCase() && own.every((twin) => twin.name !== other);
      const known = this.#types.has(name) ? name : ([...this.#types.keys()].find(isAlike) ?? name);
      const [before, suggested] = [this.#types.get(known) ?? UNKNOWN, suggestedType(type())];
      const common = commonType(before, suggested);
      if (!common) {
        const message = `column "${name}" is ${suggested} in ${file}, but ${before} in earlier files`;
        throw new SqlError(SQLSTATE.datatypeMismatch, message, {
          hint: "Take the files apart, or declare the table's columns yourself.",
        });
      }
      this.#types.set(known, common);
      return known;
    });
  }
}

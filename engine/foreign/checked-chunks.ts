import { writeFile } from "node:fs/promises";
import { duck, type DuckSql } from "../../proto/sql.ts";
import type { ScanState } from "./scan-state.ts";
import { usualValue } from "./spec.ts";
import { readCsvSql, type CsvOptions } from "./text/normal-rows.ts";
import type { PlainChunk } from "./text/plain.ts";

type Files = { paths: string[]; largest: number; options: CsvOptions; columns: readonly DuckSql[] };

/** Chunks of one input in which nothing can be wrong. The task's own statement reads them, which saves a frame. */
export class CheckedChunks {
  readonly #scan: ScanState;
  /** By their number of columns, since those in normal form have an ordinal. */
  readonly #files = new Map<number, Files>();

  constructor(scan: ScanState) {
    this.#scan = scan;
  }

  async add({ bytes, count, options }: PlainChunk, columns: readonly DuckSql[]): Promise<void> {
    const path = this.#scan.context.scratchPath("csv");
    await writeFile(path, bytes);
    const files = this.#files.get(columns.length) ?? { paths: [], largest: 0, options, columns };
    files.paths.push(path);
    files.largest = Math.max(files.largest, bytes.length);
    this.#files.set(columns.length, files);
    this.#scan.countRows(count);
  }

  selects(): DuckSql[] {
    const { fields } = this.#scan.spec;
    const items = this.#scan.selectList((field) => usualValue(fields[field], field));
    return [...this.#files.values()].map(
      ({ paths, largest, columns, options }) =>
        duck`SELECT ${items} FROM ${readCsvSql(paths, largest, columns, options)}`,
    );
  }
}

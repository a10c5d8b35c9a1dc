import { writeFile } from "node:fs/promises";
import type { ScanState } from "./scan-state.ts";
import { fieldName, readCsvSql, type CsvOptions } from "./text/normal-rows.ts";
import type { PlainChunk } from "./text/plain.ts";

/** Chunks of one input in which nothing can be wrong. The task's own statement reads them, which saves a frame. */
export class CheckedChunks {
  readonly #scan: ScanState;
  readonly #paths: string[] = [];
  #largest = 0;
  #options?: CsvOptions;

  constructor(scan: ScanState) {
    this.#scan = scan;
  }

  async add(bytes: Buffer, { count, options }: PlainChunk): Promise<void> {
    const path = this.#scan.context.scratchPath("csv");
    await writeFile(path, bytes);
    this.#paths.push(path);
    this.#largest = Math.max(this.#largest, bytes.length);
    this.#options = options;
    this.#scan.countRows(count);
  }

  selects(): string[] {
    if (!this.#options) return [];
    const { fields } = this.#scan.spec;
    const texts = readCsvSql(this.#paths, this.#largest, [...fields.keys()].map(fieldName), this.#options);
    return [`SELECT ${this.#scan.selectList((field) => fields[field].fast!.value)} FROM ${texts}`];
  }
}

// Results on their way from PostgreSQL. One pass over its DataRow messages makes files that DuckDB reads as text.
import { rm, writeFile } from "node:fs/promises";
import { duck, type DuckSql } from "../../proto/sql.ts";
import type { TaskContext } from "../base/context.ts";
import { emptyRelation } from "../base/select-list.ts";
import { NormalRows, readCsvSql } from "../foreign/text/normal-rows.ts";

const FILE_BYTES = 4 * 2 ** 20;
const [QUOTE, COMMA, NEWLINE] = [0x22, 0x2c, 0x0a];
/** A type byte, a length and a count of fields. */
const ROW_HEADER_BYTES = 7;

export function resultName(index: number): string {
  return `r${index}`;
}

export class ResultFiles {
  rows = 0;
  readonly files: { path: string; bytes: number }[] = [];
  readonly #context: Pick<TaskContext, "scratchPath">;
  #pending = new NormalRows();

  constructor(context: Pick<TaskContext, "scratchPath">) {
    this.#context = context;
  }

  /** No row's first field is NULL, so none is an empty line. */
  add(messages: Buffer): void | Promise<void> {
    this.#pending.reserve(2 * messages.length);
    const output = this.#pending.buffer;
    let to = this.#pending.length;
    for (let from = 0; from < messages.length; this.rows++) {
      const end = from + 1 + messages.readUInt32BE(from + 1);
      for (from += ROW_HEADER_BYTES; from < end; output[to++] = from < end ? COMMA : NEWLINE) {
        const length = messages.readInt32BE(from);
        from += 4;
        if (length < 0) continue;
        output[to++] = QUOTE;
        for (const last = from + length; from < last;) {
          const byte = (output[to++] = messages[from++]);
          if (byte === QUOTE) output[to++] = QUOTE;
        }
        output[to++] = QUOTE;
      }
    }
    this.#pending.length = to;
    if (to >= FILE_BYTES) return this.flush();
  }

  async flush(): Promise<void> {
    const { bytes } = this.#pending;
    if (bytes.length === 0) return;
    this.#pending = new NormalRows();
    const path = this.#context.scratchPath("csv");
    this.files.push({ path, bytes: bytes.length });
    await writeFile(path, bytes);
  }

  async remove(): Promise<void> {
    for (const { path } of this.files) await rm(path, { force: true });
  }
}

/** Text, in columns named by `resultName`. */
export function readResultsSql(results: readonly ResultFiles[], width: number): DuckSql {
  const files = results.flatMap((each) => each.files);
  const names = Array.from({ length: width }, (_, index) => resultName(index));
  if (files.length === 0) return emptyRelation(names.map((name) => ({ name, type: "VARCHAR" })));
  const largest = files.reduce((most, { bytes }) => Math.max(most, bytes), 0);
  const paths = files.map(({ path }) => path);
  return duck`FROM ${readCsvSql(paths, largest, names.map(duck.identifier), { delimiter: ",", quote: '"', null: "", newline: "\\n" })}`;
}

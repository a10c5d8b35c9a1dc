// Rows as canonical text, for the few steps that need values in JavaScript. Each travels as one message of JSON.
import { duck } from "../../../proto/sql.ts";
import type { Row } from "../../base/wire/rows.ts";
import { canonicalText, type Value } from "../../base/types/index.ts";
import { endOf, HEADER_BYTES } from "../../../postgres/wire/frames.ts";
import type { RowMessage } from "./frame-rows.ts";

export function encodeTextRow(values: readonly Value[]): RowMessage {
  return { type: "J", fields: [{ sql: duck`to_json(CAST([${values.map(canonicalText)}] AS VARCHAR[]))` }] };
}

/** Gives the rows in batches of at most about `size`. */
export async function* decodeTextRows(messages: AsyncIterable<Buffer>, size = Infinity): AsyncIterable<Row[]> {
  let batch: Row[] = [];
  for await (const buffer of messages) {
    for (let at = 0; at < buffer.length; at = endOf(buffer, at)) {
      batch.push(JSON.parse(buffer.toString("utf8", at + HEADER_BYTES, endOf(buffer, at))) as Row);
      if (batch.length < size) continue;
      yield batch;
      batch = [];
    }
  }
  if (batch.length > 0) yield batch;
}

export async function collectTextRows(messages: AsyncIterable<Buffer>): Promise<Row[]> {
  for await (const rows of decodeTextRows(messages)) return rows;
  return [];
}

import type { CopyStmt } from "libpg-query";
import { pg } from "../../../proto/sql.ts";
import { streamPlan } from "../../execution/run/execute.ts";
import { linesFromUtf8 } from "../../data/foreign/convert.ts";
import { headerLine, lineSql } from "../../data/foreign/format-line.ts";
import type { WrittenDialect } from "../../data/foreign/format-options.ts";
import { outputOf, type Query } from "../../base/plan/relation.ts";
import { IdSource, reference, type Computed } from "../../base/plan/scalar.ts";
import { TYPES } from "../../base/plan/type.ts";
import { planQuery, runQuery } from "../../execution/query/run.ts";
import type { Session } from "../../context/session.ts";
import { canOutput, outputText } from "../../base/types/index.ts";
import { endOf, frame, HEADER_BYTES } from "../../../postgres/wire/frames.ts";
import { BINARY_HEADER, BINARY_TRAILER } from "./binary.ts";
import { bodiesOf, send } from "./endpoint.ts";
import type { CopyOptions } from "./options.ts";
import { copyToParquet } from "./parquet-to.ts";

const COPY_DATA = "d";

/** Segments make whole lines, which the coordinator passes on. */
export async function copyTo(
  session: Session,
  copy: CopyStmt,
  query: Query,
  names: readonly string[],
  { format, dialect }: CopyOptions,
): Promise<string> {
  if (format === "parquet") {
    return copyToParquet(session, query, names, (content) =>
      send(session, copy, "binary", names.length, framed(content)),
    );
  }
  const isBinary = format === "binary";
  const { messages, tag } = await (isBinary
    ? binaryMessages(session, query)
    : textMessages(session, query, names, dialect));
  const iterator = messages[Symbol.asyncIterator]();
  try {
    await send(session, copy, isBinary ? "binary" : "text", names.length, { [Symbol.asyncIterator]: () => iterator });
  } finally {
    await iterator.return?.();
  }
  return tag();
}

async function* framed(content: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  for await (const piece of content) yield frame(COPY_DATA, piece);
}

type Messages = Readonly<{ messages: AsyncIterable<Buffer>; tag(): string }>;

async function textMessages(
  session: Session,
  query: Query,
  names: readonly string[],
  dialect: WrittenDialect,
): Promise<Messages> {
  const settings = await session.settings();
  const plan = await planQuery(session, withHostOutput(query, settings));
  const { rows, count } = await streamPlan(session, plan, (values) => {
    const line = lineSql(
      values.map((value) => outputText(value, settings)),
      dialect,
    );
    return { type: COPY_DATA, fields: [{ sql: line }] };
  });
  const encoded = async (batch: Buffer): Promise<Buffer> => {
    if (dialect.encoding === "UTF8") return batch;
    const lines = await linesFromUtf8(session, dialect.encoding, bodiesOf(batch));
    return Buffer.concat(lines.map((line) => frame(COPY_DATA, line)));
  };
  const header = dialect.header === "none" ? undefined : frame(COPY_DATA, Buffer.from(headerLine(names, dialect)));
  return { messages: withHeader(header, rows, encoded), tag: () => `COPY ${count()}` };
}

/** A DataRow's body is a tuple of binary COPY already. */
async function binaryMessages(session: Session, query: Query): Promise<Messages> {
  const formats = query.output.map(() => "binary" as const);
  const execution = await runQuery(session, query, formats, (count) => `COPY ${count}`);
  return { messages: asCopyData(execution.rows), tag: () => execution.tag() };
}

/** Drivers count on PostgreSQL's framing: the header shares a message with the first row, or else with the trailer. */
async function* asCopyData(batches: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let header = BINARY_HEADER;
  for await (const batch of batches) {
    for (let start = 0; start < batch.length; start = endOf(batch, start)) batch[start] = COPY_DATA.charCodeAt(0);
    if (header.length === 0 || batch.length === 0) {
      yield batch;
      continue;
    }
    const end = endOf(batch, 0);
    yield Buffer.concat([frame(COPY_DATA, header, batch.subarray(HEADER_BYTES, end)), batch.subarray(end)]);
    header = Buffer.alloc(0);
  }
  yield frame(COPY_DATA, header, BINARY_TRAILER);
}

async function* withHeader(
  header: Buffer | undefined,
  batches: AsyncIterable<Buffer>,
  change: (batch: Buffer) => Promise<Buffer>,
): AsyncGenerator<Buffer> {
  for await (const batch of batches) {
    if (header) yield await change(header);
    header = undefined;
    yield await change(batch);
  }
  if (header) yield await change(header);
}

/** Has the host print the columns that segments cannot print under these settings. */
function withHostOutput(query: Query, settings: Readonly<Record<string, string>>): Query {
  const ids = new IdSource(query.nextId);
  const computed: Computed[] = [];
  const output = query.output.map((column) => {
    if (canOutput(column.type, "text", settings)) return column;
    const args = [reference(column), reference(column)];
    const parts = [pg`CASE WHEN pg_catalog.num_nulls(`, pg`) = 0 THEN pg_catalog.format('%s', `, pg`) END`];
    const printed = ids.column(column.name, TYPES.text);
    computed.push({ column: printed, value: { kind: "hostSql", parts, args, volatility: "stable", type: TYPES.text } });
    return printed;
  });
  if (computed.length === 0) return query;
  const root = { kind: "project", keep: outputOf(query.root), computed, inputs: [query.root] } as const;
  return { ...query, root, output, nextId: ids.next };
}

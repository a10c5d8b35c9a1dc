import type { CopyStmt } from "libpg-query";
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
import { endOf, frame } from "../../base/wire/frames.ts";
import { BINARY_HEADER, BINARY_TRAILER } from "./binary.ts";
import { bodiesOf, send } from "./endpoint.ts";
import type { CopyOptions } from "./options.ts";

const COPY_DATA = "d";

/** Segments make whole lines, which the coordinator passes on. */
export async function copyTo(
  session: Session,
  copy: CopyStmt,
  query: Query,
  names: readonly string[],
  { isBinary, dialect }: CopyOptions,
): Promise<string> {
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
  return { messages: enclose(header, rows, encoded, undefined), tag: () => `COPY ${count()}` };
}

/** A DataRow's body is a tuple of binary COPY already. */
async function binaryMessages(session: Session, query: Query): Promise<Messages> {
  const formats = query.output.map(() => "binary" as const);
  const execution = await runQuery(session, query, formats, (count) => `COPY ${count}`);
  const retyped = async (batch: Buffer): Promise<Buffer> => {
    for (let start = 0; start < batch.length; start = endOf(batch, start)) batch[start] = COPY_DATA.charCodeAt(0);
    return batch;
  };
  const [header, trailer] = [BINARY_HEADER, BINARY_TRAILER].map((bytes) => frame(COPY_DATA, bytes));
  return { messages: enclose(header, execution.rows, retyped, trailer), tag: () => execution.tag() };
}

async function* enclose(
  header: Buffer | undefined,
  batches: AsyncIterable<Buffer>,
  change: (batch: Buffer) => Promise<Buffer>,
  trailer: Buffer | undefined,
): AsyncGenerator<Buffer> {
  for await (const batch of batches) {
    if (header) yield await change(header);
    header = undefined;
    yield await change(batch);
  }
  if (header) yield await change(header);
  if (trailer) yield trailer;
}

/** Has the host print the columns that segments cannot print under these settings. */
function withHostOutput(query: Query, settings: Readonly<Record<string, string>>): Query {
  const ids = new IdSource(query.nextId);
  const computed: Computed[] = [];
  const output = query.output.map((column) => {
    if (canOutput(column.type, "text", settings)) return column;
    const args = [reference(column), reference(column)];
    const parts = ["CASE WHEN pg_catalog.num_nulls(", ") = 0 THEN pg_catalog.format('%s', ", ") END"];
    const printed = ids.column(column.name, TYPES.text);
    computed.push({ column: printed, value: { kind: "hostSql", parts, args, volatility: "stable", type: TYPES.text } });
    return printed;
  });
  if (computed.length === 0) return query;
  const root = { kind: "project", keep: outputOf(query.root), computed, inputs: [query.root] } as const;
  return { ...query, root, output, nextId: ids.next };
}

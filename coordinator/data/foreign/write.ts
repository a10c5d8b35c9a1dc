import type { Delivery, WriteSpec } from "../../../engine/foreign/write.ts";
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import { duck, type DuckSql } from "../../../proto/sql.ts";
import type { NodeId, Sink, TaskResult } from "../../../proto/task.ts";
import { deferred } from "../../../runtime/abort.ts";
import type { ClusterQuery } from "../../context/cluster.ts";
import type { CommonOperator, ForeignRows } from "../../base/plan/relation.ts";
import type { PgType } from "../../base/plan/type.ts";
import type { Session } from "../../context/session.ts";
import { canonicalText, canOutput, outputText, storedForm, type Value } from "../../base/types/index.ts";
import { linesFromUtf8 } from "./convert.ts";
import { headerLine, lineSql } from "./format-line.ts";
import { requestFor, type OpenTable } from "./open-table.ts";

type ForeignInsert = Extract<CommonOperator, { kind: "foreignInsert" }>;
type Settings = Awaited<ReturnType<Session["settings"]>>;
type Layout = Readonly<{ select: string; header?: string; extension: string; encoding?: string }>;

export type OpenWrite = Readonly<{
  /** It only fills scratch space. */
  sink: Sink;
  /** Call once the whole statement has succeeded, with each node's result. */
  deliver(results: readonly TaskResult[]): Promise<void>;
}>;

/** A function, so that it puts no credentials in a minidump. */
export type RowSink = Readonly<{ open(query: ClusterQuery, nodes: readonly NodeId[]): Promise<OpenWrite> }>;

/** Parquet has these exactly. */
const PARQUET_KINDS = [
  "bool",
  "int2",
  "int4",
  "int8",
  "float4",
  "float8",
  "bytea",
  "uuid",
  "date",
  "time",
  "timestamp",
];

export function planTableWrite(session: Session, open: OpenTable): { foreign: ForeignRows; hashedBy: number[] } {
  const source: RowSink = { open: (query, nodes) => openTableWrite(session, open, query, nodes) };
  return {
    foreign: { label: `Insert on ${open.entry.name}`, runsOn: open.runsOn, source },
    hashedBy: distributionKey(open),
  };
}

export function distributionKey({ common, fields }: OpenTable): number[] {
  return common.distributedBy.map((name) => {
    const field = fields.find((candidate) => candidate.name === name);
    if (field) return field.attnum;
    throw new SqlError(SQLSTATE.undefinedColumn, `column "${name}" named in the distribution key does not exist`);
  });
}

/** The task's columns are the table's in order, named `a1`, `a2` and so on, in stored form. */
export function openForeignWrite(
  _session: Session,
  query: ClusterQuery,
  operator: ForeignInsert,
  nodes: readonly NodeId[],
): Promise<OpenWrite> {
  return (operator.foreign.source as RowSink).open(query, nodes);
}

async function openTableWrite(
  session: Session,
  open: OpenTable,
  query: ClusterQuery,
  nodes: readonly NodeId[],
): Promise<OpenWrite> {
  const { subject, traits, common } = open;
  const request = requestFor(session, open, nodes);
  const { extension, encoding = "UTF8", select, header } = chooseLayout(open, await session.settings());
  const isParquet = extension === "parquet";
  const compression = traits.writesFiles ? common.compression : undefined;
  const suffix = compression && !isParquet ? { gzip: ".gz", zstd: ".zst" }[compression] : "";
  const spec: WriteSpec = { topic: `write ${request.id}`, select, isParquet, compression };
  query.answer(spec.topic, {
    encode: async ({ lines }) => ({ lines: (await linesFromUtf8(session, encoding, [lines]))[0] }),
    others: barrier(nodes.length),
  });
  const deliverFrom = (result: TaskResult, node: number): Promise<TaskResult> => {
    const delivery: Delivery = {
      spooled: { path: spooledPath(spec, result), rows: result.rowCount },
      label: traits.label ?? open.wrapper.name,
      subject,
      request,
      node,
      header,
      isEncoded: encoding !== "UTF8",
      fileName: `${request.id}-${node}.${extension}${suffix}`,
      timeoutSeconds: common.timeoutSeconds,
    };
    const sink = { kind: "foreign", write: { ...spec, delivery } } as const;
    return query
      .on(nodes[node])
      .run({ slice: 0, inputs: {}, sql: "SELECT 1", columns: [], sink, timeZone: "UTC", profile: false });
  };
  return {
    sink: { kind: "foreign", write: spec },
    deliver: async (results) => void (await Promise.all(results.map(deliverFrom))),
  };
}

export function spooledPath({ topic }: WriteSpec, { reports }: TaskResult): string {
  const report = reports?.[topic];
  if (report?.kind !== "spooled") throw new Error("a foreign write reported no file");
  return report.path;
}

/** Each call waits until there have been so many, and then the count starts again. */
function barrier(parties: number): () => Promise<void> {
  let [waiting, round] = [0, deferred()];
  return () => {
    const { promise, resolve } = round;
    if (++waiting < parties) return promise;
    [waiting, round] = [0, deferred()];
    resolve();
    return promise;
  };
}

function chooseLayout({ fields, table, traits, dialect }: OpenTable, settings: Settings): Layout {
  const types = fields.map(({ type }) => type);
  const values = storedValues(types);
  const names = table.columns.map(({ sourceName }) => sourceName);
  const { format } = table;
  if (!traits.writesFiles) {
    return { select: duck`encode(json_array(${values.map(canonicalText)}) || chr(10))`.text, extension: "json" };
  }
  if (format.kind === "parquet") return { select: parquetSelect(types, names), extension: "parquet" };
  if (format.kind === "jsonl") {
    const members = values.map((value, index) => {
      const key = `${index > 0 ? "," : ""}${JSON.stringify(names[index])}:`;
      return duck`${duck.literal(key)}, coalesce(${jsonText(value)}, 'null')`;
    });
    const line = duck`concat(${[duck`'{'`, ...members]}, '}', chr(10))`;
    return { select: duck`encode(${line})`.text, extension: "jsonl", encoding: format.encoding };
  }
  const texts = values.map((value) =>
    canOutput(value.form.type, "text", settings) ? outputText(value, settings) : canonicalText(value),
  );
  return {
    select: duck`encode(${lineSql(texts, dialect!)})`.text,
    header: dialect!.header === "none" ? undefined : headerLine(names, dialect!),
    extension: dialect!.csv ? "csv" : "txt",
    encoding: dialect!.encoding,
  };
}

function storedValues(types: readonly PgType[]): Value[] {
  return types.map((type, index) => ({ sql: duck`a${index + 1}`, form: storedForm(type) }));
}

export function parquetSelect(types: readonly PgType[], names: readonly string[]): string {
  const twin = names.find((name, at) => names.findIndex((other) => other.toLowerCase() === name.toLowerCase()) < at);
  // DuckDB would rename it.
  if (twin) throw unsupported(`writing "${twin}" to Parquet beside a column of that name, in any letter case,`);
  if (names.length === 0) throw unsupported("writing Parquet with no columns");
  return duck`${storedValues(types).map((value, at) => duck`${parquetValue(value)} AS ${duck.identifier(names[at])}`)}`
    .text;
}

function parquetValue(value: Value): DuckSql {
  const { kind } = value.form.type;
  if (kind === "timestamptz") return duck`timezone('UTC', ${value.sql})`;
  return PARQUET_KINDS.includes(kind) || value.form.kind === "decimal" ? value.sql : canonicalText(value);
}

function jsonText(value: Value): DuckSql {
  const text = canonicalText(value);
  const quoted = duck`CAST(to_json(${text}) AS VARCHAR)`;
  switch (value.form.type.kind) {
    case "bool":
      return duck`CAST(${value.sql} AS VARCHAR)`;
    case "int2":
    case "int4":
    case "int8":
      return text;
    case "float4":
    case "float8":
    case "numeric":
      return duck`CASE WHEN ${text} IN ('NaN', 'Infinity', '-Infinity') THEN ${quoted} ELSE ${text} END`;
    case "json":
    case "jsonb":
      // JSON has newlines only between tokens.
      return duck`replace(replace(${text}, chr(10), ' '), chr(13), ' ')`;
    default:
      return quoted;
  }
}

// Each segment samples its own rows, and the coordinator summarizes the sample, as in Greenplum.
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { readText } from "../run/execute.ts";
import type { Row } from "../../base/wire/rows.ts";
import { typeWidth } from "../../planning/optimizer/estimate/estimate.ts";
import { optimize } from "../../planning/optimizer/optimize.ts";
import type { Query, Relation } from "../../base/plan/relation.ts";
import {
  builtInFunction,
  compare,
  constant,
  IdSource,
  isNull,
  reference,
  type Column,
  type Scalar,
} from "../../base/plan/scalar.ts";
import type { ColumnStatistics, Table, TableColumn } from "../../base/plan/table.ts";
import { TYPES } from "../../base/plan/type.ts";
import type { Session } from "../../context/session.ts";
import { segmentsCompute, type Settings } from "../../base/types/index.ts";
import { summarize, type ColumnSample } from "./summarize.ts";

const SAMPLE_ROWS = 30_000;
/** A wide table gets a smaller sample. */
const SAMPLE_VALUES = 600_000;
const MAX_VALUE_BYTES = 256;
/** The same rows give the same statistics, and so the same plans. */
const SEED = 1;

const TEXT_KINDS = ["text", "varchar", "bpchar"];
/** Their values may be of any size, and estimates make no use of them. */
const UNREAD_KINDS = ["bytea", "json", "jsonb", "array", "opaque"];

/** By attnum. Reads past privileges and row security, so the values must not reach the client. */
export function gatherStatistics(
  session: Session,
  table: Table,
  wanted = table.columns,
): Promise<Map<number, ColumnStatistics>> {
  return sampleStatistics(session, { rows: table.rows, columns: wanted }, (columns, percent) => {
    const sample = percent < 100 ? { percent, seed: SEED } : undefined;
    return { kind: "scan", table, alias: table.name, columns, sample, inputs: [] };
  });
}

type Sampled = Readonly<{ rows: number; columns: readonly Pick<TableColumn, "attnum" | "name" | "type">[] }>;
/** Gives about `percent` of the rows, which may be more than 100. */
type Sampler = (columns: readonly Readonly<{ attnum: number; column: Column }>[], percent: number) => Relation;

export async function sampleStatistics(
  session: Session,
  table: Sampled,
  sampler: Sampler,
): Promise<Map<number, ColumnStatistics>> {
  const statistics = new Map<number, ColumnStatistics>();
  if (table.rows === 0 || table.columns.length === 0) return statistics;
  const { query, readers } = sampleQuery(table, sampler, await session.settings());
  const rows = await readText(session, optimize(query, { segments: session.services.cluster.segments, settings: {} }));
  for (const [index, { attnum, type }] of table.columns.entries()) {
    statistics.set(attnum, summarize(readers[index](rows), type, table.rows));
    await yieldToOthers();
    session.current.signal.throwIfAborted();
  }
  return statistics;
}

type SampleReader = (rows: readonly Row[]) => ColumnSample;

function sampleQuery(
  table: Sampled,
  sampler: Sampler,
  settings: Settings,
): Readonly<{ query: Query; readers: SampleReader[] }> {
  const ids = new IdSource();
  const columns = table.columns.map(({ attnum, name, type }) => ({ attnum, column: ids.column(name, type) }));
  const fetched: Scalar[] = [];
  const readers = table.columns.map((column, at) => fetch(column, reference(columns[at].column), fetched, settings));
  const percent = (100 * Math.min(SAMPLE_ROWS, SAMPLE_VALUES / columns.length)) / table.rows;
  const scan = sampler(columns, percent);
  const computed = fetched.map((value) => ({ column: ids.column("sampled", value.type), value }));
  const root: Relation = { kind: "project", keep: [], computed, inputs: [scan] };
  return { query: { root, output: computed.map(({ column }) => column), order: [], nextId: ids.next }, readers };
}

/** Adds to `fetched` what is needed of one column. */
function fetch(
  { type }: Pick<TableColumn, "type">,
  value: Scalar,
  fetched: Scalar[],
  settings: Settings,
): SampleReader {
  const first = fetched.length;
  const cells = (rows: readonly Row[], at: number): string[] =>
    rows.map((row) => row[at]).filter((cell) => cell !== null);
  const mean = (sizes: readonly number[]): number => Math.round(sizes.reduce((a, b) => a + b, 0) / (sizes.length || 1));
  const isText = TEXT_KINDS.includes(type.kind);
  if (!UNREAD_KINDS.includes(type.kind) && (!isText || (type.typmod >= 0 && type.typmod <= MAX_VALUE_BYTES))) {
    fetched.push(value);
    return (rows) => {
      const values = cells(rows, first);
      const width = isText ? mean(values.map((text) => Buffer.byteLength(text))) + 1 : typeWidth(type);
      return { values, unseen: 0, nulls: rows.length - values.length, width };
    };
  }
  const size = sizeOf(value, settings);
  fetched.push(size);
  if (isText) {
    const isShort = compare("<=", size, constant(String(MAX_VALUE_BYTES), TYPES.int4));
    fetched.push({ kind: "case", type, args: [isShort, value, constant(null, type)] });
  }
  return (rows) => {
    const sizes = cells(rows, first).map(Number);
    const values = isText ? cells(rows, first + 1) : [];
    return { values, unseen: sizes.length - values.length, nulls: rows.length - sizes.length, width: mean(sizes) + 1 };
  };
}

/** A value's length in bytes, or a guess where the segments cannot tell. NULL for NULL. */
function sizeOf(value: Scalar, settings: Settings): Scalar {
  const hasLength = [...TEXT_KINDS, "bytea"].includes(value.type.kind);
  const measured: Scalar = hasLength ? value : { kind: "convert", via: "text", type: TYPES.text, args: [value] };
  const size: Scalar = { kind: "call", fn: builtInFunction("octet_length"), type: TYPES.int4, args: [measured] };
  if (segmentsCompute(size, settings) && segmentsCompute(measured, settings)) return size;
  const guess = constant(String(typeWidth(value.type)), TYPES.int4);
  return { kind: "case", type: TYPES.int4, args: [isNull(value), constant(null, TYPES.int4), guess] };
}

// Runs a statement for procedural code, through the same handlers as a client's.
import { unsupported } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { type Row, type Parameter, readRows } from "../../base/wire/rows.ts";
import { noteWrites } from "./own-writes.ts";
import { withChanges, type Run } from "./run.ts";
import { RECORD } from "./values.ts";
import type { Column } from "../../data/catalog/type-names.ts";

/** A statement with its parameters. */
export type Bound = Readonly<{ sql: PgSql; types: readonly number[]; values: readonly Parameter[] }>;

export type Result = Readonly<{
  /** Absent when the statement returns no rows. */
  columns?: readonly Column[];
  batches: AsyncIterable<Row[]>;
  /** The command tag, once `batches` has ended. */
  tag(): string;
}>;

export type Collected = Readonly<{ columns?: readonly Column[]; rows: readonly Row[]; tag: string }>;

/** `real`, `double precision` and arrays of them. */
const FLOAT_TYPES = [700, 701, 1021, 1022];

export function unbound(sql: PgSql): Bound {
  return { sql, types: [], values: [] };
}

export async function startStatement(run: Run, { sql, types, values }: Bound, rowsWanted = Infinity): Promise<Result> {
  await noteWrites(run, sql);
  const prepared = await run.session.prepare(sql, types);
  const { fields } = prepared;
  const columns = fields && (await run.types.columns(fields));
  const settings = fields && (await run.session.settings());
  if (Number(settings?.extra_float_digits) < 1 && fields?.some(({ typeOid }) => FLOAT_TYPES.includes(typeOid))) {
    throw unsupported("reading floats into variables while extra_float_digits is below 1");
  }
  // A routine may change the settings before it reads the text.
  const isAmbiguous = settings && (!settings.datestyle.startsWith("ISO") || settings.intervalstyle === "sql_standard");
  const execution = await withChanges(run, { rowsWanted }, () =>
    prepared.execute(values.slice(0, prepared.parameterTypes.length), fields?.map(() => "text") ?? []),
  );
  async function* batches(): AsyncIterable<Row[]> {
    for await (const messages of execution.rows) {
      const rows = [...readRows(messages)];
      yield isAmbiguous && columns ? await convertRows(run, rows, columns, columns) : rows;
    }
  }
  return { columns, batches: batches(), tag: () => execution.tag() };
}

/** Keeps at most `limit` rows. With `stops`, the statement ends once it has given them, and its tag is not known. */
export async function collect(run: Run, bound: Bound, limit: number, { stops = false } = {}): Promise<Collected> {
  const { columns, batches, tag } = await startStatement(run, bound, stops ? limit : Infinity);
  const rows: Row[] = [];
  for await (const batch of batches) {
    for (const row of batch) if (rows.length < limit) rows.push(row);
    if (stops && rows.length >= limit) return { columns, rows, tag: `SELECT ${limit}` };
  }
  return { columns, rows, tag: tag() };
}

export function countOf(tag: string): number {
  return Number(/ (\d+)$/.exec(tag)?.[1] ?? 0);
}

/** Casts each cell on the host, and gives it as text that does not depend on the settings. */
export async function convertRows(
  run: Run,
  rows: readonly Row[],
  from: readonly Column[],
  to: readonly Column[],
): Promise<Row[]> {
  if (rows.length === 0 || from.length === 0) return [...rows];
  const items = from.map(({ type }, at) => {
    const cell = pg`pg_catalog.unnest($${at + 1}::pg_catalog.text[])`;
    return type.oid === RECORD.oid ? cell : pg`pg_damson.variable_text(${cell}::${type.sql}::${to[at].type.sql})`;
  });
  const arrays = from.map((_, at) => rows.map((row) => row[at]));
  return [...(await run.session.host.query(pg`SELECT ${items}`, arrays)).rows];
}

// Unique keys. There are no indexes, so a key is checked by a query.
import type { Added } from "../../data/storage/writes.ts";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import { describeTable } from "../../data/catalog/tables.ts";
import type { Row } from "../../base/wire/rows.ts";
import type { Relation } from "../../base/plan/relation.ts";
import {
  builtInFunction,
  compare,
  constant,
  IdSource,
  isNull,
  not,
  reference,
  type Column,
  type Scalar,
} from "../../base/plan/scalar.ts";
import { SYSTEM_ATTNUM, type Table } from "../../base/plan/table.ts";
import { TYPES } from "../../base/plan/type.ts";
import type { Session, WithServices } from "../../context/session.ts";
import { compareValues } from "../../base/types/index.ts";
import { checkComputedKeys } from "./computed-keys.ts";
import { findRow, scanTable } from "../query/scans.ts";
import { SMALL_WRITE_ROWS, type ChangedRow, type TableAccess } from "../../context/storage.ts";
import type { WithHost } from "../../context/host/host.ts";
import type { NewStripe } from "../../data/manifest/stripes.ts";
import { uniqueKeyName } from "../../data/catalog/constraints.ts";

/** The kinds whose stripe ranges are spelled as PostgreSQL spells the values. */
const CANONICAL_RANGES = new Set(["int2", "int4", "int8"]);

/** Where one of two equal keys must be: in these stripes, or among these values of the key's columns. */
type Among = Readonly<{ stripes: readonly Pick<NewStripe, "id" | "ranges">[] } | { values: readonly Row[] }>;

/** Fails if what was added, and is in the manifest already, repeats a unique key. */
export async function checkAdded(session: Session, table: Table, { stripes, rows, withOwnKeys }: Added): Promise<void> {
  const leaves = [...new Set([...stripes, ...rows].map(({ leaf }) => leaf))];
  if (leaves.length === 0) return;
  const buffers = [...new Set(rows.map(({ leaf }) => leaf))].map((leaf) => ({ id: -leaf, leaf, ranges: {} }));
  const all = [...stripes, ...buffers];
  for (const key of table.uniqueKeys) {
    const isFew = stripes.length === 0 && rows.length <= SMALL_WRITE_ROWS;
    const among = isFew ? { values: keysOf(table, key, rows) } : { stripes: all };
    await checkKey(session, { table, partitions: table.partitioning && leaves }, key, among);
  }
  for (const oid of withOwnKeys.filter((leaf) => leaves.includes(leaf))) {
    const leaf = await describeTable(session, oid);
    // The ranges name columns by the parent's attnums.
    const own = all.filter((stripe) => stripe.leaf === oid).map(({ id }) => ({ id, ranges: {} }));
    const isWhole = oid === table.oid;
    for (const key of isWhole ? [] : leaf.uniqueKeys) await checkKey(session, { table: leaf }, key, { stripes: own });
    const few =
      isWhole && stripes.length === 0 && rows.length <= SMALL_WRITE_ROWS ? rows.map(({ values }) => values) : undefined;
    if (leaf.hasComputedKeys) await checkComputedKeys(session, leaf, { stripes: own.map(({ id }) => id), rows: few });
  }
}

async function checkKey(session: Session, access: TableAccess, key: readonly number[], among: Among): Promise<void> {
  const values = await findDuplicate(session, access, key, among);
  if (values) throw await violation(session, access.table, key, values);
}

/** Fails if one of the rows has a key that is in the table now, whatever the session's snapshot shows. */
export async function checkLatest(
  session: WithHost & WithServices,
  table: Table,
  rows: readonly ChangedRow[],
): Promise<void> {
  for (const key of table.uniqueKeys) {
    const ids = new IdSource();
    const scan = scanTable({ table }, ids);
    const stored = key.map((attnum) => scan.columns.get(attnum)!);
    const columns = stored.map(({ name, type }) => ids.column(name, type));
    const constants = keysOf(table, key, rows).map((row) => row.map((value, at) => constant(value, columns[at].type)));
    const on = stored.map((column, at) => compare("=", reference(column), reference(columns[at])));
    const given: Relation = { kind: "values", columns, rows: constants, inputs: [] };
    const taken: Relation = { kind: "join", type: "semi", on, inputs: [scan.relation, given] };
    const values = await session.services.withSession(session.database, async (other) => {
      // It would otherwise queue behind an ALTER that waits for this very session.
      await other.host.query(pg`SET LOCAL lock_timeout = '1s'`);
      return findRow(other, taken, stored, ids);
    });
    if (values) throw await violation(session, table, key, values);
  }
}

export function keysOf(table: Table, key: readonly number[], rows: readonly ChangedRow[]): Row[] {
  const places = key.map((attnum) => table.columns.findIndex((column) => column.attnum === attnum));
  return rows.map(({ values }) => places.map((at) => values[at]));
}

async function violation(session: WithHost, table: Table, key: readonly number[], values: Row): Promise<SqlError> {
  const { oid, schema, name } = table;
  const constraint = await uniqueKeyName(session, oid, key);
  const shown = await describeKey(session, table, key, values);
  return new SqlError(SQLSTATE.uniqueViolation, `duplicate key value violates unique constraint "${constraint}"`, {
    detail: shown && `Key ${shown} already exists.`,
    schema,
    table: name,
    constraint,
  });
}

/** As `(a, b)=(1, 2)`, or undefined if the role may not read those columns. */
export async function describeKey(
  session: WithHost,
  table: Table,
  key: readonly number[],
  values: Row,
): Promise<string | undefined> {
  const { rows } = await session.host.query(
    pg`SELECT pg_catalog.bool_and(pg_catalog.has_column_privilege($1::pg_catalog.oid, attnum, 'SELECT'))
       AND NOT pg_catalog.row_security_active($1::pg_catalog.oid),
       pg_catalog.string_agg(pg_catalog.quote_ident(name), ', ')
     FROM ROWS FROM (pg_catalog.unnest($2::pg_catalog.int2[]), pg_catalog.unnest($3::pg_catalog.text[])) k (attnum, name)`,
    [table.oid, key, key.map((attnum) => table.columns.find((column) => column.attnum === attnum)!.name)],
  );
  const [[mayRead, names]] = rows;
  return mayRead === "t" ? `(${names})=(${values.join(", ")})` : undefined;
}

/** A key that two rows have. */
export async function findDuplicate(
  session: Session,
  access: TableAccess,
  key: readonly number[],
  where?: Among,
): Promise<Row | undefined> {
  const among = where && "stripes" in where ? where.stripes : undefined;
  const values = where && "values" in where ? where.values.filter((row) => !row.includes(null)) : undefined;
  if (values?.length === 0) return undefined;
  const ids = new IdSource();
  const scanKeys = (stripe?: Column): { keys: Column[]; relation: Relation } => {
    // The optimizer must not take for granted what is being tested.
    const unproven = { ...access, table: { ...access.table, uniqueKeys: [] } };
    const scan = scanTable(unproven, ids, new Map(stripe ? [[SYSTEM_ATTNUM.stripe, stripe]] : []));
    const keys = key.map((attnum) => scan.columns.get(attnum)!);
    const conditions = keys.flatMap((column, index) => [
      not(isNull(reference(column))),
      ...withinRanges(column, key[index], among ?? []),
      ...(values
        ? [
            isAnyOf(
              column,
              values.map((row) => row[index]!),
            ),
          ]
        : []),
    ]);
    if (stripe)
      conditions.push(
        isAnyOf(
          stripe,
          among!.map(({ id }) => String(id)),
        ),
      );
    return { keys, relation: { kind: "filter", conditions, inputs: [scan.relation] } };
  };

  const stored = scanKeys();
  let candidates = stored.relation;
  if (among && access.table.rows > 0 && !key.every((attnum) => isOneValue(attnum, among))) {
    const fresh = scanKeys(ids.column("stripe", TYPES.int8));
    const on = stored.keys.map((column, index) => compare("=", reference(column), reference(fresh.keys[index])));
    candidates = { kind: "join", type: "semi", on, inputs: [candidates, fresh.relation] };
  }
  const count = ids.column("count", TYPES.int8);
  const fn = { ...builtInFunction("count"), strict: false };
  const calls = [{ column: count, fn, args: [], distinct: false, order: [] }];
  const keys = [...new Set(stored.keys)];
  const groups: Relation = { kind: "aggregate", phase: "single", keys, calls, inputs: [candidates] };
  const repeated = compare(">", reference(count), constant("1", TYPES.int8));
  return findRow(session, { kind: "filter", conditions: [repeated], inputs: [groups] }, stored.keys, ids);
}

export function isAnyOf(column: Column, values: readonly string[]): Scalar {
  const constants = [...new Set(values)].map((value) => constant(value, column.type));
  if (constants.length === 1) return compare("=", reference(column), constants[0]);
  return { kind: "in", type: TYPES.bool, args: [reference(column), ...constants] };
}

function isOneValue(attnum: number, stripes: readonly Pick<NewStripe, "ranges">[]): boolean {
  const limits = stripes.flatMap(({ ranges }) => ranges[`a${attnum}`] ?? [undefined]);
  return limits.every((limit) => limit !== undefined && limit === limits[0]);
}

/** Lets the scan skip the stripes, and for a single key the segments, that cannot hold a new value. */
function withinRanges(column: Column, attnum: number, stripes: readonly Pick<NewStripe, "ranges">[]): Scalar[] {
  const { type } = column;
  const ranges = stripes.map((stripe) => stripe.ranges[`a${attnum}`]);
  if (!CANONICAL_RANGES.has(type.kind) || ranges.length === 0 || ranges.some((range) => !range)) return [];
  const limits = ranges.flat().sort((a, b) => compareValues(type, a, b)!);
  const [low, high] = [limits[0], limits.at(-1)!];
  const bound = (op: "=" | ">=" | "<=", value: string): Scalar => compare(op, reference(column), constant(value, type));
  return low === high ? [bound("=", low)] : [bound(">=", low), bound("<=", high)];
}

// Unique keys. There are no indexes, so a key is checked by a query.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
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
import type { Session } from "../../context/session.ts";
import { compareValues } from "../../base/types/index.ts";
import { findRow, scanTable } from "../query/scans.ts";
import type { TableAccess } from "../../context/storage.ts";
import type { NewStripe } from "../../data/manifest/stripes.ts";
import { withMoreKeys, uniqueKeyName } from "../../data/catalog/constraints.ts";

/** The kinds whose stripe ranges are spelled as PostgreSQL spells the values. */
const CANONICAL_RANGES = new Set(["int2", "int4", "int8"]);

/** Fails if the stripes, which are in the manifest already, repeat a unique key. */
export async function checkNewStripes(session: Session, table: Table, added: readonly NewStripe[]): Promise<void> {
  const stripes = added.filter(({ isKeyed }) => isKeyed);
  if (stripes.length === 0) return;
  const leaves = [...new Set(stripes.map(({ leaf }) => leaf))];
  const partitions = table.partitioning ? leaves : undefined;
  for (const key of table.uniqueKeys) await checkKey(session, { table, partitions }, key, stripes);
  if (!partitions) return;
  const withOwnKeys = await withMoreKeys(session, leaves, table.uniqueKeys.length);
  for (const oid of withOwnKeys) {
    const leaf = await describeTable(session, oid);
    // The ranges name columns by the parent's attnums.
    const own = stripes.filter((stripe) => stripe.leaf === leaf.oid).map((stripe) => ({ ...stripe, ranges: {} }));
    for (const key of leaf.uniqueKeys) await checkKey(session, { table: leaf }, key, own);
  }
}

async function checkKey(
  session: Session,
  access: TableAccess,
  key: readonly number[],
  stripes: readonly NewStripe[],
): Promise<void> {
  const values = await findDuplicate(session, access, key, stripes);
  if (!values) return;
  const { oid, schema, name } = access.table;
  const constraint = await uniqueKeyName(session, oid, key);
  const shown = await describeKey(session, access.table, key, values);
  throw new SqlError(SQLSTATE.uniqueViolation, `duplicate key value violates unique constraint "${constraint}"`, {
    detail: shown && `Key ${shown} already exists.`,
    schema,
    table: name,
    constraint,
  });
}

/** As `(a, b)=(1, 2)`, or undefined if the role may not read those columns. */
export async function describeKey(
  session: Session,
  table: Table,
  key: readonly number[],
  values: Row,
): Promise<string | undefined> {
  const { rows } = await session.host.query(
    `SELECT pg_catalog.bool_and(pg_catalog.has_column_privilege($1::pg_catalog.oid, attnum, 'SELECT'))
       AND NOT pg_catalog.row_security_active($1::pg_catalog.oid),
       pg_catalog.string_agg(pg_catalog.quote_ident(name), ', ')
     FROM ROWS FROM (pg_catalog.unnest($2::pg_catalog.int2[]), pg_catalog.unnest($3::pg_catalog.text[])) k (attnum, name)`,
    [table.oid, key, key.map((attnum) => table.columns.find((column) => column.attnum === attnum)!.name)],
  );
  const [[mayRead, names]] = rows;
  return mayRead === "t" ? `(${names})=(${values.join(", ")})` : undefined;
}

/** A key that two rows have. With `among`, one of the two must be in those stripes. */
export async function findDuplicate(
  session: Session,
  access: TableAccess,
  key: readonly number[],
  among?: readonly NewStripe[],
): Promise<Row | undefined> {
  const ids = new IdSource();
  const scanKeys = (stripe?: Column): { keys: Column[]; relation: Relation } => {
    // The optimizer must not take for granted what is being tested.
    const unproven = { ...access, table: { ...access.table, uniqueKeys: [] } };
    const scan = scanTable(unproven, ids, new Map(stripe ? [[SYSTEM_ATTNUM.stripe, stripe]] : []));
    const keys = key.map((attnum) => scan.columns.get(attnum)!);
    const conditions = keys.flatMap((column, index) => [
      not(isNull(reference(column))),
      ...withinRanges(column, key[index], among ?? []),
    ]);
    if (stripe) {
      const stripeIds = among!.map(({ id }) => constant(String(id), TYPES.int8));
      conditions.push({ kind: "in", type: TYPES.bool, args: [reference(stripe), ...stripeIds] });
    }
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

function isOneValue(attnum: number, stripes: readonly NewStripe[]): boolean {
  const limits = stripes.flatMap(({ ranges }) => ranges[`a${attnum}`] ?? [undefined]);
  return limits.every((limit) => limit !== undefined && limit === limits[0]);
}

/** Lets the scan skip the stripes, and for a single key the segments, that cannot hold a new value. */
function withinRanges(column: Column, attnum: number, stripes: readonly NewStripe[]): Scalar[] {
  const { type } = column;
  const ranges = stripes.map((stripe) => stripe.ranges[`a${attnum}`]);
  if (!CANONICAL_RANGES.has(type.kind) || ranges.length === 0 || ranges.some((range) => !range)) return [];
  const limits = ranges.flat().sort((a, b) => compareValues(type, a, b)!);
  const [low, high] = [limits[0], limits.at(-1)!];
  const bound = (op: "=" | ">=" | "<=", value: string): Scalar => compare(op, reference(column), constant(value, type));
  return low === high ? [bound("=", low)] : [bound(">=", low), bound("<=", high)];
}

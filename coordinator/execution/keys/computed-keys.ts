// Unique keys that are partial, on expressions, or whose NULLs match. Their writers take turns, and each checks afterwards.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import type { Relation } from "../../base/plan/relation.ts";
import { compare, constant, isNull, not, reference, type Column, type Scalar } from "../../base/plan/scalar.ts";
import { SYSTEM_ATTNUM, type Table } from "../../base/plan/table.ts";
import { TYPES } from "../../base/plan/type.ts";
import type { Row } from "../../base/wire/rows.ts";
import type { WithHost } from "../../context/host/host.ts";
import type { Session } from "../../context/session.ts";
import { isComputed, type UniqueKey } from "../../data/catalog/relations.ts";
import { aggregate, aggregateCall, bigint, filter, join } from "../../base/plan/build.ts";
import { Projection } from "../../planning/translate/build.ts";
import { StatementCatalog } from "../../planning/translate/catalog.ts";
import { Scope } from "../../planning/translate/scope.ts";
import { translateUntilSettled } from "../../planning/translate/translate.ts";
import { indexedParts, keyValues, loadKeys } from "../../planning/translate/write/keys.ts";
import { planQuery } from "../query/run.ts";
import { scanTable } from "../query/scans.ts";
import { readText } from "../run/execute.ts";

/** The stripes that hold the new rows, and if those are few, the rows themselves in the order of the table's columns. */
export type Fresh = Readonly<{ stripes: readonly number[]; rows?: readonly Row[] }>;

/** `shown` is as `(lower(mail))=(a)`, if the role may read the table. */
export type Repeat = Readonly<{ name: string; shown?: string }>;

/** Looks at the given index, or else at all of the table's computed keys. */
export async function findRepeat(
  session: Session,
  table: Table,
  only: Readonly<{ index?: number; fresh?: Fresh }>,
): Promise<Repeat | undefined> {
  // The optimizer must not take for granted what is being tested.
  const unproven = { ...table, uniqueKeys: [] };
  const catalog = new StatementCatalog(session, new Map([[table.oid, unproven]]));
  await catalog.loadCommonTypes();
  await catalog.loadRelations([table.oid]);
  const keys = catalog
    .relation(table.oid)
    .uniqueKeys.filter((key) => isComputed(key) && key.index === (only.index ?? key.index));
  await loadKeys(keys, catalog);
  for (const key of keys) {
    const query = await translateUntilSettled(session, { catalog }, (translation) => ({
      ...repeatedKeys(unproven, key, only.fresh, new Scope(translation)),
      order: [],
    }));
    const [values] = await readText(session, await planQuery(session, query));
    if (values) return { name: key.name, shown: await describe(session, table, key, values) };
  }
  return undefined;
}

export async function checkComputedKeys(session: Session, table: Table, fresh: Fresh): Promise<void> {
  const repeat = await findRepeat(session, table, { fresh });
  if (!repeat) return;
  throw new SqlError(SQLSTATE.uniqueViolation, `duplicate key value violates unique constraint "${repeat.name}"`, {
    detail: repeat.shown && `Key ${repeat.shown} already exists.`,
    schema: table.schema,
    table: table.name,
    constraint: repeat.name,
  });
}

function repeatedKeys(
  table: Table,
  key: UniqueKey,
  fresh: Fresh | undefined,
  scope: Scope,
): { relation: Relation; output: Column[] } {
  const { ids } = scope.translation;
  const keysIn = (stripes?: readonly number[]): { relation: Relation; output: Column[] } => {
    const stripe = scope.column("stripe", TYPES.int8);
    const scan = scanTable({ table }, ids, new Map(stripes ? [[SYSTEM_ATTNUM.stripe, stripe]] : []));
    const row = new Map([...scan.columns].map(([attnum, column]) => [attnum, reference(column)]));
    const values = keyValues(key, row, scope);
    const conditions = [
      ...(stripes ? [isAmong(reference(stripe), stripes.map(bigint))] : []),
      ...(fresh?.rows ? narrowing(table, key, row, fresh.rows) : []),
      ...(values.predicate ? [values.predicate] : []),
    ];
    const projection = new Projection(filter(scan.relation, conditions), ids);
    const output = indexedParts(values).map((part) => projection.newColumn(part, "key"));
    const present = key.nullsMatch ? [] : output.map((column) => not(isNull(reference(column))));
    return { relation: filter(projection.extended(), present), output };
  };
  const { relation: stored, output } = keysIn();
  const added = fresh && keysIn(fresh.stripes);
  const on = output.map((column, at) =>
    compare(key.nullsMatch ? "notDistinct" : "=", reference(column), reference((added?.output ?? output)[at])),
  );
  const candidates = added ? join("semi", stored, added.relation, on) : stored;
  const count = aggregateCall(scope.translation.ids, "count", [], TYPES.int8);
  const repeated = filter(aggregate(candidates, output, [count]), [compare(">", reference(count.column), bigint(1))]);
  return { relation: { kind: "limit", phase: "single", order: [], count: 1, offset: 0, inputs: [repeated] }, output };
}

/** The key's plain columns let a scan skip the segments and stripes that cannot hold a new value. */
function narrowing(table: Table, key: UniqueKey, row: ReadonlyMap<number, Scalar>, rows: readonly Row[]): Scalar[] {
  return table.columns.flatMap(({ attnum, type }, at) => {
    const values = [...new Set(rows.map((cells) => cells[at]))];
    if (!key.attnums.includes(attnum) || values.includes(null)) return [];
    return [
      isAmong(
        row.get(attnum)!,
        values.map((value) => constant(value, type)),
      ),
    ];
  });
}

function isAmong(value: Scalar, list: readonly Scalar[]): Scalar {
  return list.length === 1 ? compare("=", value, list[0]) : { kind: "in", type: TYPES.bool, args: [value, ...list] };
}

async function describe({ host }: WithHost, table: Table, key: UniqueKey, values: Row): Promise<string | undefined> {
  const { rows } = await host.query(
    pg`SELECT pg_catalog.pg_get_indexdef($2, place, true) FROM pg_catalog.generate_series(1, $3::pg_catalog.int4) place
     WHERE pg_catalog.has_table_privilege($1::pg_catalog.oid, 'SELECT') AND NOT pg_catalog.row_security_active($1::pg_catalog.oid)`,
    [table.oid, key.index, key.attnums.length],
  );
  return rows.length === 0 ? undefined : `(${rows.join(", ")})=(${values.map((value) => value ?? "null").join(", ")})`;
}

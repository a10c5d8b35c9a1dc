// What a build side's keys say about whole stripes, partitions and foreign row groups: their range, or all few of them.
import { duck, type DuckSql } from "../../../proto/sql.ts";
import { MOST_LISTED_ROWS } from "../../../proto/anser.ts";
import type { Dispatcher } from "../dispatch/dispatcher.ts";
import { spoolInput, type Spool } from "../dispatch/input.ts";
import { render, valueOf } from "../dispatch/sql/select.ts";
import { compare, constant, FALSE, reference, type Column, type Scalar } from "../../base/plan/scalar.ts";
import { TYPES, type PgType, type TypeKind } from "../../base/plan/type.ts";
import { canonicalText, compareValues, engineType, type Value } from "../../base/types/index.ts";
import { readSpool } from "./publish.ts";

const MOST_VALUES = 100;
const INTEGERS: readonly TypeKind[] = ["int2", "int4", "int8"];
const ORDERED: readonly TypeKind[] = [...INTEGERS, "numeric", "date", "timestamp", "timestamptz"];
const LISTED: readonly TypeKind[] = [...ORDERED, "text", "varchar", "uuid", "bool"];
/** Forms that DuckDB orders as PostgreSQL orders their values. */
const ORDERED_FORM = /^((SMALL|BIG)INT|INTEGER|DECIMAL|DATE|TIMESTAMP)/;

/** As canonical text. NULL keys match nothing, and are left out. */
export type KeySummary = Readonly<{ type: PgType; range?: readonly [string, string]; values?: readonly string[] }>;

/** Whether the build key's values can be compared with the probe key as they are. */
export function canSummarize(build: Column, probe: Column): boolean {
  const [mine, theirs] = [build.type, probe.type];
  if (INTEGERS.includes(mine.kind) && INTEGERS.includes(theirs.kind)) return true;
  return mine.oid === theirs.oid && LISTED.includes(mine.kind) && !mine.collation && !theirs.collation;
}

export async function summarize(dispatcher: Dispatcher, build: Spool, key: Column): Promise<KeySummary> {
  const { select } = spoolInput(build);
  const { sql, form } = valueOf(select, key.id);
  const text = (of: DuckSql): DuckSql => canonicalText({ sql: of, form } satisfies Value);
  const isOrdered = ORDERED.includes(key.type.kind) && ORDERED_FORM.test(engineType(form));
  const isSmall = build.rows <= MOST_LISTED_ROWS;
  if (!isOrdered && !isSmall) return { type: key.type };
  const items = {
    low: isOrdered ? text(duck`min(${sql})`) : duck`NULL`,
    high: isOrdered ? text(duck`max(${sql})`) : duck`NULL`,
    listed: isSmall ? duck`to_json(coalesce(list(DISTINCT ${text(sql)})[:${MOST_VALUES + 1}], []))` : duck`NULL`,
  };
  const named = Object.entries(items).map(([name, item]) => duck`${item} AS ${duck.identifier(name)}`);
  const results = await readSpool(dispatcher, build, {
    sql: render({ ...select, where: [duck`${sql} IS NOT NULL`] }, named),
    columns: Object.keys(items).map((name) => ({ name, type: "VARCHAR" })),
    sink: { kind: "rows" },
  });
  const parts = results.map(({ rows }) => rows![0]);
  const values = [...new Set(parts.flatMap(([, , listed]) => JSON.parse(listed ?? "[]") as string[]))];
  const limits = parts.flatMap(([low, high]) => (low === null ? [] : [low, high!]));
  const isComparable = limits.length > 0 && limits.every((limit) => compareValues(key.type, limit, limit) === 0);
  if (isComparable) limits.sort((a, b) => compareValues(key.type, a, b)!);
  return {
    type: key.type,
    range: isComparable ? [limits[0], limits.at(-1)!] : undefined,
    values: isSmall && values.length <= MOST_VALUES ? values : undefined,
  };
}

/** Conditions that every probe row with a partner meets. */
export function conditionsOn(probe: Column, { type, range, values }: KeySummary): Scalar[] {
  const key = reference(probe);
  if (values?.length === 0) return [FALSE];
  if (values) return [{ kind: "in", type: TYPES.bool, args: [key, ...values.map((value) => constant(value, type))] }];
  return range ? [compare(">=", key, constant(range[0], type)), compare("<=", key, constant(range[1], type))] : [];
}

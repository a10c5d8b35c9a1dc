// A recursive query whose step needs the host. The host then runs the whole loop, over rows that it gets once.
import { unsupported } from "../../../../proto/errors.ts";
import { duck, pg, type PgSql } from "../../../../proto/sql.ts";
import { outputOf, type Relation } from "../../../base/plan/relation.ts";
import type { Column } from "../../../base/plan/scalar.ts";
import { comparisonKey, segmentsCompare, storedForm } from "../../../base/types/index.ts";
import { carryTogether } from "./carry.ts";
import type { Isolation } from "./isolation.ts";
import { hostStep } from "./operators.ts";
import { fromItem, isRenderable, namesOf, relationSql } from "../../../base/host-sql/relation-sql.ts";
import { typeLabel } from "../../../base/host-sql/scalar-sql.ts";

type Recursion = Extract<Relation, { kind: "recursiveUnion" }>;

/** The engine's recursion tells duplicates by their stored form, in which 1.0 and 1.00 differ. */
function duplicatesObstacle(columns: readonly Column[], isolation: Isolation): string | undefined {
  const loose = columns.find(
    ({ type }) => segmentsCompare(type) && comparisonKey({ sql: duck`x`, form: storedForm(type) }).text !== "x",
  );
  return loose ? `recursive UNION over ${typeLabel(loose.type)}` : isolation.comparisonObstacle(columns);
}

export function isolateRecursion(
  recursion: Recursion,
  isolation: Isolation,
  isolate: (part: Relation) => Relation,
): Relation {
  const { cte, all, columns, inputColumns, inputs, rowsWanted } = recursion;
  const repeats = (part: Relation): boolean =>
    (part.kind === "cteScan" && part.cte === cte) || part.inputs.some(repeats);
  const hostWork = (part: Relation): string | undefined =>
    !repeats(part) ? undefined : part.kind === "host" ? part.reason : part.inputs.map(hostWork).find(Boolean);
  const isolated = inputs.map(isolate);
  const reason = hostWork(isolated[1]) ?? (all ? undefined : duplicatesObstacle(columns, isolation));
  if (!reason) return { ...recursion, inputs: isolated };

  const fixedParts = (part: Relation): Relation[] => (repeats(part) ? part.inputs.flatMap(fixedParts) : [part]);
  const fixed = inputs.flatMap(fixedParts);
  const ready = fixed.map(isolate);
  const carried = carryTogether(ready, isolation.ids);
  const sqlOf = (part: Relation): PgSql => {
    const at = fixed.indexOf(part);
    if (at >= 0)
      return pg`SELECT ${namesOf(outputOf(part))} FROM ${fromItem(carried.queries[at], pg`fixed`, outputOf(ready[at]))}`;
    if (part.kind === "cteScan") return pg`SELECT ${namesOf(part.columns.map(({ source }) => source))} FROM loop`;
    if (!isRenderable(part)) throw unsupported(`this form of recursive query with the ${reason}`);
    return relationSql(part, part.inputs.map(itemOf));
  };
  const itemOf = (part: Relation, at: number): PgSql => fromItem(sqlOf(part), pg`t${at}`, outputOf(part));
  const [first, step] = inputs.map((input, at) => pg`SELECT ${namesOf(inputColumns[at])} FROM ${itemOf(input, 0)}`);
  const loop = pg`loop (${namesOf(columns)}) AS (${first} UNION ${all ? "ALL " : ""}${step})`;
  const sql = pg`(WITH RECURSIVE ${loop} TABLE loop LIMIT ${rowsWanted ?? "ALL"})`;
  return hostStep("whole", carried.relation, pg`SELECT * FROM ${sql} looped`, carried.columns, columns, {
    reason,
    volatile: true,
  });
}

import { outputOf, type Relation } from "../../../../base/plan/relation.ts";
import {
  and,
  conjunctsOf,
  isNull,
  not,
  reference,
  type Column,
  type Scalar,
  type WindowCall,
} from "../../../../base/plan/scalar.ts";
import { plainColumn } from "../../memo/equivalences.ts";
import type { RelationOf } from "../../../../base/plan/build.ts";
import { mayFail, mentionsOnly, partition, substitute } from "../expressions.ts";
import { hasEffects } from "../properties.ts";
import type { Context } from "../rules.ts";
import { outputIds, ownScalars } from "../traverse.ts";

type Scan = RelationOf<"scan">;

const WINDOWED = new Set(["count", "sum", "avg", "min", "max"]);
const WHOLE_PARTITION = {
  unit: "range",
  start: { kind: "unboundedPreceding" },
  end: { kind: "unboundedFollowing" },
} as const;

/**
 * Reads a table once, where the outer query and its subquery would each read it.
 *
 *   FROM t WHERE x > (SELECT avg(x) FROM t AS u WHERE u.k = t.k)
 *     =>   FROM (SELECT *, avg(x) FILTER (WHERE k IS NOT NULL) OVER (PARTITION BY k) AS a FROM t) WHERE x > a
 *
 * The window sits right on the scan, so that it sees the rows that the outer query's conditions drop.
 */
export function asWindow(left: Relation, aggregate: RelationOf<"aggregate">, context: Context): Relation | undefined {
  let [source] = aggregate.inputs;
  const conditions: Scalar[] = [];
  for (
    ;
    source.kind === "filter" || (source.kind === "project" && source.computed.length === 0);
    source = source.inputs[0]
  ) {
    if (source.kind === "filter") conditions.push(...source.conditions.flatMap(conjunctsOf));
  }
  if (source.kind !== "scan" || source.sample || hasEffects(aggregate)) return undefined;
  const inner = source;
  const [local, correlated] = partition(conditions, (condition) => mentionsOnly(condition, outputIds(inner)));
  const isPlain =
    aggregate.calls.length > 0 &&
    aggregate.calls.every(
      ({ fn, distinct, order }) =>
        fn.schema === "pg_catalog" && WINDOWED.has(fn.name) && !fn.isSuspect && !distinct && order.length === 0,
    ) &&
    [...ownScalars(aggregate), ...local].every((scalar) => mentionsOnly(scalar, outputIds(inner)) && !mayFail(scalar));
  if (!isPlain || correlated.length === 0) return undefined;

  /** Only through operators that never pad the scan's rows. */
  const visit = (relation: Relation): Relation | undefined => {
    if (relation.kind === "scan") {
      const keys = sharedKeys(relation, inner, correlated);
      const isChosen = keys && context.choose("SubqueryToWindow", aggregate.calls[0].column.id);
      return isChosen ? windowOver(relation, inner, { aggregate, keys, local }) : undefined;
    }
    const isJoin = relation.kind === "join" && relation.type !== "right" && relation.type !== "full";
    if (!isJoin && relation.kind !== "filter" && relation.kind !== "project") return undefined;
    for (const index of relation.kind === "join" && relation.type === "inner" ? [0, 1] : [0]) {
      const input = visit(relation.inputs[index]);
      if (!input) continue;
      const inputs = relation.inputs.with(index, input);
      return relation.kind === "project" ? { ...relation, keep: outputOf(input), inputs } : { ...relation, inputs };
    }
    return undefined;
  };
  return visit(left);
}

/** The outer scan's columns, if each condition equates one with the same column of the inner scan. */
function sharedKeys(outer: Scan, inner: Scan, conditions: readonly Scalar[]): Column[] | undefined {
  if (outer.table.oid !== inner.table.oid || outer.table.asOf !== inner.table.asOf || outer.sample) return undefined;
  const keys = conditions.map((condition) => {
    if (condition.kind !== "compare" || condition.op !== "=") return undefined;
    const ids = condition.args.map((arg) => (arg.type.collation ? undefined : plainColumn(arg)?.id));
    const [own, other] = [outer, inner].map(({ columns }) => columns.find(({ column }) => ids.includes(column.id)));
    return own && own.attnum === other?.attnum ? own.column : undefined;
  });
  return keys.every((key) => key !== undefined) ? keys : undefined;
}

function windowOver(
  outer: Scan,
  inner: Scan,
  {
    aggregate,
    keys,
    local,
  }: Readonly<{ aggregate: RelationOf<"aggregate">; keys: readonly Column[]; local: readonly Scalar[] }>,
): Relation {
  const ownFor = (attnum: number): Column | undefined => outer.columns.find((item) => item.attnum === attnum)?.column;
  const values = new Map(inner.columns.map(({ column, attnum }) => [column.id, reference(ownFor(attnum) ?? column)]));
  const columns = [...outer.columns, ...inner.columns.filter(({ attnum }) => !ownFor(attnum))];
  const required = [...keys.map((key) => not(isNull(reference(key)))), ...local];
  const calls = aggregate.calls.map(({ column, fn, args, filter }): WindowCall => ({
    column,
    fn,
    args: args.map((arg) => substitute(arg, values)),
    filter: substitute(and(filter ? [...required, filter] : required), values),
    frame: WHOLE_PARTITION,
  }));
  return { kind: "window", partition: keys, order: [], calls, inputs: [{ ...outer, columns }] };
}

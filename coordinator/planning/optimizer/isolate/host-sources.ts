// Work on the host's own rows stays in the host, where a wrapper such as postgres_fdw can push it further down.
import { pg } from "../../../../proto/sql.ts";
import { outputOf, type Relation } from "../../../base/plan/relation.ts";
import { isVolatile, type Scalar } from "../../../base/plan/scalar.ts";
import { columnsOf, hostSource, type HostOperator } from "./operators.ts";
import {
  fromItem,
  isRenderable,
  relationSql,
  scalarsOf,
  type Renderable,
} from "../../../base/host-sql/relation-sql.ts";

type Join = Extract<Relation, { kind: "join" }>;

const DEFAULT_ROWS = 1000;
const SELECTIVITY = 0.25;

function isSource(relation: Relation): relation is HostOperator {
  return relation.kind === "host" && relation.mode === "source";
}

/** The operator and its inputs as one host query, if all the inputs are host queries. */
export function mergeIntoSource(relation: Relation): Relation | undefined {
  const { inputs } = relation;
  if (!isRenderable(relation) || !inputs.every(isSource)) return undefined;
  const from = inputs.map(({ sql, columns }, at) => fromItem(sql, pg`t${at}`, columns));
  return hostSource(relationSql(relation, from), outputOf(relation), {
    reason: [...new Set(inputs.flatMap(({ reason }) => reason.split("; ")))].join("; "),
    volatile: inputs.some(({ volatile }) => volatile) || scalarsOf(relation).some(isVolatile),
    rows: Math.max(1, estimateRows(relation, Math.max(...inputs.map(({ rows }) => rows ?? DEFAULT_ROWS)))),
  });
}

function estimateRows(relation: Renderable, input: number): number {
  if (relation.kind === "filter") return input * SELECTIVITY;
  if (relation.kind === "aggregate") return relation.keys.length > 0 ? input * SELECTIVITY : 1;
  return relation.kind === "limit" ? Math.min(input, relation.count ?? input) : input;
}

/** In `(distributed JOIN remote1) JOIN remote2`, joins the remote tables first if a condition links them. */
export function joinSourcesFirst(join: Join): Relation | undefined {
  if (join.type !== "inner") return undefined;
  for (const [source, other] of [join.inputs, join.inputs.toReversed()]) {
    const merged = isSource(source) && absorb(other, source, join.on);
    if (merged)
      return merged.left.length > 0
        ? { kind: "filter", conditions: merged.left, inputs: [merged.relation] }
        : merged.relation;
  }
  return undefined;
}

function absorb(
  tree: Relation,
  source: HostOperator,
  on: readonly Scalar[],
): { relation: Relation; left: Scalar[] } | undefined {
  if (isSource(tree)) {
    const own = new Set([...tree.columns, ...source.columns].map(({ id }) => id));
    const linking = on.filter((condition) => columnsOf([condition]).every(({ id }) => own.has(id)));
    const relation =
      linking.length > 0 && mergeIntoSource({ kind: "join", type: "inner", on: linking, inputs: [tree, source] });
    return relation ? { relation, left: on.filter((condition) => !linking.includes(condition)) } : undefined;
  }
  if (tree.kind !== "join" || tree.type !== "inner") return undefined;
  for (const [at, input] of tree.inputs.entries()) {
    const merged = absorb(input, source, on);
    if (!merged) continue;
    const inputs = tree.inputs.with(at, merged.relation);
    const available = new Set(inputs.flatMap(outputOf).map(({ id }) => id));
    const ready = merged.left.filter((condition) => columnsOf([condition]).every(({ id }) => available.has(id)));
    return {
      relation: { ...tree, on: [...tree.on, ...ready], inputs },
      left: merged.left.filter((condition) => !ready.includes(condition)),
    };
  }
  return undefined;
}

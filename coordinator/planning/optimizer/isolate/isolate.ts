// Sets apart the work that only PostgreSQL can do exactly, so that the rest can run on the segments.
import { pg } from "../../../../proto/sql.ts";
import { mapInputs, someRelation } from "../normalize/traverse.ts";
import { mayFail } from "../normalize/expressions.ts";
import type { Verdicts } from "../../../base/plan/portability.ts";
import { NO_DECLINING_SETTING } from "../../../base/types/index.ts";
import { mayRunTwice, type Query, type Relation } from "../../../base/plan/relation.ts";
import { and, conjunctsOf, IdSource, isVolatile, type Computed, type Scalar } from "../../../base/plan/scalar.ts";
import { joinSourcesFirst, mergeIntoSource } from "./host-sources.ts";
import { Hoisting } from "./hoisting.ts";
import { isolateGroups } from "./isolate-groups.ts";
import { isolateOrder } from "./isolate-order.ts";
import { isolateJoin } from "./isolate-joins.ts";
import { isolateRecursion } from "./isolate-recursion.ts";
import { Isolation, type Settings } from "./isolation.ts";
import { hostLateral, hostSource } from "./operators.ts";
import { isAnonymousRow, scalarSql } from "../../../base/host-sql/scalar-sql.ts";

type RelationOf<Kind> = Extract<Relation, { kind: Kind }>;

/** Turns whatever DuckDB cannot compute exactly into `host` operators. The query is normalized. */
export function isolateHostWork(query: Query, settings?: Settings, verdicts?: Verdicts): Query {
  const isolation = new Isolation(new IdSource(query.nextId), settings, verdicts);
  const { relation, order } = isolateOrder(isolateTree(query.root, isolation), query.order, isolation);
  const root = withPortability(relation, isolation);
  if (!isolation.avoidsDeclining && someRelation(root, (part) => !mayRunTwice(part))) {
    return isolateHostWork(query, { ...settings, [NO_DECLINING_SETTING]: "on" }, verdicts);
  }
  return { root, output: query.output, order, nextId: isolation.ids.next };
}

function withPortability(original: Relation, isolation: Isolation): Relation {
  const relation = mapInputs(original, (input) => withPortability(input, isolation));
  if (relation.kind !== "host" || !relation.reliance) return relation;
  const { reliance, ...step } = relation;
  return { ...step, portability: isolation.portability(reliance) };
}

function isolateTree(original: Relation, isolation: Isolation): Relation {
  const isolate = (part: Relation): Relation => isolateTree(part, isolation);
  if (original.kind === "recursiveUnion") return isolateRecursion(original, isolation, isolate);
  const inputs = original.inputs.map(isolate);
  const relation = inputs.every((input, at) => input === original.inputs[at]) ? original : { ...original, inputs };
  return mergeIntoSource(relation) ?? isolateOperator(relation, isolation);
}

function isolateOperator(relation: Relation, isolation: Isolation): Relation {
  const [input] = relation.inputs;
  switch (relation.kind) {
    case "values":
      return isolateValues(relation, isolation);
    case "filter":
      return isolateFilter(input, relation.conditions, isolation);
    case "project":
      return isolateProject(relation, isolation);
    case "expand":
      return isolateExpand(relation, isolation);
    case "aggregate":
    case "window":
      return isolateGroups(relation, isolation, (project) => isolateOperator(project, isolation));
    case "join": {
      const regrouped = isolation.obstacle(relation.on) ? undefined : joinSourcesFirst(relation);
      return (
        regrouped ??
        isolateJoin(relation, isolation, (joined, conditions) => isolateFilter(joined, conditions, isolation))
      );
    }
    case "limit": {
      const ranked = isolateOrder(input, relation.order, isolation, (relation.count ?? Infinity) + relation.offset);
      return { ...relation, order: ranked.order, inputs: [ranked.relation] };
    }
    case "assert": {
      const below = new Hoisting(isolation);
      const checks = relation.checks.map((check) => ({ ...check, violated: below.ifOnHost(check.violated) }));
      return { ...relation, checks, inputs: [below.over(input)] };
    }
    default:
      return relation;
  }
}

function isolateValues(values: RelationOf<"values">, isolation: Isolation): Relation {
  const cells = values.rows.flat();
  const reason = isolation.obstacle(cells);
  if (!reason) return values;
  const sql = pg`VALUES ${values.rows.map((row) => pg`(${row.map((cell) => scalarSql(cell))})`)}`;
  return hostSource(sql, values.columns, { reason, volatile: cells.some(isVolatile), rows: values.rows.length });
}

/** The segments' conditions come first, so that fewer rows travel, unless one for the host may be there to guard them. */
function isolateFilter(input: Relation, conditions: readonly Scalar[], isolation: Isolation): Relation {
  const [onHost, onSegments]: Scalar[][] = [[], []];
  for (const condition of conditions.flatMap(conjunctsOf)) {
    const isGuarded = onHost.length > 0 && mayFail(condition);
    (isGuarded || isolation.needsHost(condition) ? onHost : onSegments).push(condition);
  }
  const narrowed: Relation =
    onSegments.length > 0 ? { kind: "filter", conditions: onSegments, inputs: [input] } : input;
  if (onHost.length === 0) return narrowed;
  const below = new Hoisting(isolation);
  return { kind: "filter", conditions: [below.ifOnHost(and(onHost))], inputs: [below.over(narrowed)] };
}

function isolateProject(project: RelationOf<"project">, isolation: Isolation): Relation {
  if (!isolation.obstacle(project.computed.map(({ value }) => value))) return project;
  const showsOrder = project.inputs[0].kind === "limit" && project.computed.some(({ value }) => isVolatile(value));
  const below = new Hoisting(isolation, showsOrder);
  const [keep, computed] = [[...project.keep], new Array<Computed>()];
  for (const { column, value } of project.computed) {
    if (below.tryAs(column, value)) keep.push(column);
    else computed.push({ column, value: below.ifOnHost(value) });
  }
  return { kind: "project", keep, computed, inputs: [below.over(project.inputs[0])] };
}

function isolateExpand(expand: RelationOf<"expand">, isolation: Isolation): Relation {
  const [input] = expand.inputs;
  const values = expand.calls.map(({ value }) => value);
  const reason = isolation.obstacle(values);
  if (!reason) return expand;
  const below = new Hoisting(isolation);
  if (values.every((value) => isolation.isNative(value) && !value.args.some(({ type }) => isAnonymousRow(type)))) {
    const calls = expand.calls.map(({ column, value }) => ({
      column,
      value: { ...value, args: value.args.map((arg) => below.ifOnHost(arg)) },
    }));
    return { ...expand, calls, inputs: [below.over(input)] };
  }
  const sets = values.map((value) => below.withNativeOperandsBelow(value));
  // Naming the input row keeps the host from computing a volatile call once for all rows.
  const calls = pg`(SELECT ${sets.map((value) => scalarSql(value))} WHERE input.n IS NOT NULL)`;
  const from = expand.ordinality ? pg`(SELECT *, pg_catalog.row_number() OVER () FROM ${calls} calls)` : calls;
  const columns = [...expand.calls.map(({ column }) => column), ...(expand.ordinality ? [expand.ordinality] : [])];
  return hostLateral(below.over(input), from, sets, columns, reason);
}

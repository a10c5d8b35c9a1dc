// Aggregates and windows that need PostgreSQL: for their arguments, for the order of their keys, or altogether.
import { pg } from "../../../../proto/sql.ts";
import { relianceOf } from "../../../base/host-sql/portability.ts";
import { outputOf, type Relation } from "../../../base/plan/relation.ts";
import {
  builtInFunction,
  constant,
  isVolatile,
  reference,
  type AggregateCall,
  type Column,
  type Scalar,
  type WindowCall,
} from "../../../base/plan/scalar.ts";
import { segmentsAggregate, segmentsCompare, segmentsWindow, splitAggregate } from "../../../base/types/index.ts";
import { isHashable } from "../memo/equivalences.ts";
import { groupByBytes } from "./byte-keys.ts";
import { Hoisting } from "./hoisting.ts";
import { Ranking } from "./isolate-order.ts";
import type { Isolation } from "./isolation.ts";
import { columnsOf, hostStep } from "./operators.ts";
import { relationSql, scalarsOf, windowsSql } from "../../../base/host-sql/relation-sql.ts";
import { isAnonymousRow, typeLabel } from "../../../base/host-sql/scalar-sql.ts";

type Aggregate = Extract<Relation, { kind: "aggregate" }>;
type Window = Extract<Relation, { kind: "window" }>;
type Grouped = Aggregate | Window;

/** `isolate` is for a projection that this adds. */
export function isolateGroups(
  original: Grouped,
  isolation: Isolation,
  isolate: (project: Relation) => Relation,
): Relation {
  const { relation, above } = groupByBytes(original, isolation.ids);
  const reason = obstacleOf(relation, isolation);
  if (!reason) return above(hoistArguments(relation, isolation));
  // The evaluators sort their own partitions side by side, while ranks are found in one place.
  const isDivided = relation.kind === "window" && relation.partition.some(isHashable);
  const ranked = isDivided ? undefined : byRanks(relation, isolation);
  if (ranked && !obstacleOf(ranked, isolation)) return above(hoistArguments(ranked, isolation));
  return above(
    (relation.kind === "aggregate" && inPhases(relation, reason, isolation, isolate)) || onHost(relation, reason),
  );
}

function byRanks(relation: Grouped, isolation: Isolation): Grouped | undefined {
  const ranking = new Ranking(relation.inputs[0], isolation);
  const comparable = (column: Column): Column => ranking.comparable(column);
  if (relation.kind === "window") {
    const measures = relation.calls.some(
      ({ frame }) => frame.unit === "range" && ("offset" in frame.start || "offset" in frame.end),
    );
    if (measures) return undefined;
    const [partition, order] = [relation.partition.map(comparable), ranking.order(relation.order)];
    return { ...relation, partition, order, inputs: [ranking.relation] };
  }
  const ranked = relation.keys.filter(({ type }) => !segmentsCompare(type));
  if (relation.sets && ranked.length > 0) return undefined;
  const calls = relation.calls.map((call): AggregateCall => {
    const [arg] = call.args;
    if (call.distinct && call.fn.schema === "pg_catalog" && call.fn.name === "count" && arg.kind === "column") {
      return { ...call, args: [reference(comparable(arg.column))] };
    }
    return call.withinGroup || call.distinct ? call : { ...call, order: ranking.order(call.order) };
  });
  const keys = relation.keys.map(comparable);
  const restored = ranked.map((column): AggregateCall => {
    return { column, fn: builtInFunction("any_value"), args: [reference(column)], distinct: false, order: [] };
  });
  return { ...relation, keys, calls: [...calls, ...restored], inputs: [ranking.relation] };
}

/** Groups that cannot be spread by their keys are aggregated on each segment first, if their parts combine. */
function inPhases(
  aggregate: Aggregate,
  reason: string,
  isolation: Isolation,
  isolate: (project: Relation) => Relation,
): Relation | undefined {
  if (aggregate.sets || aggregate.groupings?.length || aggregate.keys.some(isHashable)) return undefined;
  const splits = aggregate.calls.map((call) => splitAggregate(call, isolation.ids, { onHost: true }));
  if (!splits.every((split) => split !== undefined)) return undefined;
  const partial = onHost({ ...aggregate, calls: splits.flatMap(({ partials }) => partials) }, reason);
  if (!isolation.isPortable(partial.reliance!)) return undefined;
  const input = { ...partial, together: undefined, rows: aggregate.keys.length === 0 ? 1 : undefined };
  const final = onHost({ ...aggregate, calls: splits.flatMap(({ finals }) => finals), inputs: [input] }, reason);
  const computed = splits.map(({ result }, at) => ({ column: aggregate.calls[at].column, value: result }));
  return isolate({ kind: "project", keep: aggregate.keys, computed, inputs: [final] });
}

function onHost(relation: Grouped, reason: string): Extract<Relation, { kind: "host" }> {
  const [input] = relation.inputs;
  const scalars = scalarsOf(relation);
  const columns = relation.calls.map(({ column }) => column);
  const reliance = relianceOf(
    scalars,
    relation.calls.map(({ fn }) => fn),
    columns.map(({ type }) => type),
  );
  const details = { reason, reliance, volatile: scalars.some(isVolatile) };
  if (relation.kind === "window") {
    const sql = pg`SELECT n, ${windowsSql(relation)} FROM input`;
    return hostStep("across", input, sql, columnsOf(scalars), columns, { ...details, together: relation.partition });
  }
  const { keys, sets } = relation;
  const together = keys.filter((key) => sets?.every((set) => set.some(({ id }) => id === key.id)) ?? true);
  const rows = keys.length === 0 ? 1 : undefined;
  return hostStep("whole", input, relationSql(relation, [pg`input`]), columnsOf(scalars), outputOf(relation), {
    ...details,
    together,
    rows,
  });
}

function hoistArguments(relation: Grouped, isolation: Isolation): Relation {
  const [input] = relation.inputs;
  const below = new Hoisting(isolation);
  const hoisted = <Call extends AggregateCall | WindowCall>(call: Call): Call => {
    const { filter } = call;
    const guarded = (arg: Scalar): Scalar =>
      filter && isolation.needsHost(arg)
        ? { kind: "case", type: arg.type, args: [filter, arg, constant(null, arg.type)] }
        : arg;
    const args = call.args.map((arg) => below.ifOnHostOrVolatile(guarded(arg)));
    return { ...call, args, ...(filter && { filter: below.ifOnHostOrVolatile(filter) }) };
  };
  const changed =
    relation.kind === "window"
      ? { ...relation, calls: relation.calls.map(hoisted) }
      : { ...relation, calls: relation.calls.map(hoisted) };
  return { ...changed, inputs: [below.over(input)] };
}

function obstacleOf(relation: Grouped, isolation: Isolation): string | undefined {
  const { settings } = isolation;
  const hasRowArgument = ({ args }: AggregateCall | WindowCall): boolean =>
    args.some((arg) => isAnonymousRow(arg.type) && arg.kind !== "column");
  const hasVolatileGuard = ({ args, filter }: AggregateCall | WindowCall): boolean =>
    filter !== undefined && isVolatile(filter) && args.some((arg) => isolation.needsHost(arg));
  const isAwkward = (call: AggregateCall | WindowCall): boolean => hasRowArgument(call) || hasVolatileGuard(call);
  const isLeft = ({ fn }: AggregateCall | WindowCall): boolean => isolation.prefersEvaluators && fn.schema !== "damson";
  const call =
    relation.kind === "window"
      ? relation.calls.find(
          (each) => isAwkward(each) || isLeft(each) || !segmentsWindow(each, relation.order, settings),
        )
      : relation.calls.find(
          (each) =>
            isAwkward(each) ||
            isLeft(each) ||
            !segmentsAggregate(each, settings) ||
            (each.distinct && !each.args.every(({ type }) => segmentsCompare(type))),
        );
  if (call) {
    const types = call.args.map(({ type }) => typeLabel(type)).join(", ");
    return `${relation.kind === "window" ? "window function" : "aggregate"} ${call.fn.name}(${types})`;
  }
  const [keys, order] =
    relation.kind === "window"
      ? [relation.partition, relation.order]
      : [relation.keys, relation.calls.flatMap((each) => each.order)];
  return isolation.comparisonObstacle([...keys, ...order.map(({ column }) => column)]);
}

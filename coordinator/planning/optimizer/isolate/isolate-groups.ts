// Aggregates, windows and sorts that need the host. It then sees all of their input at once.
import { outputOf, type Relation } from "../../../base/plan/relation.ts";
import {
  constant,
  isVolatile,
  type AggregateCall,
  type Scalar,
  type SortKey,
  type WindowCall,
} from "../../../base/plan/scalar.ts";
import { TYPES } from "../../../base/plan/type.ts";
import { segmentsAggregate, segmentsCompare, segmentsWindow } from "../../../base/types/index.ts";
import { groupByBytes } from "./byte-keys.ts";
import { Hoisting, type Isolation } from "./isolation.ts";
import { columnsOf, hostWhole } from "./operators.ts";
import { namesOf, orderSql, relationSql, scalarsOf } from "../../../base/host-sql/relation-sql.ts";
import { isAnonymousRow, typeLabel } from "../../../base/host-sql/scalar-sql.ts";

type Grouped = Extract<Relation, { kind: "aggregate" | "window" }>;

export function isolateGroups(original: Grouped, isolation: Isolation): Relation {
  const { relation, above } = groupByBytes(original, isolation.ids);
  const reason = obstacleOf(relation, isolation);
  return reason ? groupsOnHost(original, reason) : above(hoistArguments(relation, isolation));
}

function groupsOnHost(relation: Grouped, reason: string): Relation {
  const [input] = relation.inputs;
  const scalars = scalarsOf(relation);
  const args = relation.kind === "window" ? outputOf(input) : columnsOf(scalars);
  const volatile = scalars.some(isVolatile);
  return hostWhole(input, relationSql(relation, ["input"]), args, outputOf(relation), { reason, volatile });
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
  const call =
    relation.kind === "window"
      ? relation.calls.find((each) => isAwkward(each) || !segmentsWindow(each, settings))
      : relation.calls.find(
          (each) =>
            isAwkward(each) ||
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

/** Where only the host knows an order, it ranks the rows, and the segments sort by rank. */
export function isolateOrder(
  input: Relation,
  order: readonly SortKey[],
  isolation: Isolation,
): { relation: Relation; order: readonly SortKey[] } {
  const reason = isolation.comparisonObstacle(order.map(({ column }) => column));
  if (!reason) return { relation: input, order };
  const [columns, rank] = [outputOf(input), isolation.ids.column("rank", TYPES.int8)];
  const sql = `SELECT ${namesOf(columns)}, pg_catalog.rank() OVER (${orderSql(order)}) FROM input`;
  return {
    relation: hostWhole(input, sql, columns, [...columns, rank], { reason }),
    order: [{ column: rank, descending: false, nullsFirst: false }],
  };
}

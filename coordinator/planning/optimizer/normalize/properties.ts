// What is certain of a relation's rows. "No" always means "not proven".
import { outputOf, type Relation } from "../../../base/plan/relation.ts";
import {
  columnsIn,
  isUserDefined,
  isVolatile,
  type AggregateCall,
  type Column,
  type ColumnId,
  type Scalar,
} from "../../../base/plan/scalar.ts";
import { plainColumn } from "../memo/equivalences.ts";
import type { RelationOf } from "../../../base/plan/build.ts";
import { isNeverNull, mayFail, mentions, rejectsNulls } from "./expressions.ts";
import { cached, childrenOf, outputIds, ownScalars } from "./traverse.ts";

export const writes: (relation: Relation) => boolean = cached(
  (relation) => ["insert", "delete", "foreignInsert"].includes(relation.kind) || relation.inputs.some(writes),
);

/** Whether running a relation twice differs from running it once. */
export const hasEffects: (relation: Relation) => boolean = cached(
  (relation) =>
    writes(relation) ||
    (relation.kind === "host" && relation.volatile) ||
    (relation.kind === "scan" && relation.sample !== undefined && relation.sample.seed === undefined) ||
    ownScalars(relation).some(isVolatile) ||
    childrenOf(relation).some(hasEffects),
);

/** Whether ordinary values, such as a NULL key, can make an aggregate fail. */
function aggregateMayFail({ fn, args }: Pick<AggregateCall, "fn" | "args">): boolean {
  if (fn.isSuspect || isUserDefined(fn)) return true;
  if (fn.name === "array_agg") return args[0].type.kind === "array";
  if (!fn.name.startsWith("percentile_")) return fn.name.includes("object_agg");
  const fraction = args[0].kind === "constant" ? Number(args[0].value) : NaN;
  return !(fraction >= 0 && fraction <= 1);
}

export function hasFailingCall(relation: Relation): boolean {
  return (relation.kind === "aggregate" || relation.kind === "window") && relation.calls.some(aggregateMayFail);
}

/** Whether running a relation can fail or never end, so that it must run only where PostgreSQL would run it. */
export const isRisky: (relation: Relation) => boolean = cached(
  (relation) =>
    relation.kind === "recursiveUnion" ||
    (relation.kind === "host" && relation.mode !== "source") ||
    ownScalars(relation).some(mayFail) ||
    hasFailingCall(relation) ||
    childrenOf(relation).some(isRisky),
);

const ORDER_FREE_AGGREGATES = new Set(["count", "sum", "avg", "min", "max", "bool_and", "bool_or", "stddev_samp"]);
const TIE_FREE_WINDOWS = new Set(["rank", "dense_rank", "percent_rank", "cume_dist", ...ORDER_FREE_AGGREGATES]);

/** Whether two runs of a relation return the same rows, however ties are broken. */
export const isRepeatable: (relation: Relation) => boolean = cached((relation) => {
  if (hasEffects(relation) || !childrenOf(relation).every(isRepeatable)) return false;
  switch (relation.kind) {
    case "limit":
    case "foreignScan":
    case "host":
      return false;
    case "aggregate":
      return relation.calls.every(
        ({ fn, column }) => ORDER_FREE_AGGREGATES.has(fn.name) && !column.type.kind.startsWith("float"),
      );
    case "window":
      return relation.calls.every(({ fn, frame }) => TIE_FREE_WINDOWS.has(fn.name) && frame.unit !== "rows");
    default:
      return true;
  }
});

export function isEmpty(relation: Relation): boolean {
  return relation.kind === "values" && relation.rows.length === 0;
}

/** An aggregate with no GROUP BY. */
export function isScalarAggregate(relation: Relation): relation is RelationOf<"aggregate"> & { sets: undefined } {
  return relation.kind === "aggregate" && relation.keys.length === 0 && !relation.sets;
}

/** Whether an aggregate returns a row even for no input. */
export function hasGrandTotal({ keys, sets }: RelationOf<"aggregate">): boolean {
  return (sets ?? [keys]).some((set) => set.length === 0);
}

export function hasExactlyOneRow(relation: Relation): boolean {
  if (relation.kind === "values") return relation.rows.length === 1;
  const keepsRows = relation.kind === "project" || (relation.kind === "host" && relation.mode === "perRow");
  return keepsRows ? hasExactlyOneRow(relation.inputs[0]) : isScalarAggregate(relation);
}

/** The columns of `relation` that conditions equate with values from outside it. */
export function pinnedColumns(conditions: readonly Scalar[], relation: Relation): ColumnId[] {
  const own = outputIds(relation);
  return conditions.flatMap((condition) => {
    if (condition.kind !== "compare" || condition.op !== "=" || isVolatile(condition)) return [];
    return [condition.args, condition.args.toReversed()].flatMap(([side, other]) => {
      const column = plainColumn(side);
      return column && own.has(column.id) && !mentions(other, own) && !side.type.collation ? [column.id] : [];
    });
  });
}

/** Whether no two rows are equal on the columns. Rows with a NULL there are left out of account. */
export function isUniqueOn(relation: Relation, ids: ReadonlySet<ColumnId>): boolean {
  const [input] = relation.inputs;
  switch (relation.kind) {
    case "scan": {
      const attnums = relation.columns.filter(({ column }) => ids.has(column.id)).map(({ attnum }) => attnum);
      return relation.table.uniqueKeys.some((key) => key.every((attnum) => attnums.includes(attnum)));
    }
    case "values":
      return relation.rows.length <= 1;
    case "aggregate":
      return !relation.sets && relation.keys.every(({ id }) => ids.has(id));
    case "filter":
      return isUniqueOn(input, new Set([...ids, ...pinnedColumns(relation.conditions, input)]));
    case "limit":
      return (relation.count ?? Infinity) <= 1 || isUniqueOn(input, ids);
    case "join":
      return ["semi", "anti", "mark"].includes(relation.type) && isUniqueOn(input, ids);
    case "project":
    case "window":
    case "assert":
    case "securityBarrier":
      return isUniqueOn(input, ids);
    default:
      return false;
  }
}

export const notNullColumns: (relation: Relation) => ReadonlySet<ColumnId> = cached((relation) => {
  const all = new Set(provenNotNull(relation));
  return new Set(outputOf(relation).flatMap(({ id }) => (all.has(id) ? [id] : [])));
});

function provenNotNull(relation: Relation): Iterable<ColumnId> {
  const below = (index: number): ReadonlySet<ColumnId> => notNullColumns(relation.inputs[index]);
  const idsOfItems = (items: readonly { column: Column }[]): ColumnId[] => items.map(({ column }) => column.id);
  const required = (conditions: readonly Scalar[]): ColumnId[] =>
    conditions.flatMap((test) => [...columnsIn(test).keys()].filter((id) => rejectsNulls(test, new Set([id]))));
  switch (relation.kind) {
    case "scan": {
      const declared = new Set(relation.table.columns.flatMap(({ attnum, notNull }) => (notNull ? [attnum] : [])));
      return idsOfItems(relation.columns.filter(({ attnum }) => declared.has(attnum)));
    }
    case "values":
      return relation.columns
        .filter((_, index) => relation.rows.every((row) => isNeverNull(row[index], new Set())))
        .map(({ id }) => id);
    case "filter":
      return [...below(0), ...required(relation.conditions)];
    case "project":
      return [...below(0), ...idsOfItems(relation.computed.filter(({ value }) => isNeverNull(value, below(0))))];
    case "aggregate":
      return relation.sets ? [] : below(0);
    case "join":
      if (relation.type === "inner" || relation.type === "semi") {
        return [...below(0), ...below(1), ...required(relation.on)];
      }
      return relation.type === "full" ? [] : below(relation.type === "right" ? 1 : 0);
    case "limit":
    case "window":
    case "expand":
    case "assert":
    case "securityBarrier":
      return below(0);
    default:
      return [];
  }
}

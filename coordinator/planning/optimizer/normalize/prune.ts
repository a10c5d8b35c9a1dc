// Removes the columns that nothing reads, and the operators that were there only for them.
import type { Relation } from "../../../base/plan/relation.ts";
import { isVolatile, type Column, type ColumnId } from "../../../base/plan/scalar.ts";
import { hasSeveralSpellings } from "../memo/equivalences.ts";
import { idsIn, idsOf } from "../memo/operators.ts";
import { oneRow, type RelationOf } from "../../../base/plan/build.ts";
import { hasEffects, isScalarAggregate, isUniqueOn, notNullColumns, pinnedColumns } from "./properties.ts";
import type { Context } from "./rules.ts";
import { outputIds, ownScalars } from "./traverse.ts";

type Ids = ReadonlySet<ColumnId>;

/** The query holds no subqueries. */
export function prune(root: Relation, rootNeeded: Ids, context: Context): Relation {
  /** The columns of each shared definition that some reader needs. */
  const read = new Set<ColumnId>();

  const visit = (original: Relation, needed: Ids): Relation => {
    if (original.kind === "with") {
      const body = visit(original.inputs[1], needed);
      const columns = keep(original.columns, ({ id }) => read.has(id));
      return { ...original, columns, inputs: [visit(original.inputs[0], idsOf(columns)), body] };
    }
    const relation = narrow(original, needed);
    if (relation.kind === "cteScan") for (const { source } of relation.columns) read.add(source.id);
    if (isNeedless(relation, needed, context)) return visit(relation.inputs[0], needed);
    if (isScalarAggregate(relation) && relation.calls.length === 0 && !hasEffects(relation)) return oneRow();
    const named = idsIn(ownScalars(relation));
    const inputs = relation.inputs.map((input, at) => {
      const read = new Set([...outputIds(input)].filter((id) => needed.has(id) || named.has(id)));
      const isIdle = ignoresDuplicates(relation, at) && isPlainDistinct(input) && !input.keys.some(hasSeveralSpellings);
      return visit(isIdle && context.fire("RemoveRedundantDistinct") ? input.inputs[0] : input, read);
    });
    if (relation.kind !== "project") return { ...relation, inputs };
    return { ...relation, keep: relation.keep.filter(({ id }) => outputIds(inputs[0]).has(id)), inputs };
  };

  const keep = <Item>(items: readonly Item[], isUsed: (item: Item, index: number) => boolean): readonly Item[] => {
    const used = items.filter(isUsed);
    return used.length < items.length && context.fire("PruneColumns") ? used : items;
  };

  const narrow = (relation: Relation, needed: Ids): Relation => {
    const isNeeded = ({ column }: { column: Column }): boolean => needed.has(column.id);
    switch (relation.kind) {
      case "scan":
      case "foreignScan":
        return { ...relation, columns: keep(relation.columns, isNeeded) };
      case "cteScan":
        return { ...relation, columns: keep(relation.columns, isNeeded) };
      case "project":
        // A volatile column is computed for its effect, as nextval() is.
        return {
          ...relation,
          keep: keep(relation.keep, ({ id }) => needed.has(id)),
          computed: keep(relation.computed, (item) => isNeeded(item) || isVolatile(item.value)),
        };
      case "aggregate":
        return {
          ...relation,
          calls: keep(relation.calls, isNeeded),
          ...(relation.groupings && { groupings: keep(relation.groupings, isNeeded) }),
        };
      case "window":
        return { ...relation, calls: keep(relation.calls, isNeeded) };
      case "values":
      case "unionAll": {
        const hasEffect = (at: number): boolean =>
          relation.kind === "values" && relation.rows.some((row) => isVolatile(row[at]));
        const positions = keep(
          [...relation.columns.keys()],
          (at) => needed.has(relation.columns[at].id) || hasEffect(at),
        );
        if (positions.length === relation.columns.length) return relation;
        const pick = <Item>(row: readonly Item[]): Item[] => positions.map((at) => row[at]);
        return relation.kind === "values"
          ? { ...relation, columns: pick(relation.columns), rows: relation.rows.map(pick) }
          : { ...relation, columns: pick(relation.columns), inputColumns: relation.inputColumns.map(pick) };
      }
      default:
        return relation;
    }
  };
  return visit(root, rootNeeded);
}

/** Whether an operator returns just the rows of its first input, as far as the needed columns show. */
function isNeedless(relation: Relation, needed: Ids, context: Context): boolean {
  const [input] = relation.inputs;
  switch (relation.kind) {
    case "project":
      return relation.computed.length === 0;
    case "window":
      return relation.calls.length === 0;
    case "limit":
      return relation.count === undefined && relation.offset === 0 && relation.order.length === 0;
    case "join":
      return addsNothing(relation, needed) && context.fire("RemoveUnusedJoin");
    case "aggregate": {
      if (!isPlainDistinct(relation)) return false;
      const keys = relation.keys.filter(({ id }) => notNullColumns(input).has(id));
      return isUniqueOn(input, idsOf(keys)) && context.fire("RemoveRedundantDistinct");
    }
    default:
      return false;
  }
}

function isPlainDistinct(relation: Relation): relation is RelationOf<"aggregate"> & { sets: undefined } {
  if (relation.kind !== "aggregate") return false;
  return relation.calls.length === 0 && !relation.sets && !relation.groupings?.length && relation.keys.length > 0;
}

/** The search puts a DISTINCT back under a semi join where that pays. */
function ignoresDuplicates(relation: Relation, input: number): boolean {
  if (relation.kind !== "join") return isPlainDistinct(relation);
  return input === 1 && ["semi", "anti", "mark"].includes(relation.type) && !relation.on.some(isVolatile);
}

function addsNothing({ type, mark, on, inputs: [, right] }: RelationOf<"join">, needed: Ids): boolean {
  if ((type !== "left" && !mark) || hasEffects(right)) return false;
  if (mark) return !needed.has(mark.id);
  return ![...outputIds(right)].some((id) => needed.has(id)) && isUniqueOn(right, new Set(pinnedColumns(on, right)));
}

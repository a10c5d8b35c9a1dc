// Moves each condition as far down as it keeps its meaning.
import type { Relation } from "../../../base/plan/relation.ts";
import { columnsIn, isVolatile, reference, type Column, type Scalar } from "../../../base/plan/scalar.ts";
import { idsOf } from "../memo/operators.ts";
import { filter, type RelationOf } from "../../../base/plan/build.ts";
import {
  distinctScalars,
  isLeakproof,
  mentions,
  mentionsOnly,
  partition,
  sizeOf,
  substitute,
  valuesById,
} from "./expressions.ts";
import { hasGrandTotal } from "./properties.ts";
import { pushIntoJoin, type Pending } from "./push-joins.ts";
import type { Context } from "./rules.ts";
import { simplifyConditions } from "./simplify.ts";
import { mapInputs, outputIds, withInputs } from "./traverse.ts";

/** Nested projections that each use a column twice would otherwise double a condition at every level. */
const MAX_GROWTH = 200;

const NOTHING: Pending = { conditions: [], later: [] };

/** With `infer`, joins also derive conditions from those that are in place already. */
export function pushFilters(root: Relation, context: Context, infer: boolean): Relation {
  const push = (relation: Relation, pending: Pending): Relation => {
    const { conditions, later } = pending;
    if (relation.kind === "filter") {
      const [input] = relation.inputs;
      const mayMove = input.inputs.length === 0 || context.fire("PushDownFilter");
      const [moved, kept] = partition([...relation.conditions, ...conditions], (test) => mayMove && !isVolatile(test));
      return filter(push(input, { conditions: distinctScalars(moved), later }), kept);
    }
    if (relation.kind === "join") return pushIntoJoin(relation, pending, { context, infer, push });

    const through = (passes: (condition: Scalar) => boolean, below = (passed: Scalar[]) => passed): Relation => {
      const [passed, kept] = partition(conditions, passes);
      const inputs = relation.inputs.map((input, index) =>
        index < relation.inputs.length - 1
          ? push(input, NOTHING)
          : push(input, { conditions: below(passed), later: relation.kind === "project" ? [...later, ...kept] : [] }),
      );
      return filter(withInputs(relation, inputs), kept);
    };
    const onlyOn = (columns: readonly Column[]): Relation => {
      const ids = idsOf(columns);
      return through((condition) => mentionsOnly(condition, ids));
    };
    switch (relation.kind) {
      case "project": {
        const values = valuesById(relation.computed);
        const passes = (condition: Scalar): boolean => {
          const inlined = substitute(condition, values);
          return !isVolatile(inlined) && sizeOf(inlined) <= sizeOf(condition) + MAX_GROWTH;
        };
        return through(passes, (passed) =>
          simplifyConditions(
            passed.map((test) => substitute(test, values)),
            context,
          ),
        );
      }
      case "aggregate":
        return hasGrandTotal(relation) ? through(() => false) : onlyOn(keysOfEverySet(relation));
      case "window":
        return onlyOn(relation.partition);
      case "expand":
        return through((condition) => mentionsOnly(condition, outputIds(relation.inputs[0])));
      case "host": {
        const added = idsOf(relation.columns);
        const isRowByRow = relation.mode === "perRow" || relation.mode === "lateral";
        return through((condition) => isRowByRow && !relation.volatile && !mentions(condition, added));
      }
      case "securityBarrier":
        return through((condition) => isLeakproof(condition) && columnsIn(condition).size > 0);
      case "with":
      case "sequence":
        return through(() => true);
      case "unionAll":
        return withInputs(
          relation,
          relation.inputs.map((input, index) => {
            const values = new Map(
              relation.columns.map(({ id }, at) => [id, reference(relation.inputColumns[index][at])]),
            );
            return push(input, { conditions: conditions.map((test) => substitute(test, values)), later: [] });
          }),
        );
      default:
        return filter(
          mapInputs(relation, (input) => push(input, NOTHING)),
          conditions,
        );
    }
  };
  return push(root, NOTHING);
}

function keysOfEverySet({ keys, sets = [] }: RelationOf<"aggregate">): Column[] {
  return keys.filter((key) => sets.every((set) => set.some(({ id }) => id === key.id)));
}

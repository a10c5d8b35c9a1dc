// MERGE: one join, a choice of action for each joined row, and a change for each action.
import { SQLSTATE } from "../../../../proto/errors.ts";
import type { JoinType, Relation } from "../../../base/plan/relation.ts";
import { and, compare, isNull, not, reference, TRUE, type Column, type Scalar } from "../../../base/plan/scalar.ts";
import { SYSTEM_ATTNUM } from "../../../base/plan/table.ts";
import { TYPES } from "../../../base/plan/type.ts";
import { bigint, choose, extend, filter, join } from "../../../base/plan/build.ts";
import { assert, numbered, raise, text } from "../build.ts";
import { conditionsOf } from "../expression.ts";
import { translateEntry, translateItem } from "../from.ts";
import type { Range, Scope } from "../scope.ts";
import { COMMAND, type MergeAction, type QueryNode } from "../tree/nodes.ts";
import {
  assemble,
  assignments,
  deletion,
  insertion,
  replacement,
  rowIdentity,
  shareRows,
  type Change,
} from "./changes.ts";
import type { Write } from "../common-tables.ts";
import { CHECK_OPTION, checkOptions, newRows } from "./new-rows.ts";

const MATCH = { both: 0, targetOnly: 1, sourceOnly: 2 } as const;
const NO_ACTION = bigint(-1);
const ACTION_NAMES: Readonly<Record<number, string>> = {
  [COMMAND.insert]: "INSERT",
  [COMMAND.update]: "UPDATE",
  [COMMAND.delete]: "DELETE",
};

export function translateMerge(query: QueryNode, oid: number, counted: boolean, scope: Scope): Write {
  const actions = query.mergeActionList;
  const chosen = scope.column("action", TYPES.int8);
  const acting = filter(chooseActions(query, chosen, scope), [compare("<>", reference(chosen), NO_ACTION)]);
  const shared = shareRows(refuseSecondChange(acting, query, scope), [], scope);
  const changes = actions.flatMap((action, at) =>
    action.commandType === COMMAND.nothing
      ? []
      : shared.branch(({ relation, copyOf }) => {
          const rows = filter(relation, [compare("=", reference(copyOf(chosen)), bigint(at))]);
          const mergeAction = text(ACTION_NAMES[action.commandType]);
          return [scope.withPlaceholders({ mergeAction }, () => changeOf(action, rows, oid, query, scope))];
        }),
  );
  // With nothing but DO NOTHING, the statement is a deletion of no rows.
  const none = (): Change =>
    shared.branch(({ relation }) =>
      scope.withPlaceholders({ mergeAction: text("DELETE") }, () => deletion(relation, targetOf(query, scope), scope)),
    );
  return assemble(changes.length > 0 ? changes : [none()], oid, counted, scope, shared.enclose);
}

function targetOf(query: QueryNode, scope: Scope): Range {
  return scope.ranges.get(query.resultRelation) as Range;
}

function chooseActions(query: QueryNode, chosen: Column, scope: Scope): Relation {
  const actions = query.mergeActionList;
  // The conditions of the join tree are those of a view that is the target.
  const target = filter(
    translateEntry(query.resultRelation, scope).relation,
    conditionsOf(query.jointree.quals, scope),
  );
  const inSource = scope.column("present", TYPES.bool);
  const source = extend(translateItem(query.jointree.fromlist[0], scope).relation, [{ column: inSource, value: TRUE }]);
  const keeps = (kind: number): boolean => actions.some(({ matchKind }) => matchKind === kind);
  const type: JoinType = keeps(MATCH.targetOnly)
    ? keeps(MATCH.sourceOnly)
      ? "full"
      : "left"
    : keeps(MATCH.sourceOnly)
      ? "right"
      : "inner";
  const joined = join(type, target, source, conditionsOf(query.mergeJoinCondition, scope));
  const firstThatApplies = (kind: number): Scalar => {
    const branches = actions.flatMap((action, at) =>
      action.matchKind === kind
        ? [and(conditionsOf(action.qual, scope)), action.commandType === COMMAND.nothing ? NO_ACTION : bigint(at)]
        : [],
    );
    return choose(TYPES.int8, ...branches, NO_ACTION);
  };
  const value = choose(
    TYPES.int8,
    ...[lacksTarget(query, scope), firstThatApplies(MATCH.sourceOnly)],
    ...[isNull(reference(inSource)), firstThatApplies(MATCH.targetOnly)],
    firstThatApplies(MATCH.both),
  );
  return extend(joined, [{ column: chosen, value }]);
}

function lacksTarget(query: QueryNode, scope: Scope): Scalar {
  return isNull(targetOf(query, scope).values.get(SYSTEM_ATTNUM.row) as Scalar);
}

function refuseSecondChange(input: Relation, query: QueryNode, scope: Scope): Relation {
  if (!query.mergeActionList.some(({ matchKind }) => matchKind === MATCH.both)) return input;
  const { relation, number } = numbered(input, scope.translation.ids, "count", rowIdentity(targetOf(query, scope)));
  const violated = and([not(lacksTarget(query, scope)), compare(">", number, bigint(1))]);
  return assert(relation, [
    { violated, error: raise(SQLSTATE.cardinalityViolation, "MERGE command cannot affect row a second time") },
  ]);
}

function changeOf(
  { commandType, targetList }: MergeAction,
  rows: Relation,
  oid: number,
  query: QueryNode,
  scope: Scope,
): Change {
  if (commandType === COMMAND.insert) {
    const { relation, values } = assignments(rows, targetList, scope);
    return insertion(newRows(relation, oid, values, scope, CHECK_OPTION.insert), [], scope);
  }
  const old = targetOf(query, scope);
  const isUpdate = commandType === COMMAND.update;
  const visible = assert(
    rows,
    checkOptions(isUpdate ? CHECK_OPTION.mergeUpdate : CHECK_OPTION.mergeDelete, old, scope),
  );
  return isUpdate ? replacement(visible, oid, old, targetList, scope) : deletion(visible, old, scope);
}

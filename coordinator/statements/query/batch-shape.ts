// Which writes give the same results whether their executions run one after the other or together.
import type { StatementCatalog } from "../../planning/translate/catalog.ts";
import { COMMAND, type Expr, type QueryNode, type TreeNode } from "../../planning/translate/tree/nodes.ts";
import { someNode, walk } from "../../planning/translate/tree/walk.ts";
import { FIRST_USER_OID } from "../../data/catalog/lookup.ts";
import { DEFAULT_COLLATION } from "../../data/catalog/types.ts";

/** Executions that agree in all the parameters at `keys` touch the same rows, and must not be together. */
export type BatchShape = Readonly<{ keys?: readonly number[]; isOrdered: boolean; least: number }>;

const DO_NOTHING = 1;
/** Their results do not depend on what else is computed between two calls. */
const INDEPENDENT = new Set(["nextval", "random", "gen_random_uuid", "uuidv4", "uuidv7", "clock_timestamp"]);
/** Together these need a plan and a scan, which cost as much as this many writes by key. */
const LEAST_PLANNED = 16;

/** Undefined if an execution could notice that it is not alone. */
export function batchShape(
  statement: QueryNode,
  nodes: readonly TreeNode[],
  catalog: StatementCatalog,
): BatchShape | undefined {
  const { commandType, jointree, resultRelation, rtable, onConflict, targetList } = statement;
  const table = resultRelation ? catalog.tables.get(rtable[resultRelation - 1].relid) : undefined;
  if (!table || catalog.tables.size > 1 || statement.hasTargetSRFs) return undefined;
  const relation = catalog.relation(table.oid);
  const isIndependent = (oid: number): boolean => {
    const { name, volatility } = catalog.function(oid).ref;
    return volatility === "immutable" || (oid < FIRST_USER_OID && (volatility === "stable" || INDEPENDENT.has(name)));
  };
  if (nodes.filter(({ tag }) => tag === "QUERY").length > 1 || relation.refersToItself) return undefined;
  if (![...catalog.called].every(isIndependent) || catalog.routines.tableCalls > 0) return undefined;
  if ([...catalog.spellings.values()].some(({ operands }) => operands.length > 0)) return undefined;

  const assigned = new Set(
    (commandType === COMMAND.insert ? (onConflict?.onConflictSet ?? []) : targetList).map(({ resno }) => resno),
  );
  const hasOtherKeys = table.hasComputedKeys || table.partitioning !== undefined;
  // Keys are checked once for all, and two executions could pass one from row to row.
  const mayChangeKey = (attnum: number): boolean =>
    assigned.has(attnum) || relation.columns.some((each) => each.attnum === attnum && each.generated);
  if (assigned.size > 0 && (hasOtherKeys || table.uniqueKeys.flat().some(mayChangeKey))) return undefined;

  if (commandType === COMMAND.insert) {
    if (jointree.fromlist.length > 0) return undefined;
    if (!onConflict) return { isOrdered: false, least: 2 };
    if (onConflict.action === DO_NOTHING) return { isOrdered: true, least: LEAST_PLANNED };
    const arbiter = relation.uniqueKeys.find(({ constraint }) => constraint === onConflict.constraint)?.attnums;
    const attnums = arbiter ?? onConflict.arbiterElems.map(({ expr }) => (expr.tag === "VAR" ? expr.varattno : 0));
    // Where these miss a repeat, the statement fails, and its executions are then run apart.
    const keys = parametersIn(targetList.filter(({ resno }) => attnums.includes(resno)));
    return { keys, isOrdered: false, least: 2 };
  }
  if (commandType === COMMAND.merge || jointree.fromlist.length !== 1 || !jointree.quals) return undefined;
  const readsAssigned = someNode(
    jointree.quals,
    (node) => node.tag === "VAR" && (node.varattno <= 0 || mayChangeKey(node.varattno)),
  );
  const keys = conjunctsOf(jointree.quals).flatMap((test) => equatedParameter(test, catalog) ?? []);
  return readsAssigned || keys.length === 0 ? undefined : { keys, isOrdered: false, least: LEAST_PLANNED };
}

function parametersIn(tree: unknown): number[] {
  const found: number[] = [];
  walk(tree, (node) => node.tag !== "PARAM" || found.push(node.paramid - 1) < 0);
  return found;
}

function conjunctsOf(test: Expr): readonly Expr[] {
  return test.tag === "BOOLEXPR" && test.boolop === "and" ? test.args.flatMap(conjunctsOf) : [test];
}

/** The place of `$1` in `column = $1`. */
function equatedParameter(test: Expr, catalog: StatementCatalog): number | undefined {
  if (test.tag !== "OPEXPR" || test.opno >= FIRST_USER_OID || catalog.operator(test.opno).comparison !== "=")
    return undefined;
  const sides = test.args.map((arg) => (arg.tag === "RELABELTYPE" ? arg.arg : arg));
  const parameter = sides.find((side) => side.tag === "PARAM");
  const isExact = [0, DEFAULT_COLLATION].includes(test.inputcollid) && sides.some((side) => side.tag === "VAR");
  // A varchar that is compared as a character loses its trailing blanks.
  const isPadded = test.args.some(
    (arg) => arg.tag === "RELABELTYPE" && catalog.types.type(arg.resulttype).kind === "bpchar",
  );
  return parameter && isExact && !isPadded ? parameter.paramid - 1 : undefined;
}

// Which unique keys an ON CONFLICT clause means.
import { SqlError, SQLSTATE, unsupported } from "../../../../proto/errors.ts";
import { columnsIn, conjunctsOf, type Scalar } from "../../../base/plan/scalar.ts";
import type { UniqueKey } from "../../../data/catalog/relations.ts";
import { keyOf } from "../../optimizer/normalize/expressions.ts";
import { conditionsOf, scalarOf } from "../expression.ts";
import type { Range, Scope } from "../scope.ts";
import type { OnConflict } from "../tree/nodes.ts";
import { keyValues } from "./keys.ts";

/** `row` is any row of the table. */
export function arbiters(
  clause: OnConflict,
  keys: readonly UniqueKey[],
  row: Range,
  scope: Scope,
): readonly UniqueKey[] {
  const { arbiterElems, arbiterWhere, constraint } = clause;
  if (!constraint && arbiterElems.length === 0) return keys;
  const [parts, given] = scope.withTarget(row, () => [
    arbiterElems.map(({ expr }) => scalarOf(expr, scope)),
    conditionsOf(arbiterWhere, scope).flatMap(conjunctsOf),
  ]);
  const named = new Set(parts.map(identityOf));
  const candidates = keys
    .map((key) => ({ key, ...keyValues(key, row.values, scope) }))
    .filter(({ key, parts: own }) => {
      const names = new Set(own.map(identityOf));
      return constraint
        ? key.constraint === constraint
        : names.size === named.size && [...names].every((name) => named.has(name));
    });
  const found = candidates.filter(({ predicate }) => !predicate || implies(given, predicate));
  // One without a predicate finds all that the others would.
  const whole = found.filter(({ predicate }) => !predicate).map(({ key }) => key);
  if (whole.length > 0) return [whole.find(({ nullsMatch }) => nullsMatch) ?? whole[0]];
  const mayBeImplied = (predicate: Scalar): boolean =>
    given.some((test) => test.kind !== "or" && [...columnsIn(test).keys()].some((id) => columnsIn(predicate).has(id)));
  if (found.length === 1) return [found[0].key];
  if (found.length > 1 || candidates.some(({ predicate }) => mayBeImplied(predicate!))) {
    throw unsupported("ON CONFLICT whose WHERE does not repeat the predicate of exactly one partial index");
  }
  const message = "there is no unique or exclusion constraint matching the ON CONFLICT specification";
  throw new SqlError(SQLSTATE.invalidColumnReference, message);
}

/** A collation that the clause names is part of no key's value. */
function identityOf(part: Scalar): string {
  return part.kind === "convert" && part.via === "relabel" ? identityOf(part.args[0]) : keyOf(part);
}

function implies(given: readonly Scalar[], predicate: Scalar): boolean {
  const known = new Set(given.map(keyOf));
  const holds = (test: Scalar): boolean =>
    known.has(keyOf(test)) ||
    (test.kind === "and" && test.args.every(holds)) ||
    (test.kind === "or" && test.args.some(holds));
  return holds(predicate);
}

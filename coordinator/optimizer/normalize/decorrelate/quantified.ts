// `x = ANY (query)` and its kin in terms of EXISTS and scalar subqueries. The result is true if the test is true for
// some row, else NULL if it is NULL for some row, else false.
import type { Relation } from "../../../plan/relation.ts";
import {
  and,
  compare,
  FALSE,
  isNull,
  mapScalar,
  not,
  or,
  reference,
  TRUE,
  type ColumnId,
  type IdSource,
  type Scalar,
} from "../../../plan/scalar.ts";
import { TYPES } from "../../../plan/type.ts";
import { aggregate, aggregateCall, bigint, caseOf, filter, UNKNOWN } from "../build.ts";
import { copyRelation } from "../copy.ts";
import { isNeverNull, mentions, mentionsOnly } from "../expressions.ts";
import { isRepeatable, notNullColumns } from "../properties.ts";
import { outputIds } from "../traverse.ts";

/** `outerNotNull` holds the enclosing columns that are never NULL. */
export type Quantified = Readonly<{ query: Relation; test: Scalar; outerNotNull: ReadonlySet<ColumnId> }>;

function exists(query: Relation): Scalar {
  return { kind: "subquery", form: "exists", query, type: TYPES.bool, args: [] };
}

function scalarSubquery(query: Relation, value: Scalar): Scalar {
  return { kind: "subquery", form: "scalar", query, type: value.type, args: [value] };
}

export function isEverTrue({ query, test }: Quantified): Scalar {
  return exists(filter(query, [test]));
}

/** Conditions that all hold when the result is false, as NOT IN asks. */
export function isAlwaysFalse(quantified: Quantified, ids: IdSource): Scalar[] {
  const unknown = isEverUnknown(quantified, ids);
  if (!unknown) return [not(inOnePass(quantified, ids))];
  return [not(isEverTrue(quantified)), ...(unknown === FALSE ? [] : [not(unknown)])];
}

export function threeValued(quantified: Quantified, ids: IdSource): Scalar {
  const unknown = isEverUnknown(quantified, ids);
  if (!unknown) return inOnePass(quantified, ids);
  return unknown === FALSE ? isEverTrue(quantified) : or([isEverTrue(quantified), and([unknown, UNKNOWN])]);
}

/** Reads the query a second time, so that the first reading can be a hash join. Undefined if that is not safe. */
function isEverUnknown({ query, test, outerNotNull }: Quantified, ids: IdSource): Scalar | undefined {
  if (isNeverNull(test, new Set([...outerNotNull, ...notNullColumns(query)]))) return FALSE;
  if (!isRepeatable(query)) return undefined;
  const { relation, columnFor } = copyRelation(query, ids);
  const copied = mapScalar(test, (part) => (part.kind === "column" ? reference(columnFor(part.column)) : part));
  const own = outputIds(relation);
  const [outer, inner] =
    copied.args.length === 2 && mentions(copied.args[0], own) ? copied.args.toReversed() : copied.args;
  if (copied.kind !== "compare" || mentions(outer, own) || !mentionsOnly(inner, own)) {
    return exists(filter(relation, [isNull(copied)]));
  }
  // A comparison is NULL just when an operand is, so two counts tell.
  const rows = aggregateCall(ids, "count", [], TYPES.int8);
  const values = aggregateCall(ids, "count", [inner], TYPES.int8);
  const hasNull = compare("<", reference(values.column), reference(rows.column));
  const hasRows = compare(">", reference(rows.column), bigint(0));
  return scalarSubquery(aggregate(relation, [], [rows, values]), or([hasNull, and([hasRows, isNull(outer)])]));
}

function inOnePass({ query, test }: Quantified, ids: IdSource): Scalar {
  const calls = [test, isNull(test)].map((condition) => aggregateCall(ids, "bool_or", [condition], TYPES.bool));
  const [matched, unknown] = calls.map(({ column }) => reference(column));
  return scalarSubquery(aggregate(query, [], calls), caseOf(matched, TRUE, unknown, UNKNOWN, FALSE));
}

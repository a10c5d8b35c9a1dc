// `x = ANY (query)` and its kin in terms of EXISTS and scalar subqueries. The result is true if the test is true for
// some row, else NULL if it is NULL for some row, else false.
import type { Relation } from "../../../../base/plan/relation.ts";
import {
  and,
  compare,
  conjunctsOf,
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
} from "../../../../base/plan/scalar.ts";
import { TYPES } from "../../../../base/plan/type.ts";
import { UNKNOWN, aggregate, aggregateCall, bigint, caseOf, filter, isTrue } from "../../../../base/plan/build.ts";
import { copyRelation } from "../copy.ts";
import { isNeverNull, mentions, mentionsOnly } from "../expressions.ts";
import { isRepeatable, notNullColumns } from "../properties.ts";
import { freeColumns, outputIds } from "../traverse.ts";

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
function isEverUnknown(quantified: Quantified, ids: IdSource): Scalar | undefined {
  const { query, test, outerNotNull } = quantified;
  if (isNeverNull(test, new Set([...outerNotNull, ...notNullColumns(query)]))) return FALSE;
  if (!isRepeatable(query)) return undefined;
  const { query: relation, test: copied } = copyOf(quantified, ids);
  const own = outputIds(relation);
  const pairs = conjunctsOf(copied).map((part) => operandsOf(part, own));
  if (!pairs.every((pair) => pair !== undefined) || (pairs.length > 1 && freeColumns(query).size > 0)) {
    return exists(filter(relation, [isNull(copied)]));
  }
  if (pairs.length > 1) {
    // Pairs of rows are compared one by one only where either holds a NULL.
    const outerHasNull = or(pairs.map(({ outer }) => isNull(outer)));
    const withNull = exists(filter(relation, [or(pairs.map(({ inner }) => isNull(inner))), isNull(copied)]));
    const outerIsWhole = pairs.every(({ outer }) => isNeverNull(outer, outerNotNull));
    return outerIsWhole ? withNull : caseOf(outerHasNull, isUnknownForSome(copyOf(quantified, ids), ids), withNull);
  }
  const [{ outer, inner }] = pairs;
  // A comparison is NULL just when an operand is, so two counts tell.
  const rows = aggregateCall(ids, "count", [], TYPES.int8);
  const values = aggregateCall(ids, "count", [inner], TYPES.int8);
  const hasNull = compare("<", reference(values.column), reference(rows.column));
  const hasRows = compare(">", reference(rows.column), bigint(0));
  return scalarSubquery(aggregate(relation, [], [rows, values]), or([hasNull, and([hasRows, isNull(outer)])]));
}

function copyOf(quantified: Quantified, ids: IdSource): Quantified {
  const { relation, columnFor } = copyRelation(quantified.query, ids);
  const test = mapScalar(quantified.test, (part) =>
    part.kind === "column" ? reference(columnFor(part.column)) : part,
  );
  return { ...quantified, query: relation, test };
}

/** The sides of a comparison between the query's own columns and something else. */
function operandsOf(test: Scalar, own: ReadonlySet<ColumnId>): Readonly<{ outer: Scalar; inner: Scalar }> | undefined {
  if (test.kind !== "compare") return undefined;
  const [outer, inner] = mentions(test.args[0], own) ? test.args.toReversed() : test.args;
  return mentions(outer, own) || !mentionsOnly(inner, own) ? undefined : { outer, inner };
}

/** As an aggregate it is computed only for the outer values that a CASE around it lets through. */
function isUnknownForSome({ query, test }: Quantified, ids: IdSource): Scalar {
  const unknown = aggregateCall(ids, "bool_or", [isNull(test)], TYPES.bool);
  return isTrue(scalarSubquery(aggregate(query, [], [unknown]), reference(unknown.column)));
}

function inOnePass({ query, test }: Quantified, ids: IdSource): Scalar {
  const calls = [test, isNull(test)].map((condition) => aggregateCall(ids, "bool_or", [condition], TYPES.bool));
  const [matched, unknown] = calls.map(({ column }) => reference(column));
  return scalarSubquery(aggregate(query, [], calls), caseOf(matched, TRUE, unknown, UNKNOWN, FALSE));
}

// Assignments to parts of a value: `SET c.phones[1] = ..., doc['a'] = ...`.
import { unsupported } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import { constant, type Scalar } from "../../base/plan/scalar.ts";
import { TYPES, type PgType } from "../../base/plan/type.ts";
import { elementCast, subscript } from "./arrays.ts";
import { coalesce } from "../../base/plan/build.ts";
import { hostSql, listParts } from "./build.ts";
import { operandOf, operandsOf } from "./expression.ts";
import { fieldsOfType, makeRow, selectField } from "./row-values.ts";
import type { Scope } from "./scope.ts";
import type { Expr, ExprOf } from "./tree/nodes.ts";
import { someNode } from "./tree/walk.ts";

/** As many as `pg_damson.set_member` takes. */
const MAX_JSON_SUBSCRIPTS = 8;

export function storeFields(node: ExprOf<"FIELDSTORE">, scope: Scope): Scalar {
  const type = scope.type(node.resulttype);
  const row = settled(operandOf(node.arg, scope), scope);
  const values = fieldsOfType(type, scope).map(({ attnum, name, oid, typmod, collation }) =>
    // Each assignment to a part of the field starts from what the one before it left.
    node.newvals
      .filter((_, at) => node.fieldnums[at] === attnum)
      .reduce(
        (previous, source) => newValue(source, () => previous, scope),
        selectField(row, name, scope.type(oid, typmod, collation)),
      ),
  );
  return makeRow(type, values);
}

export function storeSubscript(node: ExprOf<"SUBSCRIPTINGREF">, source: Expr, type: PgType, scope: Scope): Scalar {
  const written = operandOf(node.refexpr, scope);
  const isSlice = node.reflowerindexpr.length > 0;
  const container = someNode(source, ({ tag }) => tag === "CASETESTEXPR") ? settled(written, scope) : written;
  const value = newValue(source, () => subscript(node, container, (!isSlice && type.element) || type, scope), scope);
  if (isSlice) return storeSlice(node, container, value, type, scope);
  const path = operandsOf(node.refupperindexpr as Expr[], scope);
  // A NULL document starts as an array if its first subscript is a number.
  const isList = type.kind === "jsonb" && path[0].type.kind === "int4";
  const args = [isList ? coalesce(container, constant("[]", type)) : container, ...path, value];
  if (type.kind !== "array" && type.kind !== "jsonb") {
    if (path.length > 1) throw unsupported(`assigning to several subscripts of type ${type.sqlName}`);
    return hostSql(listParts(pg`pg_damson.set_part(`, args.length, pg`)`), type, args);
  }
  if (path.length > MAX_JSON_SUBSCRIPTS) throw unsupported(`assigning to more than ${MAX_JSON_SUBSCRIPTS} subscripts`);
  const [name, cast] = type.kind === "jsonb" ? [pg`set_member`, pg`::pg_catalog.text`] : [pg`set_element`, pg``];
  const end = pg`${elementCast(type, scope)})`;
  const parts = [pg`pg_damson.${name}(`, pg`, ARRAY[`, ...path.slice(1).map(() => pg`${cast}, `), pg`${cast}], `, end];
  return hostSql(parts, type, args);
}

function storeSlice(node: ExprOf<"SUBSCRIPTINGREF">, array: Scalar, slice: Scalar, type: PgType, scope: Scope): Scalar {
  const written = node.refupperindexpr.flatMap((upper, at) => [node.reflowerindexpr[at], upper]);
  const bounds = written.map((bound) => (bound ? operandOf(bound, scope) : constant(null, TYPES.int4)));
  const given = written.map((bound) => pg`${bound !== undefined}`);
  const parts = [pg`pg_damson.set_slices(`, ...listParts(pg`, ARRAY[`, bounds.length, pg`], ARRAY[${given}], `), pg`)`];
  return hostSql(parts, type, [array, ...bounds, slice]);
}

/** `source` may itself assign to a part of the previous value. */
function newValue(source: Expr, previous: () => Scalar, scope: Scope): Scalar {
  return scope.withPlaceholders({ operand: previous }, () => operandOf(source, scope));
}

/** A container is read once for each of its parts, which would multiply with each assignment to it. */
function settled(container: Scalar, scope: Scope): Scalar {
  return container.args.length === 0 ? container : (scope.placeholders.settle?.(container) ?? container);
}

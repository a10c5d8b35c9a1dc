// jsonb's functions that return rows of several columns, put in terms of those that the segments compute.
import { SQLSTATE } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import type { Relation } from "../../base/plan/relation.ts";
import {
  builtInFunction,
  compare,
  constant,
  reference,
  TRUE,
  type Column,
  type Scalar,
} from "../../base/plan/scalar.ts";
import { TYPES, type PgType } from "../../base/plan/type.ts";
import { call, choose, extend, filter } from "../../base/plan/build.ts";
import { raise, text } from "./build.ts";
import type { Scope } from "./scope.ts";

const JSON_PATH: PgType = { kind: "opaque", oid: 4072, typmod: -1, sqlName: pg`pg_catalog.jsonpath` };
const TEXT_ARRAY: PgType = { kind: "array", oid: 1009, typmod: -1, sqlName: pg`pg_catalog._text`, element: TYPES.text };
const JSON_NULL = constant("null", TYPES.jsonb);
/** Kinds that a record's field takes from the text of its value. */
const READ_FROM_TEXT = /^(bool|int\d|float\d|numeric|text|varchar|uuid|date|time|timestamp|timestamptz)$/;

const isNot = (kind: string, jsonb: Scalar): Scalar =>
  compare("<>", call("jsonb_typeof", TYPES.text, [jsonb]), text(kind));
const invalid = (message: string, type?: PgType): Scalar => raise(SQLSTATE.invalidParameterValue, message, { type });

/** Undefined for any other function. The operand of `fn` may be repeated. */
export function jsonRows(fn: Scalar, columns: readonly Column[], input: Relation, scope: Scope): Relation | undefined {
  if (fn.kind !== "call" || fn.fn.schema !== "pg_catalog") return undefined;
  const { name } = fn.fn;
  const [jsonb] = fn.args;
  const checked = (kind: string, message: string): Scalar =>
    choose(TYPES.jsonb, isNot(kind, jsonb), invalid(message, TYPES.jsonb), jsonb);

  if (name === "jsonb_each" || name === "jsonb_each_text") {
    const [key, shown] = columns;
    const value = name === "jsonb_each" ? shown : scope.column("value", TYPES.jsonb);
    const keys = call("jsonb_object_keys", TYPES.text, [checked("object", `cannot call ${name} on a non-object`)]);
    const values = call("jsonb_path_query", TYPES.jsonb, [jsonb, constant("$.*", JSON_PATH)]);
    const calls = [
      { column: key, value: keys },
      { column: value, value: values },
    ];
    const extract = { ...builtInFunction("jsonb_extract_path_text"), variadic: true };
    const asText = call(extract, TYPES.text, [reference(value), constant("{}", TEXT_ARRAY)]);
    return extend(
      { kind: "expand", calls, inputs: [input] },
      value === shown ? [] : [{ column: shown, value: asText }],
    );
  }

  if (name !== "jsonb_to_recordset") return undefined;
  const item = scope.column("item", TYPES.jsonb);
  const fields = columns.map((column) => ({ column, value: fieldOf(reference(item), column) }));
  if (!fields.every((field): field is { column: Column; value: Scalar } => field.value !== undefined)) return undefined;
  const elements = call("jsonb_array_elements", TYPES.jsonb, [checked("array", `cannot call ${name} on a non-array`)]);
  const items: Relation = { kind: "expand", calls: [{ column: item, value: elements }], inputs: [input] };
  const error = invalid(`argument of ${name} must be an array of objects`);
  return extend(filter(items, [choose(TYPES.bool, isNot("object", reference(item)), error, TRUE)]), fields);
}

function fieldOf(object: Scalar, { name, type }: Column): Scalar | undefined {
  if (type.kind === "jsonb") {
    const field = call("jsonb_object_field", type, [object, text(name)]);
    return choose(type, compare("<>", field, JSON_NULL), field, constant(null, type));
  }
  if (!READ_FROM_TEXT.test(type.kind) || (type.typmod >= 0 && type.kind !== "numeric")) return undefined;
  const written = call("jsonb_object_field_text", TYPES.text, [object, text(name)]);
  const value: Scalar = { kind: "convert", via: "text", type: { ...type, typmod: -1 }, args: [written] };
  return type.typmod < 0 ? value : call("numeric", type, [value, constant(String(type.typmod), TYPES.int4)]);
}

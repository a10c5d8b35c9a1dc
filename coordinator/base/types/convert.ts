import { duck, type DuckSql } from "../../../proto/sql.ts";
import type { PgType } from "../plan/type.ts";
import { engineType, nullOf, storedForm, type Form, type Value } from "./form.ts";
import {
  commonShape,
  digitsOf,
  digitsToDecimal,
  isFinite,
  mixedScale,
  numberOf,
  shownScaleOf,
} from "./numeric/forms.ts";
import { cast, shareValues } from "./sql.ts";

/** The cheapest form that holds the values of all the given ones exactly. */
export function commonForm(type: PgType, forms: readonly Form[]): Form {
  const [first] = forms;
  if (!first) return storedForm(type);
  if (type.kind === "numeric") {
    const shape = commonShape(forms);
    if (!shape) return { kind: "digits", type, finite: forms.every(isFinite) };
    const isFixed = forms.every((form) => form.kind === "decimal" && form.scale === shape.scale);
    return { kind: isFixed ? "decimal" : "mixedScale", type, ...shape };
  }
  if (first.kind === "trimmed" && forms.every((form) => form.kind === "trimmed" && form.length === first.length)) {
    return { ...first, type };
  }
  return { kind: "plain", type };
}

/** The common form of values, where a NULL constant has no say. */
export function commonFormOf(type: PgType, values: readonly Value[]): Form {
  return commonForm(
    type,
    values.flatMap(({ form, constant }) => (constant === null ? [] : [form])),
  );
}

/** `form` is a common form that includes the value's, or the stored form of a type that the value has been cast to. */
export function convertForm(value: Value, form: Form): Value {
  if (value.constant === null) return nullOf(form);
  const from = value.form;
  switch (form.kind) {
    case "digits":
      return { sql: digitsOf(value), form };
    case "decimal":
      return { sql: from.kind === "digits" ? digitsToDecimal(value.sql, form) : numberOf(value, form), form };
    case "mixedScale": {
      if (engineType(from) === engineType(form)) return { ...value, form };
      const pack = (x: Value): Value => mixedScale(numberOf(x, form), shownScaleOf(x), form);
      return { sql: shareValues([value], (x) => pack(x).sql), form, parts: pack(value).parts };
    }
    case "trimmed":
      return { sql: trimmedText(value), form };
    case "plain":
      if (from.kind === "trimmed") return { sql: paddedText(value), form };
      return { sql: engineType(from) === engineType(form) ? value.sql : cast(value.sql, engineType(form)), form };
  }
}

/** A string without trailing blanks. */
export function trimmedText({ sql, form }: Value): DuckSql {
  return form.kind === "trimmed" ? sql : duck`rtrim(${sql}, ' ')`;
}

/** A string as PostgreSQL stores it. */
export function paddedText({ sql, form }: Value): DuckSql {
  return form.kind === "trimmed" ? duck`rpad(${sql}, ${form.length}, ' ')` : sql;
}

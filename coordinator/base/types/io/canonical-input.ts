import { duck, type DuckSql } from "../../../../proto/sql.ts";
import type { PgType } from "../../plan/type.ts";
import { intervalConstant, intervalFromText } from "../datetime/interval.ts";
import { datetimeConstant, datetimeFromText } from "../datetime/text.ts";
import { engineType, exactShape, nullOf, storedForm, type Form, type Value } from "../form.ts";
import { digitsToDecimal } from "../numeric/forms.ts";
import { cast, literal } from "../sql.ts";

/** Reads canonical text into the type's stored form. */
export function fromCanonicalText(text: DuckSql, type: PgType): Value {
  const form = storedForm(type);
  return { sql: parse(/^\w+$/.test(text.text) ? text : duck`(${text})`, form), form };
}

function parse(text: DuckSql, form: Form): DuckSql {
  if (form.kind === "decimal") return digitsToDecimal(text, form);
  if (form.kind === "trimmed") return duck`rtrim(${text}, ' ')`;
  switch (form.type.kind) {
    case "bytea":
      return duck`unhex(substr(${text}, 3))`;
    case "date":
      return datetimeFromText(text, "DATE");
    case "timestamp":
    case "timestamptz":
      return datetimeFromText(text, "TIMESTAMP");
    case "interval":
      return intervalFromText(text);
    default:
      return cast(text, engineType(form));
  }
}

/** A literal that DuckDB can push into a scan. Its form may be narrower than the type's stored form. */
export function constantValue(text: string | null, type: PgType): Value {
  if (text === null)
    return nullOf(type.kind === "numeric" && type.typmod < 0 ? numericForm("0", type) : storedForm(type));
  const form = constantForm(text, type);
  return { sql: constantSql(text, form), form, constant: text };
}

function constantForm(text: string, type: PgType): Form {
  if (type.kind === "numeric") return numericForm(text, type);
  return type.kind === "bpchar" ? { kind: "trimmed", type, length: [...text].length } : storedForm(type);
}

function numericForm(text: string, type: PgType): Form {
  const [, whole, fraction = ""] = /^-?(\d+)(?:\.(\d+))?$/.exec(text) ?? [];
  const shape = whole === undefined ? undefined : exactShape(whole.length, fraction.length);
  return shape ? { kind: "decimal", type, ...shape } : { kind: "digits", type, finite: whole !== undefined };
}

function constantSql(text: string, form: Form): DuckSql {
  if (form.kind === "trimmed") return duck`${literal(withoutTrailingBlanks(text))}::VARCHAR`;
  switch (form.type.kind) {
    case "bool":
      return duck`${text === "t"}`;
    case "bytea":
      return duck`unhex(${literal(text.slice(2))})`;
    case "date":
      return datetimeConstant(text, "DATE");
    case "timestamp":
    case "timestamptz":
      return datetimeConstant(text, "TIMESTAMP");
    case "interval":
      return intervalConstant(text);
    default:
      return duck`${literal(text)}::${engineType(form)}`;
  }
}

export function withoutTrailingBlanks(text: string): string {
  let end = text.length;
  while (text[end - 1] === " ") end--;
  return text.slice(0, end);
}

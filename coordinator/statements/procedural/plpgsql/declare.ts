import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import { nullVariable, Namespace, type Variable } from "../scope.ts";
import { TokenCursor } from "../../../base/syntax/token-cursor.ts";
import type { Declaration, StepOf } from "../syntax/steps.ts";
import { CURSOR } from "../values.ts";
import type { Type } from "../../../data/catalog/type-names.ts";
import { evaluateAs } from "./evaluate.ts";
import type { Frame } from "./frame.ts";

const NAMED_TYPE = pg`SELECT $1::pg_catalog.text::pg_catalog.regtype::pg_catalog.oid, pg_catalog.to_regtypemod($1)`;
const ROW_TYPE = pg`SELECT reltype, -1 FROM pg_catalog.pg_class
  WHERE oid OPERATOR(pg_catalog.=) $1::pg_catalog.text::pg_catalog.regclass`;
const COLUMN_TYPE = pg`SELECT atttypid, atttypmod FROM pg_catalog.pg_attribute
  WHERE attrelid OPERATOR(pg_catalog.=) $1::pg_catalog.text::pg_catalog.regclass AND attname OPERATOR(pg_catalog.=) $2`;

/** The scope of a block, with its variables at their initial values. */
export async function declareVariables(
  frame: Frame,
  outer: Namespace,
  { label, declarations }: StepOf<"block">,
): Promise<Namespace> {
  const scope = new Namespace(outer, label);
  for (const declaration of declarations) {
    frame.place = { line: declaration.line, title: pg`during statement block local variable initialization` };
    scope.names.set(declaration.name, await declare(frame, scope, declaration));
  }
  return scope;
}

async function declare(frame: Frame, scope: Namespace, declaration: Declaration): Promise<Variable> {
  if (declaration.kind === "alias") return variableNamed(scope, declaration.of);
  const { name } = declaration;
  if (declaration.kind === "cursor") {
    const visible = new Namespace(scope.parent, scope.label);
    for (const [each, variable] of scope.names) visible.names.set(each, variable);
    return { ...nullVariable(name, CURSOR), cursor: { ...declaration.cursor, scope: visible } };
  }
  const { initial, isConstant, isNotNull, collation } = declaration;
  const type = await resolveType(frame, scope, declaration.type);
  const value = initial ? await evaluateAs(frame, scope, initial, type) : { type, text: null };
  if (isNotNull && value.text === null) {
    throw new SqlError(
      SQLSTATE.nullValueNotAllowed,
      `null value cannot be assigned to variable "${name}" declared NOT NULL`,
    );
  }
  return { name, type, isConstant, isNotNull, collation, value };
}

export function variableNamed(scope: Namespace, parts: readonly string[]): Variable {
  const found = scope.find(parts);
  if (!found) throw new SqlError(SQLSTATE.syntaxError, `"${parts.join(".")}" is not a known variable`);
  return found.variable;
}

/** Also reads `%TYPE` and `%ROWTYPE`, and arrays of them. */
export async function resolveType({ run }: Frame, scope: Namespace, written: PgSql): Promise<Type> {
  const lookUp = async (sql: PgSql, ...values: string[]): Promise<Type> => {
    const [row] = (await run.session.host.query(sql, values)).rows;
    if (!row)
      throw new SqlError(SQLSTATE.undefinedColumn, `column "${values[1]}" of relation ${values[0]} does not exist`);
    return run.types.of(Number(row[0]), Number(row[1]));
  };
  const source = written.includes("%") ? new TokenCursor(written) : undefined;
  const parts = source?.qualifiedName() ?? [];
  if (!source?.accept("%")) return lookUp(NAMED_TYPE, written);
  const quoted = (names: readonly string[]): string => names.map(pg.identifier).join(".");
  const found = scope.find(parts);
  const element = source.accept("rowtype")
    ? await lookUp(ROW_TYPE, quoted(parts))
    : source.accept("type") && found?.fields.length === 0
      ? found.variable.type
      : await lookUp(COLUMN_TYPE, found?.variable.type.sql ?? quoted(parts.slice(0, -1)), parts.at(-1)!);
  return source.peek() === "" ? element : lookUp(NAMED_TYPE, `${element.sql}[]`);
}

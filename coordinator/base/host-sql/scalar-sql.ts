// Scalars as PostgreSQL SQL. Names are qualified and constants typed, so the host finds the same functions again.
import { unsupported } from "../../../proto/errors.ts";
import { deparsed, pg, type PgSql } from "../../../proto/sql.ts";
import type { Column, Comparison, FunctionRef, Scalar } from "../plan/scalar.ts";
import { isObjectReference, type PgType, type TypeKind } from "../plan/type.ts";

/** A bare operator would be looked up in the user's `search_path`, and could then rewrite a row security policy. */
export const EQUALS = "OPERATOR(pg_catalog.=)";
const ANONYMOUS_ROWS = new Set(["pg_catalog.record", "pg_catalog._record"]);
/** No setting changes the text of these. */
const ALWAYS_CANONICAL = new Set<TypeKind>([
  ...(["bool", "int2", "int4", "int8", "numeric", "text", "varchar", "bpchar"] as const),
  ...(["uuid", "json", "jsonb", "enum", "time"] as const),
]);

export const upperCase = <Word extends string>(word: Word): Uppercase<Word> => word.toUpperCase() as Uppercase<Word>;

/** The host can write such a value as text, but has no cast that reads it back. */
export function isAnonymousRow(type: PgType): boolean {
  return ANONYMOUS_ROWS.has(type.sqlName);
}

/** Whether `fromTextSql` gives the value, and not just its text. */
export function isReadable(type: PgType): boolean {
  return !isAnonymousRow(type) || ((type.element ?? type).fields?.every((field) => isReadable(field.type)) ?? false);
}

/** Reads canonical text. An anonymous row is put together from its fields. */
export function fromTextSql(sql: PgSql, type: PgType): PgSql {
  // Its cast from text takes only a name.
  if (type.sqlName === "pg_catalog.regclass") return pg`pg_catalog.regclassin(${sql}::pg_catalog.cstring)`;
  if (!isAnonymousRow(type)) return castSql(sql, type);
  if (!isReadable(type)) return sql;
  if (type.element) {
    const elements = pg`SELECT ${fromTextSql(pg`element`, type.element)} FROM pg_catalog.unnest(${sql}::pg_catalog.text[]) element`;
    return pg`CASE WHEN ${sql} IS NOT NULL THEN ARRAY(${elements}) END`;
  }
  const items = type.fields?.map(
    ({ name, type }, at) => pg`${fromTextSql(pg`fields[${at + 1}]`, type)} AS ${pg.identifier(name)}`,
  );
  const row = pg`SELECT ${items!} FROM pg_damson.row_fields(${sql}) fields WHERE fields IS NOT NULL`;
  return pg`(SELECT "whole row" FROM (${row}) "whole row")`;
}

export function canonicalSql(sql: PgSql, type: PgType): PgSql {
  if (isObjectReference(type.element ?? type)) return pg`(${sql})::pg_catalog.oid${type.element ? "[]" : ""}`;
  return ALWAYS_CANONICAL.has((type.element ?? type).kind) || type.sqlName === "pg_catalog.void"
    ? sql
    : pg`pg_damson.canonical(${sql})`;
}

export function columnName({ id }: Column): PgSql {
  return pg`c${id}`;
}

/** A column whose value is computed with, and not just passed on. */
export function columnSql(column: Column): PgSql {
  if (!isReadable(column.type)) {
    throw unsupported("computing with a column of anonymous rows from distributed tables", {
      hint: "Use its fields as separate columns, or cast it to a composite type.",
    });
  }
  return columnName(column);
}

export function castSql(sql: PgSql, { sqlName, collation }: PgType): PgSql {
  return pg`(${sql}::${sqlName}${collation ? pg` COLLATE ${collation}` : ""})`;
}

/** With the length or precision of a string or a number, for a column definition. */
export function typeSql({ kind, sqlName, typmod }: PgType): PgSql {
  const TYPMOD_OFFSET = 4;
  const size = typmod - TYPMOD_OFFSET;
  if (typmod < 0) return sqlName;
  if (kind === "numeric") return pg`${sqlName}(${size >> 16}, ${((size & 0x7ff) ^ 0x400) - 0x400})`;
  if (kind === "varchar" || kind === "bpchar") return pg`${sqlName}(${size})`;
  if (kind.startsWith("time")) return pg`${sqlName}(${typmod})`;
  throw unsupported(`a length or precision on type ${sqlName} in a function's column definition list`);
}

export function functionSql({ schema, name }: FunctionRef): PgSql {
  return pg`${pg.identifier(schema)}.${pg.identifier(name)}`;
}

export function argumentsSql(fn: FunctionRef, args: readonly Scalar[]): PgSql {
  return pg.join(
    args.map((arg, at) => pg`${fn.variadic && at === args.length - 1 ? "VARIADIC " : ""}${scalarSql(arg)}`),
    ", ",
  );
}

/** The result needs no parentheses around it. A `bare` function call has none, as FROM requires. */
export function scalarSql(scalar: Scalar, { bare = false } = {}): PgSql {
  const operands = (): PgSql[] => scalar.args.map((arg) => scalarSql(arg));
  switch (scalar.kind) {
    case "column":
      return columnSql(scalar.column);
    case "constant":
      return castSql(scalar.value === null ? pg`NULL` : pg.literal(scalar.value), scalar.type);
    case "call":
      return callSql(scalar.fn, scalar.args);
    case "compare":
      return comparisonSql(scalar.op, scalar.args);
    case "and":
    case "or":
      return pg`(${pg.join(operands(), pg` ${upperCase(scalar.kind)} `)})`;
    case "not":
      return pg`(NOT ${operands()[0]})`;
    case "isNull":
      // IS NULL would look inside a composite value.
      return scalar.args[0].type.kind === "opaque"
        ? pg`(pg_catalog.num_nulls(${operands()[0]}) ${EQUALS} 1)`
        : pg`(${operands()[0]} IS NULL)`;
    case "coalesce":
    case "greatest":
    case "least":
      return pg`${upperCase(scalar.kind)}(${operands()})`;
    case "array":
      return castSql(pg`ARRAY[${operands()}]`, scalar.type);
    case "case":
      return caseSql(operands());
    case "in": {
      const [value, ...candidates] = operands();
      // There is no array of arrays.
      if (scalar.args[0].type.element)
        return pg`(${pg.join(
          candidates.map((each) => pg`${value} ${EQUALS} ${each}`),
          " OR ",
        )})`;
      return pg`(${value} ${operatorSql("=", scalar.args[0].type)} ANY (ARRAY[${candidates}]))`;
    }
    case "convert": {
      const dropsCollation = scalar.via === "relabel" && scalar.args[0].type.collation && !scalar.type.collation;
      return castSql(operands()[0], dropsCollation ? { ...scalar.type, collation: pg`pg_catalog."C"` } : scalar.type);
    }
    case "raise": {
      const [message, detail = "NULL"] = operands();
      const [code, names] = [scalar.code, JSON.stringify(scalar.names ?? {})].map(pg.literal);
      return pg`pg_damson.raise_error(${castSql(pg`NULL`, scalar.type)}, ${code}, ${message}, ${detail}, ${names})`;
    }
    case "apply": {
      const shared = pg`(SELECT ${operands()} OFFSET 0) shared (${scalar.parameters.map(columnName)})`;
      return pg`(SELECT ${scalarSql(scalar.body)} FROM ${shared})`;
    }
    case "hostSql": {
      const sql = operands().reduce(
        (text, operand, at) => pg`${text}${operand}${scalar.parts[at + 1]}`,
        scalar.parts[0],
      );
      return bare ? sql : pg`(${sql})`;
    }
    case "parameter":
      throw new Error("a plan needs a parameter's value in SQL for PostgreSQL");
    case "subquery":
      throw unsupported("a subquery in this expression");
  }
}

/** PostgreSQL's own `=` would compare two `citext` values as text. */
function operatorSql(name: Exclude<Comparison, "notDistinct">, { operatorSchema = pg`pg_catalog` }: PgType): PgSql {
  return pg`OPERATOR(${operatorSchema}.${name})`;
}

function comparisonSql(op: Comparison, [left, right]: readonly Scalar[]): PgSql {
  const [a, b] = [scalarSql(left), scalarSql(right)];
  if (op !== "notDistinct") return pg`(${a} ${operatorSql(op, left.type)} ${b})`;
  // Arrays take NULLs for equal, and the host can hash them.
  if (left.type.oid === right.type.oid && !left.type.element) return pg`(ARRAY[${a}] ${EQUALS} ARRAY[${b}])`;
  const [before, between, after] = notDistinctParts(operatorSql("=", left.type));
  return pg`${before}${a}${between}${b}${after}`;
}

/** The text around the operands of IS NOT DISTINCT FROM, which itself cannot name its operator. */
export function notDistinctParts(equals: PgSql): PgSql[] {
  const test = pg`COALESCE(a ${equals} b, pg_catalog.num_nonnulls(a, b) ${EQUALS} 0)`;
  return [pg`(SELECT ${test} FROM (SELECT `, pg`, `, pg` OFFSET 0) operands (a, b))`];
}

function caseSql(operands: readonly PgSql[]): PgSql {
  const keyword = (at: number): PgSql => (at === operands.length - 1 ? pg`ELSE` : at % 2 === 0 ? pg`WHEN` : pg`THEN`);
  return operands.length === 1
    ? operands[0]
    : pg`CASE ${pg.join(
        operands.map((sql, at) => pg`${keyword(at)} ${sql}`),
        " ",
      )} END`;
}

function callSql(fn: FunctionRef, args: readonly Scalar[]): PgSql {
  if (fn.schema === "damson" && fn.name === "any_equal")
    return pg`(${scalarSql(args[0])} ${EQUALS} ANY (${scalarSql(args[1])}))`;
  if (fn.schema === "damson" && fn.name === "array_element")
    return pg`((${scalarSql(args[0])})[${scalarSql(args[1])}])`;
  if (fn.schema === "damson" && fn.name === "range_choice") {
    const [value, bounds, choices] = args.map((arg) => scalarSql(arg));
    const type = pg`pg_catalog.${args[0].type.kind}`;
    const place = pg`pg_catalog.width_bucket(${value}::${type}, ${bounds}::${type}[])`;
    return pg`((${choices}::pg_catalog.int8[])[${place} OPERATOR(pg_catalog.+) 1])`;
  }
  if (fn.schema === "damson" && fn.name === "row_field") {
    const row = args[0].kind === "column" ? columnName(args[0].column) : scalarSql(args[0]);
    return pg`((pg_damson.row_fields(pg_damson.canonical(${row})))[${scalarSql(args[1])}])`;
  }
  if (!fn.operator) return pg`${functionSql(fn)}(${argumentsSql(fn, args)})`;
  const operands = args.map((arg) => scalarSql(arg));
  return pg`(${pg.join([...operands.slice(0, -1), pg`OPERATOR(pg_catalog.${deparsed(fn.operator)})`, operands.at(-1)!], " ")})`;
}

/** Why the host computes this node, for EXPLAIN. */
export function reasonOf(scalar: Scalar): string {
  const types = scalar.args.map(({ type }) => typeLabel(type)).join(", ");
  if (scalar.kind === "call") {
    return scalar.fn.operator ? `operator ${scalar.fn.operator} on ${types}` : `function ${scalar.fn.name}(${types})`;
  }
  if (scalar.kind === "convert") return `cast from ${types} to ${typeLabel(scalar.type)}`;
  if (scalar.kind === "hostSql") return `expression ${scalar.parts.join("...")}`;
  return `${scalar.kind === "compare" || scalar.kind === "in" ? "comparison" : scalar.kind} of ${types}`;
}

export function typeLabel({ sqlName, collation }: PgType): string {
  return `${sqlName}${collation ? ` COLLATE ${collation}` : ""}`.replaceAll("pg_catalog.", "");
}

import { duck, type DecimalType, type DuckSql, type EngineType } from "../../../proto/sql.ts";
import type { ColumnId } from "../plan/scalar.ts";
import type { PgType, TypeKind } from "../plan/type.ts";

/** The most digits that a DuckDB DECIMAL holds. */
export const MAX_PRECISION = 38;
/** As many digits as a bigint has. */
export const NARROW_PRECISION = 19;
/** What PostgreSQL adds to every length and precision in a typmod. */
export const TYPMOD_OFFSET = 4;

/**
 * `wide` marks values that come from more than `NARROW_PRECISION` digits, and so may really fill a DECIMAL. When a
 * `tentative` value overflows, its query runs again: see `numeric/quotient.ts`.
 */
export type Shape = Readonly<{
  precision: number;
  scale: number;
  wide: boolean;
  tentative?: boolean;
}>;

/** How a value is held in DuckDB. */
export type Form = Readonly<
  { type: PgType } &
    /** DuckDB's own type of the same meaning, or else canonical text. A timestamptz is a TIMESTAMP in UTC. */
    (
      | { kind: "plain" }
      /** A numeric whose every value has the same scale. */
      | ({ kind: "decimal" } & Shape)
      /** A DECIMAL beside the scale that it is shown with, such as `coalesce(price, 0)`. A tentative one may show more than it holds. */
      | ({ kind: "mixedScale" } & Shape)
      /** Any numeric, as canonical text. `finite` rules out NaN and the infinities. */
      | { kind: "digits"; finite: boolean }
      /** A char(n) without its trailing blanks, so that it compares natively. */
      | { kind: "trimmed"; length: number }
    )
>;

export type Value = Readonly<{
  /** Safe to use as an operand, without further parentheses. */
  sql: DuckSql;
  form: Form;
  /** The canonical text of a constant. */
  constant?: string | null;
  /** The fields of a `mixedScale` value, for consumers that would only take it apart again. */
  parts?: Readonly<{ number: DuckSql; shownScale: DuckSql }>;
  /** For a part of a JSON document, the way to it. */
  origin?: Readonly<{ document: Value; steps: readonly JsonStep[] }>;
  /** For a stored jsonb column, the parts that are read beside it, by path. */
  sides?: ReadonlyMap<string, DuckSql>;
}>;

/** To an object's key, to an array's index, or to whichever suits the container. */
export type JsonStep = Readonly<{ key?: string; index?: number }>;

/** A session's settings, by lowercase name. One that is absent has its canonical value. */
export type Settings = Readonly<Record<string, string>>;

export type Bindings = Readonly<{
  column(id: ColumnId): Value;
  settings: Settings;
  /** For some numeric columns, the furthest from zero that any value is. */
  magnitudes?: ReadonlyMap<ColumnId, number>;
  /** The columns that the statement computes with integer arithmetic. */
  overflowing?: ReadonlySet<ColumnId>;
}>;

const ENGINE_TYPES: Partial<Record<TypeKind, EngineType>> = {
  bool: "BOOLEAN",
  int2: "SMALLINT",
  int4: "INTEGER",
  int8: "BIGINT",
  float4: "FLOAT",
  float8: "DOUBLE",
  bytea: "BLOB",
  uuid: "UUID",
  date: "DATE",
  time: "TIME",
  timestamp: "TIMESTAMP",
  timestamptz: "TIMESTAMP",
  interval: "INTERVAL",
};

export function engineType(form: Form): EngineType {
  if (form.kind === "decimal") return decimalType(form);
  if (form.kind === "mixedScale") return `STRUCT(number ${decimalType(form)}, shown TINYINT)`;
  return ENGINE_TYPES[form.type.kind] ?? "VARCHAR";
}

export function decimalType({ precision, scale }: Shape): DecimalType {
  return `DECIMAL(${precision},${scale})`;
}

/** The form in stripes. Every value of the type fits, except NaN in a numeric of up to 38 declared digits. */
export function storedForm(type: PgType): Form {
  if (type.kind === "numeric") {
    const shape = type.typmod < 0 ? undefined : declaredShape(type.typmod);
    return shape ? { kind: "decimal", type, ...shape } : { kind: "digits", type, finite: false };
  }
  if (type.kind === "bpchar" && type.typmod >= 0) return { kind: "trimmed", type, length: type.typmod - TYPMOD_OFFSET };
  return { kind: "plain", type };
}

/** The scale may be negative, or exceed the precision. */
export function numericTypmod(typmod: number): Readonly<{ precision: number; scale: number }> {
  const bits = typmod - TYPMOD_OFFSET;
  return { precision: bits >>> 16, scale: ((bits & 0x7ff) ^ 1024) - 1024 };
}

export function declaredShape(typmod: number): Shape | undefined {
  const { precision, scale } = numericTypmod(typmod);
  return exactShape(precision - scale, Math.max(scale, 0));
}

/** Has at least one digit before the point, since DuckDB would otherwise print `.5`. */
export function exactShape(wholeDigits: number, scale: number): Shape | undefined {
  const precision = Math.max(wholeDigits, 1) + scale;
  return precision > MAX_PRECISION ? undefined : { precision, scale, wide: precision > NARROW_PRECISION };
}

export function plain(sql: DuckSql, type: PgType): Value {
  return { sql, form: { kind: "plain", type } };
}

export function nullOf(form: Form): Value {
  return { sql: duck`NULL::${engineType(form)}`, form, constant: null };
}

export function isInteger({ kind }: PgType): boolean {
  return kind === "int2" || kind === "int4" || kind === "int8";
}

export function isFloat({ kind }: PgType): boolean {
  return kind === "float4" || kind === "float8";
}

export function isString({ kind }: PgType): boolean {
  return kind === "text" || kind === "varchar" || kind === "bpchar";
}

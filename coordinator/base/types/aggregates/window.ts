import { SQLSTATE, unsupported } from "../../../../proto/errors.ts";
import { duck, isSql, type DuckSql } from "../../../../proto/sql.ts";
import {
  reference,
  type Column,
  type FrameBound,
  type Scalar,
  type SortKey,
  type WindowCall,
} from "../../plan/scalar.ts";
import { comparisonKey, direction, numericKey, orderingKey } from "../compare.ts";
import { isUsable } from "../declining.ts";
import { commonFormOf, convertForm } from "../convert.ts";
import { isInteger, storedForm, type Bindings, type Settings, type Value } from "../form.ts";
import { forEach, indexOf } from "../functions/definition.ts";
import { asValue, compileScalar, placeholder } from "../scalar.ts";
import { cast, choose, raise, refuse, share } from "../sql.ts";
import { filterClause } from "./aggregate.ts";
import type { AggregateImplementation, Aggregates } from "./definition.ts";
import { AGGREGATES } from "./table.ts";
import { sessionZone } from "../datetime/zone.ts";
import { scaleOf } from "../numeric/digits.ts";

const MEASURED_SCALE = 20;
const MEASURED_DECIMAL = `DECIMAL(38,${MEASURED_SCALE})` as const;
const TOO_LONG = refuse(`RANGE with an offset over a numeric that does not fit ${MEASURED_DECIMAL}`);

type Window = Readonly<{ partition: readonly Column[]; order: readonly SortKey[] }>;

const positive = (count: DuckSql, code: string, name: string): DuckSql =>
  share([count], (n) => choose(duck`${n} <= 0`, raise(code, `argument of ${name} must be greater than zero`), n));

function neighbour(name: "lag" | "lead"): AggregateImplementation {
  return ([x, offset, fallback], { over, type }) => {
    const values = fallback ? [x, fallback] : [x];
    const form = commonFormOf(type, values);
    const [value, ...otherwise] = values.map((operand) => convertForm(operand, form).sql);
    const sql = over(name, value, offset?.sql ?? duck`1`, ...otherwise);
    return { sql: !offset || offset.constant ? sql : choose(duck`${offset.sql} IS NOT NULL`, sql), form };
  };
}

export const WINDOW_FUNCTIONS: Aggregates = {
  ...forEach<string, AggregateImplementation>(
    ["row_number", "rank", "dense_rank", "percent_rank", "cume_dist"],
    (name) => ({
      [`${name}()`]: (_, { over }) => over(name),
    }),
  ),
  // PostgreSQL reads the number of tiles once for each partition, DuckDB for each row.
  "ntile(int4)": ([tiles], { over }) =>
    tiles.constant === undefined
      ? undefined
      : cast(over("ntile", positive(tiles.sql, SQLSTATE.invalidArgumentForNtileFunction, "ntile")), "INTEGER"),
  ...forEach(["lag", "lead"] as const, (name) =>
    forEach(["any", "any,int4", "any,int4,any"], (parameters) => ({ [`${name}(${parameters})`]: neighbour(name) })),
  ),
  "first_value(any)": ([x], { over }) => ({ sql: over("first_value", x.sql), form: x.form }),
  "last_value(any)": ([x], { over }) => ({ sql: over("last_value", x.sql), form: x.form }),
  "nth_value(any,int4)": ([x, n], { over }) => ({
    sql: over("nth_value", x.sql, positive(n.sql, SQLSTATE.invalidArgumentForNthValueFunction, "nth_value")),
    form: x.form,
  }),
};

const findWindowFunction = indexOf({ ...AGGREGATES, ...WINDOW_FUNCTIONS });

const EXCLUSIONS = { currentRow: "CURRENT ROW", group: "GROUP", ties: "TIES" } as const;
const FIXED_BOUNDS = {
  unboundedPreceding: duck`UNBOUNDED PRECEDING`,
  currentRow: duck`CURRENT ROW`,
  unboundedFollowing: duck`UNBOUNDED FOLLOWING`,
};

const offsetsOf = ({ frame }: WindowCall): Scalar[] =>
  [frame.start, frame.end].flatMap((bound) => ("offset" in bound ? [bound.offset] : []));

/** The host raises PostgreSQL's errors for a negative or NULL offset, and handles the ranges that DuckDB cannot. */
function isPlainOffset(offset: Scalar): boolean {
  if (offset.kind !== "constant" || offset.value === null) return false;
  return offset.type.kind === "interval" ? !/-|inf/.test(offset.value) : /^\d{1,18}(\.\d{1,9})?$/.test(offset.value);
}

export function segmentsWindow(call: WindowCall, order: readonly SortKey[], settings: Settings = {}): boolean {
  return (
    offsetsOf(call).every(isPlainOffset) &&
    (!isMeasured(call) || segmentsMeasure(order[0].column, offsetsOf(call), settings)) &&
    isUsable(build(call, duck``, placeholder, settings), settings)
  );
}

/** DuckDB adds days and months in UTC, and declines a numeric that has too many digits. */
function segmentsMeasure(key: Column, offsets: readonly Scalar[], settings: Settings): boolean {
  if (storedForm(key.type).kind === "digits") return isUsable(TOO_LONG, settings);
  const movesCalendar = offsets.some((offset) => /[a-z]/.test(placeholder(offset).constant ?? ""));
  return key.type.kind !== "timestamptz" || !movesCalendar || sessionZone(settings) === 0;
}

export function compileWindow(call: WindowCall, window: Window, scope: Bindings): Value {
  const compile = (scalar: Scalar): Value => compileScalar(scalar, scope);
  const result = build(call, overClause(call, window, compile), compile, scope.settings);
  if (result === undefined) throw unsupported(`computing ${call.fn.name} over a window on segments`);
  const value = asValue(result, call.column.type);
  const key = isMeasured(call) ? compile(reference(window.order[0].column)) : undefined;
  if (key?.form.kind !== "digits") return value;
  // DuckDB allows nothing that raises an error in a window's ORDER BY.
  const isAnyLost = duck`bool_or(${key.sql} IS NOT NULL AND ${measuredDigits(key)} IS NULL) OVER ()`;
  return { sql: choose(isAnyLost, TOO_LONG, value.sql), form: value.form };
}

function isMeasured(call: WindowCall): boolean {
  return call.frame.unit === "range" && offsetsOf(call).length > 0;
}

function build(
  call: WindowCall,
  clause: DuckSql,
  compile: (scalar: Scalar) => Value,
  settings: Settings,
): Value | DuckSql | undefined {
  const implementation = findWindowFunction(
    call.fn,
    call.args.map(({ type }) => type),
  );
  const filter = filterClause(call.filter, compile);
  const over = (name: string, ...operands: DuckSql[]): DuckSql =>
    duck`(${duck.identifier(name)}(${operands})${filter} OVER (${clause}))`;
  return implementation?.(call.args.map(compile), { type: call.column.type, settings, over, ordered: over });
}

function overClause(call: WindowCall, { partition, order }: Window, compile: (scalar: Scalar) => Value): DuckSql {
  const { unit, start, end, exclude } = call.frame;
  const keys = order.map((key) => {
    const value = compile(reference(key.column));
    return duck`${isMeasured(call) ? measurable(value) : orderingKey(value)} ${direction(key)}`;
  });
  const bound = (limit: FrameBound): DuckSql =>
    "offset" in limit ? duck`${compile(limit.offset).sql} ${limit.kind}` : FIXED_BOUNDS[limit.kind];
  return duck.join(
    [
      partition.length > 0 &&
        duck`PARTITION BY ${partition.map((column) => comparisonKey(compile(reference(column))))}`,
      keys.length > 0 && duck`ORDER BY ${keys}`,
      duck`${unit} BETWEEN ${bound(start)} AND ${bound(end)}`,
      exclude && duck`EXCLUDE ${EXCLUSIONS[exclude]}`,
    ].filter(isSql),
    " ",
  );
}

/** A key to which DuckDB can add a RANGE offset without overflow. */
function measurable(value: Value): DuckSql {
  const { type } = value.form;
  if (isInteger(type)) return cast(value.sql, "HUGEINT");
  if (type.kind === "float4") return cast(value.sql, "DOUBLE");
  if (type.kind === "time") return duck`to_microseconds(epoch_us(${value.sql}))`;
  if (type.kind === "interval") return value.sql;
  return value.form.kind === "digits" ? measuredDigits(value) : orderingKey(value);
}

/** NULL for a number that does not fit. */
function measuredDigits(value: Value): DuckSql {
  return share([numericKey(value)], (x) =>
    choose(duck`${scaleOf(x)} <= ${MEASURED_SCALE}`, duck`TRY_CAST(${x} AS ${MEASURED_DECIMAL})`),
  );
}

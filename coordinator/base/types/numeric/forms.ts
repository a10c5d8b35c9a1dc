// A `numeric` is a DECIMAL where that is sure to hold it, and text otherwise. This folder computes on both.
import { duck, withFacts, type DuckSql } from "../../../../proto/sql.ts";
import { TYPES } from "../../plan/type.ts";
import {
  decimalType,
  MAX_PRECISION,
  NARROW_PRECISION,
  type Form,
  type Settings,
  type Shape,
  type Value,
} from "../form.ts";
import { cases, cast, choose, isAtom, literal, outOfRange, refuse, share } from "../sql.ts";
import { zeros, isSpecial } from "./digits.ts";

/**
 * Set by the dispatcher for a query that can safely run twice. The `tentative` run keeps in DECIMALs what nearly always
 * fits them, and fails if something does not. The `exact` run that follows holds all that might not fit as text.
 */
export const FIT_SETTING = "numeric fit";

export const mayNotFit = (sql: DuckSql): DuckSql => withFacts(sql, { isTentative: true });
export const DOES_NOT_FIT: DuckSql = mayNotFit(outOfRange("a numeric does not fit"));

/**
 * A result that might in theory exceed a DECIMAL, such as a product of three prices, stays one while this many digits
 * are left before its point. DuckDB raises an error if it does overflow.
 */
const AMPLE_WHOLE_DIGITS = 24;
const TENTATIVE_WHOLE_DIGITS = 10;

const NAN_IN_DECIMAL: DuckSql = refuse("NaN in a numeric with a precision", {
  hint: "Use numeric without a precision, or double precision.",
});

export function shapeOf(form: Form): Shape | undefined {
  return form.kind === "decimal" || form.kind === "mixedScale" ? form : undefined;
}

export const wholeDigits = ({ precision, scale }: Shape): number => precision - scale;

/** Undefined when the result must be held as digits. */
export function resultShape(whole: number, scale: number, operands: readonly Shape[]): Shape | undefined {
  const wide = operands.some((operand) => operand.wide);
  const precision = Math.max(whole, 1) + scale;
  const tentative = operands.some((operand) => operand.tentative) || undefined;
  const isAmple = MAX_PRECISION - scale >= (tentative ? TENTATIVE_WHOLE_DIGITS : AMPLE_WHOLE_DIGITS) && !wide;
  if (precision > MAX_PRECISION && !isAmple) return undefined;
  return { precision: Math.min(precision, MAX_PRECISION), scale, wide, tentative };
}

/** A shape that holds the values of all the forms, with `extraDigits` to spare. */
export function commonShape(forms: readonly Form[], extraDigits = 0): Shape | undefined {
  const shapes = forms.flatMap((form) => shapeOf(form) ?? []);
  if (shapes.length < forms.length) return undefined;
  const whole = shapes.reduce((most, shape) => Math.max(most, wholeDigits(shape)), 1);
  const scale = shapes.reduce((most, shape) => Math.max(most, shape.scale), 0);
  return resultShape(whole + extraDigits, scale, shapes);
}

export function decimal(sql: DuckSql, { precision, scale, wide, tentative }: Shape): Value {
  return { sql, form: { kind: "decimal", type: TYPES.numeric, precision, scale, wide, tentative } };
}

export function digits(sql: DuckSql, finite: boolean): Value {
  return { sql, form: { kind: "digits", type: TYPES.numeric, finite } };
}

/** `shownScale` must be NULL where `number` is. */
export function mixedScale(number: DuckSql, shownScale: DuckSql, shape: Shape): Value {
  const { precision, scale, wide, tentative } = shape;
  return {
    sql: packScale(number, shownScale),
    form: { kind: "mixedScale", type: TYPES.numeric, precision, scale, wide, tentative },
    parts: { number, shownScale },
  };
}

export function packScale(number: DuckSql, shownScale: DuckSql): DuckSql {
  return share([number, shownScale], (n, shown) =>
    choose(duck`${n} IS NOT NULL`, duck`{number: ${n}, shown: ${cast(shown, "TINYINT")}}`),
  );
}

/** In the exact run, no result of this operand is taken to fit unless it must. */
export function underFit(value: Value, settings: Settings): Value {
  const { form } = value;
  const isShaped = form.kind === "decimal" || form.kind === "mixedScale";
  return isShaped && settings[FIT_SETTING] === "exact" ? { ...value, form: { ...form, wide: true } } : value;
}

export function isFinite(form: Form): boolean {
  return form.kind !== "digits" || form.finite;
}

const fieldsOf = (pair: DuckSql): DuckSql => (isAtom(pair) ? pair : duck`(${pair})`);

/** The DECIMAL of a value that has a shape, cast to `shape` if one is given. */
export function numberOf(value: Value, shape?: Shape): DuckSql {
  const own = shapeOf(value.form)!;
  const number =
    value.form.kind === "decimal" ? value.sql : (value.parts?.number ?? duck`${fieldsOf(value.sql)}.number`);
  return !shape || decimalType(shape) === decimalType(own) ? number : cast(number, decimalType(shape));
}

/** NULL where the value is. */
export function shownScaleOf({ sql, form, parts, constant }: Value): DuckSql {
  if (form.kind !== "decimal") return parts?.shownScale ?? duck`${fieldsOf(sql)}.shown`;
  const scale = duck`${form.scale}::TINYINT`;
  return typeof constant === "string" ? scale : choose(duck`${sql} IS NOT NULL`, scale);
}

/** Canonical text. */
export function digitsOf(value: Value): DuckSql {
  const { sql, form } = value;
  if (form.kind === "decimal") return value.constant ? literal(value.constant) : cast(sql, "VARCHAR");
  if (form.kind !== "mixedScale") return sql;
  return share([sql], (pair) =>
    share([duck`${pair}.number::VARCHAR`, duck`${form.scale} - ${pair}.shown`], (text, hidden) =>
      choose(
        duck`${hidden} > 0`,
        duck`rtrim(left(${text}, -${hidden}), '.')`,
        duck`${text} || ${zeros(duck`-${hidden}`)}`,
      ),
    ),
  );
}

export function integerShape({ kind }: Form["type"]): Shape {
  return { precision: kind === "int2" ? 5 : kind === "int4" ? 10 : NARROW_PRECISION, scale: 0, wide: false };
}

/** For text that has no more digits after its point than the shape has. */
export function digitsToDecimal(text: DuckSql, shape: Shape, ifNaN = NAN_IN_DECIMAL): DuckSql {
  return share([text], (x) => {
    const failure = cases([
      [duck`${x} = 'NaN'`, ifNaN],
      [duck`${x} IS NOT NULL`, outOfRange("numeric field overflow")],
    ]);
    return duck`coalesce(TRY_CAST(${x} AS ${decimalType(shape)}), ${failure})`;
  });
}

/** The condition that one of the values, all names, is NaN or infinite; or false if none can be. */
export function anySpecial(values: readonly Value[]): DuckSql | false {
  const tests = values.filter(({ form }) => !isFinite(form)).map(({ sql }) => isSpecial(sql));
  return tests.length > 0 && duck.join(tests, " OR ");
}

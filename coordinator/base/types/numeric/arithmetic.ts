import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { decimalType, MAX_PRECISION, type Shape, type Value } from "../form.ts";
import { cases, cast, choose, DIVISION_BY_ZERO, integer, isAtom, share, shareValues } from "../sql.ts";
import {
  addDigits,
  isNegative,
  isSpecial,
  isZero,
  multiplyDigits,
  negateDigits,
  roundDigits,
  type Rounding,
} from "./digits.ts";
import { divideDigits, divideWhole } from "./division.ts";
import {
  anySpecial,
  commonShape,
  decimal,
  digits,
  digitsOf,
  isFinite,
  mayNotFit,
  mixedScale,
  numberOf,
  packScale,
  resultShape,
  shapeOf,
  shownScaleOf,
  wholeDigits,
} from "./forms.ts";

/** DuckDB computes with DECIMALs of up to this many digits in 64 bits, whatever the result needs. */
export const INT64_PRECISION = 18;

/** A double that behaves like `x` when the other operand is NaN or infinite. */
export function standIn(x: DuckSql): DuckSql {
  return cases(
    [
      [isSpecial(x), duck`${x}::DOUBLE`],
      [isNegative(x), duck`-1`],
      [isZero(x), duck`0`],
      [duck`${x} IS NOT NULL`, duck`1`],
    ],
    duck`NULL`,
  );
}

export function specialText(double: DuckSql): DuckSql {
  return duck`CASE (${double})::VARCHAR WHEN 'inf' THEN 'Infinity' WHEN '-inf' THEN '-Infinity' WHEN 'nan' THEN 'NaN' WHEN '-nan' THEN 'NaN' WHEN '0.0' THEN '0' WHEN '-0.0' THEN '0' END`;
}

type OnDigits = (a: DuckSql, b: DuckSql) => DuckSql;

function onDigits(a: Value, b: Value, finite: OnDigits, special: OnDigits): Value {
  const operands = [a, b].map((value) => digits(digitsOf(value), isFinite(value.form)));
  const sql = shareValues(operands, (x, y) => {
    const isOdd = anySpecial([x, y]);
    return cases([isOdd !== false && [isOdd, special(x.sql, y.sql)]], finite(x.sql, y.sql));
  });
  return digits(sql, isFinite(a.form) && isFinite(b.form));
}

const byStandIns =
  (operator: "+" | "-" | "*" | "/"): OnDigits =>
  (x, y) =>
    share([duck`${standIn(x)} ${operator} ${standIn(y)}`], specialText);

/** Combines DECIMALs with `number`, and where a scale varies, the shown scales with `shownScale`. */
function onDecimals(
  operands: readonly Value[],
  shape: Shape,
  number: (...values: Value[]) => DuckSql,
  shownScale?: (...scales: DuckSql[]) => DuckSql,
): Value {
  const numberOfAll = (...values: readonly Value[]): DuckSql =>
    shape.precision === MAX_PRECISION ? mayNotFit(number(...values)) : number(...values);
  if (!shownScale) return decimal(numberOfAll(...operands), shape);
  const sql = shareValues(operands, (...shared) =>
    packScale(numberOfAll(...shared), shownScale(...shared.map(shownScaleOf))),
  );
  const { form, parts } = mixedScale(numberOfAll(...operands), shownScale(...operands.map(shownScaleOf)), shape);
  // Packing a pair at each step costs more than the arithmetic, but the parts name each operand twice.
  return { sql, form, parts: operands.every((operand) => operand.parts ?? isAtom(operand.sql)) ? parts : undefined };
}

/** Undefined when an operand with a fixed scale has the largest one anyway. */
function largerScale(operands: readonly Value[], shape: Shape): ((...scales: DuckSql[]) => DuckSql) | undefined {
  const isFixed = operands.some(({ form }) => form.kind === "decimal" && form.scale === shape.scale);
  const mayShowMore = operands.some(({ form }) => form.kind === "mixedScale" && form.tentative);
  return isFixed && !mayShowMore
    ? undefined
    : (...scales) =>
        share(scales, (a, b) =>
          cases([
            [duck`${a} >= ${b}`, a],
            [duck`${a} < ${b}`, b],
          ]),
        );
}

export function add(a: Value, b: Value, operator: "+" | "-"): Value {
  const shape = commonShape([a.form, b.form], 1);
  if (!shape) return onDigits(a, b, (x, y) => addDigits(x, y, operator), byStandIns(operator));
  const widened = shape.precision > INT64_PRECISION ? shape : undefined;
  const number = (x: Value, y: Value): DuckSql =>
    cast(duck`${numberOf(x, widened)} ${operator} ${numberOf(y)}`, decimalType(shape));
  return onDecimals([a, b], shape, number, largerScale([a, b], shape));
}

export function multiply(a: Value, b: Value): Value {
  const [left, right] = [shapeOf(a.form), shapeOf(b.form)];
  const shape =
    left && right && resultShape(wholeDigits(left) + wholeDigits(right), left.scale + right.scale, [left, right]);
  if (!shape) return onDigits(a, b, multiplyDigits, byStandIns("*"));
  const mustWiden = shape.precision > INT64_PRECISION && Math.max(left.precision, right.precision) <= INT64_PRECISION;
  const widened = mustWiden ? { ...left, precision: INT64_PRECISION + 1 } : left;
  const number = (x: Value, y: Value): DuckSql =>
    cast(duck`${numberOf(x, widened)} * ${numberOf(y)}`, decimalType(shape));
  const isFixed = a.form.kind === "decimal" && b.form.kind === "decimal";
  return onDecimals([a, b], shape, number, isFixed ? undefined : (x, y) => duck`${x} + ${y}`);
}

const specialQuotient: OnDigits = (x, y) =>
  choose(duck`${isZero(y)} AND ${x} <> 'NaN'`, DIVISION_BY_ZERO, byStandIns("/")(x, y));

export function divide(a: Value, b: Value): Value {
  const { precision = Infinity, tentative = false } = shapeOf(b.form) ?? {};
  const length = precision < MAX_PRECISION ? "short" : tentative ? "likelyShort" : "any";
  return onDigits(a, b, (x, y) => divideDigits(x, y, length), specialQuotient);
}

export function wholeQuotient(a: Value, b: Value): Value {
  return onDigits(a, b, (x, y) => divideWhole(x, y, "quotient"), specialQuotient);
}

export function remainder(a: Value, b: Value): Value {
  const shape = commonShape([a.form, b.form]);
  if (shape) {
    const number = (x: Value, y: Value): DuckSql => duck`(${numberOf(x, shape)} % ${numberOf(y, shape)})`;
    return onDecimals([a, b], shape, number, largerScale([a, b], shape));
  }
  const special: OnDigits = (x, y) =>
    cases(
      [
        [duck`${x} IS NULL OR ${y} IS NULL`, duck`NULL`],
        [duck`${isZero(y)} AND ${x} <> 'NaN'`, DIVISION_BY_ZERO],
        [duck`${isSpecial(x)} OR ${y} = 'NaN'`, duck`'NaN'`],
      ],
      x,
    );
  return onDigits(a, b, (x, y) => divideWhole(x, y, "remainder"), special);
}

function keepingScale(value: Value, onNumber: (x: DuckSql) => DuckSql, onText: (x: DuckSql) => DuckSql): Value {
  const shape = shapeOf(value.form);
  if (!shape) return digits(share([value.sql], onText), isFinite(value.form));
  const shownScale = value.form.kind === "decimal" ? undefined : (scale: DuckSql): DuckSql => scale;
  return onDecimals([value], shape, (x) => onNumber(numberOf(x)), shownScale);
}

export function negate(value: Value): Value {
  return keepingScale(value, (x) => duck`(-${x})`, negateDigits);
}

export function absolute(value: Value): Value {
  return keepingScale(
    value,
    (x) => duck`abs(${x})`,
    (x) => duck`ltrim(${x}, '-')`,
  );
}

/** `places` is a number when it is constant, and otherwise SQL. */
export function round(value: Value, places: number | DuckSql, rounding: Rounding): Value {
  const own = shapeOf(value.form);
  if (own && typeof places === "number" && places >= 0) {
    const isExact = places >= own.scale;
    const shape = resultShape(wholeDigits(own) + (isExact ? 0 : 1), places, [own]);
    // Casting a DECIMAL to a smaller scale rounds halves away from zero, as PostgreSQL does.
    if (shape && (isExact || rounding === "round")) return decimal(numberOf(value, shape), shape);
    const operands = rounding === "trunc" ? duck`${numberOf(value)}, ${places}` : numberOf(value);
    if (shape) return decimal(cast(duck`${rounding}(${operands})`, decimalType(shape)), shape);
  }
  const finite = isFinite(value.form);
  const sql = share([digitsOf(value), typeof places === "number" ? integer(places) : places], (x, count) =>
    cases([!finite && [duck`${isSpecial(x)} AND ${count} IS NOT NULL`, x]], roundDigits(x, count, rounding)),
  );
  return digits(sql, finite);
}

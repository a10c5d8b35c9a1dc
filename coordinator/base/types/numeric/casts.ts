import { SQLSTATE } from "../../../../proto/errors.ts";
import { duck, type DuckSql, type EngineType } from "../../../../proto/sql.ts";
import { declaredShape, decimalType, numericTypmod, type Settings, type Value } from "../form.ts";
import { cases, cast, choose, outOfRange, raise, raiseComputed, share } from "../sql.ts";
import { INT64_PRECISION, round, specialText } from "./arithmetic.ts";
import {
  isNegative,
  isSpecial,
  isZero,
  magnitudeOf,
  scaleOf,
  withoutTrailingZeros,
  withPoint,
  zeros,
} from "./digits.ts";
import {
  decimal,
  digits,
  digitsOf,
  digitsToDecimal,
  DOES_NOT_FIT,
  FIT_SETTING,
  isFinite,
  numberOf,
  shapeOf,
  wholeDigits,
  integerShape,
} from "./forms.ts";

/** A double holds every integer of this many digits, so dividing by a power of ten rounds only once. */
const EXACT_DOUBLE_DIGITS = 15;
const EXACT_FLOAT_DIGITS = 7;

/** Rounds to a declared scale, and raises an error beyond the declared precision. */
export function applyTypmod(value: Value, typmod: number, settings: Settings): Value {
  const { precision, scale } = numericTypmod(typmod);
  const target = declaredShape(typmod);
  const limit = precision === scale ? "1" : `10^${precision - scale}`;
  const overflow = raise(SQLSTATE.numericValueOutOfRange, "numeric field overflow", {
    detail: `A field with precision ${precision}, scale ${scale} must round to an absolute value less than ${limit}.`,
  });
  const own = shapeOf(value.form);
  if (own && target && scale >= 0 && precision > scale) {
    const fits = wholeDigits(own) + (own.scale > scale ? 1 : 0) <= precision - scale;
    if (fits) return decimal(numberOf(value, target), target);
    const narrowed = share(
      [numberOf(value)],
      (x) => duck`coalesce(TRY_CAST(${x} AS ${decimalType(target)}), ${choose(duck`${x} IS NOT NULL`, overflow)})`,
    );
    return decimal(narrowed, target);
  }
  const text = share([digitsOf(round(value, scale, "round"))], (x) =>
    cases(
      [
        [duck`${x} = 'NaN' OR ${isZero(x)}`, x],
        [duck`${isSpecial(x)} OR strlen(${magnitudeOf(x)}) - ${scaleOf(x)} > ${precision - scale}`, overflow],
      ],
      x,
    ),
  );
  const finite = isFinite(value.form);
  if (!target || (!finite && settings[FIT_SETTING] !== "tentative")) return digits(text, finite);
  return decimal(digitsToDecimal(text, target, DOES_NOT_FIT), target);
}

export function numericToInteger(value: Value, engine: EngineType, name: string): DuckSql {
  if (shapeOf(value.form)) return cast(numberOf(value), engine);
  const cannot = (what: string): DuckSql => raise(SQLSTATE.featureNotSupported, `cannot convert ${what} to ${name}`);
  // DuckDB's cast from text rounds halves away from zero, as PostgreSQL's does.
  return share([value.sql], (text) => {
    const x = choose(duck`strlen(${text}) <= ${INT64_PRECISION}`, text, round({ ...value, sql: text }, 0, "round").sql);
    const failure = cases([
      [duck`${text} = 'NaN'`, cannot("NaN")],
      [isSpecial(text), cannot("infinity")],
      [duck`${text} IS NOT NULL`, outOfRange(`${name} out of range`)],
    ]);
    return duck`coalesce(TRY_CAST(${x} AS ${engine}), ${failure})`;
  });
}

export function numericToFloat(value: Value, engine: "FLOAT" | "DOUBLE"): DuckSql {
  const shape = shapeOf(value.form);
  const exactDigits = engine === "DOUBLE" ? EXACT_DOUBLE_DIGITS : EXACT_FLOAT_DIGITS;
  if (shape && shape.precision <= exactDigits) return cast(numberOf(value), engine);
  if (shape && engine === "DOUBLE") return cast(digitsOf(value), engine);
  const name = engine === "DOUBLE" ? "double precision" : "real";
  return share([digitsOf(value)], (x) =>
    share([cast(x, engine)], (float) =>
      choose(
        duck`(isinf(${float}) AND NOT ${isSpecial(x)}) OR (${float} = 0 AND NOT ${isZero(x)})`,
        raiseComputed(SQLSTATE.numericValueOutOfRange, {
          message: duck`'"' || ${x} || '" is out of range for type ${name}'`,
        }),
        float,
      ),
    ),
  );
}

/** Keeps `significant` digits, as PostgreSQL does so that the noise in a float's last bits does not show. */
export function floatToNumeric(float: DuckSql, significant: number): Value {
  const sql = share([duck`${float}::DOUBLE`], (x) => {
    const finite = share([duck`printf('%.${significant - 1}e', ${x})`], (text) =>
      share([duck`${significant - 1} - split_part(${text}, 'e', 2)::INTEGER`], (scale) => {
        const integer = duck`replace(split_part(${text}, 'e', 1), '.', '') || ${zeros(duck`-${scale}`)}`;
        return share([withPoint(integer, duck`greatest(${scale}, 0)`)], withoutTrailingZeros);
      }),
    );
    return choose(duck`isfinite(${x})`, finite, specialText(x));
  });
  return digits(sql, false);
}

export function numericSign(value: Value): Value {
  const shape = { precision: 1, scale: 0, wide: false };
  if (shapeOf(value.form)) return decimal(cast(duck`sign(${numberOf(value)})`, decimalType(shape)), shape);
  const sql = share([value.sql], (x) =>
    cases([
      [duck`${x} = 'NaN'`, x],
      [isNegative(x), duck`'-1'`],
      [isZero(x), duck`'0'`],
      [duck`${x} IS NOT NULL`, duck`'1'`],
    ]),
  );
  return digits(sql, isFinite(value.form));
}

export function integerAsNumeric({ sql, form }: Value): Value {
  const shape = integerShape(form.type);
  return decimal(cast(sql, decimalType(shape)), shape);
}

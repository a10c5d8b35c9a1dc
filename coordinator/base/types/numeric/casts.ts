import { SQLSTATE } from "../../../../proto/errors.ts";
import { declaredShape, decimalType, numericTypmod, type Value } from "../form.ts";
import { cases, cast, choose, outOfRange, raise, raiseComputed, share } from "../sql.ts";
import { round, specialText } from "./arithmetic.ts";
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
export function applyTypmod(value: Value, typmod: number): Value {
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
      (x) => `coalesce(TRY_CAST(${x} AS ${decimalType(target)}), ${choose(`${x} IS NOT NULL`, overflow)})`,
    );
    return decimal(narrowed, target);
  }
  const text = share([digitsOf(round(value, scale, "round"))], (x) =>
    cases(
      [
        [`${x} = 'NaN' OR ${isZero(x)}`, x],
        [`${isSpecial(x)} OR strlen(${magnitudeOf(x)}) - ${scaleOf(x)} > ${precision - scale}`, overflow],
      ],
      x,
    ),
  );
  return target ? decimal(digitsToDecimal(text, target), target) : digits(text, isFinite(value.form));
}

export function numericToInteger(value: Value, engine: string, name: string): string {
  if (shapeOf(value.form)) return cast(numberOf(value), engine);
  const cannot = (what: string): string => raise(SQLSTATE.featureNotSupported, `cannot convert ${what} to ${name}`);
  return share([digitsOf(round(value, 0, "round"))], (x) => {
    const failure = cases([
      [`${x} = 'NaN'`, cannot("NaN")],
      [isSpecial(x), cannot("infinity")],
      [`${x} IS NOT NULL`, outOfRange(`${name} out of range`)],
    ]);
    return `coalesce(TRY_CAST(${x} AS ${engine}), ${failure})`;
  });
}

export function numericToFloat(value: Value, engine: "FLOAT" | "DOUBLE"): string {
  const shape = shapeOf(value.form);
  const exactDigits = engine === "DOUBLE" ? EXACT_DOUBLE_DIGITS : EXACT_FLOAT_DIGITS;
  if (shape && shape.precision <= exactDigits) return cast(numberOf(value), engine);
  if (shape && engine === "DOUBLE") return cast(digitsOf(value), engine);
  const name = engine === "DOUBLE" ? "double precision" : "real";
  return share([digitsOf(value)], (x) =>
    share([cast(x, engine)], (float) =>
      choose(
        `(isinf(${float}) AND NOT ${isSpecial(x)}) OR (${float} = 0 AND NOT ${isZero(x)})`,
        raiseComputed(SQLSTATE.numericValueOutOfRange, {
          message: `'"' || ${x} || '" is out of range for type ${name}'`,
        }),
        float,
      ),
    ),
  );
}

/** Keeps `significant` digits, as PostgreSQL does so that the noise in a float's last bits does not show. */
export function floatToNumeric(float: string, significant: number): Value {
  const sql = share([`${float}::DOUBLE`], (x) => {
    const finite = share([`printf('%.${significant - 1}e', ${x})`], (text) =>
      share([`${significant - 1} - split_part(${text}, 'e', 2)::INTEGER`], (scale) => {
        const integer = `replace(split_part(${text}, 'e', 1), '.', '') || ${zeros(`-${scale}`)}`;
        return share([withPoint(integer, `greatest(${scale}, 0)`)], withoutTrailingZeros);
      }),
    );
    return choose(`isfinite(${x})`, finite, specialText(x));
  });
  return digits(sql, false);
}

export function numericSign(value: Value): Value {
  const shape = { precision: 1, scale: 0, wide: false };
  if (shapeOf(value.form)) return decimal(cast(`sign(${numberOf(value)})`, decimalType(shape)), shape);
  const sql = share([value.sql], (x) =>
    cases([
      [`${x} = 'NaN'`, x],
      [isNegative(x), "'-1'"],
      [isZero(x), "'0'"],
      [`${x} IS NOT NULL`, "'1'"],
    ]),
  );
  return digits(sql, isFinite(value.form));
}

export function integerAsNumeric({ sql, form }: Value): Value {
  const shape = integerShape(form.type);
  return decimal(cast(sql, decimalType(shape)), shape);
}

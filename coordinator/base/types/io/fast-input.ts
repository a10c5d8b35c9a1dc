import { duck, type DuckSql } from "../../../../proto/sql.ts";
import type { PgType } from "../../plan/type.ts";
import { fromLocal, sessionZone } from "../datetime/zone.ts";
import { engineType, numericTypmod, storedForm, TYPMOD_OFFSET, type Settings } from "../form.ts";
import { choose, literal } from "../sql.ts";

export type FastInput = Readonly<{ accepts: DuckSql; value: DuckSql }>;

const DAY = String.raw`[12]\d\d\d-\d\d-\d\d`;
export const OFFSET = String.raw`(Z|[-+](0\d|1[0-5])(:[0-5]\d)?)`;

export const CANONICAL_NUMERIC = String.raw`-?[1-9]\d{0,999}(\.\d{1,999})?|0(\.\d{1,999})?|-0\.0{0,99}[1-9]\d{0,99}|NaN`;
export const BOOLEANS = ["t", "f", "true", "false", "T", "F", "TRUE", "FALSE", "True", "False", "1", "0"];

/** With no more digits of a second than the type keeps, since DuckDB would cut where PostgreSQL rounds. */
export function clockPattern({ typmod }: PgType): string {
  const fraction = typmod === 0 ? "" : String.raw`(\.\d{1,${typmod < 0 ? 6 : typmod}})?`;
  return String.raw`([01]\d|2[0-3]):[0-5]\d:[0-5]\d${fraction}`;
}

/**
 * Reads the usual spellings of a type's values into its stored form. `accepts` is true only for text that PostgreSQL
 * reads as the same value, and `value` never raises. `text` is repeated, so it should be a column.
 */
export function fastInput(text: DuckSql, type: PgType, settings: Settings): FastInput | undefined {
  const form = storedForm(type);
  const matches = (pattern: string): DuckSql => duck`regexp_full_match(${text}, ${literal(pattern)})`;
  const value = duck`TRY_CAST(${text} AS ${engineType(form)})`;
  const castIf = (isStrict: DuckSql): FastInput => ({ accepts: duck`(${value} IS NOT NULL AND ${isStrict})`, value });
  /** Printing the value again is cheaper than a pattern, which then sees only the other spellings. */
  const printsAlikeOr = (isStrict: DuckSql): FastInput =>
    castIf(choose(duck`${value}::VARCHAR = ${text}`, duck`true`, isStrict));
  switch (type.kind) {
    case "text":
    case "varchar":
    case "bpchar": {
      const accepts = type.typmod < 0 ? duck`true` : duck`(length(${text}) <= ${type.typmod - TYPMOD_OFFSET})`;
      const trimmed = choose(duck`suffix(${text}, ' ')`, duck`rtrim(${text}, ' ')`, text);
      return { accepts, value: form.kind === "trimmed" ? trimmed : text };
    }
    case "bool":
      return { accepts: duck`(${text} IN (${BOOLEANS.map(literal)}))`, value };
    case "int2":
    case "int4":
    case "int8":
      return printsAlikeOr(matches(String.raw`[-+]?\d+`));
    case "float4":
      return castIf(matches(String.raw`-?\d{1,18}(\.\d{1,18})?([eE][-+]?[01]?\d)?|NaN|-?Infinity`));
    case "float8":
      return castIf(matches(String.raw`-?\d{1,40}(\.\d{1,40})?([eE][-+]?\d\d?)?|NaN|-?Infinity`));
    case "numeric": {
      if (type.typmod < 0) return { accepts: matches(CANONICAL_NUMERIC), value: text };
      const { precision, scale } = numericTypmod(type.typmod);
      if (form.kind !== "decimal" || scale < 0 || scale > precision) return undefined;
      if (scale === precision) return castIf(matches(String.raw`-?0(\.\d{1,${scale}})?`));
      return printsAlikeOr(matches(String.raw`[-+]?\d+` + (scale > 0 ? String.raw`(\.\d{1,${scale}})?` : "")));
    }
    case "date":
      return castIf(
        choose(
          duck`strlen(${text}) = 10`,
          duck`${value}::VARCHAR = ${text}`,
          matches(`${DAY}[ T]${clockPattern(type)}${OFFSET}?`),
        ),
      );
    case "time":
      return castIf(matches(clockPattern(type)));
    case "timestamp":
      return castIf(matches(`${DAY}([ T]${clockPattern(type)}${OFFSET}?)?`));
    case "timestamptz": {
      const zone = sessionZone(settings);
      const local = `${DAY}[ T]${clockPattern(type)}`;
      // The cast to TIMESTAMP would drop an offset.
      const instant = duck`make_timestamp(epoch_us(TRY_CAST(${text} AS TIMESTAMPTZ)))`;
      const hasOffset = matches(local + OFFSET);
      if (zone === undefined) return { accepts: duck`(${value} IS NOT NULL AND ${hasOffset})`, value: instant };
      const { accepts } = castIf(matches(`${DAY}|${local}${OFFSET}?`));
      const inAnyZone = choose(hasOffset, instant, duck`TRY(${fromLocal(value, zone)})`);
      return { accepts, value: choose(duck`suffix(${text}, '+00') OR suffix(${text}, 'Z')`, value, inAnyZone) };
    }
    case "uuid":
      return castIf(matches("[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"));
    case "bytea":
      return { accepts: matches(String.raw`\\x([0-9a-fA-F]{2})*`), value: duck`TRY(unhex(substr(${text}, 3)))` };
    case "enum":
      return type.labels?.length
        ? { accepts: duck`(${text} IN (${type.labels.map(literal)}))`, value: text }
        : undefined;
    default:
      return undefined;
  }
}

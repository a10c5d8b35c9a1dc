import { duck, isSql, type DuckSql } from "../../../../proto/sql.ts";
import { parseTimestamp } from "../datetime/from-char.ts";
import { formatTimestamp } from "../datetime/to-char.ts";
import { fromLocal, toLocal, type Zone } from "../datetime/zone.ts";
import type { Value } from "../form.ts";
import { integerAsNumeric } from "../numeric/casts.ts";
import { formatNumber } from "../numeric/to-char.ts";
import { cast, literal, share } from "../sql.ts";
import { zoned } from "./datetimes.ts";
import { forEach, type Functions, type Implementation } from "./definition.ts";
import { printed, quotedLiteral } from "./strings.ts";

function toChar([timestamp, { constant: format }]: readonly Value[], zone: Zone): DuckSql | undefined {
  if (!format || formatTimestamp(duck`x`, format) === undefined) return undefined;
  return share([toLocal(timestamp.sql, zone)], (x) => formatTimestamp(x, format)!);
}

/** With `%s`, `%L` and `%%` alone. */
const format: Implementation = ([{ constant }, ...values], { settings }) => {
  const texts = printed(values, settings);
  if (!constant || !texts) return undefined;
  const pieces = constant.split(/(%.?)/s).map((piece) => {
    if (!piece.startsWith("%") || piece === "%%") return literal(piece.replace("%%", "%"));
    const text = texts.shift();
    return text && { "%s": text, "%L": duck`coalesce(${quotedLiteral(text)}, 'NULL')` }[piece];
  });
  return pieces.every(isSql) ? duck`concat(${pieces})` : undefined;
};

export const FORMATTING_FUNCTIONS: Functions = {
  "to_char(timestamp,text)": (args) => toChar(args, 0),
  "to_char(timestamptz,text)": zoned(toChar),
  ...forEach(["int4", "int8", "numeric"], (kind) => ({
    [`to_char(${kind},text)`]: ([x, { constant }]) =>
      formatNumber(kind === "numeric" ? x : integerAsNumeric(x), constant ?? ""),
  })),
  "to_date(text,text)": ([text, { constant }]) => {
    const timestamp = parseTimestamp(text.sql, constant ?? "");
    return timestamp && cast(timestamp, "DATE");
  },
  "to_timestamp(text,text)": zoned(([text, { constant }], zone) => {
    const timestamp = parseTimestamp(text.sql, constant ?? "");
    return timestamp && fromLocal(timestamp, zone);
  }),
  "format(text,any,...)": format,
};

import { duck, isSql, type DuckSql } from "../../../../proto/sql.ts";
import { formatTimestamp } from "../datetime/to-char.ts";
import { toLocal, type Zone } from "../datetime/zone.ts";
import type { Value } from "../form.ts";
import { literal, share } from "../sql.ts";
import { zoned } from "./datetimes.ts";
import type { Functions, Implementation } from "./definition.ts";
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
  "format(text,any,...)": format,
};

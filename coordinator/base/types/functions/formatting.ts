import { formatTimestamp } from "../datetime/to-char.ts";
import { toLocal, type Zone } from "../datetime/zone.ts";
import type { Value } from "../form.ts";
import { literal, share } from "../sql.ts";
import { zoned } from "./datetimes.ts";
import type { Functions, Implementation } from "./definition.ts";
import { printed, quotedLiteral } from "./strings.ts";

function toChar([timestamp, { constant: format }]: readonly Value[], zone: Zone): string | undefined {
  if (!format || formatTimestamp("x", format) === undefined) return undefined;
  return share([toLocal(timestamp.sql, zone)], (x) => formatTimestamp(x, format)!);
}

/** With `%s`, `%L` and `%%` alone. */
const format: Implementation = ([{ constant }, ...values], { settings }) => {
  const texts = printed(values, settings);
  if (!constant || !texts) return undefined;
  const pieces = constant.split(/(%.?)/s).map((piece) => {
    if (!piece.startsWith("%") || piece === "%%") return literal(piece.replace("%%", "%"));
    const text = texts.shift();
    return text && { "%s": text, "%L": `coalesce(${quotedLiteral(text)}, 'NULL')` }[piece];
  });
  return pieces.includes(undefined) ? undefined : `concat(${pieces.join(", ")})`;
};

export const FORMATTING_FUNCTIONS: Functions = {
  "to_char(timestamp,text)": (args) => toChar(args, 0),
  "to_char(timestamptz,text)": zoned(toChar),
  "format(text,any,...)": format,
};

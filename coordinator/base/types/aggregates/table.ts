import { duck } from "../../../../proto/sql.ts";
import { orderingKey, segmentsCompare } from "../compare.ts";
import { forEach, indexOf } from "../functions/definition.ts";
import { mixedScale, numberOf, shownScaleOf } from "../numeric/forms.ts";
import { choose, share } from "../sql.ts";
import type { AggregateImplementation, Aggregates } from "./definition.ts";
import { SKETCHES } from "./sketches.ts";
import { STATISTICS } from "./statistics.ts";
import { SUMS } from "./sums.ts";
import { BOX_OID, quote } from "../containers/array.ts";
import { toJson } from "../containers/json.ts";
import { canonicalText } from "../io/output.ts";

const native =
  (name: string): AggregateImplementation =>
  ([x], { over }) =>
    over(name, x.sql);

function extreme(name: "min" | "max"): AggregateImplementation {
  return ([x], { over }) => {
    if (!segmentsCompare(x.form.type)) return undefined;
    const key = orderingKey(x);
    const { form } = x;
    if (form.kind === "mixedScale") return mixedScale(over(name, key), over(`arg_${name}`, shownScaleOf(x), key), form);
    return { sql: key === x.sql ? over(name, key) : over(`arg_${name}`, x.sql, key), form: x.form };
  };
}

/** Each value brings the separator before it, and DuckDB takes only a constant one. */
const joinStrings: AggregateImplementation = ([text, separator], { ordered }) => {
  if (separator.constant !== undefined) {
    return ordered("string_agg", text.sql, separator.constant === null ? duck`''` : separator.sql);
  }
  const before = duck`coalesce(${separator.sql}, '')`;
  const joined = ordered("string_agg", duck`${before} || ${text.sql}`, duck`''`);
  const firstLength = ordered("any_value", choose(duck`${text.sql} IS NOT NULL`, duck`length(${before})`));
  return share([joined, firstLength], (all, skipped) => duck`substr(${all}, ${skipped} + 1)`);
};

function collectJson(kind: "json" | "jsonb"): AggregateImplementation {
  return ([x], { ordered, settings }) => {
    const json = toJson(x, kind, settings);
    return json && duck`('[' || ${ordered("string_agg", duck`coalesce(${json}, 'null')`, duck`', '`)} || ']')`;
  };
}

/** Every aggregate that segments compute, in groups and over windows. */
export const AGGREGATES: Aggregates = {
  ...SUMS,
  ...STATISTICS,
  ...SKETCHES,
  "count()": (_, { over }) => over("count", duck`*`),
  "count(any)": ([x], { over }) => over("count", x.form.kind === "mixedScale" ? numberOf(x) : x.sql),
  "min(any)": extreme("min"),
  "max(any)": extreme("max"),
  "any_value(any)": ([x], { ordered }) => ({ sql: ordered("any_value", x.sql), form: x.form }),
  "bool_and(bool)": native("bool_and"),
  "every(bool)": native("bool_and"),
  "bool_or(bool)": native("bool_or"),
  ...forEach(["int2", "int4", "int8"], (kind) =>
    forEach(["bit_and", "bit_or", "bit_xor"], (name) => ({ [`${name}(${kind})`]: native(name) })),
  ),
  "string_agg(text,text)": joinStrings,
  "array_agg(any)": ([x], { ordered }) =>
    x.form.type.kind === "array" || x.form.type.oid === BOX_OID
      ? undefined
      : duck`('{' || ${ordered("string_agg", quote(canonicalText(x)), duck`','`)} || '}')`,
  "json_agg(any)": collectJson("json"),
  "jsonb_agg(any)": collectJson("jsonb"),
};

export const findAggregate = indexOf(AGGREGATES);

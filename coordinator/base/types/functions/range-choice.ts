// Picks a bigint by the range that a value is in. A CASE over a thousand partitions takes DuckDB far longer to plan.
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { builtInFunction, constant, type Scalar } from "../../plan/scalar.ts";
import { TYPES, type PgType } from "../../plan/type.ts";
import { fromCanonicalText } from "../io/canonical-input.ts";
import { literal, mapList, share } from "../sql.ts";
import { compareValues } from "../values.ts";
import { forEach, type Functions, type Implementation } from "./definition.ts";

/** These compare as they are held, and their text needs no escapes in an array. */
const KINDS = ["int2", "int4", "int8", "date", "timestamp", "timestamptz"];

/**
 * For a value that is not NULL, the choice at the number of ascending bounds that are not above it. Undefined for other
 * types.
 */
export function rangeChoice(value: Scalar, bounds: readonly string[], choices: readonly number[]): Scalar | undefined {
  if (!KINDS.includes(value.type.kind)) return undefined;
  const lists = [bounds, choices].map((items) => constant(`{"${items.join('","')}"}`, TYPES.text));
  const fn = { ...builtInFunction("range_choice"), schema: "damson" };
  return { kind: "call", fn, type: TYPES.int8, args: [value, ...lists] };
}

function itemsOf(list: string): string[] {
  return list.slice(2, -2).split('","');
}

/** The call's value, from its operands' canonical text. */
export function chooseByRange(type: PgType, value: string, bounds: string, choices: string): string {
  const sorted = itemsOf(bounds);
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (compareValues(type, value, sorted[middle])! < 0) high = middle;
    else low = middle + 1;
  }
  return itemsOf(choices)[low];
}

function listOf(texts: readonly string[], type: PgType): DuckSql {
  const all = duck`from_json(${literal(JSON.stringify(texts))}, '["VARCHAR"]')`;
  return mapList(all, (text) => fromCanonicalText(text, type).sql);
}

/** Bisects, finding one more bit of the place at each step. A step lists only the bounds that it can reach. */
const compile: Implementation = ([value, boundList, choiceList]) => {
  const [bounds, choices] = [boundList, choiceList].map((list) => itemsOf(list.constant!));
  const place = share([value.sql], (sought) => {
    let bits = duck`0`;
    for (let step = 2 ** Math.floor(Math.log2(bounds.length)); step >= 1; step /= 2) {
      const middles = listOf(
        bounds.filter((_, at) => (at + 1) % (2 * step) === step),
        value.form.type,
      );
      bits = share(
        [bits],
        (known) => duck`(2 * ${known} + coalesce(${sought} >= ${middles}[${known} + 1], false)::INTEGER)`,
      );
    }
    return bits;
  });
  return duck`${listOf(choices, TYPES.int8)}[${place} + 1]`;
};

export const RANGE_CHOICES: Functions = forEach(KINDS, (kind) => ({
  [`damson.range_choice(${kind},text,text)`]: compile,
}));

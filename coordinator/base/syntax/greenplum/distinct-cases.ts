import { unsupported } from "../../../../proto/errors.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import { Tokens } from "./tokens.ts";

const COMPARISON = ["is", "not", "distinct", "from"];
const CONSTANT = /^\(?\s*('(?:[^']|'')*'|-?[\d.]+)(::[\w ."]+)?\s*\)?$/;
const VOLATILE_CALL = /\b(random|nextval|clock_timestamp|gen_random_uuid)\s*\(/i;

/** The places of a CASE and of each of its WHENs and THENs. */
type Case = Readonly<{ start: number; whens: number[]; thens: number[] }>;

/**
 * Spells Greenplum's `CASE a WHEN IS NOT DISTINCT FROM b`, which is also how its dumps write DECODE, as PostgreSQL does.
 * One that stands in another's operand is left for the next call.
 */
export function withoutDistinctCases(text: PgSql): PgSql {
  const tokens = new Tokens(text);
  const open: Case[] = [];
  for (let at = 0; at < tokens.length; at++) {
    tokens.index = at;
    if (tokens.peek(-1) === "." || tokens.peek(-1) === "as") continue;
    if (tokens.at("case")) open.push({ start: at, whens: [], thens: [] });
    else if (tokens.at("when")) open.at(-1)?.whens.push(at);
    else if (tokens.at("then")) open.at(-1)?.thens.push(at);
    else if (tokens.at("end") && open.length > 0) respell(tokens, open.pop()!);
  }
  return tokens.edited();
}

function respell(tokens: Tokens, { start, whens, thens }: Case): void {
  const branches = whens.map((when, at) => {
    tokens.index = when + 1;
    return { when, isDistinct: tokens.accept(...COMPARISON), value: tokens.index, then: thens[at] };
  });
  const special = branches.filter(({ isDistinct }) => isDistinct);
  if (special.length === 0 || whens.length !== thens.length || whens[0] === start + 1) return;
  // For a value that is not NULL, the plain form means the same, and computes its operand once.
  if (special.every(({ value, then }) => CONSTANT.test(tokens.text(value, then)))) {
    for (const { when, value } of special) tokens.blank(when + 1, value);
    return;
  }
  const operand = tokens.text(start + 1, whens[0]);
  if (VOLATILE_CALL.test(operand)) throw unsupported("DECODE of a volatile value by anything but constants");
  tokens.blank(start + 1, whens[0]);
  for (const { when, isDistinct, value, then } of branches) {
    tokens.replace(when, value, pg`WHEN (${operand}) ${isDistinct ? "IS NOT DISTINCT FROM" : "="} (`);
    tokens.replace(then, then + 1, pg`) THEN`);
  }
}

import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { paddedText } from "../convert.ts";
import type { Value } from "../form.ts";
import { literal } from "../sql.ts";
import { forEach, type Functions, type Implementation } from "./definition.ts";
import { ofDefaultCollation } from "./strings.ts";

/** Trailing blanks cannot matter to a pattern that ends in `%` after a character that a blank does not match. */
const IGNORES_PADDING = /(^|[^ _\\%])%+$/;

function like(text: Value, pattern: Value, ignoresCase: boolean): DuckSql {
  const { constant } = pattern;
  const subject = constant && IGNORES_PADDING.test(constant) ? text.sql : paddedText(text);
  // Without an ESCAPE clause, DuckDB turns simple patterns into ranges and substring searches.
  const escape = typeof constant === "string" && !constant.includes("\\") ? "" : duck` ESCAPE ${literal("\\")}`;
  return ignoresCase
    ? duck`(lower(${subject}) LIKE lower(${pattern.sql})${escape})`
    : duck`(${subject} LIKE ${pattern.sql}${escape})`;
}

const matcher = (ignoresCase: boolean, prefix: DuckSql): Implementation =>
  ofDefaultCollation(([text, pattern]) => duck`(${prefix}${like(text, pattern, ignoresCase)})`);

export const LIKE_FUNCTIONS: Functions = forEach(["text", "bpchar"], (kind) => ({
  [`${kind}like(${kind},text)`]: matcher(false, duck``),
  [`${kind}nlike(${kind},text)`]: matcher(false, duck`NOT `),
  [`${kind}iclike(${kind},text)`]: matcher(true, duck``),
  [`${kind}icnlike(${kind},text)`]: matcher(true, duck`NOT `),
}));

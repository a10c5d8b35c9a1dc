import { duck, type DuckSql } from "../../../../proto/sql.ts";
import type { Value } from "../form.ts";
import { cases, choose, literal, refuse, share } from "../sql.ts";
import { round } from "./arithmetic.ts";
import { isNegative } from "./digits.ts";
import { digitsOf } from "./forms.ts";

const FORMAT = /^(FM|fm)?(\$?)([90]{1,20}(?:,[90]{1,20}){0,9})(?:\.(0{0,20})(9{0,20}))?(%?)$/;

/** What `to_char` gives for a numeric. Undefined for a format with more than digits, commas, a point, `$` and `%`. */
export function formatNumber(value: Value, format: string): DuckSql | undefined {
  const [isPlain, fill, before, pattern, zeros = "", nines = "", after] = FORMAT.exec(format) ?? [];
  const places = zeros.length + nines.length;
  if (!isPlain || (format.includes(".") && places === 0)) return undefined;
  const width = pattern.replaceAll(",", "").length;
  const leastWidth = pattern.replaceAll(",", "").replace(/^9+/, "").length;

  const fractionOf = (x: DuckSql): DuckSql => {
    const digits = duck`right(${x}, ${places})`;
    if (!fill || !nines) return digits;
    return duck`left(${digits}, ${zeros.length}) || rtrim(right(${x}, ${nines.length}), '0')`;
  };
  const grouped = (digits: DuckSql): DuckSql =>
    share([duck`lpad(${digits}, ${width}, ' ')`], (padded) => {
      let end = 0;
      const groups = pattern
        .split(",")
        .map(({ length }) => duck`substr(${padded}, ${(end += length) - length + 1}, ${length})`);
      return duck`ltrim(concat_ws(',', ${groups}), ' ,')`;
    });

  return share([digitsOf(round(value, places, "round"))], (x) =>
    share([duck`ltrim(left(${x}, strlen(${x}) - ${places && places + 1}), '-0')`, fractionOf(x)], (whole, fraction) => {
      // A zero before the point shows only where nothing follows it.
      const least = leastWidth > 0 ? duck`${leastWidth}` : duck`(${fraction} = '')::INTEGER`;
      const digits = choose(duck`strlen(${whole}) < ${least}`, duck`lpad(${whole}, ${least}, '0')`, whole);
      const sign = choose(isNegative(x), duck`'-'`, duck`''`);
      const signed = duck`${sign} || ${pattern.includes(",") ? grouped(digits) : digits}`;
      const aligned = fill ? signed : duck`lpad(${signed}, ${pattern.length + 1}, ' ')`;
      return cases(
        [[duck`strlen(${whole}) > ${width} OR right(${x}, 1) > '9'`, refuse("a number beyond its format")]],
        duck`${literal(before)} || ${aligned} || ${places > 0 ? "'.'" : "''"} || ${fraction} || ${literal(after)}`,
      );
    }),
  );
}

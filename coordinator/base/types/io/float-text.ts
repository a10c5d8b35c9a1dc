/** PostgreSQL prints the fewest digits that lie nearer to a float than to its neighbours, so never a midpoint. */
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { cases, choose, share } from "../sql.ts";

const withDigits = (x: DuckSql, digits: number): DuckSql => duck`printf('%.${digits - 1}e', ${x})`;

/** DuckDB sometimes prints a real with more digits than it needs. */
export function float4Text(float: DuckSql): DuckSql {
  const double = share([float], (x) => {
    const attempts = [6, 7, 8].map((digits) =>
      share([duck`${withDigits(duck`${x}::DOUBLE`, digits)}::DOUBLE`], (near) => {
        const readsBack = ["inf", "-inf"].map(
          (side) => duck`TRY_CAST(nextafter(${near}, ${duck.literal(side)}::DOUBLE) AS FLOAT) = ${x}`,
        );
        return choose(duck.join(readsBack, " AND "), near);
      }),
    );
    const shortest = duck`coalesce(${attempts}, ${withDigits(duck`${x}::DOUBLE`, 9)}::DOUBLE)`;
    return share([duck`${x}::VARCHAR`], (text) =>
      choose(duck`abs(${x}) BETWEEN 1e-6 AND 1e16 AND strlen(${text}) > 8`, shortest, duck`${text}::DOUBLE`),
    );
  });
  return share([double], (x) => restyle(x, duck`1e6`));
}

/** Only among large integers can a midpoint have few enough digits for DuckDB to choose it. */
export function float8Text(double: DuckSql): DuckSql {
  return share([double], (x) => {
    const isInside = (text: DuckSql): DuckSql =>
      duck`2 * abs(${text}::DECIMAL(38,0) - ${x}::HUGEINT) < (nextafter(abs(${x}), 'inf'::DOUBLE) - abs(${x}))::HUGEINT`;
    const longer = share([withDigits(x, 16)], (text) => choose(isInside(text), text, withDigits(x, 17)));
    const isMidpoint = choose(
      duck`abs(${x}) BETWEEN 9007199254740992 AND 1e30`,
      duck`NOT ${isInside(duck`${x}::VARCHAR`)}`,
    );
    return choose(isMidpoint, longer, restyle(x, duck`1e15`));
  });
}

/** DuckDB adds `.0`, and changes to an exponent only at 1e16. */
function restyle(x: DuckSql, exponentFrom: DuckSql): DuckSql {
  return share([duck`${x}::VARCHAR`], (text) => {
    const mantissa = duck`rtrim(rtrim(regexp_replace(replace(${text}, '.', ''), '\d', '\0.'), '0'), '.')`;
    return cases(
      [
        [duck`isnan(${x})`, duck`'NaN'`],
        [duck`isinf(${x})`, duck`replace(${text}, 'inf', 'Infinity')`],
        [
          duck`abs(${x}) >= ${exponentFrom} AND NOT contains(${text}, 'e')`,
          duck`${mantissa} || printf('e+%02d', strpos(ltrim(${text}, '-'), '.') - 2)`,
        ],
      ],
      choose(duck`suffix(${text}, '.0')`, duck`left(${text}, -2)`, text),
    );
  });
}

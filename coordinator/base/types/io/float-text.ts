/** PostgreSQL prints the fewest digits that lie nearer to a float than to its neighbours, so never a midpoint. */
import { cases, choose, share } from "../sql.ts";

const withDigits = (x: string, digits: number): string => `printf('%.${digits - 1}e', ${x})`;

/** DuckDB sometimes prints a real with more digits than it needs. */
export function float4Text(float: string): string {
  const double = share([float], (x) => {
    const attempts = [6, 7, 8].map((digits) =>
      share([`${withDigits(`${x}::DOUBLE`, digits)}::DOUBLE`], (near) => {
        const readsBack = ["inf", "-inf"].map(
          (side) => `TRY_CAST(nextafter(${near}, '${side}'::DOUBLE) AS FLOAT) = ${x}`,
        );
        return choose(readsBack.join(" AND "), near);
      }),
    );
    const shortest = `coalesce(${attempts.join(", ")}, ${withDigits(`${x}::DOUBLE`, 9)}::DOUBLE)`;
    return share([`${x}::VARCHAR`], (text) =>
      choose(`abs(${x}) BETWEEN 1e-6 AND 1e16 AND strlen(${text}) > 8`, shortest, `${text}::DOUBLE`),
    );
  });
  return share([double], (x) => restyle(x, "1e6"));
}

/** Only among large integers can a midpoint have few enough digits for DuckDB to choose it. */
export function float8Text(double: string): string {
  return share([double], (x) => {
    const isInside = (text: string): string =>
      `2 * abs(${text}::DECIMAL(38,0) - ${x}::HUGEINT) < (nextafter(abs(${x}), 'inf'::DOUBLE) - abs(${x}))::HUGEINT`;
    const longer = share([withDigits(x, 16)], (text) => choose(isInside(text), text, withDigits(x, 17)));
    const isMidpoint = choose(`abs(${x}) BETWEEN 9007199254740992 AND 1e30`, `NOT ${isInside(`${x}::VARCHAR`)}`);
    return choose(isMidpoint, longer, restyle(x, "1e15"));
  });
}

/** DuckDB adds `.0`, and changes to an exponent only at 1e16. */
function restyle(x: string, exponentFrom: string): string {
  return share([`${x}::VARCHAR`], (text) => {
    const mantissa = `rtrim(rtrim(regexp_replace(replace(${text}, '.', ''), '\\d', '\\0.'), '0'), '.')`;
    return cases(
      [
        [`isnan(${x})`, "'NaN'"],
        [`isinf(${x})`, `replace(${text}, 'inf', 'Infinity')`],
        [
          `abs(${x}) >= ${exponentFrom} AND NOT contains(${text}, 'e')`,
          `${mantissa} || printf('e+%02d', strpos(ltrim(${text}, '-'), '.') - 2)`,
        ],
      ],
      choose(`suffix(${text}, '.0')`, `left(${text}, -2)`, text),
    );
  });
}

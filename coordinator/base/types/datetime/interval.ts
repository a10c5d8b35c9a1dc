import { SQLSTATE } from "../../../../proto/errors.ts";
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { cases, choose, integer, literal, raise, refuse, share } from "../sql.ts";

export const MICROS_PER_SECOND = 1_000_000;
const MICROS_PER_MINUTE = 60 * MICROS_PER_SECOND;
const MICROS_PER_HOUR = 60 * MICROS_PER_MINUTE;
export const MICROS_PER_DAY = 24 * MICROS_PER_HOUR;
export const DAYS_PER_MONTH = 30;

export const INTERVAL_OUT_OF_RANGE: DuckSql = raise(SQLSTATE.datetimeFieldOverflow, "interval out of range");
export const INFINITE_INTERVAL: DuckSql = refuse("an infinite interval");

export type IntervalParts = Readonly<{ months: number; days: number; micros: bigint }>;

/** The three parts of an interval that is a name, each a BIGINT. */
export const monthsOf = (x: DuckSql): DuckSql => duck`(year(${x}) * 12 + month(${x}))`;
export const daysOf = (x: DuckSql): DuckSql => duck`day(${x})`;
export const microsOf = (x: DuckSql): DuckSql =>
  duck`(hour(${x}) * ${MICROS_PER_HOUR} + minute(${x}) * ${MICROS_PER_MINUTE} + microsecond(${x}))`;

export function makeInterval(months: DuckSql, days: DuckSql, micros: DuckSql): DuckSql {
  return duck`(to_months((${months})::INTEGER) + to_days((${days})::INTEGER) + to_microseconds((${micros})::BIGINT))`;
}

/** From parts that may be too large. */
export function checkedInterval(months: DuckSql, days: DuckSql, micros: DuckSql): DuckSql {
  return share([months, days, micros], (m, d, us) =>
    cases(
      [
        [duck`${m} IS NULL OR ${d} IS NULL OR ${us} IS NULL`, duck`NULL`],
        [
          duck`TRY_CAST(${m} AS INTEGER) IS NULL OR TRY_CAST(${d} AS INTEGER) IS NULL OR TRY_CAST(${us} AS BIGINT) IS NULL`,
          INTERVAL_OUT_OF_RANGE,
        ],
      ],
      makeInterval(m, d, us),
    ),
  );
}

/** The length by which intervals compare, in microseconds. */
export function intervalSpan(sql: DuckSql): DuckSql {
  return share(
    [sql],
    (x) => duck`((${monthsOf(x)} * ${DAYS_PER_MONTH} + ${daysOf(x)})::HUGEINT * ${MICROS_PER_DAY} + ${microsOf(x)})`,
  );
}

const CANONICAL = String.raw`^(?:([-+]?\d+) years? ?)?(?:([-+]?\d+) mons? ?)?(?:([-+]?\d+) days? ?)?(?:([-+]?)(\d+):(\d+):(\d+)\.?(\d*))?$`;

/** Undefined for an infinite interval. */
export function parseInterval(text: string): IntervalParts | undefined {
  const match = new RegExp(CANONICAL).exec(text);
  if (!match) return undefined;
  const [, years = 0, months = 0, days = 0, sign, hours = 0, minutes = 0, seconds = 0, fraction = ""] = match;
  const whole = (BigInt(hours) * 60n + BigInt(minutes)) * 60n + BigInt(seconds);
  const micros = whole * BigInt(MICROS_PER_SECOND) + BigInt(fraction.padEnd(6, "0"));
  return { months: Number(years) * 12 + Number(months), days: Number(days), micros: sign === "-" ? -micros : micros };
}

export function intervalConstant(text: string): DuckSql {
  const parts = parseInterval(text);
  if (!parts) return duck`${INFINITE_INTERVAL}::INTERVAL`;
  return makeInterval(integer(parts.months), integer(parts.days), integer(parts.micros));
}

export function intervalFromText(text: DuckSql): DuckSql {
  return share([text], (x) => {
    const fields = duck`regexp_extract(${x}, ${literal(CANONICAL)}, ['y', 'mon', 'd', 'sign', 'h', 'min', 's', 'f'])`;
    const interval = share([fields], (match) => {
      const field = (name: string): DuckSql => duck`coalesce(TRY_CAST(${match}.${duck.identifier(name)} AS BIGINT), 0)`;
      const seconds = duck`((${field("h")} * 60 + ${field("min")}) * 60 + ${field("s")})::HUGEINT`;
      const micros = duck`(${seconds} * ${MICROS_PER_SECOND} + rpad(${match}.f, 6, '0')::BIGINT)`;
      const sign = choose(duck`${match}.sign = '-'`, duck`-1`, duck`1`);
      return makeInterval(duck`${field("y")} * 12 + ${field("mon")}`, field("d"), duck`${sign} * ${micros}`);
    });
    return choose(duck`suffix(${x}, 'infinity')`, INFINITE_INTERVAL, interval);
  });
}

/** In IntervalStyle `postgres`: a positive part that follows a negative one shows its sign. */
export function intervalText(sql: DuckSql): DuckSql {
  return share([sql], (x) =>
    share(
      [duck`year(${x})`, duck`month(${x})`, daysOf(x), duck`${microsOf(x)}::HUGEINT`],
      (years, months, days, micros) => {
        const plus = (...earlier: DuckSql[]): DuckSql =>
          choose(duck`coalesce(${earlier.map((part) => duck`nullif(${part}, 0)`)}) < 0`, duck`'+'`, duck`''`);
        const counted = (count: DuckSql, unit: "year" | "mon" | "day", sign: DuckSql): DuckSql =>
          cases([
            [duck`${count} < 0`, duck`${count} || ' ${unit}s'`],
            [
              duck`${count} > 0`,
              duck`${sign} || ${count} || ${choose(duck`${count} = 1`, duck`' ${unit}'`, duck`' ${unit}s'`)}`,
            ],
          ]);
        const clock = duck`printf('%02d', (abs(${micros}) // ${MICROS_PER_HOUR})::BIGINT) || substr((TIME '00:00' + to_microseconds((abs(${micros}) % ${MICROS_PER_HOUR})::BIGINT))::VARCHAR, 3)`;
        const time = choose(
          duck`${micros} <> 0 OR (${years} = 0 AND ${months} = 0 AND ${days} = 0)`,
          duck`${choose(duck`${micros} < 0`, duck`'-'`, plus(days, months, years))} || ${clock}`,
        );
        const parts = [
          counted(years, "year", duck`''`),
          counted(months, "mon", duck`''`),
          counted(days, "day", plus(months, years)),
        ];
        return duck`nullif(concat_ws(' ', ${parts}, ${time}), '')`;
      },
    ),
  );
}

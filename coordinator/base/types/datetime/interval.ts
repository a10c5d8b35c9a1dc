import { SQLSTATE } from "../../../../proto/errors.ts";
import { cases, choose, integer, raise, refuse, share } from "../sql.ts";

export const MICROS_PER_SECOND = 1_000_000;
export const MICROS_PER_MINUTE = 60 * MICROS_PER_SECOND;
export const MICROS_PER_HOUR = 60 * MICROS_PER_MINUTE;
export const MICROS_PER_DAY = 24 * MICROS_PER_HOUR;
export const DAYS_PER_MONTH = 30;

export const INTERVAL_OUT_OF_RANGE: string = raise(SQLSTATE.datetimeFieldOverflow, "interval out of range");
export const INFINITE_INTERVAL: string = refuse("an infinite interval");

export type IntervalParts = Readonly<{ months: number; days: number; micros: bigint }>;

/** The three parts of an interval that is a name, each a BIGINT. */
export const monthsOf = (x: string): string => `(year(${x}) * 12 + month(${x}))`;
export const daysOf = (x: string): string => `day(${x})`;
export const microsOf = (x: string): string =>
  `(hour(${x}) * ${MICROS_PER_HOUR} + minute(${x}) * ${MICROS_PER_MINUTE} + microsecond(${x}))`;

export function makeInterval(months: string, days: string, micros: string): string {
  return `(to_months((${months})::INTEGER) + to_days((${days})::INTEGER) + to_microseconds((${micros})::BIGINT))`;
}

/** From parts that may be too large. */
export function checkedInterval(months: string, days: string, micros: string): string {
  return share([months, days, micros], (m, d, us) =>
    cases(
      [
        [`${m} IS NULL OR ${d} IS NULL OR ${us} IS NULL`, "NULL"],
        [
          `TRY_CAST(${m} AS INTEGER) IS NULL OR TRY_CAST(${d} AS INTEGER) IS NULL OR TRY_CAST(${us} AS BIGINT) IS NULL`,
          INTERVAL_OUT_OF_RANGE,
        ],
      ],
      makeInterval(m, d, us),
    ),
  );
}

/** The length by which intervals compare, in microseconds. */
export function intervalSpan(sql: string): string {
  return share(
    [sql],
    (x) => `((${monthsOf(x)} * ${DAYS_PER_MONTH} + ${daysOf(x)})::HUGEINT * ${MICROS_PER_DAY} + ${microsOf(x)})`,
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

export function intervalConstant(text: string): string {
  const parts = parseInterval(text);
  if (!parts) return `${INFINITE_INTERVAL}::INTERVAL`;
  return makeInterval(integer(parts.months), integer(parts.days), integer(parts.micros));
}

export function intervalFromText(text: string): string {
  return share([text], (x) => {
    const fields = `regexp_extract(${x}, '${CANONICAL}', ['y', 'mon', 'd', 'sign', 'h', 'min', 's', 'f'])`;
    const interval = share([fields], (match) => {
      const field = (name: string): string => `coalesce(TRY_CAST(${match}.${name} AS BIGINT), 0)`;
      const seconds = `((${field("h")} * 60 + ${field("min")}) * 60 + ${field("s")})::HUGEINT`;
      const micros = `(${seconds} * ${MICROS_PER_SECOND} + rpad(${match}.f, 6, '0')::BIGINT)`;
      const sign = choose(`${match}.sign = '-'`, "-1", "1");
      return makeInterval(`${field("y")} * 12 + ${field("mon")}`, field("d"), `${sign} * ${micros}`);
    });
    return choose(`suffix(${x}, 'infinity')`, INFINITE_INTERVAL, interval);
  });
}

/** In IntervalStyle `postgres`: a positive part that follows a negative one shows its sign. */
export function intervalText(sql: string): string {
  return share([sql], (x) =>
    share([`year(${x})`, `month(${x})`, daysOf(x), `${microsOf(x)}::HUGEINT`], (years, months, days, micros) => {
      const plus = (...earlier: string[]): string =>
        choose(`coalesce(${earlier.map((part) => `nullif(${part}, 0)`).join(", ")}) < 0`, "'+'", "''");
      const counted = (count: string, unit: string, sign: string): string =>
        cases([
          [`${count} < 0`, `${count} || ' ${unit}s'`],
          [`${count} > 0`, `${sign} || ${count} || ${choose(`${count} = 1`, `' ${unit}'`, `' ${unit}s'`)}`],
        ]);
      const clock = `printf('%02d', (abs(${micros}) // ${MICROS_PER_HOUR})::BIGINT) || substr((TIME '00:00' + to_microseconds((abs(${micros}) % ${MICROS_PER_HOUR})::BIGINT))::VARCHAR, 3)`;
      const time = choose(
        `${micros} <> 0 OR (${years} = 0 AND ${months} = 0 AND ${days} = 0)`,
        `${choose(`${micros} < 0`, "'-'", plus(days, months, years))} || ${clock}`,
      );
      const parts = [
        counted(years, "year", "''"),
        counted(months, "mon", "''"),
        counted(days, "day", plus(months, years)),
      ];
      return `nullif(concat_ws(' ', ${parts.join(", ")}, ${time}), '')`;
    }),
  );
}

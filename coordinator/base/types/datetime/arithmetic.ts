import { SQLSTATE } from "../../../../proto/errors.ts";
import type { Value } from "../form.ts";
import { cases, choose, raise, share } from "../sql.ts";
import {
  daysOf,
  INFINITE_INTERVAL,
  INTERVAL_OUT_OF_RANGE,
  makeInterval,
  MICROS_PER_DAY,
  microsOf,
  monthsOf,
  parseInterval,
} from "./interval.ts";
import { fromLocal, toLocal, type Zone } from "./zone.ts";

/** PostgreSQL's calendar starts with Julian day 0. DuckDB's goes much further back. */
const FIRST_DAY = "'4714-11-24 (BC)'";
const LAST_DAY = "'5874897-12-31'";

export const datetimeOverflow = (message: string): string => raise(SQLSTATE.datetimeFieldOverflow, message);

export function checkedDate(date: string): string {
  return share([date], (x) =>
    choose(
      `${x} NOT BETWEEN ${FIRST_DAY} AND ${LAST_DAY} AND isfinite(${x})`,
      datetimeOverflow("date out of range"),
      x,
    ),
  );
}

export function checkedTimestamp(timestamp: string): string {
  return share([timestamp], (x) =>
    choose(`${x} < ${FIRST_DAY} AND isfinite(${x})`, datetimeOverflow("timestamp out of range"), x),
  );
}

/** Months and days move the zone's calendar, one after the other; the rest is elapsed time. */
export function shift(timestamp: string, interval: Value, operator: "+" | "-", zone: Zone): string {
  const parts = interval.constant ? parseInterval(interval.constant) : undefined;
  if (zone === 0 || (parts?.months === 0 && parts.days === 0)) {
    return checkedTimestamp(`${timestamp} ${operator} ${interval.sql}`);
  }
  return share([interval.sql], (by) => {
    const step = (instant: string, count: string, unit: string): string =>
      share([instant], (x) =>
        choose(`${count} = 0`, x, fromLocal(`(${toLocal(x, zone)} ${operator} ${unit}(${count}::INTEGER))`, zone)),
      );
    const moved = step(step(timestamp, monthsOf(by), "to_months"), daysOf(by), "to_days");
    return checkedTimestamp(`${moved} ${operator} to_microseconds(${microsOf(by)})`);
  });
}

/** For two names, when either is infinite. */
export function infiniteDifference(a: string, b: string): readonly [string, string] {
  return [`isinf(${a}) OR isinf(${b})`, choose(`${a} = ${b}`, INTERVAL_OUT_OF_RANGE, INFINITE_INTERVAL)];
}

export function timestampDifference(a: string, b: string): string {
  const interval = share([`TRY_CAST(epoch_us(${a})::HUGEINT - epoch_us(${b}) AS BIGINT)`], (micros) =>
    choose(
      `${micros} IS NULL`,
      INTERVAL_OUT_OF_RANGE,
      makeInterval("0", `${micros} // ${MICROS_PER_DAY}`, `${micros} % ${MICROS_PER_DAY}`),
    ),
  );
  return cases([infiniteDifference(a, b)], interval);
}

export const floorModulo = (number: string, by: string | number): string => `((${number} % ${by} + ${by}) % ${by})`;

export const timeFromMicros = (micros: string): string =>
  share([micros], (x) =>
    choose(`${x} = ${MICROS_PER_DAY}`, "TIME '24:00:00'", `TIME '00:00' + to_microseconds(${x}::BIGINT)`),
  );

/** Rounds halves away from zero, to `digits` digits of a second. */
export function roundMicros(micros: string, digits: number): string {
  const unit = 10 ** (6 - digits);
  return share([micros], (x) => `(sign(${x}) * ((abs(${x}) + ${Math.floor(unit / 2)}) // ${unit} * ${unit}))`);
}

/** DuckDB has a year 0, which PostgreSQL calls 1 BC and counts as -1. */
export const eraYear = (year: string): string => share([year], (x) => `(${x} - (${x} <= 0)::INTEGER)`);

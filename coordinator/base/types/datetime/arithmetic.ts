import { SQLSTATE } from "../../../../proto/errors.ts";
import { duck, type DuckSql } from "../../../../proto/sql.ts";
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

export const datetimeOverflow = (message: string): DuckSql => raise(SQLSTATE.datetimeFieldOverflow, message);

export function checkedDate(date: DuckSql): DuckSql {
  return share([date], (x) =>
    choose(
      duck`${x} NOT BETWEEN ${FIRST_DAY} AND ${LAST_DAY} AND isfinite(${x})`,
      datetimeOverflow("date out of range"),
      x,
    ),
  );
}

export function checkedTimestamp(timestamp: DuckSql): DuckSql {
  return share([timestamp], (x) =>
    choose(duck`${x} < ${FIRST_DAY} AND isfinite(${x})`, datetimeOverflow("timestamp out of range"), x),
  );
}

/** Months and days move the zone's calendar, one after the other; the rest is elapsed time. */
export function shift(timestamp: DuckSql, interval: Value, operator: "+" | "-", zone: Zone): DuckSql {
  const parts = interval.constant ? parseInterval(interval.constant) : undefined;
  if (zone === 0 || (parts?.months === 0 && parts.days === 0)) {
    return checkedTimestamp(duck`${timestamp} ${operator} ${interval.sql}`);
  }
  return share([interval.sql], (by) => {
    const step = (instant: DuckSql, count: DuckSql, unit: "to_months" | "to_days"): DuckSql =>
      share([instant], (x) =>
        choose(
          duck`${count} = 0`,
          x,
          fromLocal(duck`(${toLocal(x, zone)} ${operator} ${unit}(${count}::INTEGER))`, zone),
        ),
      );
    const moved = step(step(timestamp, monthsOf(by), "to_months"), daysOf(by), "to_days");
    return checkedTimestamp(duck`${moved} ${operator} to_microseconds(${microsOf(by)})`);
  });
}

/** For two names, when either is infinite. */
export function infiniteDifference(a: DuckSql, b: DuckSql): readonly [DuckSql, DuckSql] {
  return [duck`isinf(${a}) OR isinf(${b})`, choose(duck`${a} = ${b}`, INTERVAL_OUT_OF_RANGE, INFINITE_INTERVAL)];
}

export function timestampDifference(a: DuckSql, b: DuckSql): DuckSql {
  const interval = share([duck`TRY_CAST(epoch_us(${a})::HUGEINT - epoch_us(${b}) AS BIGINT)`], (micros) =>
    choose(
      duck`${micros} IS NULL`,
      INTERVAL_OUT_OF_RANGE,
      makeInterval(duck`0`, duck`${micros} // ${MICROS_PER_DAY}`, duck`${micros} % ${MICROS_PER_DAY}`),
    ),
  );
  return cases([infiniteDifference(a, b)], interval);
}

export const floorModulo = (number: DuckSql, by: DuckSql | number): DuckSql =>
  duck`((${number} % ${by} + ${by}) % ${by})`;

export const timeFromMicros = (micros: DuckSql): DuckSql =>
  share([micros], (x) =>
    choose(duck`${x} = ${MICROS_PER_DAY}`, duck`TIME '24:00:00'`, duck`TIME '00:00' + to_microseconds(${x}::BIGINT)`),
  );

/** Rounds halves away from zero, to `digits` digits of a second. */
export function roundMicros(micros: DuckSql, digits: number): DuckSql {
  const unit = 10 ** (6 - digits);
  return share([micros], (x) => duck`(sign(${x}) * ((abs(${x}) + ${Math.floor(unit / 2)}) // ${unit} * ${unit}))`);
}

/** DuckDB has a year 0, which PostgreSQL calls 1 BC and counts as -1. */
export const eraYear = (year: DuckSql): DuckSql => share([year], (x) => duck`(${x} - (${x} <= 0)::INTEGER)`);

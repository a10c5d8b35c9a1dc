import { SQLSTATE } from "../../../../proto/errors.ts";
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import {
  checkedDate,
  checkedTimestamp,
  datetimeOverflow,
  floorModulo,
  roundMicros,
  shift,
  timeFromMicros,
  timestampDifference,
} from "../datetime/arithmetic.ts";
import { makeInterval, MICROS_PER_DAY, microsOf } from "../datetime/interval.ts";
import { fromLocal, parseZone, sessionZone, toLocal, zoneNamed, type Zone } from "../datetime/zone.ts";
import type { Value } from "../form.ts";
import { cases, cast, choose, raiseComputed, share } from "../sql.ts";
import { COMPARISONS, direct, forEach, strict, strictly, type Functions, type Implementation } from "./definition.ts";

const MILLENNIUM_MICROS = "epoch_us(TIMESTAMP '2000-01-01')";

/** For functions that depend on the session's time zone. */
export function zoned(build: (args: readonly Value[], zone: Zone) => ReturnType<Implementation>): Implementation {
  return (args, { settings }) => {
    const zone = sessionZone(settings);
    return zone === undefined ? undefined : build(args, zone);
  };
}

function inNamedZone(convert: (timestamp: DuckSql, zone: Zone) => DuckSql): Implementation {
  return ([name, timestamp]) => {
    const zone = name.constant ? parseZone(name.constant) : zoneNamed(name.sql);
    return zone === undefined ? undefined : checkedTimestamp(convert(timestamp.sql, zone));
  };
}

const midnight = (date: DuckSql): DuckSql => cast(date, "TIMESTAMP");
const timeOf = (timestamp: DuckSql): DuckSql =>
  share([timestamp], (x) => choose(duck`isfinite(${x})`, cast(x, "TIME")));

/** A date that is too late for a timestamp still compares, as later than every finite one. */
const comparableDate = (date: DuckSql, convert: (timestamp: DuckSql) => DuckSql): DuckSql =>
  share([date], (x) =>
    choose(duck`${x} > '294246-12-30' AND isfinite(${x})`, duck`TIMESTAMP '294247-01-10'`, convert(midnight(x))),
  );

const comparisons = forEach(COMPARISONS, ([name, operator]) => {
  const both = (
    left: string,
    right: string,
    make: (compare: (x: Value, y: Value, key: DuckSql) => DuckSql) => Implementation,
  ): Functions => ({
    [`${left}_${name}_${right}(${left},${right})`]: make((_, y, key) => duck`(${key} ${operator} ${y.sql})`),
    [`${right}_${name}_${left}(${right},${left})`]: (args, context) =>
      make((_, y, key) => duck`(${y.sql} ${operator} ${key})`)([args[1], args[0]], context),
  });
  return {
    ...both(
      "date",
      "timestamp",
      (compare) =>
        ([x, y]) =>
          compare(
            x,
            y,
            comparableDate(x.sql, (t) => t),
          ),
    ),
    ...both("date", "timestamptz", (compare) =>
      zoned(([x, y], zone) =>
        compare(
          x,
          y,
          comparableDate(x.sql, (t) => fromLocal(t, zone)),
        ),
      ),
    ),
    ...both("timestamp", "timestamptz", (compare) => zoned(([x, y], zone) => compare(x, y, fromLocal(x.sql, zone)))),
  };
});

const shiftTime = (time: DuckSql, interval: DuckSql, operator: DuckSql): DuckSql =>
  share([interval], (by) =>
    timeFromMicros(
      floorModulo(duck`(epoch_us(${time}) ${operator} ${microsOf(by)} % ${MICROS_PER_DAY})`, MICROS_PER_DAY),
    ),
  );

function withPrecision(round: (x: DuckSql, digits: number) => DuckSql): Implementation {
  return ([x, { constant }]) => {
    if (!constant || Number(constant) > 6) return undefined;
    return Number(constant) < 0 ? x.sql : round(x.sql, Number(constant));
  };
}

const roundTimestamp = withPrecision((timestamp, digits) =>
  share([timestamp], (x) =>
    choose(
      duck`isfinite(${x})`,
      duck`make_timestamp(${roundMicros(duck`epoch_us(${x}) - ${MILLENNIUM_MICROS}`, digits)} + ${MILLENNIUM_MICROS})`,
      x,
    ),
  ),
);

/** A negative year is BC. */
function dateOf(year: DuckSql, month: DuckSql, day: DuckSql): DuckSql {
  const invalid = raiseComputed(SQLSTATE.datetimeFieldOverflow, {
    message: duck`printf('date field value out of range: %d-%02d-%02d', ${year}, ${month}, ${day})`,
  });
  return checkedDate(
    duck`coalesce(TRY(make_date(nullif(${year}, 0) + (${year} < 0)::INTEGER, ${month}, ${day})), ${invalid})`,
  );
}

const fromEpoch = strict((seconds) =>
  cases(
    [
      [duck`isnan(${seconds})`, datetimeOverflow("timestamp cannot be NaN")],
      [duck`isinf(${seconds})`, choose(duck`${seconds} > 0`, duck`TIMESTAMP 'infinity'`, duck`TIMESTAMP '-infinity'`)],
      [duck`${seconds} < -210866803200 OR ${seconds} >= 9223371244800`, datetimeOverflow("timestamp out of range")],
    ],
    duck`make_timestamp(((${seconds} - 946684800) * 1e6)::BIGINT + ${MILLENNIUM_MICROS})`,
  ),
);

export const DATETIME_FUNCTIONS: Functions = {
  ...comparisons,
  "date_pli(date,int4)": direct((date, days) => checkedDate(duck`${date} + ${days}`)),
  "integer_pl_date(int4,date)": direct((days, date) => checkedDate(duck`${date} + ${days}`)),
  "date_mii(date,int4)": direct((date, days) => checkedDate(duck`${date} - ${days}`)),
  "date_mi(date,date)": strict((a, b) =>
    choose(
      duck`isinf(${a}) OR isinf(${b})`,
      datetimeOverflow("cannot subtract infinite dates"),
      cast(duck`${a} - ${b}`, "INTEGER"),
    ),
  ),
  "date_pl_interval(date,interval)": ([date, by]) => shift(midnight(date.sql), by, "+", 0),
  "interval_pl_date(interval,date)": ([by, date]) => shift(midnight(date.sql), by, "+", 0),
  "date_mi_interval(date,interval)": ([date, by]) => shift(midnight(date.sql), by, "-", 0),
  "timestamp_pl_interval(timestamp,interval)": ([x, by]) => shift(x.sql, by, "+", 0),
  "interval_pl_timestamp(interval,timestamp)": ([by, x]) => shift(x.sql, by, "+", 0),
  "timestamp_mi_interval(timestamp,interval)": ([x, by]) => shift(x.sql, by, "-", 0),
  "timestamptz_pl_interval(timestamptz,interval)": zoned(([x, by], zone) => shift(x.sql, by, "+", zone)),
  "interval_pl_timestamptz(interval,timestamptz)": zoned(([by, x], zone) => shift(x.sql, by, "+", zone)),
  "timestamptz_mi_interval(timestamptz,interval)": zoned(([x, by], zone) => shift(x.sql, by, "-", zone)),
  "timestamp_mi(timestamp,timestamp)": strict(timestampDifference),
  "timestamptz_mi(timestamptz,timestamptz)": strict(timestampDifference),
  "datetime_pl(date,time)": (args) =>
    strictly(args, (date, time) => duck`${midnight(date)} + to_microseconds(epoch_us(${time}))`),
  "time_pl_interval(time,interval)": direct((time, by) => shiftTime(time, by, duck`+`)),
  "time_mi_interval(time,interval)": direct((time, by) => shiftTime(time, by, duck`-`)),
  "time_mi_time(time,time)": direct((a, b) => makeInterval(duck`0`, duck`0`, duck`epoch_us(${a}) - epoch_us(${b})`)),
  "timestamp(date)": direct(midnight),
  "timestamptz(date)": zoned(([x], zone) => checkedTimestamp(fromLocal(midnight(x.sql), zone))),
  "timestamptz(timestamp)": zoned(([x], zone) => checkedTimestamp(fromLocal(x.sql, zone))),
  "timestamp(timestamptz)": zoned(([x], zone) => checkedTimestamp(toLocal(x.sql, zone))),
  "date(timestamp)": direct((x) => cast(x, "DATE")),
  "date(timestamptz)": zoned(([x], zone) => cast(toLocal(x.sql, zone), "DATE")),
  "time(timestamp)": direct(timeOf),
  "time(timestamptz)": zoned(([x], zone) => timeOf(toLocal(x.sql, zone))),
  "interval(time)": direct((x) => duck`to_microseconds(epoch_us(${x}))`),
  "timestamp(timestamp,int4)": roundTimestamp,
  "timestamptz(timestamptz,int4)": roundTimestamp,
  "time(time,int4)": withPrecision((x, digits) => timeFromMicros(roundMicros(duck`epoch_us(${x})`, digits))),
  "timezone(text,timestamptz)": inNamedZone(toLocal),
  "timezone(text,timestamp)": inNamedZone(fromLocal),
  ...forEach(["date", "timestamp", "timestamptz"], (kind) => ({
    [`isfinite(${kind})`]: direct((x) => duck`isfinite(${x})`),
  })),
  "make_date(int4,int4,int4)": strict(dateOf),
  "to_timestamp(float8)": fromEpoch,
};

/** Every operand here is a name. */
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { cases, choose, DIVISION_BY_ZERO, share } from "../sql.ts";
import { infiniteDifference } from "./arithmetic.ts";
import {
  checkedInterval,
  DAYS_PER_MONTH,
  daysOf,
  INFINITE_INTERVAL,
  INTERVAL_OUT_OF_RANGE,
  intervalSpan,
  makeInterval,
  MICROS_PER_DAY,
  MICROS_PER_SECOND,
  microsOf,
  monthsOf,
} from "./interval.ts";

const SECONDS_PER_DAY = MICROS_PER_DAY / MICROS_PER_SECOND;

export function addIntervals(a: DuckSql, b: DuckSql, operator: "+" | "-"): DuckSql {
  const [months, days, micros] = [monthsOf, daysOf, microsOf].map(
    (part) => duck`${part(a)}::HUGEINT ${operator} ${part(b)}`,
  );
  return checkedInterval(months, days, micros);
}

/** Fractions of a month spill into days, and of a day into time, with PostgreSQL's roundings on the way. */
export function scaleInterval(x: DuckSql, operator: "*" | "/", factor: DuckSql): DuckSql {
  const rint = (double: DuckSql): DuckSql => duck`(${double})::HUGEINT`;
  const toMicroPrecision = (double: DuckSql): DuckSql => duck`(${rint(duck`(${double}) * 1e6`)}::DOUBLE / 1e6)`;
  const scaled = [monthsOf, daysOf, microsOf].map((part) => duck`${part(x)}::DOUBLE ${operator} ${factor}`);
  const result = share(scaled, (months, days, micros) => {
    const interval = share(
      [toMicroPrecision(duck`(${months} - trunc(${months})) * ${DAYS_PER_MONTH}`)],
      (spilledDays) => {
        const fraction = duck`${days} - trunc(${days}) + ${spilledDays} - trunc(${spilledDays})`;
        return share([toMicroPrecision(duck`(${fraction}) * ${SECONDS_PER_DAY}`)], (seconds) => {
          const wholeDays = duck`trunc(${seconds} / ${SECONDS_PER_DAY})`;
          const time = rint(duck`${micros} + (${seconds} - ${wholeDays} * ${SECONDS_PER_DAY}) * 1e6`);
          return checkedInterval(
            duck`trunc(${months})`,
            duck`trunc(${days}) + ${wholeDays} + trunc(${spilledDays})`,
            time,
          );
        });
      },
    );
    return choose(duck`greatest(abs(${months}), abs(${days}), abs(${micros})) < 1e19`, interval, INTERVAL_OUT_OF_RANGE);
  });
  return cases(
    [
      operator === "/" && [duck`${factor} = 0`, DIVISION_BY_ZERO],
      operator === "*" && [duck`isinf(${factor}) AND ${intervalSpan(x)} <> 0`, INFINITE_INTERVAL],
    ],
    result,
  );
}

export function justifyHours(x: DuckSql): DuckSql {
  return share([duck`${daysOf(x)}::HUGEINT * ${MICROS_PER_DAY} + ${microsOf(x)}`], (micros) =>
    checkedInterval(monthsOf(x), duck`${micros} // ${MICROS_PER_DAY}`, duck`${micros} % ${MICROS_PER_DAY}`),
  );
}

export function justifyDays(x: DuckSql): DuckSql {
  return share([duck`${monthsOf(x)} * ${DAYS_PER_MONTH} + ${daysOf(x)}`], (days) =>
    checkedInterval(duck`${days} // ${DAYS_PER_MONTH}`, duck`${days} % ${DAYS_PER_MONTH}`, microsOf(x)),
  );
}

export function justifyInterval(x: DuckSql): DuckSql {
  const microsPerMonth = DAYS_PER_MONTH * MICROS_PER_DAY;
  return share([intervalSpan(x)], (span) =>
    checkedInterval(
      duck`${span} // ${microsPerMonth}`,
      duck`${span} % ${microsPerMonth} // ${MICROS_PER_DAY}`,
      duck`${span} % ${MICROS_PER_DAY}`,
    ),
  );
}

/** Subtracts two timestamps field by field. A borrowed month has as many days as the earlier one's month. */
export function age(a: DuckSql, b: DuckSql): DuckSql {
  const difference = share(
    [duck`greatest(${a}, ${b})`, duck`least(${a}, ${b})`, choose(duck`${a} < ${b}`, duck`-1`, duck`1`)],
    (late, early, sign) =>
      share([duck`epoch_us(${late}::TIME) - epoch_us(${early}::TIME)`], (micros) =>
        share([duck`day(${late}) - day(${early}) - (${micros} < 0)::INTEGER`], (days) =>
          makeInterval(
            duck`${sign} * (${monthsOf(late)} - ${monthsOf(early)} - (${days} < 0)::INTEGER)`,
            duck`${sign} * (${days} + (${days} < 0)::INTEGER * day(last_day(${early})))`,
            duck`${sign} * (${micros} + (${micros} < 0)::INTEGER * ${MICROS_PER_DAY})`,
          ),
        ),
      ),
  );
  return cases([infiniteDifference(a, b)], difference);
}

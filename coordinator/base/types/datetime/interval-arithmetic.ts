/** Every operand here is a name. */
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

export function addIntervals(a: string, b: string, operator: "+" | "-"): string {
  const [months, days, micros] = [monthsOf, daysOf, microsOf].map(
    (part) => `${part(a)}::HUGEINT ${operator} ${part(b)}`,
  );
  return checkedInterval(months, days, micros);
}

/** Fractions of a month spill into days, and of a day into time, with PostgreSQL's roundings on the way. */
export function scaleInterval(x: string, operator: "*" | "/", factor: string): string {
  const rint = (double: string): string => `(${double})::HUGEINT`;
  const toMicroPrecision = (double: string): string => `(${rint(`(${double}) * 1e6`)}::DOUBLE / 1e6)`;
  const scaled = [monthsOf, daysOf, microsOf].map((part) => `${part(x)}::DOUBLE ${operator} ${factor}`);
  const result = share(scaled, (months, days, micros) => {
    const interval = share([toMicroPrecision(`(${months} - trunc(${months})) * ${DAYS_PER_MONTH}`)], (spilledDays) => {
      const fraction = `${days} - trunc(${days}) + ${spilledDays} - trunc(${spilledDays})`;
      return share([toMicroPrecision(`(${fraction}) * ${SECONDS_PER_DAY}`)], (seconds) => {
        const wholeDays = `trunc(${seconds} / ${SECONDS_PER_DAY})`;
        const time = rint(`${micros} + (${seconds} - ${wholeDays} * ${SECONDS_PER_DAY}) * 1e6`);
        return checkedInterval(`trunc(${months})`, `trunc(${days}) + ${wholeDays} + trunc(${spilledDays})`, time);
      });
    });
    return choose(`greatest(abs(${months}), abs(${days}), abs(${micros})) < 1e19`, interval, INTERVAL_OUT_OF_RANGE);
  });
  return cases(
    [
      operator === "/" && [`${factor} = 0`, DIVISION_BY_ZERO],
      operator === "*" && [`isinf(${factor}) AND ${intervalSpan(x)} <> 0`, INFINITE_INTERVAL],
    ],
    result,
  );
}

export function justifyHours(x: string): string {
  return share([`${daysOf(x)}::HUGEINT * ${MICROS_PER_DAY} + ${microsOf(x)}`], (micros) =>
    checkedInterval(monthsOf(x), `${micros} // ${MICROS_PER_DAY}`, `${micros} % ${MICROS_PER_DAY}`),
  );
}

export function justifyDays(x: string): string {
  return share([`${monthsOf(x)} * ${DAYS_PER_MONTH} + ${daysOf(x)}`], (days) =>
    checkedInterval(`${days} // ${DAYS_PER_MONTH}`, `${days} % ${DAYS_PER_MONTH}`, microsOf(x)),
  );
}

export function justifyInterval(x: string): string {
  const microsPerMonth = DAYS_PER_MONTH * MICROS_PER_DAY;
  return share([intervalSpan(x)], (span) =>
    checkedInterval(
      `${span} // ${microsPerMonth}`,
      `${span} % ${microsPerMonth} // ${MICROS_PER_DAY}`,
      `${span} % ${MICROS_PER_DAY}`,
    ),
  );
}

/** Subtracts two timestamps field by field. A borrowed month has as many days as the earlier one's month. */
export function age(a: string, b: string): string {
  const difference = share(
    [`greatest(${a}, ${b})`, `least(${a}, ${b})`, choose(`${a} < ${b}`, "-1", "1")],
    (late, early, sign) =>
      share([`epoch_us(${late}::TIME) - epoch_us(${early}::TIME)`], (micros) =>
        share([`day(${late}) - day(${early}) - (${micros} < 0)::INTEGER`], (days) =>
          makeInterval(
            `${sign} * (${monthsOf(late)} - ${monthsOf(early)} - (${days} < 0)::INTEGER)`,
            `${sign} * (${days} + (${days} < 0)::INTEGER * day(last_day(${early})))`,
            `${sign} * (${micros} + (${micros} < 0)::INTEGER * ${MICROS_PER_DAY})`,
          ),
        ),
      ),
  );
  return cases([infiniteDifference(a, b)], difference);
}

import { SQLSTATE } from "../../../../proto/errors.ts";
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { checkedTimestamp, eraYear, floorModulo } from "../datetime/arithmetic.ts";
import { daysOf, MICROS_PER_DAY, MICROS_PER_SECOND, microsOf, monthsOf } from "../datetime/interval.ts";
import { offsetBetween } from "../datetime/text.ts";
import { fromLocal, parseZone, sessionZone, toLocal, type Zone } from "../datetime/zone.ts";
import { decimalType, type Value } from "../form.ts";
import { decimal } from "../numeric/forms.ts";
import { cases, cast, call, choose, literal, raise, refuse, share } from "../sql.ts";
import { zoned } from "./datetimes.ts";
import { forEach, strictly, type Functions, type Implementation } from "./definition.ts";

/** `count` gives an integer, which is the field times 10 to the `scale`. A field that `grows` is infinite at infinity. */
type Field = Readonly<{ count(x: DuckSql): DuckSql; digits: number; scale?: number; grows?: boolean }>;
type Fields = Readonly<Record<string, Field | undefined>>;

const small = (count: Field["count"]): Field => ({ count, digits: 3 });
const growing = (count: Field["count"]): Field => ({ count, digits: 9, grows: true });

const period = (years: number): Field =>
  growing((x) =>
    share([eraYear(duck`year(${x})`)], (year) => duck`sign(${year}) * ((abs(${year}) + ${years - 1}) // ${years})`),
  );

const CALENDAR: Fields = {
  year: growing((x) => eraYear(duck`year(${x})`)),
  isoyear: growing((x) => eraYear(duck`isoyear(${x})`)),
  decade: growing((x) => duck`(year(${x}) - ${floorModulo(duck`year(${x})`, 10)}) // 10`),
  century: period(100),
  millennium: period(1000),
  ...forEach(["quarter", "month", "week", "day", "isodow"], (name) => ({ [name]: small((x) => call(name, x)) })),
  dow: small((x) => duck`dayofweek(${x})`),
  doy: small((x) => duck`dayofyear(${x})`),
};

const CLOCK: Fields = {
  hour: { count: (x) => duck`hour(${x})`, digits: 10 },
  minute: small((x) => duck`minute(${x})`),
  second: { count: (x) => duck`microsecond(${x})`, digits: 8, scale: 6 },
  millisecond: { count: (x) => duck`microsecond(${x})`, digits: 8, scale: 3 },
  microsecond: { count: (x) => duck`microsecond(${x})`, digits: 8 },
};

const epoch = (count: Field["count"], digits = 19): Field => ({ count, digits, scale: 6, grows: true });

const FIELDS: Readonly<Record<string, Fields>> = {
  date: { ...CALENDAR, epoch: { count: (x) => duck`(${x} - DATE '1970-01-01') * 86400`, digits: 15, grows: true } },
  time: { ...CLOCK, epoch: epoch((x) => duck`epoch_us(${x})`, 11) },
  timestamp: { ...CALENDAR, ...CLOCK, epoch: epoch((x) => duck`epoch_us(${x})`) },
  interval: {
    ...CLOCK,
    day: growing(daysOf),
    month: small((x) => duck`month(${x})`),
    year: growing((x) => duck`year(${x})`),
    // A year counts as 365.25 days and a month as 30.
    epoch: epoch(
      (x) =>
        duck`(year(${x}) * 1461 + month(${x}) * 120 + ${daysOf(x)} * 4)::HUGEINT * ${MICROS_PER_DAY / 4} + ${microsOf(x)}`,
      23,
    ),
  },
};

function unitOf({ constant }: Value): string {
  return constant?.toLowerCase().replace(/(?<=year|month|week|day|hour|minute|second|decade)s$/, "") ?? "";
}

function findField(unit: string, kind: string, zone: Zone | undefined): Field | undefined {
  if (kind !== "timestamptz" || unit === "epoch") {
    const fields = FIELDS[kind.replace("tz", "")];
    return Object.hasOwn(fields, unit) ? fields[unit] : undefined;
  }
  if (zone === undefined) return undefined;
  if (unit === "timezone") return { count: (x) => offsetBetween(x, toLocal(x, zone)), digits: 5 };
  const field = findField(unit, "timestamp", zone);
  return field && { ...field, count: (x) => share([toLocal(x, zone)], field.count) };
}

/** Any other field of an infinite value is NULL, in DuckDB too. */
const canGrowInfinite = ({ grows = false }: Field, { form }: Value): boolean =>
  grows && form.type.kind !== "time" && form.type.kind !== "interval";

const extract: Implementation = ([unit, value], { settings }) => {
  const field = findField(unitOf(unit), value.form.type.kind, sessionZone(settings));
  if (!field) return undefined;
  const { scale = 0 } = field;
  const shape = { precision: field.digits + 1, scale, wide: false };
  const sql = share([value.sql], (x) => {
    const whole = cast(field.count(x), `DECIMAL(${shape.precision},0)`);
    const number = scale === 0 ? whole : cast(duck`${whole} * ${1 / 10 ** scale}`, decimalType(shape));
    const infinite = refuse(`extract(${unitOf(unit)}) of an infinite value`, { hint: "Use date_part." });
    return cases([canGrowInfinite(field, value) && [duck`isinf(${x})`, infinite]], number);
  });
  return decimal(sql, shape);
};

function partOf(unit: string, value: Value, zone: Zone | undefined): DuckSql | undefined {
  const { kind } = value.form.type;
  if (kind === "date") {
    const form = { ...value.form, type: { ...value.form.type, kind: "timestamp" as const } };
    return partOf(unit, { sql: cast(value.sql, "TIMESTAMP"), form }, zone);
  }
  const field = findField(unit, kind, zone);
  if (!field) return undefined;
  return share([value.sql], (x) => {
    const infinite = duck`${choose(duck`${x} > '2000-01-01'`, duck`'inf'`, duck`'-inf'`)}::DOUBLE`;
    return cases([canGrowInfinite(field, value) && [duck`isinf(${x})`, infinite]], floatField(unit, kind, field, x));
  });
}

/** Adds in PostgreSQL's order, so that the last bit agrees. */
function floatField(unit: string, kind: string, { count, scale = 0 }: Field, x: DuckSql): DuckSql {
  if (unit === "epoch" && kind === "interval") {
    return duck`(${microsOf(x)} / 1e6 + 31557600e0 * year(${x}) + 2592000e0 * month(${x}) + 86400e0 * ${daysOf(x)})`;
  }
  if (scale === 0) return cast(count(x), "DOUBLE");
  if (unit === "epoch") return duck`(${cast(count(x), "DOUBLE")} / 1e6)`;
  return share(
    [count(x)],
    (micros) =>
      duck`((${micros} // ${MICROS_PER_SECOND}) * 1e${6 - scale} + (${micros} % ${MICROS_PER_SECOND}) / 1e${scale})`,
  );
}

const CLOCK_UNITS = ["hour", "minute", "second", "millisecond", "microsecond"];
const CALENDAR_UNITS = ["year", "quarter", "month", "week", "day"];
const PERIOD_YEARS = new Map([
  ["decade", 10],
  ["century", 100],
  ["millennium", 1000],
]);

function truncateLocal(unit: string, timestamp: DuckSql): DuckSql {
  const years = PERIOD_YEARS.get(unit);
  if (years === undefined) return cast(duck`date_trunc(${literal(unit)}, ${timestamp})`, "TIMESTAMP");
  // Centuries and millennia start with their year 1, decades with their year 0.
  const first = unit === "decade" ? 0 : 1;
  return share([timestamp], (x) =>
    choose(
      duck`isfinite(${x})`,
      duck`make_date(year(${x}) - ${floorModulo(duck`(year(${x}) - ${first})`, years)}, 1, 1)::TIMESTAMP`,
      x,
    ),
  );
}

function truncate([unitText, { sql }]: readonly Value[], zone: Zone | undefined): DuckSql | undefined {
  const unit = unitOf(unitText);
  if (zone === undefined) return undefined;
  if (CLOCK_UNITS.includes(unit)) {
    if (zone === 0) return truncateLocal(unit, sql);
    // The offset stays, so that the two readings of a repeated hour stay apart.
    return share([sql], (x) =>
      share([toLocal(x, zone)], (local) =>
        choose(
          duck`isfinite(${x})`,
          duck`${x} - to_microseconds(epoch_us(${local}) - epoch_us(${truncateLocal(unit, local)}))`,
          x,
        ),
      ),
    );
  }
  if (!CALENDAR_UNITS.includes(unit) && !PERIOD_YEARS.has(unit)) return undefined;
  return checkedTimestamp(fromLocal(truncateLocal(unit, toLocal(sql, zone)), zone));
}

const bin: Implementation = (args) =>
  strictly(args, (stride, x, origin) =>
    share([duck`${daysOf(stride)}::HUGEINT * ${MICROS_PER_DAY} + ${microsOf(stride)}`], (micros) => {
      const overflow = (message: string): DuckSql => raise(SQLSTATE.datetimeFieldOverflow, message);
      const past = floorModulo(duck`(epoch_us(${x})::HUGEINT - epoch_us(${origin}))`, micros);
      return cases(
        [
          [duck`isinf(${x})`, x],
          [duck`isinf(${origin})`, overflow("origin out of range")],
          [
            duck`${monthsOf(stride)} <> 0`,
            raise(
              SQLSTATE.featureNotSupported,
              "timestamps cannot be binned into intervals containing months or years",
            ),
          ],
          [duck`${micros} <= 0`, overflow("stride must be greater than zero")],
          [duck`TRY_CAST(${micros} AS BIGINT) IS NULL`, overflow("interval out of range")],
        ],
        checkedTimestamp(duck`${x} - to_microseconds(${past}::BIGINT)`),
      );
    }),
  );

export const FIELD_FUNCTIONS: Functions = {
  ...forEach(["date", "time", "timestamp", "timestamptz", "interval"], (kind) => ({
    [`extract(text,${kind})`]: extract,
    [`date_part(text,${kind})`]: ([unit, value], { settings }) => partOf(unitOf(unit), value, sessionZone(settings)),
  })),
  "date_trunc(text,timestamp)": (args) => truncate(args, 0),
  "date_trunc(text,timestamptz)": zoned(truncate),
  "date_trunc(text,timestamptz,text)": (args) =>
    truncate(args, args[2].constant ? parseZone(args[2].constant) : undefined),
  "date_bin(interval,timestamp,timestamp)": bin,
  "date_bin(interval,timestamptz,timestamptz)": bin,
};

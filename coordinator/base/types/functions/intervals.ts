import { duck } from "../../../../proto/sql.ts";
import {
  addIntervals,
  age,
  justifyDays,
  justifyHours,
  justifyInterval,
  scaleInterval,
} from "../datetime/interval-arithmetic.ts";
import { checkedInterval, daysOf, microsOf, monthsOf } from "../datetime/interval.ts";
import { zoned } from "./datetimes.ts";
import { strict, strictly, type Functions } from "./definition.ts";

export const INTERVAL_FUNCTIONS: Functions = {
  "interval_pl(interval,interval)": strict((a, b) => addIntervals(a, b, "+")),
  "interval_mi(interval,interval)": strict((a, b) => addIntervals(a, b, "-")),
  "interval_um(interval)": strict((x) =>
    checkedInterval(duck`-${monthsOf(x)}`, duck`-${daysOf(x)}`, duck`-(${microsOf(x)}::HUGEINT)`),
  ),
  "interval_mul(interval,float8)": strict((x, factor) => scaleInterval(x, "*", factor)),
  "mul_d_interval(float8,interval)": strict((factor, x) => scaleInterval(x, "*", factor)),
  "interval_div(interval,float8)": strict((x, factor) => scaleInterval(x, "/", factor)),
  "justify_hours(interval)": strict(justifyHours),
  "justify_days(interval)": strict(justifyDays),
  "justify_interval(interval)": strict(justifyInterval),
  "age(timestamp,timestamp)": strict(age),
  "age(timestamptz,timestamptz)": zoned((args, zone) => (zone === 0 ? strictly(args, age) : undefined)),
};

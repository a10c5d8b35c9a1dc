import {
  builtInFunction,
  constant,
  isNull,
  reference,
  type AggregateCall,
  type FunctionRef,
  type IdSource,
  type Scalar,
} from "../../plan/scalar.ts";
import { TYPES, type PgType } from "../../plan/type.ts";
import { isFloat, isInteger } from "../form.ts";
import { segmentsAggregate } from "./aggregate.ts";
import { SPREADS } from "../functions/spreads.ts";

/** `finals` read the columns of `partials`, and `result` those of `finals`. */
export type SplitAggregate = Readonly<{ partials: AggregateCall[]; finals: AggregateCall[]; result: Scalar }>;

/** Aggregates whose parts combine by the same aggregate. */
const SELF_COMBINING = [
  "sum",
  "min",
  "max",
  "any_value",
  "bool_and",
  "bool_or",
  "every",
  "bit_and",
  "bit_or",
  "bit_xor",
];

const COMBINING_ON_HOST = [...SELF_COMBINING, "count", "avg"];

function named(name: string): FunctionRef {
  return name.startsWith("damson.")
    ? { ...builtInFunction(name.slice("damson.".length)), schema: "damson" }
    : builtInFunction(name);
}

function apply(name: string, type: PgType, ...args: Scalar[]): Scalar {
  return { kind: "call", fn: named(name), type, args };
}

const convert = (x: Scalar, type: PgType): Scalar => (x.type.kind === type.kind ? x : apply(type.kind, type, x));

/** Undefined if the aggregate must see all of a group's rows at once. With `onHost`, the parts are PostgreSQL's to compute. */
export function splitAggregate(
  call: AggregateCall,
  ids: IdSource,
  { onHost = false } = {},
): SplitAggregate | undefined {
  const isKnown = onHost
    ? call.fn.schema === "pg_catalog" && COMBINING_ON_HOST.includes(call.fn.name)
    : segmentsAggregate(call);
  if (call.distinct || call.withinGroup || call.order.length > 0 || !isKnown) return undefined;
  const partials: AggregateCall[] = [];
  const finals: AggregateCall[] = [];
  const add = (calls: AggregateCall[], name: string, type: PgType, args: readonly Scalar[]): Scalar => {
    const column = ids.column(call.column.name, type);
    const filter = calls === partials ? call.filter : undefined;
    calls.push({ column, fn: named(name), args, distinct: false, order: [], ...(filter && { filter }) });
    return reference(column);
  };
  const result = combine(
    call,
    (name, type, ...args) => add(partials, name, type, args),
    (name, type, ...args) => add(finals, name, type, args),
  );
  return result && { partials, finals, result };
}

/** The aggregate of a group of one row, if an expression gives that. */
export function ofOneRow({ fn, args: [x], filter, distinct, column: { type } }: AggregateCall): Scalar | undefined {
  if (fn.schema !== "pg_catalog" || filter || distinct) return undefined;
  if (fn.name !== "count") return ["sum", "min", "max"].includes(fn.name) ? convert(x, type) : undefined;
  const one = constant("1", type);
  return x ? { kind: "case", type, args: [isNull(x), constant("0", type), one] } : one;
}

type AddCall = (name: string, type: PgType, ...args: Scalar[]) => Scalar;

function combine({ fn, args, column: { type } }: AggregateCall, partial: AddCall, final: AddCall): Scalar | undefined {
  const { int8, numeric, float8 } = TYPES;
  const [x] = args;
  const name = fn.schema === "damson" ? `damson.${fn.name}` : fn.name;
  const count = (): Scalar => final("damson.add_counts", int8, partial("count", int8, x));
  const sum = (term: Scalar, as: PgType): Scalar => final("sum", as, partial("sum", as, term));
  if (["count", "regr_count", "damson.add_counts"].includes(name)) {
    return final("damson.add_counts", int8, partial(name, int8, ...args));
  }
  if (name === "sum" && type.kind === "float4") return convert(sum(convert(x, float8), float8), type);
  if (SELF_COMBINING.includes(name)) return final(name, type, partial(name, type, x));
  if (name === "string_agg" && args[1].kind === "constant") {
    return final(name, type, partial(name, type, ...args), constant(args[1].value, TYPES.text));
  }
  if (name === "approx_count_distinct")
    return final("damson.count_from_marks", type, partial("damson.marks", TYPES.text, x));
  if (name === "approx_percentile")
    return final("damson.percentile_from_bins", type, partial("damson.bins", TYPES.text, x), args[1]);
  if (name !== "avg" && !SPREADS.has(name)) return undefined;
  if (isFloat(x.type)) {
    const term = convert(x, float8);
    if (name === "avg") return apply("float8div", type, sum(term, float8), convert(count(), float8));
    const n = partial("count", int8, x);
    const parts = [n, partial("sum", float8, term), partial("damson.squared_distances", float8, term)];
    return apply(
      `damson.${name}`,
      type,
      final("damson.add_counts", int8, n),
      final("damson.combine_distances", float8, ...parts),
    );
  }
  if (x.type.kind === "interval") return apply("interval_div", type, sum(x, type), convert(count(), float8));
  if (!isInteger(x.type) && x.type.kind !== "numeric") return undefined;
  if (name === "avg") return apply("numeric_div", type, sum(x, numeric), convert(count(), numeric));
  const square = apply("numeric_mul", numeric, convert(x, numeric), convert(x, numeric));
  return apply(`damson.${name}`, type, count(), sum(x, numeric), sum(square, numeric));
}

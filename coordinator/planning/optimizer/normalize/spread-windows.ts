import { outputOf, type Relation } from "../../../base/plan/relation.ts";
import { builtInFunction, compare, constant, isVolatile, mapScalar, reference } from "../../../base/plan/scalar.ts";
import type { AggregateCall, Column, Computed, IdSource, Scalar, WindowCall } from "../../../base/plan/scalar.ts";
import { TYPES, type PgType } from "../../../base/plan/type.ts";
import { segmentsCompare, segmentsWindow } from "../../../base/types/index.ts";
import {
  aggregate,
  aggregateCall,
  bigint,
  call,
  caseOf,
  coalesce,
  extend,
  join,
  type RelationOf,
} from "../../../base/plan/build.ts";
import { copyRelation, type Copy } from "./copy.ts";
import { share } from "./decorrelate/share.ts";
import { rangeNumbering } from "./ranges.ts";
import type { Context } from "./rules.ts";
import { mapInputs } from "./traverse.ts";

type Window = RelationOf<"window">;
type Frame = WindowCall["frame"];

const EARLIER: Frame = {
  unit: "rows",
  start: { kind: "unboundedPreceding" },
  end: { kind: "preceding", offset: bigint(1) },
};
const PEERS: Frame = { unit: "range", start: { kind: "unboundedPreceding" }, end: { kind: "currentRow" } };
const WHOLE: Frame = { unit: "rows", start: { kind: "unboundedPreceding" }, end: { kind: "unboundedFollowing" } };

const ORDER_FREE = /^(count|sum|avg|min|max|bool_and|bool_or|every|(stddev|var)(_pop|_samp)?|variance)$/;
const ADDITIONS: Readonly<Record<string, string>> = { int8: "int8pl", numeric: "numeric_add", float8: "float8pl" };

/**
 * A window with no PARTITION BY would need all rows on one node. Cut into ranges of its order, it needs only a few
 * totals of the ranges before each row's own.
 *
 *   Window order by x: rank()   =>   Project r + earlier
 *     input                            Window by range order by x: r = rank()
 *                                        Join on range
 *                                          input
 *                                          Window order by range: earlier = sum(n) of the ranges before
 *                                            Aggregate by range: n = count(*)
 *                                              input
 *
 * Peers share a range. A frame that slides, as `lag`'s does, reaches across ranges, so such a window stays whole.
 */
export function spreadWindows(original: Relation, context: Context): Relation {
  if (original.kind === "recursiveUnion") return original;
  const relation = mapInputs(original, (input) => spreadWindows(input, context));
  if (relation.kind !== "window" || relation.partition.length > 0 || !isSpreadable(relation)) return relation;
  const isRanged = !relation.calls.every((call) => isOverAll(call, relation));
  const rangeOf = isRanged ? relation.order[0] && rangeNumbering(relation.order[0], original.inputs[0]) : undefined;
  // One choice serves all of a query's windows, since one that stays whole gathers the rows for those around it.
  if ((isRanged && !rangeOf) || !context.choose("SpreadWindow", 0)) return relation;
  const { reader, enclose } = share(relation.inputs[0], "window_input", context.ids);
  return enclose(new Spreading(relation, reader, context.ids).build(rangeOf));
}

function isSpreadable(window: Window): boolean {
  const isKnown = (call: WindowCall): boolean => {
    const { fn, args, column, frame } = call;
    if (isOverAll(call, window) || /^(row_number|rank|percent_rank|cume_dist)$/.test(fn.name)) return true;
    if (fn.name === "dense_rank") return window.order.length === 1;
    if (fn.name === "ntile") return args[0].kind === "constant" && Number(args[0].value) > 0;
    const isRunning = frame.start.kind === "unboundedPreceding" && frame.end.kind === "currentRow" && !frame.exclude;
    return isRunning && (/^(count|min|max)$/.test(fn.name) || (fn.name === "sum" && column.type.kind in ADDITIONS));
  };
  const isNative = (call: WindowCall): boolean =>
    call.fn.schema === "pg_catalog" &&
    segmentsWindow(call, window.order) &&
    ![...call.args, ...(call.filter ? [call.filter] : [])].some(isVolatile);
  const isOrdered = window.order.every(({ column }) => segmentsCompare(column.type));
  return window.calls.length > 0 && isOrdered && window.calls.every((call) => isNative(call) && isKnown(call));
}

function isOverAll({ fn, frame: { unit, start, end, exclude } }: WindowCall, { order }: Window): boolean {
  const reachesEnd =
    end.kind === "unboundedFollowing" || (end.kind === "currentRow" && unit !== "rows" && order.length === 0);
  return ORDER_FREE.test(fn.name) && start.kind === "unboundedPreceding" && reachesEnd && !exclude;
}

const whole = (name: "pl" | "mi" | "mul" | "div" | "mod", left: Scalar, right: Scalar): Scalar =>
  call(`int8${name}`, TYPES.int8, [left, right]);
const ratio = (...parts: [Scalar, Scalar]): Scalar =>
  call(
    "float8div",
    TYPES.float8,
    parts.map((part) => call("float8", TYPES.float8, [part])),
  );
const [ZERO, ONE] = [bigint(0), bigint(1)];

/** Collects what one window's calls need: of each range's rows, of the ranges' totals, and of all rows. */
class Spreading {
  readonly #window: Window;
  readonly #rows: Relation;
  readonly #ids: IdSource;
  readonly #counted: Copy;
  readonly #locals: WindowCall[] = [];
  readonly #totals: AggregateCall[] = [];
  readonly #overTotals: WindowCall[] = [];

  constructor(window: Window, rows: Relation, ids: IdSource) {
    this.#window = window;
    this.#rows = rows;
    this.#ids = ids;
    this.#counted = copyRelation(rows, ids);
  }

  build(rangeOf?: (column: Column) => Scalar): Relation {
    const { calls, order } = this.#window;
    // A count of all rows is the sum of the ranges' counts, which saves reading them a third time.
    const overAll = calls.filter((call) => isOverAll(call, this.#window) && !(rangeOf && call.fn.name === "count"));
    let relation = this.#rows;
    if (rangeOf) {
      const results = calls
        .filter((call) => !overAll.includes(call))
        .map((call): Computed => ({ column: call.column, value: this.#valueOf(call) }));
      const [own, theirs] = [0, 1].map(() => this.#ids.column("range", TYPES.int4));
      const numbered = extend(this.#counted.relation, [
        { column: theirs, value: rangeOf(this.#counted.columnFor(order[0].column)) },
      ]);
      const ranges: Relation = {
        kind: "window",
        partition: [],
        order: [{ column: theirs, descending: false, nullsFirst: false }],
        calls: this.#overTotals,
        inputs: [aggregate(numbered, [theirs], this.#totals)],
      };
      const rows = extend(relation, [{ column: own, value: rangeOf(order[0].column) }]);
      const local: Relation = { kind: "window", partition: [own], order, calls: this.#locals, inputs: [rows] };
      relation = extend(join("inner", local, ranges, [compare("=", reference(own), reference(theirs))]), results);
    }
    if (overAll.length > 0) {
      const all = copyRelation(this.#rows, this.#ids);
      const totals = overAll.map((call) => ({ ...asAggregate(call, all, this.#ids), column: call.column }));
      relation = join("inner", relation, aggregate(all.relation, [], totals), []);
    }
    return { kind: "project", keep: outputOf(this.#window), computed: [], inputs: [relation] };
  }

  #valueOf(own: WindowCall): Scalar {
    const { fn, args, column, frame } = own;
    const plain = (name: string): WindowCall => ({
      column: this.#ids.column(name, TYPES.int8),
      fn: builtInFunction(name),
      args: [],
      frame: PEERS,
    });
    const place = (name: string): Scalar => whole("pl", this.#local(plain(name)), this.#count(plain("count"), EARLIER));
    const rows = (): Scalar => this.#count(plain("count"), WHOLE);
    switch (fn.name) {
      case "row_number":
      case "rank":
        return place(fn.name);
      case "cume_dist":
        return ratio(place("count"), rows());
      case "percent_rank": {
        const others = whole("mi", rows(), ONE);
        return caseOf(
          compare("=", others, ZERO),
          constant("0", TYPES.float8),
          ratio(whole("mi", place("rank"), ONE), others),
        );
      }
      case "ntile":
        return tileOf(whole("mi", place("row_number"), ONE), rows(), call("int8", TYPES.int8, [args[0]]));
      case "dense_rank": {
        const values = { ...plain("count"), args: [reference(this.#window.order[0].column)] };
        const distinct = this.#total({ ...asAggregate(values, this.#counted, this.#ids), distinct: true });
        // The range of NULLs counts no value, and has one rank.
        const ranks: Scalar = { kind: "greatest", type: TYPES.int8, args: [distinct, ONE] };
        return whole("pl", this.#local(own), coalesce(this.#summed(ranks, EARLIER), ZERO));
      }
      case "count":
        if (frame.end.kind === "unboundedFollowing") return this.#count(own, WHOLE);
        return whole("pl", this.#local(own), this.#count(own, EARLIER));
      case "sum": {
        const [local, earlier] = [this.#local(own), this.#summed(this.#totalOf(own), EARLIER)];
        const both = call(ADDITIONS[column.type.kind], column.type, [earlier, local]);
        return { kind: "coalesce", type: column.type, args: [both, local, earlier] };
      }
      default: {
        const earlier = this.#overTotal(fn.name, column.type, this.#totalOf(own), EARLIER);
        return {
          kind: fn.name === "min" ? "least" : "greatest",
          type: column.type,
          args: [this.#local(own), earlier],
        };
      }
    }
  }

  #local(call: WindowCall): Scalar {
    this.#locals.push({ ...call, column: this.#ids.column(call.column.name, call.column.type) });
    return reference(this.#locals.at(-1)!.column);
  }

  #total(call: AggregateCall): Scalar {
    this.#totals.push(call);
    return reference(call.column);
  }

  #totalOf(call: WindowCall): Scalar {
    return this.#total(asAggregate(call, this.#counted, this.#ids));
  }

  #overTotal(name: string, type: PgType, total: Scalar, frame: Frame): Scalar {
    const column = this.#ids.column(name, type);
    this.#overTotals.push({ column, fn: builtInFunction(name), args: [total], frame });
    return reference(column);
  }

  /** PostgreSQL's sum of bigints is a numeric. */
  #summed(total: Scalar, frame: Frame): Scalar {
    if (total.type.kind !== "int8") return this.#overTotal("sum", total.type, total, frame);
    return call("int8", TYPES.int8, [this.#overTotal("sum", TYPES.numeric, total, frame)]);
  }

  #count(call: WindowCall, frame: Frame): Scalar {
    return coalesce(this.#summed(this.#totalOf(call), frame), ZERO);
  }
}

function asAggregate({ fn, args, filter, column }: WindowCall, { columnFor }: Copy, ids: IdSource): AggregateCall {
  const copied = (scalar: Scalar): Scalar =>
    mapScalar(scalar, (part) => (part.kind === "column" ? reference(columnFor(part.column)) : part));
  return { ...aggregateCall(ids, fn.name, args.map(copied), column.type), ...(filter && { filter: copied(filter) }) };
}

/** The first tiles take one row more each, until the remainder is used up. `index` counts from 0. */
function tileOf(index: Scalar, rows: Scalar, tiles: Scalar): Scalar {
  const [size, larger] = [whole("div", rows, tiles), whole("mod", rows, tiles)];
  const largerSize = whole("pl", size, ONE);
  const tile = caseOf(
    compare("<", index, whole("mul", larger, largerSize)),
    whole("div", index, largerSize),
    whole("div", whole("mi", index, larger), size),
  );
  return call("int4", TYPES.int4, [whole("pl", tile, ONE)]);
}

import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import type { Relation } from "../../base/plan/relation.ts";
import { reference, someScalar, uniqueColumns } from "../../base/plan/scalar.ts";
import type { Column, FrameBound, Scalar, SortKey, WindowCall } from "../../base/plan/scalar.ts";
import { Projection } from "./build.ts";
import { collated } from "./calls.ts";
import { scalarOf } from "./expression.ts";
import { KEEPS_ORDER } from "./grouping.ts";
import { typeOverRows } from "./row-values.ts";
import type { Scope } from "./scope.ts";
import { positionOf, sortKey } from "./select.ts";
import type { Expr, ExprOf, QueryNode, SortGroupClause, WindowClause } from "./tree/nodes.ts";

/** The bits of `frameOptions`. Each bound's bit for the end of a frame is twice that for its start. */
const FRAME = {
  rows: 0x4,
  groups: 0x8,
  unboundedPreceding: 0x20,
  unboundedFollowing: 0x80,
  currentRow: 0x200,
  preceding: 0x800,
};
const EXCLUSIONS = [
  [0x8000, "currentRow"],
  [0x10000, "group"],
  [0x20000, "ties"],
] as const;

const RANKS_PEERS = new Set(["rank", "dense_rank", "percent_rank", "cume_dist"]);
/** These ignore their frame. */
const COUNTS_ROWS = new Set(["row_number", "ntile", "lag", "lead"]);
const PICKS_ROW = new Set(["first_value", "last_value", "nth_value"]);
const WHOLE_PARTITION = {
  unit: "rows",
  start: { kind: "unboundedPreceding" },
  end: { kind: "unboundedFollowing" },
} as const;

type Window = { partition: Column[]; order: readonly SortKey[]; calls: WindowCall[] };

/** Collects the window calls of one query level while its select list is translated. */
export class Windows {
  private readonly query: QueryNode;
  private readonly inputOrder: readonly SortKey[];
  private readonly scope: Scope;
  private readonly calls: { clause: WindowClause; call: WindowCall }[] = [];

  constructor(query: QueryNode, inputOrder: readonly SortKey[], scope: Scope) {
    this.query = query;
    this.inputOrder = inputOrder;
    this.scope = scope;
  }

  add(node: ExprOf<"WINDOWFUNC">): Scalar {
    const { scope } = this;
    const clause = this.query.windowClause.find(({ winref }) => winref === node.winref) as WindowClause;
    const fn = scope.catalog.function(node.winfnoid).ref;
    const operands = node.args.map((arg) => scalarOf(arg, scope));
    const args = collated(operands, node.inputcollid, scope);
    const column = scope.column(fn.name, typeOverRows(fn, scope.type(node.wintype, -1, node.wincollid), args));
    const filter = node.aggfilter && scalarOf(node.aggfilter, scope);
    this.calls.push({ clause, call: { column, fn, args, ...(filter && { filter }), frame: frameOf(clause, scope) } });
    return reference(column);
  }

  /** `listed` are the values of the select list. Those that are window keys are computed once, and come back as columns. */
  apply(input: Relation, listed: readonly Scalar[]): { relation: Relation; values: readonly Scalar[] } {
    if (this.calls.length === 0) return { relation: input, values: listed };
    const values = [...listed];
    const below = new Projection(input, this.scope.translation.ids);
    const keyOf = (clause: SortGroupClause): Column => {
      const at = positionOf(clause, this.query.targetList);
      if (this.scope.setCalls?.areReadBy(values[at]))
        throw unsupported("a set-returning function in a window definition");
      const value = values[at];
      const column =
        value.kind === "column" && below.computed.some((own) => own.column === value.column)
          ? value.column
          : below.columnFor(value);
      values[at] = reference(column);
      return column;
    };
    const plain = (value: Scalar): Scalar =>
      someScalar(value, ({ kind }) => kind === "subquery") ? reference(below.columnFor(value)) : value;
    const windows = new Map<string, Window>();
    for (const { clause, call: asWritten } of this.calls) {
      const partition = uniqueColumns(clause.partitionClause.map(keyOf));
      const written = clause.orderClause.map((key) => sortKey(key, keyOf(key), this.scope));
      const { call, order } = followingInput(asWritten, partition, written, this.inputOrder);
      const key = JSON.stringify([partition, order]);
      const window = windows.get(key) ?? { partition, order, calls: [] };
      window.calls.push({ ...call, args: call.args.map(plain), ...(call.filter && { filter: plain(call.filter) }) });
      windows.set(key, window);
    }
    let relation = below.extended();
    for (const window of windows.values()) relation = { kind: "window", ...window, inputs: [relation] };
    return { relation, values };
  }
}

/** Rows that a window's own order leaves tied keep the order of a sorted subquery, where the call can show it. */
function followingInput(
  call: WindowCall,
  partition: readonly Column[],
  written: readonly SortKey[],
  inputOrder: readonly SortKey[],
): { call: WindowCall; order: readonly SortKey[] } {
  const settled = new Set([...partition, ...written.map(({ column }) => column)].map(({ id }) => id));
  const order = [...written, ...inputOrder.filter(({ column }) => !settled.has(column.id))];
  const { fn, frame } = call;
  const unchanged = { call, order: written };
  if (order.length === written.length || RANKS_PEERS.has(fn.name)) return unchanged;
  if (COUNTS_ROWS.has(fn.name)) return { call: { ...call, frame: WHOLE_PARTITION }, order };
  // More keys would change which rows are peers, so the frame must be one that can be told without them.
  if (frame.exclude === "group" || frame.exclude === "ties") return unchanged;
  const isWhole =
    (frame.start.kind === "unboundedPreceding" && frame.end.kind === "unboundedFollowing") ||
    (frame.unit === "range" && written.length === 0);
  if (!isWhole) return frame.unit === "rows" ? { call, order } : unchanged;
  const showsOrder = PICKS_ROW.has(fn.name) || KEEPS_ORDER.test(fn.name);
  return showsOrder ? { call: { ...call, frame: { ...frame, ...WHOLE_PARTITION } }, order } : unchanged;
}

function frameOf({ frameOptions: options, startOffset, endOffset }: WindowClause, scope: Scope): WindowCall["frame"] {
  const unit = options & FRAME.rows ? "rows" : options & FRAME.groups ? "groups" : "range";
  const bound = (bits: number, node: Expr | undefined, which: string): FrameBound => {
    if (node)
      return { kind: bits & FRAME.preceding ? "preceding" : "following", offset: offsetOf(node, unit, which, scope) };
    return {
      kind:
        bits & FRAME.currentRow
          ? "currentRow"
          : bits & FRAME.unboundedPreceding
            ? "unboundedPreceding"
            : "unboundedFollowing",
    };
  };
  const exclude = EXCLUSIONS.find(([bit]) => options & bit)?.[1];
  return {
    unit,
    start: bound(options, startOffset, "starting"),
    end: bound(options >> 1, endOffset, "ending"),
    ...(exclude && { exclude }),
  };
}

function offsetOf(node: Expr, unit: string, which: string, scope: Scope): Scalar {
  const offset = scalarOf(node, scope);
  if (offset.kind !== "constant") throw unsupported("a window frame offset that is not constant");
  if (offset.value === null && !scope.translation.folder.awaits(offset)) {
    throw new SqlError(SQLSTATE.nullValueNotAllowed, `frame ${which} offset must not be null`);
  }
  if (offset.value?.startsWith("-") && offset.type.kind !== "interval") {
    const message =
      unit === "range"
        ? "invalid preceding or following size in window function"
        : `frame ${which} offset must not be negative`;
    throw new SqlError(SQLSTATE.invalidPrecedingOrFollowingSize, message);
  }
  return offset;
}

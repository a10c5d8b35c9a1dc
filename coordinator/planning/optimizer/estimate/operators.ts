import type { CommonOperator } from "../../../base/plan/relation.ts";
import { reference, type Column, type ColumnId, type Scalar } from "../../../base/plan/scalar.ts";
import { SYSTEM_ATTNUM, type Partitioning } from "../../../base/plan/table.ts";
import {
  clampRows,
  columnOf,
  groupCount,
  survivors,
  unknownColumn,
  withRows,
  type ColumnEstimate,
  type Estimate,
} from "./estimate.ts";
import { estimateFilter } from "./filters.ts";
import { estimateScalar, uncast } from "./scalars.ts";

type Operator<Kind> = Extract<CommonOperator, { kind: Kind }>;

export type EstimationContext = Readonly<{
  segments: number;
  definitionOf(cte: number): Estimate | undefined;
  /** One column of each set that is known to be equal in the input. */
  independent(columns: readonly Column[]): readonly Column[];
}>;

const UNKNOWN_ROWS = 1000;
const ROWS_PER_EXPANSION = 10;
export const RECURSIVE_STEPS = 10;
const MAX_MERGED_VALUES = 100;

export function estimateOperator(
  operator: CommonOperator,
  inputs: readonly Estimate[],
  context: EstimationContext,
): Estimate {
  const [input] = inputs;
  switch (operator.kind) {
    case "scan":
      return estimateScan(operator);
    case "foreignScan":
      return estimateForeignScan(operator);
    case "values":
      return estimateValues(operator);
    case "filter":
      return estimateFilter(input, operator.conditions);
    case "project": {
      const computed = operator.computed.map(({ column, value }) => [column.id, estimateScalar(value, input)] as const);
      return { rows: input.rows, columns: new Map([...input.columns, ...computed]) };
    }
    case "expand":
      return withRows(input, clampRows(input.rows * Math.max(...operator.calls.map(({ value }) => setSize(value)))));
    case "aggregate":
      return estimateAggregate(operator, input, context);
    case "unionAll":
      return estimateUnion(operator, inputs);
    case "limit": {
      const bound = (operator.count ?? Infinity) * (operator.phase === "partial" ? context.segments : 1);
      return withRows(input, clampRows(Math.min(input.rows - operator.offset, bound)));
    }
    case "cteScan": {
      const definition = context.definitionOf(operator.cte) ?? { rows: UNKNOWN_ROWS, columns: new Map() };
      // Two scans of one CTE are independent sources of rows.
      const offset = operator.columns[0]?.column.id * 2 ** 24;
      const columns = operator.columns.map(({ column, source }) => {
        const { origin, ...rest } = columnOf(definition, source);
        return [column.id, { ...rest, origin: origin && { ...origin, id: origin.id + offset } }] as const;
      });
      return { rows: definition.rows, columns: new Map(columns) };
    }
    case "recursiveUnion":
      return { rows: clampRows(input.rows + RECURSIVE_STEPS * inputs[1].rows), columns: new Map() };
    case "host":
      if (operator.mode === "perRow" || operator.mode === "ranks" || operator.mode === "across") return input;
      if (operator.mode === "whole" && inputs.length > 1)
        return { rows: Math.max(input.rows, inputs[1].rows), columns: new Map() };
      if (operator.mode === "lateral") return withRows(input, clampRows(input.rows * (operator.rows ?? 1)));
      return { rows: clampRows(operator.rows ?? input?.rows ?? UNKNOWN_ROWS), columns: new Map() };
    case "with":
    case "sequence":
      return inputs[inputs.length - 1];
    case "window":
    case "assert":
    case "securityBarrier":
    case "insert":
    case "delete":
    case "foreignInsert":
      return input;
  }
}

/** The rows that a scan reads, which partition elimination lowers. */
export function scannedRows({ table, partitions }: Operator<"scan">): number {
  if (!partitions || !table.partitioning) return table.rows;
  const selected = new Set(partitions);
  const rowsIn = ({ children }: Partitioning): number =>
    children.reduce(
      (sum, child) =>
        sum + (child.partitioning ? rowsIn(child.partitioning) : selected.has(child.oid) ? child.rows : 0),
      0,
    );
  return rowsIn(table.partitioning);
}

/** Counts eliminated partitions too: the filter above drops their rows, and would otherwise drop them twice. */
function estimateScan({ table, columns, sample }: Operator<"scan">): Estimate {
  const rows = clampRows(table.rows);
  const origin = { id: columns[0]?.column.id, rows };
  const byAttnum = new Map(table.columns.map((column) => [column.attnum, column]));
  const estimates = columns.map(({ column, attnum }): [ColumnId, ColumnEstimate] => {
    const unknown = { ...unknownColumn(column.type, rows), origin };
    const statistics = byAttnum.get(attnum)?.statistics;
    if (statistics) {
      const distinct = clampRows(Math.min(statistics.distinct, rows));
      return [column.id, { ...statistics, distinct, domain: distinct, origin, originalRows: rows }];
    }
    if (attnum === SYSTEM_ATTNUM.segment) {
      const { segments } = table.placement;
      return [column.id, { ...unknown, distinct: segments, domain: segments, guessed: false }];
    }
    const isKey = table.uniqueKeys.some((key) => key.length === 1 && key[0] === attnum);
    return [column.id, { ...unknown, guessed: !isKey }];
  });
  const whole = { rows, columns: new Map(estimates) };
  return sample ? withRows(whole, clampRows((rows * sample.percent) / 100)) : whole;
}

function estimateForeignScan(scan: Operator<"foreignScan">): Estimate {
  const rows = clampRows(scan.rows);
  const origin = { id: scan.columns[0]?.column.id, rows };
  const estimates = scan.columns.flatMap(({ column, attnum }): [ColumnId, ColumnEstimate][] => {
    const statistics = scan.foreign.statistics?.[attnum];
    if (!statistics) return [];
    const distinct = clampRows(Math.min(statistics.distinct, rows));
    return [[column.id, { ...statistics, distinct, domain: distinct, origin, originalRows: rows }]];
  });
  return { rows, columns: new Map(estimates) };
}

function estimateValues({ columns, rows }: Operator<"values">): Estimate {
  const count = clampRows(rows.length);
  const estimates = columns.map((column, index): [ColumnId, ColumnEstimate] => {
    const values = new Set(rows.map((row) => (row[index].kind === "constant" ? row[index].value : row[index])));
    return [column.id, { ...unknownColumn(column.type, values.size), originalRows: count, guessed: false }];
  });
  return { rows: count, columns: new Map(estimates) };
}

function setSize(call: Scalar): number {
  const args = call.args.map(uncast);
  if (args[0]?.kind === "array") return args[0].args.length;
  if (call.kind !== "call" || call.fn.name !== "generate_series") return ROWS_PER_EXPANSION;
  const [from, to, step = 1] = args.map((arg) => (arg.kind === "constant" ? Number(arg.value) : NaN));
  const size = Math.floor((to - from) / step) + 1;
  return Number.isFinite(size) ? size : UNKNOWN_ROWS;
}

function estimateAggregate(operator: Operator<"aggregate">, input: Estimate, context: EstimationContext): Estimate {
  const { keys, sets = [keys], phase } = operator;
  const rowsOf = (set: readonly Column[]): number => {
    const groups = groupCount(input, context.independent(set));
    // Every segment that holds a row of a group returns that group.
    const copies = context.segments * survivors(groups, input.rows, 1 / context.segments);
    return phase === "partial" ? Math.min(copies, Math.max(input.rows, context.segments)) : groups;
  };
  const rows = clampRows(sets.reduce((sum, set) => sum + rowsOf(set), 0));
  const columns = new Map<ColumnId, ColumnEstimate>();
  for (const key of keys) {
    const column = columnOf(input, key);
    const distinct = Math.min(column.distinct, rows);
    // Grouping folds a hot value's rows together.
    const mostCommon = column.mostCommon.length < column.domain ? [] : evenly(column.mostCommon);
    const originalRows = Math.max(rows, column.domain);
    const nullFraction = Math.min(column.nullFraction, 1 / distinct);
    columns.set(key.id, { ...column, distinct, mostCommon, originalRows, nullFraction });
  }
  for (const { column } of operator.groupings ?? []) {
    columns.set(column.id, { ...unknownColumn(column.type, sets.length), guessed: false });
  }
  return { rows, columns };
}

function evenly(values: ColumnEstimate["mostCommon"]): ColumnEstimate["mostCommon"] {
  return values.map(({ value }) => ({ value, fraction: 1 / values.length }));
}

function estimateUnion({ columns, inputColumns }: Operator<"unionAll">, inputs: readonly Estimate[]): Estimate {
  const rows = clampRows(inputs.reduce((sum, input) => sum + input.rows, 0));
  const estimates = columns.map((column, position): [ColumnId, ColumnEstimate] => {
    const parts = inputs.map((input, index) => estimateScalar(reference(inputColumns[index][position]), input));
    const average = (measure: (part: ColumnEstimate) => number): number =>
      parts.reduce((sum, part, index) => sum + (measure(part) * inputs[index].rows) / rows, 0);
    const common = new Map<string, number>();
    parts.forEach((part, index) => {
      for (const { value, fraction } of part.mostCommon) {
        if (common.size < MAX_MERGED_VALUES || common.has(value)) {
          common.set(value, (common.get(value) ?? 0) + (fraction * inputs[index].rows) / rows);
        }
      }
    });
    // The inputs are taken to draw on the same values, except for those that are known to differ.
    const widest = parts.reduce((best, part) => (part.domain > best.domain ? part : best));
    const domain = Math.max(widest.domain, common.size);
    const absent = parts.reduce((chance, part) => chance * (1 - Math.min(1, part.distinct / domain)), 1);
    const merged: ColumnEstimate = {
      nullFraction: average((part) => part.nullFraction),
      width: average((part) => part.width),
      distinct: clampRows(Math.max(domain * (1 - absent), Math.min(common.size, rows))),
      domain,
      mostCommon: [...common].map(([value, fraction]) => ({ value, fraction })),
      histogram: widest.histogram,
      originalRows: Math.max(rows, domain),
      guessed: widest.guessed,
    };
    return [column.id, merged];
  });
  return { rows, columns: new Map(estimates) };
}

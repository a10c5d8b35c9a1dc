// The plans that the search has met, in groups that return the same rows.
import { outputColumns, type CommonOperator } from "../../../base/plan/relation.ts";
import type { Column, ColumnId, IdSource } from "../../../base/plan/scalar.ts";
import { widthOf, type ColumnEstimate, type Estimate } from "../estimate/estimate.ts";
import { estimateJoin } from "../estimate/joins.ts";
import { estimateOperator } from "../estimate/operators.ts";
import { deriveEquivalences, type Equivalences } from "./equivalences.ts";
import { idsOf, type JoinOperator, type MemoOperator, type OperatorOf } from "./operators.ts";

/** One way to compute a group: an operator over other groups. */
export type Expression<Operator = MemoOperator> = Readonly<{
  operator: Operator;
  inputs: readonly Group[];
  /** The exploration rule that offered it. */
  rule?: string;
  /** The expression that the rule was applied to. */
  source?: Expression;
}>;

/** Rows spread by the hash of `keys` over `segments` segments. */
export type Hashing = Readonly<{ keys: readonly Column[]; segments: number }>;

/** Expressions that return the same rows, and what is true of those rows however they are computed. */
export type Group = Readonly<{
  id: number;
  expressions: Expression[];
  /** The columns that a parent may read. */
  output: readonly Column[];
  outputIds: ReadonlySet<ColumnId>;
  estimate: Estimate;
  width: number;
  equivalences: Equivalences;
  /** How the tables below are stored: the distributions that may be had without a motion. */
  hashings: readonly Hashing[];
  /** The recursive unions whose last step is read below. Such rows cannot leave the coordinator. */
  workTables: readonly number[];
  /** True for a write, which returns nothing. */
  isWrite: boolean;
}>;

export type GroupOptions = Readonly<{
  /** The columns that parents read; all by default. */
  needed?: ReadonlySet<ColumnId>;
  /** A row count that the caller knows better than the operator's inputs tell. */
  rows?: number;
}>;

export class Memo {
  readonly groups: Group[] = [];
  /** The joins that came of spreading hot keys, which are not split again. */
  readonly hotKeyParts = new Set<Group>();
  readonly ids: IdSource;
  /** The number of segments that motions send to. */
  readonly segments: number;
  /** The definition of each `with`, and the first rows of each recursive union. */
  readonly definitions = new Map<number, Readonly<{ group: Group; recursive: boolean; isSpread: boolean }>>();

  constructor(ids: IdSource, segments: number) {
    this.ids = ids;
    this.segments = segments;
  }

  /** Starts a group with its first expression, from which its properties are derived. */
  insert(operator: CommonOperator | JoinOperator, inputs: readonly Group[], options: GroupOptions = {}): Group {
    const returned = outputColumns(
      operator.kind === "join" ? { ...operator, on: [] } : operator,
      inputs.map((input) => input.output),
    );
    const output = returned.filter(({ id }) => options.needed?.has(id) ?? true);
    const estimate = this.estimate(operator, inputs, output, options.rows);
    const equivalences = deriveEquivalences(
      operator,
      inputs.map((input) => input.equivalences),
    );
    const group: Group = {
      id: this.groups.length,
      expressions: [{ operator, inputs }],
      output,
      outputIds: idsOf(output),
      estimate,
      width: widthOf(estimate, output),
      equivalences,
      hashings: usableHashings(ownHashings(operator, inputs), equivalences, output),
      workTables: this.workTables(operator, inputs),
      isWrite:
        operator.kind === "with" || operator.kind === "sequence"
          ? inputs[inputs.length - 1].isWrite
          : operator.kind === "insert" || operator.kind === "delete" || operator.kind === "foreignInsert",
    };
    this.groups.push(group);
    return group;
  }

  private estimate(
    operator: CommonOperator | JoinOperator,
    inputs: readonly Group[],
    output: readonly Column[],
    knownRows: number | undefined,
  ): Estimate {
    const estimates = inputs.map((input) => input.estimate);
    const all =
      operator.kind === "join"
        ? estimateJoin(operator, estimates[0], estimates[1], knownRows)
        : estimateOperator(operator, estimates, {
            segments: this.segments,
            definitionOf: (cte) => this.definitions.get(cte)?.group.estimate,
            independent: (columns) => inputs[0].equivalences.independent(columns),
          });
    const columns = new Map<ColumnId, ColumnEstimate>();
    for (const { id } of output) {
      const column = all.columns.get(id);
      if (column) columns.set(id, column);
    }
    return { rows: knownRows ?? all.rows, columns };
  }

  private workTables(operator: MemoOperator, inputs: readonly Group[]): readonly number[] {
    if (operator.kind === "cteScan") {
      const definition = this.definitions.get(operator.cte);
      if (definition?.isSpread) return [];
      return definition?.recursive ? [operator.cte] : (definition?.group.workTables ?? []);
    }
    const below = [...new Set(inputs.flatMap((input) => input.workTables))];
    return operator.kind === "recursiveUnion" ? below.filter((cte) => cte !== operator.cte) : below;
  }
}

/** How a scan's rows are hashed, if it returns the distribution key. */
export function scanHashing({ table: { placement }, columns }: OperatorOf<"scan">): Hashing | undefined {
  if (placement.kind !== "hashed") return undefined;
  const keys = placement.attnums.map((attnum) => columns.find((column) => column.attnum === attnum)?.column);
  return keys.every((key) => key !== undefined) ? { keys, segments: placement.segments } : undefined;
}

/** A hashing of a union's input in terms of the union's own columns. */
export function hashingThroughUnion(
  union: OperatorOf<"unionAll">,
  index: number,
  input: Group,
  hashing: Hashing,
): Hashing | undefined {
  const sources = union.inputColumns[index];
  const keys = input.equivalences.translate(hashing.keys, sources);
  return keys && { keys: keys.map((key) => union.columns[sources.indexOf(key)]), segments: hashing.segments };
}

function ownHashings(operator: MemoOperator, inputs: readonly Group[]): readonly (Hashing | undefined)[] {
  if (operator.kind === "scan") return [scanHashing(operator)];
  if (operator.kind !== "unionAll") return inputs.flatMap((input) => input.hashings);
  return inputs.flatMap((input, index) =>
    input.hashings.map((hashing) => hashingThroughUnion(operator, index, input, hashing)),
  );
}

/** Without duplicates, and named by columns that are still returned. */
export function usableHashings(
  hashings: readonly (Hashing | undefined)[],
  equivalences: Equivalences,
  available: readonly Column[],
): Hashing[] {
  const found: Hashing[] = [];
  for (const hashing of hashings) {
    const keys = hashing && equivalences.translate(hashing.keys, available);
    if (!keys || keys.length === 0) continue;
    const isSame = (other: Hashing): boolean =>
      other.segments === hashing.segments &&
      other.keys.length === keys.length &&
      other.keys.every((key, index) => key.id === keys[index].id);
    if (!found.some(isSame)) found.push({ keys, segments: hashing.segments });
  }
  return found;
}

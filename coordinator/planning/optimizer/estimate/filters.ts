import { conjunctsOf, type Column, type ColumnId, type Scalar } from "../../../base/plan/scalar.ts";
import { clampFraction, clampRows, columnOf, thinned, type ColumnEstimate, type Estimate } from "./estimate.ts";
import { estimateScalar, uncast } from "./scalars.ts";
import {
  GUESS,
  isBefore,
  restrictToRange,
  restrictToValues,
  sampledFraction,
  type Range,
  type Restriction,
} from "./values.ts";

/** A condition that compares one expression with constants. */
type Test = Readonly<{ subject: Scalar } & ({ values: readonly string[] } | { range: Range })>;

type Outcome = Readonly<{ fraction: number; restricted: ReadonlyMap<ColumnId, Restriction> }>;

export function estimateFilter(input: Estimate, conditions: readonly Scalar[]): Estimate {
  const { fraction, restricted } = apply(input, conditions);
  const rows = clampRows(input.rows * fraction);
  const columns = new Map<ColumnId, ColumnEstimate>();
  for (const [id, column] of input.columns) {
    const own = restricted.get(id);
    const general = thinned(column, input.rows, rows);
    if (!own) columns.set(id, general);
    else columns.set(id, { ...thinned(own.column, input.rows * own.fraction, rows), origin: general.origin });
  }
  return { rows, columns };
}

/** The fraction of rows for which every condition is true. */
export function selectivity(input: Estimate, conditions: readonly Scalar[]): number {
  return apply(input, conditions).fraction;
}

/** Tests of one column narrow it in turn; tests of different columns count as independent. */
function apply(input: Estimate, conditions: readonly Scalar[]): Outcome {
  const restricted = new Map<ColumnId, Restriction>();
  const ranges = new Map<ColumnId, { subject: Scalar; range: Range }>();
  let fraction = 1;
  const restrict = (test: Test): void => {
    const column = columnUnder(test.subject);
    const earlier = column && restricted.get(column.id);
    const before = earlier?.column ?? estimateScalar(test.subject, input);
    const after =
      "values" in test
        ? restrictToValues(before, test.subject.type, test.values)
        : restrictToRange(before, test.subject.type, test.range);
    fraction *= after.fraction;
    if (column) restricted.set(column.id, { ...after, fraction: after.fraction * (earlier?.fraction ?? 1) });
  };
  for (const condition of conditions.flatMap(conjunctsOf)) {
    const test = asTest(condition);
    const column = test && columnUnder(test.subject);
    const excluded = asExclusion(condition);
    if (excluded) {
      const earlier = restricted.get(excluded.column.id);
      const after = exclude(earlier?.column ?? columnOf(input, excluded.column), excluded);
      fraction *= after.fraction;
      restricted.set(excluded.column.id, { ...after, fraction: after.fraction * (earlier?.fraction ?? 1) });
    } else if (!test) fraction *= otherFraction(input, condition);
    else if (!column || "values" in test) restrict(test);
    else ranges.set(column.id, { subject: test.subject, range: intersect(test, ranges.get(column.id)?.range) });
  }
  ranges.forEach(restrict);
  return { fraction: clampFraction(fraction), restricted };
}

function columnUnder(subject: Scalar): Column | undefined {
  const value = subject.kind === "convert" && subject.via === "relabel" ? subject.args[0] : subject;
  return value.kind === "column" ? value.column : undefined;
}

function intersect({ subject, range }: Readonly<{ subject: Scalar; range: Range }>, other: Range = {}): Range {
  const before = (a: { value: string }, b: { value: string }): boolean =>
    isBefore(subject.type, a.value, b.value, false);
  return {
    low: !range.low || (other.low && before(range.low, other.low)) ? other.low : range.low,
    high: !range.high || (other.high && before(other.high, range.high)) ? other.high : range.high,
  };
}

function asTest(condition: Scalar): Test | undefined {
  const valuesOf = (scalars: readonly Scalar[]): string[] =>
    scalars.flatMap((scalar) => (scalar.kind === "constant" && scalar.value !== null ? [scalar.value] : []));
  if (condition.kind === "column") return { subject: condition, values: ["t"] };
  if (condition.kind === "in") {
    const values = valuesOf(condition.args.slice(1));
    return values.length > 0 ? { subject: condition.args[0], values } : undefined;
  }
  if (condition.kind === "or") {
    const tests = condition.args.map(asTest);
    const id = tests[0] && columnUnder(tests[0].subject)?.id;
    const lists = tests.map((test) => (test && "values" in test && columnUnder(test.subject)?.id === id ? test : null));
    if (id === undefined || !lists.every((list) => list !== null)) return undefined;
    return { subject: lists[0].subject, values: lists.flatMap((list) => list.values) };
  }
  if (condition.kind !== "compare" || condition.op === "<>") return undefined;
  const flipped = condition.args[0].kind === "constant";
  const [subject, other] = flipped ? condition.args.toReversed() : condition.args;
  const [value] = valuesOf([other]);
  if (value === undefined) return undefined;
  if (condition.op === "=" || condition.op === "notDistinct") return { subject, values: [value] };
  const limit = { value, inclusive: condition.op.endsWith("=") };
  return { subject, range: condition.op.startsWith("<") !== flipped ? { high: limit } : { low: limit } };
}

type Exclusion = Readonly<{ column: Column; values: readonly string[] }>;

/** IS NOT NULL, `<>` and NOT IN drop a column's NULLs, and the values that they list. */
function asExclusion(condition: Scalar): Exclusion | undefined {
  const isUnequal = condition.kind === "compare" && condition.op === "<>";
  const denied = isUnequal ? { ...condition, op: "=" as const } : condition.kind === "not" && condition.args[0];
  if (!denied || denied.kind === "column") return undefined;
  const test = denied.kind === "isNull" ? { subject: denied.args[0], values: [] } : asTest(denied);
  const column = test && columnUnder(test.subject);
  return column && "values" in test ? { column, values: test.values } : undefined;
}

function exclude(before: ColumnEstimate, { column, values }: Exclusion): Restriction {
  const listed = values.length > 0 ? restrictToValues(before, column.type, values).fraction : 0;
  const fraction = Math.max(1 - before.nullFraction - listed, GUESS.equality);
  const dropped = new Set(values);
  const mostCommon = before.mostCommon.flatMap((common) =>
    dropped.has(common.value) ? [] : [{ ...common, fraction: clampFraction(common.fraction / fraction) }],
  );
  const distinct = Math.max(1, before.distinct - values.length);
  return { fraction, column: { ...before, nullFraction: 0, mostCommon, distinct } };
}

function otherFraction(input: Estimate, condition: Scalar): number {
  const [first, second] = condition.args;
  switch (condition.kind) {
    case "constant":
      return condition.value === "t" ? 1 : 0;
    case "or":
      return 1 - condition.args.reduce((missed, arg) => missed * (1 - selectivity(input, [arg])), 1);
    case "not":
      return Math.max(1 - selectivity(input, [first]), GUESS.equality);
    case "isNull":
      return Math.max(estimateScalar(first, input).nullFraction, GUESS.equality);
    case "in":
      return clampFraction((condition.args.length - 1) / estimateScalar(first, input).domain);
    case "compare": {
      if (condition.op === "<>") return Math.max(1 - selectivity(input, [{ ...condition, op: "=" }]), GUESS.equality);
      if (condition.op !== "=" && condition.op !== "notDistinct") return GUESS.inequality;
      return 1 / Math.max(estimateScalar(first, input).domain, estimateScalar(second, input).domain);
    }
    case "call": {
      const like = /^(!?)~~(\*?)$/.exec(condition.fn.operator ?? "");
      if (!like || second?.kind !== "constant") return GUESS.other;
      const fold = (text: string): string => (like[2] ? text.toLowerCase() : text);
      const pieces = fold(second.value ?? "").split(/[%_]/);
      const column = estimateScalar(uncast(first), input);
      const matching = sampledFraction(column, (value) => hasPieces(fold(value), pieces), GUESS.pattern);
      return like[1] ? 1 - matching : matching;
    }
    default:
      return 0.5;
  }
}

/** A loose LIKE, in linear time: every wildcard stands for any text. */
function hasPieces(value: string, pieces: readonly string[]): boolean {
  let from = 0;
  for (const piece of pieces) {
    const at = value.indexOf(piece, from);
    if (at < 0) return false;
    from = at + piece.length;
  }
  return value.startsWith(pieces[0]) && value.trimEnd().endsWith(pieces[pieces.length - 1]);
}

import type { Scalar } from "../../../base/plan/scalar.ts";
import { clampRows, columnOf, type ColumnEstimate, type Estimate } from "../estimate/estimate.ts";
import { selectivity } from "../estimate/filters.ts";
import { coveredPart, keysSelectivity, rowsPerLeftRow, type KeyEstimate } from "../estimate/joins.ts";
import { estimateScalar } from "../estimate/scalars.ts";
import type { Condition, JoinInput, KeyClass } from "./join-graph.ts";
import { contains, overlaps, Partition, type InputSet } from "./input-sets.ts";
import { splitConditions } from "./make-join.ts";

/** A factor of the row count that applies once all of `inputs` are joined. */
type Factor = Readonly<{ inputs: InputSet; log: number }>;

/** Two inputs that share several keys, and by how much treating those as independent would underestimate. */
type Composite = Factor & Readonly<{ first: number; second: number; keys: number }>;

/** Bounds the pairs that are kept when many inputs share the same keys. */
const COMPOSITES_PER_INPUT = 4;

/** The row count of any subset of a join graph, from its inputs alone, so that it does not depend on the order. */
export class JoinSizes {
  private readonly factors: Factor[] = [];
  /** Members are ordered from the fewest values to the most. */
  private readonly classes: readonly Readonly<{ members: KeyClass; logs: Map<number, number> }>[];
  private readonly composites: readonly Composite[];
  private readonly everything: Estimate;
  private readonly known = new Map<InputSet, number>();

  constructor(inputs: readonly JoinInput[], classes: readonly KeyClass[], conditions: readonly Condition[]) {
    const estimates = inputs.map(({ group }) => group.estimate);
    const columns = inputs.flatMap(({ group }) =>
      group.output.map((c) => [c.id, columnOf(group.estimate, c)] as const),
    );
    this.everything = { rows: Math.max(...estimates.map(({ rows }) => rows)), columns: new Map(columns) };
    for (const input of inputs) {
      this.known.set(input.set, input.group.estimate.rows);
      this.factors.push({ inputs: input.set, log: Math.log(this.inputFactor(input)) });
    }
    for (const { scalar, inputs: set } of conditions) {
      this.factors.push({ inputs: set, log: Math.log(this.conditionFactor(scalar, inputs)) });
    }
    this.classes = classes.map((members) => ({
      members: members.toSorted((a, b) => this.column(a).domain - this.column(b).domain),
      logs: new Map(),
    }));
    this.composites = this.findComposites(inputs);
    for (const { members } of this.classes) this.factors.push(...this.confinement(members));
  }

  rows(set: InputSet): number {
    const known = this.known.get(set);
    if (known !== undefined) return known;
    // Logarithms, because the product of many inputs' sizes overflows before their keys bring it down.
    let log = 0;
    for (const factor of this.factors) if (contains(set, factor.inputs)) log += factor.log;
    for (const { members, logs } of this.classes) {
      let first: KeyClass[number] | undefined;
      for (const member of members) {
        if (!overlaps(set, member.set)) continue;
        if (first) log += this.pairLog(first, member, logs);
        first ??= member;
      }
    }
    const corrected = new Partition();
    for (const pair of this.composites) {
      if (contains(set, pair.inputs) && corrected.unite(pair.first, pair.second)) log += pair.log;
    }
    const rows = clampRows(Math.exp(log));
    this.known.set(set, rows);
    return rows;
  }

  private key(a: KeyClass[number], b: KeyClass[number]): KeyEstimate {
    return { left: this.column(a), right: this.column(b), type: a.column.type };
  }

  private pairLog(a: KeyClass[number], b: KeyClass[number], logs: Map<number, number>): number {
    const pair = a.index * 2 ** 16 + b.index;
    const log = logs.get(pair) ?? Math.log(keysSelectivity([this.key(a, b)]));
    logs.set(pair, log);
    return log;
  }

  private inputFactor({ group, attachment }: JoinInput): number {
    if (!attachment) return group.estimate.rows;
    const { equalities, residual } = splitConditions(attachment.on, (id) => group.outputIds.has(id));
    const keys = equalities.map(({ left, right }) => ({
      left: estimateScalar(left, this.everything),
      right: estimateScalar(right, group.estimate),
      type: left.type,
    }));
    const rows = rowsPerLeftRow(attachment.type, keys, selectivity(this.everything, residual), group.estimate.rows);
    return Math.max(rows, Number.EPSILON);
  }

  private conditionFactor(condition: Scalar, inputs: readonly JoinInput[]): number {
    const [operand] = condition.args;
    const asksForPadding =
      condition.kind === "isNull" &&
      operand.kind === "column" &&
      inputs.some(({ attachment, group }) => attachment && group.outputIds.has(operand.column.id));
    return asksForPadding ? 0.5 : Math.max(selectivity(this.everything, [condition]), Number.EPSILON);
  }

  /**
   * Facts that cover a few years of a whole calendar also meet only those years' weeks. When the calendar's week is joined
   * with a few chosen ones, those are taken to be among them.
   */
  private confinement(weeks: KeyClass): Factor[] {
    if (weeks.length !== 2) return [];
    const [chosen, week] = weeks.toSorted((a, b) => this.column(a).distinct - this.column(b).distinct);
    const { distinct, domain } = this.column(week);
    if (distinct < domain) return [];
    for (const { members } of this.classes) {
      const [fact] = members;
      const day = members.find(({ index }) => index === week.index);
      if (!day || fact === day || fact.index === chosen.index) continue;
      const covered = coveredPart(this.column(fact), this.column(day), day.column.type);
      if (covered === 1) continue;
      const confined = Math.max(domain * covered, this.column(chosen).distinct);
      const log = Math.log(1 / confined / keysSelectivity([this.key(chosen, week)]));
      return log > 0 ? [{ inputs: fact.set | week.set | chosen.set, log }] : [];
    }
    return [];
  }

  private column({ column }: KeyClass[number]): ColumnEstimate {
    return columnOf(this.everything, column);
  }

  private findComposites(inputs: readonly JoinInput[]): Composite[] {
    const shared = new Map<number, KeyEstimate[]>();
    for (const { members } of this.classes) {
      for (const a of members) {
        for (const b of members.filter(({ index }) => index > a.index).slice(0, COMPOSITES_PER_INPUT)) {
          const pair = a.index * inputs.length + b.index;
          shared.set(pair, [...(shared.get(pair) ?? []), this.key(a, b)]);
        }
      }
    }
    const composites = [...shared]
      .filter(([, keys]) => keys.length > 1)
      .map(([pair, keys]): Composite => {
        const [first, second] = [Math.floor(pair / inputs.length), pair % inputs.length];
        const log = keys.reduce((sum, key) => sum - Math.log(keysSelectivity([key])), Math.log(keysSelectivity(keys)));
        return { inputs: inputs[first].set | inputs[second].set, first, second, keys: keys.length, log };
      });
    return composites.sort((a, b) => b.keys - a.keys);
  }
}

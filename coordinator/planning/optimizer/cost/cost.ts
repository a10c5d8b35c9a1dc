// The cost model. Rates are nanoseconds for each row, or each byte of a row; results are milliseconds on the busiest node.
import { MOST_LISTED_ROWS } from "../../../../proto/anser.ts";
import type { PhysicalOperator } from "../../../base/plan/physical.ts";
import { someScalar, type AggregateCall, type Column, type Scalar } from "../../../base/plan/scalar.ts";
import { columnOf, widthOf } from "../estimate/estimate.ts";
import { RECURSIVE_STEPS, scannedRows } from "../estimate/operators.ts";
import type { Group } from "../memo/memo.ts";
import type { JoinOperator, OperatorOf } from "../memo/operators.ts";
import type { OptimizerSettings } from "../settings.ts";
import { byteCost } from "./link.ts";
import { shareOf, type Candidate, type Locus } from "./properties.ts";

const NANOSECOND = 1e-6;

const RATE = {
  scan: { row: 1, byte: 0.5 },
  foreignScan: { row: 200, byte: 4 },
  /** DuckDB parses and binds every constant of a VALUES list. */
  literal: 20_000,
  expression: 3,
  /** With all of PostgreSQL's digits. */
  quotient: 300,
  build: { row: 25, byte: 1.5 },
  probe: 6,
  /** Added to each lookup in a hash table that has outgrown the processor's cache. */
  cacheMiss: 20,
  joined: { row: 2, byte: 0.15 },
  comparison: 3,
  aggregate: { row: 6, byte: 0.6, call: 2 },
  group: { row: 40, byte: 1.5 },
  sort: { row: 80, byte: 2 },
  topN: 8,
  hash: { row: 6, byte: 0.5 },
  write: { row: 15, byte: 3 },
  /** Writing one frame for each target instead of one for all. */
  partition: { row: 20, byte: 2 },
  read: { row: 8, byte: 1.5 },
  host: 5000,
  /** Every consuming segment loads the whole filter. */
  bloom: { build: 40, load: 50, probeList: 10, probe: 50 },
} as const;

const CACHED_ROWS = 200_000;
/** Milliseconds to write and open one frame, and to start a task. */
const FRAME = 2;
const TASK = 4;
/** Milliseconds for which a scan stands still while a filter is built, merged and delivered. */
const FILTER_WAIT = 16;
/** Every session shares the coordinator. */
const COORDINATOR_WEIGHT = 1.5;
const MERGE_WEIGHT = 0.5;
const LARGE_BROADCAST_WEIGHT = 1.5;

/** Makes a strategy the last resort, so that switching it off never leaves a query without a plan. */
export const DISABLED_COST = 1e10;

export type OwnCost = Readonly<{ fixed: number; rows: number }>;

function perRow(rate: Readonly<{ row: number; byte: number }>, width: number): number {
  return rate.row + rate.byte * width;
}

export function isExactAverage({ fn, column }: AggregateCall): boolean {
  return fn.schema === "pg_catalog" && fn.name === "avg" && column.type.kind === "numeric";
}

function expressionRate(value: Scalar): number {
  const divides = someScalar(value, (part) => part.kind === "call" && part.fn.name === "numeric_div");
  return divides ? RATE.quotient : RATE.expression;
}

function weight(locus: Locus): number {
  return NANOSECOND * (locus.kind === "singleton" ? COORDINATOR_WEIGHT : shareOf(locus));
}

/** The milliseconds that one nanosecond spent on each row of a plan takes. */
function load({ group, locus }: Pick<Candidate, "group" | "locus">): number {
  return group.estimate.rows * weight(locus);
}

function building(build: Candidate): number {
  return load(build) * perRow(RATE.build, build.group.width);
}

/** The cost of a lookup grows smoothly, so that plans do not flip at one row count. */
function missCost(entries: number): number {
  return (RATE.cacheMiss * entries) / (entries + CACHED_ROWS);
}

/** Of a slice's own operators, which run again in each step of a recursion. */
function costOfRereading({ operator, rowCost, inputs }: Candidate): number {
  return operator.kind === "motion" ? 0 : inputs.reduce((sum, input) => sum + costOfRereading(input), rowCost);
}

export class CostModel {
  readonly segments: number;
  private readonly settings: OptimizerSettings;

  constructor(settings: OptimizerSettings, segments: number) {
    this.settings = settings;
    this.segments = settings.costedSegments || segments;
  }

  /** The fraction of a group's rows that the fullest segment gets when they are hashed on `keys`. */
  hashedShare(group: Group, keys: readonly Column[]): number {
    const even = 1 / this.segments;
    if (!this.settings.penalizeSkew) return even;
    let hottest = 1;
    let values = 1;
    for (const key of keys) {
      const { mostCommon, nullFraction, distinct } = columnOf(group.estimate, key);
      hottest *= mostCommon.reduce((most, { fraction }) => Math.max(most, fraction), nullFraction);
      values *= distinct;
    }
    hottest = Math.max(hottest, 1 / values);
    return hottest + (1 - hottest) * even;
  }

  operator(operator: PhysicalOperator, group: Group, locus: Locus, inputs: readonly Candidate[]): OwnCost {
    const rows = this.rowCost(operator, group, locus, inputs);
    if (operator.kind === "motion") return { fixed: this.motionSetUp(operator), rows };
    if (operator.kind === "recursiveUnion" && operator.isSpread) {
      // The search counts a step's cost once. What it moves of the tables is moved once, too.
      return { fixed: RECURSIVE_STEPS * (2 * TASK + FRAME) + (RECURSIVE_STEPS - 1) * costOfRereading(inputs[1]), rows };
    }
    if (operator.kind === "with") return { fixed: TASK + FRAME + this.spool(inputs[0]), rows };
    return { fixed: operator.kind === "cteScan" ? FRAME : 0, rows };
  }

  /** What it takes to publish the keys of a join's build side. */
  filterProducer(build: Candidate): OwnCost {
    const isSpooled = build.operator.kind === "motion";
    const spool = isSpooled ? 0 : this.spool(build) + load(build) * perRow(RATE.read, build.group.width);
    return { fixed: FILTER_WAIT + (isSpooled ? 0 : TASK + FRAME), rows: spool + load(build) * RATE.bloom.build };
  }

  filterConsumer(site: Candidate, buildRows: number): number {
    const probe = buildRows <= MOST_LISTED_ROWS ? RATE.bloom.probeList : RATE.bloom.probe;
    return load(site) * probe + buildRows * RATE.bloom.load * NANOSECOND;
  }

  /** The part of a plan's own cost that would shrink with the rows of one input. A hash table is built regardless. */
  shrinkingWith(plan: Candidate, input: number): number {
    if (plan.operator.kind !== "join") return plan.rowCost;
    const build = plan.operator.buildLeft ? 0 : 1;
    return input === build ? building(plan.inputs[build]) : plan.rowCost - building(plan.inputs[build]);
  }

  private spool(plan: Candidate): number {
    return load(plan) * perRow(RATE.write, plan.group.width);
  }

  private rowCost(operator: PhysicalOperator, group: Group, locus: Locus, inputs: readonly Candidate[]): number {
    const [input] = inputs;
    const output = load({ group, locus });
    switch (operator.kind) {
      case "scan":
        return scannedRows(operator) * weight(locus) * perRow(RATE.scan, group.width);
      case "foreignScan":
        return output * perRow(RATE.foreignScan, group.width);
      case "cteScan":
        return output * perRow(RATE.read, group.width);
      case "values":
        return output * RATE.literal * operator.columns.length;
      case "filter":
        return load(input) * RATE.expression * operator.conditions.length;
      case "project":
        return output * operator.computed.reduce((sum, { value }) => sum + expressionRate(value), 0);
      case "expand":
      case "assert":
      case "unionAll":
      case "recursiveUnion":
        return output * RATE.expression;
      case "join":
        return this.join(operator, inputs) + output * perRow(RATE.joined, group.width);
      case "aggregate": {
        const { keys, calls, sets } = operator;
        const misses = missCost(group.estimate.rows * shareOf(locus));
        const lookup = keys.length === 0 ? 0 : perRow(RATE.aggregate, widthOf(group.estimate, keys)) + 2 * misses;
        const distinct = calls.filter((call) => call.distinct || call.order.length > 0).length * RATE.sort.row;
        const each = lookup + RATE.aggregate.call * calls.length + distinct;
        const finishing = perRow(RATE.group, group.width) + RATE.quotient * calls.filter(isExactAverage).length;
        return load(input) * each * (sets?.length ?? 1) + output * finishing;
      }
      case "window":
      case "sort":
        return output * perRow(RATE.sort, group.width);
      case "limit": {
        if (operator.order.length === 0) return 0;
        const skipped = operator.offset * weight(locus);
        return load(input) * RATE.topN + (output + skipped) * perRow(RATE.sort, group.width);
      }
      case "motion":
        return this.motion(operator, input, locus);
      case "keepOwn":
        return load(input) * perRow(RATE.hash, widthOf(group.estimate, operator.keys));
      case "host":
        return ((input ? load(input) : 0) + output) * RATE.host;
      case "insert":
      case "delete":
      case "foreignInsert":
        return this.spool(input);
      case "with":
      case "sequence":
      case "securityBarrier":
      case "filterProducer":
      case "filterConsumer":
        return 0;
    }
  }

  private join({ keys, residual, buildLeft }: JoinOperator, [left, right]: readonly Candidate[]): number {
    const [probe, build] = buildLeft ? [right, left] : [left, right];
    const entries = build.group.estimate.rows * shareOf(build.locus);
    if (keys.length === 0)
      return building(build) + load(probe) * entries * RATE.comparison * Math.max(1, residual.length);
    const probing = load(probe) * (RATE.probe + missCost(entries) + RATE.expression * (keys.length + residual.length));
    // Building on the returned side means marking its rows, and reading them all once more at the end.
    return buildLeft ? 1.2 * (building(build) + probing) : building(build) + probing;
  }

  private motion({ target, merge }: OperatorOf<"motion">, input: Candidate, locus: Locus): number {
    const { group } = input;
    const { width } = group;
    let sending = perRow(RATE.write, width);
    if (target.kind === "hash") sending += perRow(RATE.hash, widthOf(group.estimate, target.keys));
    if (locus.kind === "partitioned") sending += perRow(RATE.partition, width);
    const merging = merge ? MERGE_WEIGHT * perRow(RATE.sort, width) : 0;
    const receiving = perRow(RATE.read, width) + byteCost(this.settings.linkMbit) * width + merging;
    const cost = load(input) * sending + load({ group, locus }) * receiving;
    const { broadcastThreshold } = this.settings;
    const isLarge = target.kind === "broadcast" && broadcastThreshold > 0 && group.estimate.rows > broadcastThreshold;
    return isLarge ? cost * LARGE_BROADCAST_WEIGHT : cost;
  }

  private motionSetUp({ target: { kind } }: OperatorOf<"motion">): number {
    const feature =
      kind === "gather" ? "motion_gather" : kind === "broadcast" ? "motion_broadcast" : "motion_redistribute";
    const framesWritten = kind === "hash" || kind === "spread" || kind === "explicit" ? this.segments : 1;
    return TASK + (FRAME * (framesWritten + this.segments)) / 4 + (this.settings.enabled(feature) ? 0 : DISABLED_COST);
  }
}

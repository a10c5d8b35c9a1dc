// What each operator is called, in Greenplum's words, and the lines under it.
import type { PhysicalOperator, PlanNode, Senders } from "../../../base/plan/physical.ts";
import type { JoinType } from "../../../base/plan/relation.ts";
import { compare, reference } from "../../../base/plan/scalar.ts";
import type { Partitioning } from "../../../base/plan/table.ts";
import type { OperatorOf } from "../memo/operators.ts";
import type { ScalarText } from "./scalar-text.ts";

export type Properties = Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;

export type Heading = Readonly<{
  /** The `Node Type` of the structured formats. */
  type: string;
  /** The text format's line, if it says more than the type. */
  title?: string;
  /** What the title says, for the structured formats. */
  fields?: Properties;
  lines?: Properties;
}>;

export type HeadingContext = Readonly<{ text: ScalarText; segments: number; verbose: boolean }>;

const capitalized = (word: string): string => word[0].toUpperCase() + word.slice(1);

export function headingOf(operator: PhysicalOperator, context: HeadingContext): Heading {
  const { text, verbose } = context;
  const on = (type: string, { schema, name }: Readonly<{ schema: string; name: string }>, alias = name): Heading => ({
    type,
    title: `${type} on ${verbose ? `${schema}.` : ""}${name}${alias === name ? "" : ` ${alias}`}`,
    fields: { "Relation Name": name, Schema: verbose ? schema : undefined, Alias: alias },
  });
  switch (operator.kind) {
    case "scan": {
      const { table, alias, sample, partitions } = operator;
      const total = table.partitioning && leafCount(table.partitioning);
      const lines = {
        Sampling: sample && `${sample.percent}%`,
        "Partitions selected": total === undefined ? undefined : `${partitions?.length ?? total} (out of ${total})`,
      };
      return {
        ...on(sample ? "Sample Scan" : table.partitioning ? "Dynamic Seq Scan" : "Seq Scan", table, alias),
        lines,
      };
    }
    case "foreignScan":
      return { type: "Foreign Scan", title: operator.foreign.label };
    case "foreignInsert":
      return { type: "Foreign Insert", title: operator.foreign.label };
    case "values":
      if (operator.rows.length === 0) return { type: "Result", lines: { "One-Time Filter": "false" } };
      return { type: operator.rows.length === 1 ? "Result" : "Values Scan" };
    case "filter":
      return { type: "Result", lines: { Filter: text.conditions(operator.conditions) } };
    case "project":
      return { type: "Result" };
    case "expand":
      return { type: "ProjectSet" };
    case "aggregate":
      return aggregateHeading(operator, text);
    case "window":
      return {
        type: "WindowAgg",
        lines: { "Partition By": text.columns(operator.partition), "Order By": text.order(operator.order) },
      };
    case "unionAll":
      return { type: "Append" };
    case "limit": {
      const lines = {
        "Sort Key": text.order(operator.order),
        Count: operator.count,
        Offset: operator.offset || undefined,
      };
      return { type: "Limit", lines };
    }
    case "sort":
      return { type: "Sort", lines: { "Sort Key": text.order(operator.order) } };
    case "with":
      return { type: "Sequence", lines: { Shares: operator.name } };
    case "sequence":
      return { type: "Sequence" };
    case "cteScan":
      return { type: "Shared Scan", title: `Shared Scan on ${operator.name}`, fields: { "CTE Name": operator.name } };
    case "recursiveUnion":
      return {
        type: "Recursive Union",
        lines: operator.isSpread
          ? { Steps: "on all segments" }
          : { "On Coordinator": "each step of a recursion waits for the last one" },
      };
    case "assert":
      return { type: "Assert", lines: { "Fails If": operator.checks.map(({ violated }) => text.scalar(violated)) } };
    case "securityBarrier":
      return { type: "Security Barrier" };
    case "host":
      return hostHeading(operator, verbose);
    case "insert":
    case "delete":
      return on(capitalized(operator.kind), operator.table);
    case "join":
      return joinHeading(operator, text);
    case "motion":
      return motionHeading(operator, context);
    case "keepOwn":
      return operator.keys.length > 0
        ? { type: "Result", lines: { "Hash Filter": text.columns(operator.keys) } }
        : { type: "Result", lines: { "One-Time Filter": "(gp_execution_segment() = 0)" } };
    case "filterProducer":
    case "filterConsumer": {
      const provider = `Anser Bloom ${operator.kind === "filterProducer" ? "Producer" : "Consumer"}`;
      return {
        type: "Custom Scan",
        title: `Custom Scan (${provider})`,
        fields: { "Custom Plan Provider": provider },
        lines: { Channel: operator.channel, "Filter Key": text.columns(operator.keys) },
      };
    }
  }
}

function leafCount({ children }: Partitioning): number {
  return children.reduce((count, child) => count + (child.partitioning ? leafCount(child.partitioning) : 1), 0);
}

function aggregateHeading({ phase, keys, sets }: OperatorOf<"aggregate">, text: ScalarText): Heading {
  const mode = { single: "Simple", partial: "Partial", final: "Finalize" }[phase];
  const isHashed = keys.length > 0;
  return {
    type: "Aggregate",
    title: `${phase === "single" ? "" : `${mode} `}${isHashed ? "Hash" : ""}Aggregate`,
    fields: { Strategy: isHashed ? "Hashed" : "Plain", "Partial Mode": mode },
    lines: sets
      ? { "Grouping Sets": sets.map((set) => `(${text.columns(set).join(", ")})`) }
      : { "Group Key": text.columns(keys) },
  };
}

function joinHeading({ type, keys, residual, buildLeft }: OperatorOf<"join">, text: ScalarText): Heading {
  const joinType = `${buildLeft ? "Right " : ""}${capitalized(type satisfies JoinType)}`;
  const qualifier = type === "inner" ? "" : ` ${joinType}`;
  const equalities = keys.map(({ left, right, nullsMatch }) =>
    compare(nullsMatch ? "notDistinct" : "=", reference(left), reference(right)),
  );
  return {
    type: keys.length > 0 ? "Hash Join" : "Nested Loop",
    title: keys.length > 0 ? `Hash${qualifier} Join` : `Nested Loop${qualifier && `${qualifier} Join`}`,
    fields: { "Join Type": joinType },
    lines: { "Hash Cond": text.conditions(equalities), "Join Filter": text.conditions(residual) },
  };
}

/** Several constant keys may have one owner, which only the segments' hash function tells: the count is then a bound. */
export function senderCount(senders: Senders, segments: number): number {
  if (senders.kind === "owners") return Math.min(senders.keys.length, senders.segments);
  return senders.kind === "allSegments" ? segments : 1;
}

function motionHeading({ target, senders, merge }: OperatorOf<"motion">, { text, segments }: HeadingContext): Heading {
  const names = { gather: "Gather", broadcast: "Broadcast", explicit: "Explicit Redistribute" };
  const type = `${target.kind in names ? names[target.kind as keyof typeof names] : "Redistribute"} Motion`;
  const goesToOne = target.kind === "gather" || target.kind === "oneSegment";
  const from = senderCount(senders, segments);
  const to = goesToOne ? 1 : target.kind === "hash" ? target.segments : segments;
  return {
    type,
    title: `${type} ${from}:${to}`,
    fields: { Senders: from, Receivers: to },
    lines: {
      "Hash Key": target.kind === "hash" ? text.columns(target.keys) : undefined,
      "Merge Key": merge && text.order(merge),
    },
  };
}

function hostHeading(step: OperatorOf<"host"> & Partial<Pick<PlanNode, "distribution">>, verbose: boolean): Heading {
  const { mode, reason, portability, sql } = step;
  const isOnCoordinator = (step.distribution?.kind ?? "singleton") === "singleton" || portability?.bound;
  const place = isOnCoordinator ? "Coordinator" : "Evaluator";
  const because = mode === "source" ? undefined : portability?.bound;
  return {
    type: `${place} ${mode === "source" ? "Scan" : "Step"}`,
    lines: { [`On ${place}`]: reason, "Not on Evaluators": because, "Host SQL": verbose ? sql : undefined },
  };
}

import type { Distribution, PhysicalOperator, PlanNode } from "../../../base/plan/physical.ts";
import type { Column, ColumnId } from "../../../base/plan/scalar.ts";
import { clampRows, widthOf } from "../estimate/estimate.ts";
import { scannedRows } from "../estimate/operators.ts";
import type { Route, Candidate } from "../cost/properties.ts";
import { idsIn, idsOf, scalarsOf } from "../memo/operators.ts";
import type { OptimizerSettings } from "../settings.ts";
import { directSenders } from "./direct-dispatch.ts";

/** A runtime filter on its way down to its consumers. */
type Descending = Readonly<{ channel: number; passed: number; route: Route }>;

/** Turns the winning candidate into plan nodes, each returning only the columns that are read above it. */
export function extract(root: Candidate, output: readonly Column[], settings: OptimizerSettings): PlanNode {
  let nextId = 1;
  let nextChannel = 1;

  const wrap = (input: PlanNode, operator: PhysicalOperator, needed: ReadonlySet<ColumnId>, passed = 1): PlanNode => ({
    ...operator,
    id: nextId++,
    inputs: [input],
    output: input.output.filter(({ id }) => needed.has(id)),
    distribution: input.distribution,
    estimate: { ...input.estimate, rows: clampRows(input.estimate.rows * passed) },
  });

  const withConsumers = (plan: Candidate, needed: ReadonlySet<ColumnId>, filters: readonly Descending[]): PlanNode => {
    const arrived = filters.filter(({ route }) => !route.below).sort((a, b) => a.passed - b.passed);
    const carried = new Set([...needed, ...idsOf(arrived.flatMap(({ route }) => route.keys))]);
    return arrived.reduce(
      (input, { channel, passed, route: { keys } }, index) =>
        wrap(input, { kind: "filterConsumer", channel, keys }, index === arrived.length - 1 ? needed : carried, passed),
      toNode(
        plan,
        carried,
        filters.filter(({ route }) => route.below),
      ),
    );
  };

  const toNode = (plan: Candidate, needed: ReadonlySet<ColumnId>, filters: readonly Descending[]): PlanNode => {
    const { group, filter } = plan;
    const id = nextId++;
    const operator = finalOperator(plan, needed, settings);
    const read = idsIn(scalarsOf(operator));
    const own = filter && { ...filter, channel: nextChannel++ };
    const inputs = plan.inputs.map((input, index) => {
      const inputNeeded = idsOf(input.group.output.filter((column) => needed.has(column.id) || read.has(column.id)));
      const descending = filters.flatMap((outer) => {
        const route = outer.route.below?.[index];
        return route ? [{ ...outer, route }] : [];
      });
      const node = withConsumers(input, inputNeeded, own?.probe === index ? [...descending, own] : descending);
      if (own && own.probe !== index) {
        const keys = own.keys.map((key) => key.right);
        return wrap(node, { kind: "filterProducer", channel: own.channel, keys }, inputNeeded);
      }
      // These run by themselves, so there is no parent to say where.
      const standsAlone = (operator.kind === "with" || operator.kind === "sequence") && index < plan.inputs.length - 1;
      return standsAlone && node.distribution.kind === "anywhere"
        ? ({ ...node, distribution: { kind: "singleton" } } as const)
        : node;
    });
    const columns = group.output.filter((column) => needed.has(column.id));
    const rows = operator.kind === "scan" ? Math.min(scannedRows(operator), group.estimate.rows) : group.estimate.rows;
    const estimate = {
      rows: clampRows(filters.reduce((left, { passed }) => left * passed, rows)),
      width: Math.round(widthOf(group.estimate, columns)),
      cost: plan.cost,
    };
    return { ...operator, id, inputs, output: columns, distribution: distributionOf(plan, columns), estimate };
  };

  return toNode(root, idsOf(output), []);
}

function finalOperator(
  { operator, inputs }: Candidate,
  needed: ReadonlySet<ColumnId>,
  settings: OptimizerSettings,
): PhysicalOperator {
  if (operator.kind === "project")
    return { ...operator, keep: inputs[0].group.output.filter(({ id }) => needed.has(id)) };
  if (operator.kind !== "motion") return operator;
  const { kind } = inputs[0].locus;
  if (kind === "singleton" || kind === "anywhere") return { ...operator, senders: { kind: "coordinator" } };
  // Any one copy of replicated rows will do.
  if (kind !== "partitioned") return { ...operator, senders: { kind: "oneSegment" } };
  const owners = settings.enabled("direct_dispatch") ? directSenders(inputs[0]) : undefined;
  return { ...operator, senders: owners ?? { kind: "allSegments" } };
}

function distributionOf({ locus, group }: Candidate, output: readonly Column[]): Distribution {
  if (locus.kind === "oneSegment") return { kind: "random" };
  if (locus.kind !== "partitioned") return { kind: locus.kind };
  const keys = locus.hashing && group.equivalences.translate(locus.hashing.keys, output);
  return keys && locus.hashing ? { kind: "hashed", keys, segments: locus.hashing.segments } : { kind: "random" };
}

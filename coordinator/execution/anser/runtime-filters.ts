// What a running query learns from its own rows: filters for scans, and better motions for joins.
import { duck, withFacts } from "../../../proto/sql.ts";
import type { NodeId, Source, TaskResult } from "../../../proto/task.ts";
import type { Dispatcher } from "../dispatch/dispatcher.ts";
import { spoolInput, storedRows, type Input } from "../dispatch/input.ts";
import { spoolInPlace } from "../dispatch/motion.ts";
import { allNodes, type NodeOf } from "../dispatch/plan-walk.ts";
import { ROW_GROUP } from "../dispatch/portions.ts";
import { formsOf, render, selectFrom, valueOf } from "../dispatch/sql/select.ts";
import { liveRows, matchingStripes, stripesOn } from "../dispatch/stripes.ts";
import { possibleLeaves } from "../../planning/optimizer/normalize/partitions.ts";
import type { PlanNode } from "../../base/plan/physical.ts";
import { FALSE, type Column, type Scalar } from "../../base/plan/scalar.ts";
import type { Stripe } from "../../context/storage.ts";
import { keyHash } from "../../base/types/index.ts";
import { RuntimeFilter } from "./runtime-filter.ts";

type Consumer = NodeOf<"filterConsumer">;

/** The consumers that stand on a scan, and the conditions of a filter that stands on them. */
type Above = Readonly<{ consumers: readonly Consumer[]; conditions: readonly Scalar[] }>;

/** Runs a plan's producers and consumers. */
export class RuntimeFilters {
  readonly #dispatcher: Dispatcher;
  readonly #channels = new Map<number, RuntimeFilter>();
  readonly #consumers: Consumer[] = [];
  readonly #narrowed = new Map<number, Promise<readonly Stripe[]>>();
  readonly #skips = new Map<number, readonly Scalar[]>();
  readonly #above = new Map<number, Above>();

  constructor(dispatcher: Dispatcher, root: PlanNode) {
    this.#dispatcher = dispatcher;
    const nodes = allNodes(root);
    const recursions = nodes.flatMap((node) => (node.kind === "recursiveUnion" ? [node.cte] : []));
    for (const node of nodes) {
      // A recursive step's rows exist only inside its statement.
      if (node.kind !== "filterProducer" || readsAny(node, recursions)) continue;
      this.#channels.set(node.channel, new RuntimeFilter(dispatcher, node));
    }
    for (const node of nodes) {
      if (node.kind === "filter") this.#above.set(node.inputs[0].id, { consumers: [], conditions: node.conditions });
      if (node.kind !== "filterConsumer" || !this.#channels.has(node.channel) || readsAny(node, recursions)) continue;
      const { consumers = [], conditions = [] } = this.#above.get(node.id) ?? {};
      this.#above.set(node.inputs[0].id, { consumers: [node, ...consumers], conditions });
      this.#consumers.push(node);
    }
  }

  /** Any other producer or consumer just passes its rows on. */
  runs(plan: PlanNode): plan is NodeOf<"filterProducer" | "filterConsumer"> {
    if (plan.kind === "filterProducer") return this.#channels.has(plan.channel);
    return plan.kind === "filterConsumer" && this.#consumers.includes(plan);
  }

  run(plan: NodeOf<"filterProducer" | "filterConsumer">, nodes: readonly NodeId[]): Promise<Input> {
    return plan.kind === "filterProducer" ? this.#produce(plan, nodes) : this.#consume(plan, nodes);
  }

  /** Conditions that a foreign scan's rows will have to meet above its consumers. */
  async hints({ id }: NodeOf<"foreignScan">): Promise<Scalar[]> {
    const { consumers = [], conditions = [] } = this.#above.get(id) ?? {};
    const each = consumers.map((consumer) => this.#filterOf(consumer).conditions(consumer.keys, () => true));
    return consumers.length === 0 ? [] : [...conditions, ...(await Promise.all(each)).flat()];
  }

  /** Leaves out the partitions and stripes in which the scan's consumers would find no row. */
  narrow(scan: NodeOf<"scan">, nodes: readonly NodeId[], all: readonly Stripe[]): Promise<readonly Stripe[]> {
    // A scan in portions asks for each.
    if (!this.#narrowed.has(scan.id)) this.#narrowed.set(scan.id, this.#narrow(scan, nodes, all));
    return this.#narrowed.get(scan.id)!;
  }

  async #narrow(scan: NodeOf<"scan">, nodes: readonly NodeId[], all: readonly Stripe[]): Promise<readonly Stripe[]> {
    const { consumers = [], conditions = [] } = this.#above.get(scan.id) ?? {};
    if (consumers.length === 0) return all;
    let stripes = matchingStripes(scan, conditions, all);
    const isSorted = (key: Column): boolean => followsRowGroups(scan, key, stripes);
    const isWanted = (key: Column): boolean => isSorted(key) || mayRuleOut(scan, key, stripes, nodes);
    const each = await Promise.all(consumers.map((one) => this.#filterOf(one).conditions(one.keys, isWanted)));
    const skips = each.flat().filter(({ args: [key] }) => key?.kind === "column" && isSorted(key.column));
    this.#skips.set(scan.id, skips);
    if (skips.length > 0)
      this.#dispatcher.measurements.add(scan.id, { details: { "Row Groups Skipped By": "runtime filter" } });
    for (const [at, consumer] of consumers.entries()) {
      const left = survivors(scan, each[at], stripes);
      this.#filterOf(consumer).countSkipped(consumer.id, rowsOn(nodes, stripes) - rowsOn(nodes, left));
      stripes = left;
    }
    return stripes;
  }

  skipsRowGroups({ id }: NodeOf<"scan">): readonly Scalar[] {
    return this.#skips.get(id) ?? [];
  }

  record(results: readonly TaskResult[]): void {
    for (const { reports = {} } of results) {
      for (const consumer of this.#consumers) {
        const report = reports[labelOf(consumer)];
        if (report?.kind === "consumer") this.#filterOf(consumer).count(consumer.id, report);
      }
    }
  }

  async #produce(producer: NodeOf<"filterProducer">, nodes: readonly NodeId[]): Promise<Input> {
    const dispatcher = this.#dispatcher;
    const [input] = producer.inputs;
    const slice = await dispatcher.slice(input, nodes);
    const moved = dispatcher.ready.byOperator.get(input.id)?.spool;
    const build = moved ?? (await spoolInPlace(dispatcher, slice, `build${producer.id}`));
    this.#filterOf(producer).complete(build);
    return moved ? slice.asInput() : spoolInput(build);
  }

  async #consume(consumer: Consumer, nodes: readonly NodeId[]): Promise<Input> {
    const [slice, publication] = await Promise.all([
      this.#dispatcher.slice(consumer.inputs[0], nodes),
      this.#filterOf(consumer).published(consumer.id),
    ]);
    const input = slice.asInput();
    if (publication === "empty") {
      return { ...input, select: { ...input.select, where: [duck`false`] }, mayHaveRows: () => false };
    }
    if ("failure" in publication) return input;
    const label = labelOf(consumer);
    const rows = render(input.select);
    const select = selectFrom(withFacts(duck.identifier(label), rows.facts), formsOf(input.select.values));
    const hash = keyHash(consumer.keys.map(({ id }) => valueOf(select, id)));
    const shared = { kind: "filtered", sql: rows.text, hash: hash.text, channel: publication.channel, label } as const;
    const source = (node: NodeId): Source => ({
      ...shared,
      storedRows: consumer.inputs[0].kind === "scan" ? storedRows(slice.sourcesOn(node)) : undefined,
    });
    return { ...input, sources: { ...input.sources, [label]: source }, select };
  }

  #filterOf({ channel }: Readonly<{ channel: number }>): RuntimeFilter {
    return this.#channels.get(channel)!;
  }
}

function labelOf({ id }: Consumer): string {
  return `anser${id}`;
}

function readsAny(plan: PlanNode, ctes: readonly number[]): boolean {
  return ctes.length > 0 && allNodes(plan).some((node) => node.kind === "cteScan" && ctes.includes(node.cte));
}

/** A summary takes a statement of its own, which a table with one stripe on each segment seldom repays. */
function mayRuleOut(scan: NodeOf<"scan">, key: Column, stripes: readonly Stripe[], nodes: readonly NodeId[]): boolean {
  if (scan.table.partitioning) return true;
  const { attnum } = scan.columns.find(({ column }) => column.id === key.id)!;
  const hasRange = ({ columns, ranges }: Stripe): boolean => (columns.get(attnum) ?? "") in ranges;
  return nodes.some((node) => stripesOn(node, stripes).filter(hasRange).length > 1);
}

/** Rows lie in the order that CLUSTER gave them, and are mostly loaded in the order of their times. */
function followsRowGroups({ table, columns }: NodeOf<"scan">, key: Column, stripes: readonly Stripe[]): boolean {
  const { attnum } = columns.find(({ column }) => column.id === key.id)!;
  const isOrdered = table.sortOrder[0] === attnum || ["date", "timestamp", "timestamptz"].includes(key.type.kind);
  return isOrdered && stripes.some(({ rows }) => rows > 2 * ROW_GROUP);
}

function survivors(scan: NodeOf<"scan">, conditions: readonly Scalar[], stripes: readonly Stripe[]): readonly Stripe[] {
  if (conditions.includes(FALSE)) return [];
  const { partitioning } = scan.table;
  const leaves = partitioning && new Set(possibleLeaves(partitioning, scan, conditions));
  return matchingStripes(scan, conditions, leaves ? stripes.filter(({ relation }) => leaves.has(relation)) : stripes);
}

function rowsOn(nodes: readonly NodeId[], stripes: readonly Stripe[]): number {
  return nodes.flatMap((node) => stripesOn(node, stripes)).reduce((sum, stripe) => sum + liveRows(stripe), 0);
}

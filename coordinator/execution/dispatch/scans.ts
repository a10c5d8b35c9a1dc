// Stored and foreign tables as a slice's inputs.
import { duck } from "../../../proto/sql.ts";
import type { NodeId } from "../../../proto/task.ts";
import { explainForeignScan, openForeignScan } from "../../data/foreign/scan.ts";
import type { NodeMeasurement, PlanNode } from "../../base/plan/physical.ts";
import type { Scalar } from "../../base/plan/scalar.ts";
import { compileScalar } from "../../base/types/index.ts";
import { leavesOf } from "../../data/storage/partition-tree.ts";
import { tableSources } from "./buffered-rows.ts";
import type { Dispatcher } from "./dispatcher.ts";
import type { Input } from "./input.ts";
import type { NodeOf } from "./plan-walk.ts";
import { Portions } from "./portions.ts";
import { readColumn } from "./side-columns.ts";
import { engineColumns, selectFrom, valueOf } from "./sql/select.ts";
import { storedForms } from "./sql/unions.ts";
import { liveRows, magnitudeIn, matchingStripes, SAMPLED, stripesOn } from "./stripes.ts";
import type { Stripe } from "../../context/storage.ts";

/** What runtime filters tell a scan before it starts. */
export interface ScanFilters {
  narrow(scan: NodeOf<"scan">, nodes: readonly NodeId[], stripes: readonly Stripe[]): Promise<readonly Stripe[]>;
  /** Conditions by which a scan that has been narrowed can skip row groups. */
  skipsRowGroups(scan: NodeOf<"scan">): readonly Scalar[];
  hints(scan: NodeOf<"foreignScan">): Promise<Scalar[]>;
}

export async function scanInput(
  dispatcher: Dispatcher,
  filters: ScanFilters,
  scan: NodeOf<"scan">,
  nodes: readonly NodeId[],
  above: readonly PlanNode[],
): Promise<Input> {
  const name = `scan${scan.id}`;
  const answered = dispatcher.ready.answered.get(scan.id);
  const stored = dispatcher.context.snapshot.stripes(scan);
  const all = answered ? stored.filter((stripe) => !answered.has(stripe)) : stored;
  const matching = await filters.narrow(scan, nodes, matchingStripes(scan, conditionsOf(above), all));
  const rounds = dispatcher.rounds.get(scan.id);
  const portions = rounds instanceof Portions ? rounds : undefined;
  const stripes = portions?.of(matching) ?? matching;
  const read = scan.columns.filter(({ column }) => scan.output.some(({ id }) => id === column.id));
  const source = { table: scan.table, stripes: matching, above, settings: dispatcher.context.settings };
  const readings = read.map(({ column, attnum }) => ({ id: column.id, ...readColumn(column, attnum, source) }));
  const columns = readings.flatMap((reading) => reading.columns);
  for (const { column, attnum } of read) {
    if (column.type.kind === "numeric") dispatcher.ready.magnitudes.set(column.id, magnitudeIn(matching, attnum));
  }
  if (dispatcher.context.isProfiled) {
    const [held, scanned, now] = [all, matching, stripes].map((some) => nodes.flatMap((node) => stripesOn(node, some)));
    const skipped = held.length - scanned.length;
    dispatcher.measurements.add(scan.id, {
      // A scan without a filter is counted as any other operator is.
      rows: above[0]?.kind === "filter" ? now.reduce((sum, stripe) => sum + liveRows(stripe), 0) : 0,
      details: {
        ...(scan.table.partitioning && {
          "Partitions scanned": `${new Set(scanned.map(({ relation }) => relation)).size} (out of ${leavesOf(scan.table).length})`,
        }),
        ...(portions && { Portions: portions.round + 1 }),
        ...(skipped > 0 && { "Stripes Skipped": `${skipped} of ${held.length}` }),
      },
    });
  }
  const select = { from: duck.identifier(name), values: new Map(readings.map(({ id, value }) => [id, value])) };
  const scope = { column: (id: number) => valueOf(select, id), settings: dispatcher.context.settings };
  const skips = filters.skipsRowGroups(scan).map((condition) => compileScalar(condition, scope).sql);
  return {
    sources: tableSources(name, scan, columns, stripes, dispatcher.context.snapshot.only?.(scan)),
    select: { ...select, where: scan.sample ? [duck`${SAMPLED}`, ...skips] : skips },
    mayHaveRows: (node) => stripesOn(node, stripes).length > 0,
  };
}

export async function foreignScanInput(
  { context: { session, query }, evaluations, measurements }: Dispatcher,
  filters: ScanFilters,
  scan: NodeOf<"foreignScan">,
  nodes: readonly NodeId[],
  above: readonly PlanNode[],
): Promise<Input> {
  const name = `scan${scan.id}`;
  const forms = storedForms(scan.columns.map(({ column }) => column));
  const conditions = [...conditionsOf(above), ...(await filters.hints(scan))];
  const request = { nodes, columns: engineColumns(forms), conditions, limit: limitOf(above) };
  const opened = await openForeignScan(session, query, evaluations, scan, request);
  return {
    sources: { [name]: (node) => opened.source(node) },
    select: selectFrom(duck.identifier(name), forms),
    mayHaveRows: () => true,
    finish: async (results) => measurements.add(scan.id, { details: await opened.finish(results) }),
  };
}

/** What EXPLAIN says of each foreign scan's workers and pushdown, by the operator's id. */
export function foreignScanDetails(
  node: PlanNode,
  above: readonly PlanNode[] = [],
  found = new Map<number, NodeMeasurement["details"]>(),
): ReadonlyMap<number, NodeMeasurement["details"]> {
  if (node.kind === "foreignScan") {
    const conditions = conditionsOf(above.filter(({ kind }) => kind !== "filterConsumer"));
    found.set(node.id, explainForeignScan(node, conditions, limitOf(above)));
  }
  for (const input of node.inputs) foreignScanDetails(input, node.kind === "motion" ? [] : [node, ...above], found);
  return found;
}

function conditionsOf([parent]: readonly PlanNode[]): readonly Scalar[] {
  return parent?.kind === "filter" ? parent.conditions : [];
}

/** How many rows that pass `conditionsOf` are enough, where any will do. */
function limitOf(above: readonly PlanNode[]): number | undefined {
  const first = above.find(
    ({ kind }, at) => kind !== "project" && kind !== "unionAll" && (kind !== "filter" || at > 0),
  );
  return first?.kind === "limit" && first.order.length === 0 && first.count !== undefined
    ? first.count + first.offset
    : undefined;
}

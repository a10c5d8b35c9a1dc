// Which nodes have work: a lookup or an insert of constant keys needs only their owners.
import { duck } from "../../../proto/sql.ts";
import { COORDINATOR, type NodeId } from "../../../proto/task.ts";
import type { PlanNode, Senders } from "../../base/plan/physical.ts";
import { reference, type Scalar } from "../../base/plan/scalar.ts";
import { compileScalar, ownerOfInteger, segmentOf } from "../../base/types/index.ts";
import type { Dispatcher } from "./dispatcher.ts";
import { valueOf } from "./sql/select.ts";

type Keys = readonly (readonly Scalar[])[];

/** With more rows than this, every segment is likely to own one. */
const MAX_ROUTED_ROWS = 16;

export async function sendersOf(dispatcher: Dispatcher, senders: Senders): Promise<NodeId[]> {
  if (senders.kind === "coordinator") return [COORDINATOR];
  if (senders.kind !== "owners") return senders.kind === "oneSegment" ? [0] : dispatcher.allSegments;
  return ownersOf(dispatcher, senders.keys, senders.segments);
}

/** Where a plan runs that no motion collects. */
export function homeOf({ allSegments }: Dispatcher, plan: PlanNode): NodeId[] {
  const { kind } = plan.distribution;
  if (kind === "singleton" || kind === "anywhere") return [COORDINATOR];
  return plan.kind === "motion" && plan.target.kind === "oneSegment" ? [0] : allSegments;
}

/** The nodes that may have some of the rows that a write takes. */
export async function writersOf(dispatcher: Dispatcher, rows: PlanNode): Promise<NodeId[]> {
  let source = rows;
  while (source.kind === "project" || source.kind === "assert") [source] = source.inputs;
  if (source.kind !== "keepOwn") return homeOf(dispatcher, rows);
  const keys = constantKeys(source.inputs[0], source.keys.map(reference));
  return keys ? ownersOf(dispatcher, keys, source.segments) : homeOf(dispatcher, rows);
}

/** The values of `keys` in each of a few rows of VALUES. */
function constantKeys(plan: PlanNode, keys: readonly Scalar[]): Keys | undefined {
  const bound = (valueFor: (id: number) => Scalar | undefined): Scalar[] =>
    keys.map((key) => (key.kind === "column" && valueFor(key.column.id)) || key);
  if (plan.kind === "assert") return constantKeys(plan.inputs[0], keys);
  if (plan.kind === "project") {
    const computed = bound((id) => plan.computed.find(({ column }) => column.id === id)?.value);
    return constantKeys(plan.inputs[0], computed);
  }
  if (plan.kind !== "values" || plan.rows.length === 0 || plan.rows.length > MAX_ROUTED_ROWS) return undefined;
  const found = plan.rows.map((row) => bound((id) => row[plan.columns.findIndex((column) => column.id === id)]));
  return found.flat().every(({ kind }) => kind === "constant") ? found : undefined;
}

async function ownersOf(dispatcher: Dispatcher, keys: Keys, segments: number): Promise<NodeId[]> {
  if (segments === 1 || keys[0].length === 0) return [0];
  const known = keys.map((row) => (row.length === 1 ? ownerOfInteger(row[0], segments) : undefined));
  if (known.every((owner) => owner !== undefined)) return [...new Set(known)];
  // The same SQL that placed the rows says where they are.
  const scope = { column: (id: number) => valueOf({ values: new Map() }, id), settings: dispatcher.context.settings };
  const owners = keys.map((row) =>
    segmentOf(
      row.map((key) => compileScalar(key, scope)),
      segments,
    ),
  );
  const { rows } = await dispatcher.task(COORDINATOR, {
    sql: duck`SELECT ${owners.map((owner, at) => duck`${owner} AS owner${at}`)}`,
    columns: owners.map((_, at) => ({ name: `owner${at}`, type: "INTEGER" })),
    sink: { kind: "rows" },
  });
  return [...new Set(rows![0].map(Number))];
}

// A look at some of a large scan's rows, for decisions that statistics may have got wrong.
import { duck, type DuckSql } from "../../../proto/sql.ts";
import type { NodeId, Source } from "../../../proto/task.ts";
import type { PlanNode } from "../../base/plan/physical.ts";
import { isVolatile, type Column } from "../../base/plan/scalar.ts";
import { keyHash } from "../../base/types/index.ts";
import type { Dispatcher } from "../dispatch/dispatcher.ts";
import { storedRows } from "../dispatch/input.ts";
import { render, valueOf } from "../dispatch/sql/select.ts";

/** On one segment. With fewer, a sample costs more than a wrong decision does. */
const LEAST_ROWS = 400_000;
const LEAST_SAMPLED_ROWS = 50_000;
/** Enough for hundreds of chance collisions among keys that are nearly unique. */
const ROWS_PER_ROOT = 30;

export type KeySample = Readonly<{
  /** Of the segment's rows. */
  fraction: number;
  /** Gives one value, as text, of a relation `sampled` that has the `hash` of each row's keys. */
  ask(query: DuckSql): Promise<string>;
}>;

/** Undefined unless `rows`, which must have been prepared, are many and come straight from a table. */
export async function sampleKeys(
  dispatcher: Dispatcher,
  rows: PlanNode,
  nodes: readonly NodeId[],
  keys: readonly Column[],
): Promise<KeySample | undefined> {
  const scan = scanUnder(rows);
  if (!scan || dispatcher.rounds.has(scan.id) || rows.estimate.rows < LEAST_ROWS * nodes.length) return undefined;
  const slice = await dispatcher.slice(rows, nodes);
  const node = slice.busyNodes.at(0);
  const sources = node === undefined ? {} : slice.sourcesOn(node);
  const stored = storedRows(sources);
  if (stored < LEAST_ROWS) return undefined;
  const fraction = Math.max(LEAST_SAMPLED_ROWS, ROWS_PER_ROOT * Math.sqrt(stored)) / stored;
  const percent = Number((100 * fraction).toFixed(5));
  const inputs = Object.fromEntries(Object.entries(sources).map(([name, source]) => [name, sampled(source, percent)]));
  const hashes = render(slice.select, [duck`${keyHash(keys.map(({ id }) => valueOf(slice.select, id)))} AS hash`]);
  return {
    fraction,
    async ask(query) {
      const sql = duck`WITH sampled AS (${hashes}) SELECT (${query}) AS answer`;
      const columns = [{ name: "answer", type: "VARCHAR" }];
      return (await dispatcher.task(node!, { sql, inputs, columns, sink: { kind: "rows" } })).rows![0][0] ?? "";
    },
  };
}

function scanUnder(plan: PlanNode): PlanNode | undefined {
  if (plan.kind === "scan") return plan;
  const scalars =
    plan.kind === "filter" ? plan.conditions : plan.kind === "project" && plan.computed.map(({ value }) => value);
  return scalars && !scalars.some(isVolatile) ? scanUnder(plan.inputs[0]) : undefined;
}

/** DuckDB skips rows only if the sample is asked of the table itself. The few rows of the write buffer are all taken. */
function sampled(source: Source, percent: number): Source {
  if (source.kind !== "stripes") return source;
  return { ...source, stripes: source.stripes.map((stripe, seed) => ({ ...stripe, sample: { percent, seed } })) };
}

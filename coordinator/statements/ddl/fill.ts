import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { executePlan } from "../../execution/run/execute.ts";
import type { Query, Relation } from "../../base/plan/relation.ts";
import type { Column } from "../../base/plan/scalar.ts";
import type { Table } from "../../base/plan/table.ts";
import { planQuery } from "../../execution/query/run.ts";
import type { Session } from "../../context/session.ts";

/** Writes a query's output, which has the table's columns and types, with no defaults and no checks. Gives the count. */
export async function fillTable(
  session: Session,
  table: Table,
  query: Query,
  rewrite?: Readonly<{ partition?: Column }>,
): Promise<number> {
  const insertFrom = (source: Relation): Relation =>
    // A data-modifying WITH has to stay at the top.
    source.kind === "sequence"
      ? { ...source, inputs: source.inputs.with(-1, insertFrom(source.inputs.at(-1)!)) }
      : { kind: "insert", table, values: query.output, partition: rewrite?.partition, counted: true, inputs: [source] };
  const plan = await planQuery(session, { ...query, root: insertFrom(query.root), output: [], order: [] });
  const running = await executePlan(session, plan, { formats: [], rewritten: rewrite && table.oid, mayBuffer: false });
  await finished(Readable.from(running.rows).resume());
  return running.count();
}

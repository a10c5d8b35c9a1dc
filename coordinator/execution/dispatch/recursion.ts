// A recursion over large tables, which stay where they are. Each step is a round of slices on the segments.
import { duck, type DuckSql } from "../../../proto/sql.ts";
import type { PlanNode } from "../../base/plan/physical.ts";
import type { Dispatcher } from "./dispatcher.ts";
import { FoundRows } from "./found-rows.ts";
import { sourcesOn, type Input, type Spool } from "./input.ts";
import { tally } from "./motion.ts";
import { allNodes, type NodeOf } from "./plan-walk.ts";
import { Rounds } from "./rounds.ts";
import { columnName, engineColumns, type Forms } from "./sql/select.ts";
import { branchSql, storedForms } from "./sql/unions.ts";

/** Gives all of the rows. `offer` hands each step's rows to the scans of the next. */
export async function recurseOnSegments(
  dispatcher: Dispatcher,
  { cte, all, columns, inputColumns, inputs }: NodeOf<"recursiveUnion">,
  offer: (last: Spool) => void,
): Promise<Input> {
  const forms = storedForms(columns);
  const found = new FoundRows(`recursion${cte}`, forms);
  const add = async (at: number, name: string): Promise<Spool> => {
    const slice = await dispatcher.slice(inputs[at], dispatcher.allSegments);
    const rows = branchSql(slice.select, inputColumns[at], columns, forms);
    const earlier = found.input;
    const hold = { spool: found.newest, above: Infinity };
    const done = await dispatcher.run(slice, (node) => ({
      sql: all ? rows : unseen(rows, earlier.select.from, forms),
      inputs: all ? {} : sourcesOn(earlier, node),
      columns: engineColumns(forms),
      sink: { kind: "spool", spool: name, targets: [node], routed: false, hold },
    }));
    const added = { name, forms, ...tally(done) };
    found.add(added);
    if (!all && added.rows > 0) await found.merge(dispatcher);
    return added;
  };

  const readsLast = (part: PlanNode): boolean =>
    allNodes(part).some((node) => node.kind === "cteScan" && node.cte === cte);
  const steps = dispatcher.repeat(
    new Rounds([inputs[1], ...inputs[1].inputs.flatMap((input) => allNodes(input)).filter(readsLast)]),
  );
  for (let last = await add(0, `recursion${cte}_first`); last.rows > 0; dispatcher.nextRound(steps)) {
    offer(last);
    last = await add(1, `recursion${cte}_step${steps.round}`);
  }
  return found.input;
}

/** Equal rows are on one segment. The hash table is built on the new ones, which are fewer. */
function unseen(rows: DuckSql, earlier: DuckSql, forms: Forms): DuckSql {
  const names = [...forms.keys()].map(columnName);
  const areEqual = duck.join(
    names.map((name) => duck`earlier.${name} IS NOT DISTINCT FROM fresh.${name}`),
    " AND ",
  );
  return duck`SELECT ${names.map((name) => duck`fresh.${name}`)}
    FROM ${earlier} AS earlier JOIN BY (TYPE right_anti) (SELECT DISTINCT * FROM (${rows})) AS fresh ON ${areEqual}`;
}

import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import { isolateHostWork } from "../fallback/isolate.ts";
import type { Plan } from "../plan/physical.ts";
import type { Query, Relation } from "../plan/relation.ts";
import { IdSource } from "../plan/scalar.ts";
import { copyIn } from "./memo/copy-in.ts";
import { Memo } from "./memo/memo.ts";
import { idsOf } from "./memo/operators.ts";
import { normalize } from "./normalize/normalize.ts";
import { explore } from "./search/explore.ts";
import { extract } from "./search/extract.ts";
import { ANY, SINGLETON } from "./search/properties.ts";
import { Search } from "./search/search.ts";
import { parseSettings } from "./settings.ts";

export type OptimizeOptions = Readonly<{
  segments: number;
  settings: Readonly<Record<string, string>>;
  /** Receives what the `optimizer_print_*` settings ask for. */
  trace?: (text: string) => void;
}>;

export function optimize(query: Query, options: OptimizeOptions): Plan {
  const settings = parseSettings(options.settings);
  const prepared = isolateHostWork(normalize(query, { disabledRules: settings.disabledRules }));
  const { output, order } = prepared;
  const columns = [...output, ...order.map(({ column }) => column)];
  const memo = new Memo(new IdSource(prepared.nextId), Math.max(options.segments, widestTable(prepared.root)));
  const root = copyIn(memo, prepared.root, idsOf(columns));
  explore(memo, root, settings);
  const best = new Search(memo, settings).best(root, root.isWrite ? ANY : { ...SINGLETON, order });
  if (!best) throw new SqlError(SQLSTATE.internalError, "the optimizer found no plan for the query");
  return { root: extract(best, columns, settings), output, order, segments: memo.segments };
}

/** While the cluster shrinks, a table may still be on more segments than the cluster is to have. */
function widestTable(relation: Relation): number {
  const own = "table" in relation ? relation.table.placement.segments : 0;
  return relation.inputs.reduce((most, input) => Math.max(most, widestTable(input)), own);
}

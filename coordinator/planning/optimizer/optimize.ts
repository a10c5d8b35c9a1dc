// The optimizer: rewrites that always pay, then a search that places motions by cost. docs/optimizer.md explains it.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { isolateHostWork } from "./isolate/isolate.ts";
import type { Plan } from "../../base/plan/physical.ts";
import type { Query, Relation } from "../../base/plan/relation.ts";
import { IdSource, type Column } from "../../base/plan/scalar.ts";
import { traceOf } from "./trace.ts";
import { copyIn } from "./memo/copy-in.ts";
import { Memo, type Group } from "./memo/memo.ts";
import { idsOf } from "./memo/operators.ts";
import { normalize } from "./normalize/normalize.ts";
import { enumeratePlans } from "./search/enumerate.ts";
import { explore } from "./search/explore.ts";
import { extract } from "./search/extract.ts";
import { ANY, SINGLETON, type Candidate, type Requirement } from "./cost/properties.ts";
import { Search } from "./search/search.ts";
import { parseSettings, type OptimizerSettings } from "./settings.ts";

export type OptimizeOptions = Readonly<{
  segments: number;
  settings: Readonly<Record<string, string>>;
  /** Receives what the `optimizer_print_*` settings ask for. */
  trace?: (text: string) => void;
}>;

/** One normalization of a query, and the search over it. */
export type Attempt = Readonly<{
  query: Query;
  rewrites: ReadonlySet<string>;
  /** The costed rewrites that it made, and all that it could have made. */
  chosen: ReadonlySet<string>;
  offered: ReadonlySet<string>;
  search: Search;
  root: Group;
  required: Requirement;
  best: Candidate;
  work: number;
}>;

/** A query is planned again only while its estimated milliseconds exceed this many times the groups searched so far. */
const MILLISECONDS_PER_GROUP = 0.5;
const MAX_ATTEMPTS = 4;

export function optimize(query: Query, options: OptimizeOptions): Plan {
  const settings = parseSettings(options.settings);
  const attempt = cheapestAttempt(query, options, settings);
  const { output, order } = attempt.query;
  const winner = settings.planId === undefined ? attempt.best : enumerated(attempt, settings.planId, options.trace);
  const root = extract(winner, neededColumns(attempt.query), settings);
  const plan = { root, output, order, segments: attempt.search.memo.segments };
  if (options.trace) traceOf({ query, attempt, winner, plan }, settings).forEach(options.trace);
  return plan;
}

function neededColumns({ output, order }: Query): Column[] {
  return [...output, ...order.map(({ column }) => column)];
}

/** Tries the costed rewrites one at a time, and keeps each that helps. */
function cheapestAttempt(query: Query, options: OptimizeOptions, settings: OptimizerSettings): Attempt {
  let cheapest = attempt(query, options, settings, new Set());
  let groups = 0;
  for (const choice of settings.fullSearch ? [...cheapest.offered].slice(0, MAX_ATTEMPTS - 1) : []) {
    groups += cheapest.search.memo.groups.length;
    if (cheapest.best.cost < groups * MILLISECONDS_PER_GROUP) break;
    const next = attempt(query, options, settings, new Set([...cheapest.chosen, choice]));
    if (next.best.cost < cheapest.best.cost) cheapest = next;
  }
  return cheapest;
}

function attempt(
  original: Query,
  { segments, settings: session }: OptimizeOptions,
  settings: OptimizerSettings,
  chosen: ReadonlySet<string>,
): Attempt {
  const [rewrites, offered] = [new Set<string>(), new Set<string>()];
  const normalized = normalize(original, {
    settings: session,
    disabledRules: settings.disabledRules,
    chosen,
    onOffer: (choice) => offered.add(choice),
    onRule: (rule) => rewrites.add(rule),
  });
  const query = isolateHostWork(normalized, session, original.verdicts);
  const memo = new Memo(new IdSource(query.nextId), Math.max(segments, widestTable(query.root)));
  const root = copyIn(memo, query.root, idsOf(neededColumns(query)));
  const work = explore(memo, root, settings);
  const search = new Search(memo, settings);
  const required = root.isWrite ? ANY : { ...SINGLETON, order: query.order };
  const best = search.best(root, required);
  if (!best) throw new SqlError(SQLSTATE.internalError, "the optimizer found no plan for the query");
  return { query, rewrites, chosen, offered, search, root, required, best, work };
}

function enumerated({ search, root, required, best }: Attempt, id: number, trace: OptimizeOptions["trace"]): Candidate {
  const plans = enumeratePlans(search, root, required);
  if (id > plans.length) {
    throw new SqlError(
      SQLSTATE.invalidParameterValue,
      `optimizer_plan_id is ${id}, but the query has ${plans.length} plans`,
    );
  }
  if (id === 0) trace?.(`Number of plan alternatives: ${plans.length}`);
  return id === 0 ? best : plans[id - 1];
}

/** While the cluster shrinks, a table may still be on more segments than the cluster is to have. */
function widestTable(relation: Relation): number {
  const own = "table" in relation ? relation.table.placement.segments : 0;
  return relation.inputs.reduce((most, input) => Math.max(most, widestTable(input)), own);
}

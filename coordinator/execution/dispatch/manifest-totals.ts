// Counts, minimums and maximums of all rows, which scan only the stripes that the manifest cannot answer for.
import { duck } from "../../../proto/sql.ts";
import type { NodeId } from "../../../proto/task.ts";
import type { PlanNode } from "../../base/plan/physical.ts";
import { reference, type AggregateCall, type Column, type Scalar } from "../../base/plan/scalar.ts";
import { compileScalar, engineType, storedForm, type Value } from "../../base/types/index.ts";
import type { Stripe } from "../../context/storage.ts";
import type { Dispatcher } from "./dispatcher.ts";
import type { Input } from "./input.ts";
import type { NodeOf } from "./plan-walk.ts";
import { aggregateSql } from "./sql/aggregates.ts";
import { plain, valueOf, type Select } from "./sql/select.ts";
import { answerOf, combined, wholeMatches, type Answer, type Total } from "./stripe-totals.ts";
import { matchingStripes } from "./stripes.ts";

type Aggregate = NodeOf<"aggregate">;

/** `totals` follows the aggregate's calls. */
type Question = Readonly<{ scan: NodeOf<"scan">; conditions: readonly Scalar[]; totals: readonly Total[] }>;

/** Undefined unless the manifest spares the aggregate some stripe. */
export function totalsFromManifest(
  dispatcher: Dispatcher,
  aggregate: Aggregate,
  nodes: readonly NodeId[],
): Promise<Input> | undefined {
  const { snapshot, isProfiled } = dispatcher.context;
  const question = questionOf(aggregate);
  if (!question || snapshot.only?.(question.scan)) return undefined;
  const { scan, conditions, totals } = question;
  const stripes = matchingStripes(scan, conditions, snapshot.stripes(scan));
  const answers = new Map<Stripe, readonly Answer[]>();
  for (const stripe of stripes.filter(wholeMatches(scan, conditions))) {
    const found = totals.map((total) => answerOf(total, stripe, scan.table));
    if (found.every((answer) => answer !== undefined)) answers.set(stripe, found);
  }
  if (answers.size === 0) return undefined;
  dispatcher.ready.answered.set(scan.id, new Set(answers.keys()));
  if (isProfiled) {
    const details = { "Stripes From Manifest": `${answers.size} of ${stripes.length}` };
    dispatcher.measurements.add(aggregate.id, { details });
  }
  const rows = [...answers.values()];
  const known = totals.map((total, at) =>
    valueFor(
      total,
      combined(
        total,
        rows.map((row) => row[at]),
      ),
    ),
  );
  return withKnown(dispatcher, aggregate, known, answers.size < stripes.length ? nodes : undefined);
}

/** Runs the aggregate's input on `nodes`, if there are any. */
async function withKnown(
  dispatcher: Dispatcher,
  aggregate: Aggregate,
  known: readonly Value[],
  nodes?: readonly NodeId[],
): Promise<Input> {
  const slice = nodes && (await dispatcher.slice(aggregate.inputs[0], nodes));
  const scanned = slice && plain(aggregateSql(aggregate, slice.select, slice.scopeOf));
  const values = aggregate.calls.map(({ column, fn }, at): [number, Value] => {
    const parts = [known[at], ...(scanned ? [valueOf(scanned, column.id)] : [])];
    if (fn.name !== "min" && fn.name !== "max")
      return [
        column.id,
        {
          ...known[at],
          sql: duck`(${duck.join(
            parts.map(({ sql }) => sql),
            " + ",
          )})`,
        },
      ];
    const args = parts.map(({ form: { type } }, id) => reference({ id, name: column.name, type }));
    const extreme: Scalar = { kind: fn.name === "min" ? "least" : "greatest", type: column.type, args };
    return [column.id, compileScalar(extreme, { column: (id) => parts[id], settings: dispatcher.context.settings })];
  });
  const select: Select = { from: scanned?.from ?? duck`(SELECT 1)`, where: [], values: new Map(values) };
  return { sources: slice?.asInput().sources ?? {}, select, mayHaveRows: () => true };
}

function valueFor({ type }: Total, answer: Answer): Value {
  const form = storedForm(type);
  return {
    sql: duck`CAST(${answer === null ? duck`NULL` : duck.literal(String(answer))} AS ${engineType(form)})`,
    form,
  };
}

function questionOf(aggregate: Aggregate): Question | undefined {
  if (aggregate.phase === "partial" || aggregate.keys.length > 0 || aggregate.sets) return undefined;
  const first = aggregate.phase === "final" ? below(aggregate) : aggregate;
  if (first.kind !== "aggregate" || first.keys.length > 0 || first.sets) return undefined;
  const rows = below(first);
  const [scan, conditions] = rows.kind === "filter" ? [rows.inputs[0], rows.conditions] : [rows, []];
  if (scan.kind !== "scan" || scan.sample) return undefined;
  const totals = aggregate.calls.map((call) => {
    const own = first === aggregate ? call : partialOf(call, first);
    return own && totalOf(own, scan);
  });
  return totals.every((total) => total !== undefined) ? { scan, conditions, totals } : undefined;
}

/** The nearest operator that does more than pass rows on. */
function below({ inputs: [input] }: PlanNode): PlanNode {
  const isGather = input.kind === "motion" && input.target.kind === "gather";
  return isGather || (input.kind === "project" && input.computed.length === 0) ? below(input) : input;
}

function columnOf({ args }: AggregateCall): Column | undefined {
  return args.length === 1 && args[0].kind === "column" ? args[0].column : undefined;
}

function partialOf(final: AggregateCall, partial: Aggregate): AggregateCall | undefined {
  const found = partial.calls.find(({ column }) => column.id === columnOf(final)?.id);
  const combiner = found?.fn.name === "count" ? "add_counts" : found?.fn.name;
  return final.fn.name === combiner && !final.filter && !final.distinct ? found : undefined;
}

function totalOf(call: AggregateCall, scan: NodeOf<"scan">): Total | undefined {
  const { name, schema } = call.fn;
  if (schema !== "pg_catalog" || call.distinct || call.filter) return undefined;
  if (name === "count" && call.args.length === 0) return { name, type: call.column.type };
  const read = scan.columns.find(({ column }) => column.id === columnOf(call)?.id);
  if (read && name === "count") return { name, attnum: read.attnum, type: call.column.type };
  return read && (name === "min" || name === "max") ? { name, attnum: read.attnum, type: read.column.type } : undefined;
}

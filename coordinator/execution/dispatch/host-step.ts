// A step that only PostgreSQL can compute. Each node sends its arguments there in batches, and the rest of each row waits.
import { duck, type DuckSql } from "../../../proto/sql.ts";
import { COORDINATOR, type NodeId } from "../../../proto/task.ts";
import { keepsInputColumns } from "../../base/plan/relation.ts";
import type { Column } from "../../base/plan/scalar.ts";
import { TYPES } from "../../base/plan/type.ts";
import { canonicalText, type Value } from "../../base/types/index.ts";
import type { Dispatcher } from "./dispatcher.ts";
import { HostCall, numberColumn, spoolFrom, spoolName, type HostStep } from "./host-call.ts";
import { sourcesOn, spoolInput, type Input } from "./input.ts";
import { spoolInPlace } from "./motion.ts";
import { columnName, engineColumns, render, valueOf, withValues, type Select } from "./sql/select.ts";
import { storedForms } from "./sql/unions.ts";

/** Finding the distinct arguments of fewer rows costs more than computing some twice. */
const LEAST_DISTINCT_ROWS = 64;
/** Past this it pays to look first whether they repeat at all. */
const LEAST_PROBED_ROWS = 20_000;

type Rows = Input & Readonly<{ count: number }>;

export async function runHostStep(dispatcher: Dispatcher, step: HostStep, nodes: readonly NodeId[]): Promise<Input> {
  const [call, ...sides] = await Promise.all([
    HostCall.offer(dispatcher, step),
    ...step.inputs.map((_, at) => spoolRows(dispatcher, step, at, nodes)),
  ]);
  // An aggregate without keys gives a row for none.
  const needsNoRows =
    step.mode === "source" || (step.mode === "whole" && (step.together?.length === 0 || nodes[0] === COORDINATOR));
  const busy = nodes.filter((node) => needsNoRows || sides.some((side) => side.mayHaveRows(node)));
  if (!keepsInputColumns(step.mode)) return spoolInput(await call.run(busy, sides));
  const [rows] = sides;
  const isDistinct = step.mode === "ranks" || (await hasRepeatedArguments(dispatcher, step, rows, busy));
  return isDistinct ? byDistinctArguments(dispatcher, call, rows, busy) : byRowNumbers(call, rows, busy);
}

/** The input's rows, where they are, each with a number. */
async function spoolRows(dispatcher: Dispatcher, step: HostStep, at: number, nodes: readonly NodeId[]): Promise<Rows> {
  const [input, name, number] = [step.inputs[at], spoolName(dispatcher, step, `asked${at}_`), numberColumn(step)];
  if (step.volatile) {
    // Effects show the order of the rows, whose keys the step itself need not read.
    const slice = await dispatcher.slice(
      input.kind === "limit" ? { ...input, output: input.inputs[0].output } : input,
      nodes,
    );
    const sql = duck`row_number() OVER (${slice.orderBy(slice.select, "order" in input ? input.order : [])})`;
    const numbered = withValues(slice.select, [[number.id, { sql, form: { kind: "plain", type: TYPES.int8 } }]]);
    const spool = await spoolInPlace(dispatcher, slice, name, numbered);
    return { ...spoolInput(spool), count: spool.rows };
  }
  return withRowNumbers(await spoolInPlace(dispatcher, await dispatcher.slice(input, nodes), name), number);
}

/** A row's place in its frames is a number that costs nothing. */
function withRowNumbers(spool: Parameters<typeof spoolInput>[0], number: Column): Rows {
  const { select, mayHaveRows } = spoolInput({ ...spool, forms: new Map([...spool.forms, ...storedForms([number])]) });
  const source = {
    kind: "spool",
    spool: spool.name,
    columns: engineColumns(spool.forms),
    numberedAs: columnName(number.id).text,
  } as const;
  return { sources: { [spool.name]: () => source }, select, mayHaveRows, count: spool.rows };
}

async function hasRepeatedArguments(
  dispatcher: Dispatcher,
  step: HostStep,
  rows: Rows,
  nodes: readonly NodeId[],
): Promise<boolean> {
  // A step that takes groups of rows together counts each of them.
  if (step.volatile || step.together || step.arguments.length === 0 || rows.count < LEAST_DISTINCT_ROWS) return false;
  if (rows.count < LEAST_PROBED_ROWS) return true;
  const sql = render(rows.select, [
    duck`approx_count_distinct(hash(${identities(step.arguments, rows.select)})) AS found`,
  ]);
  const columns = [{ name: "found", type: "BIGINT" }];
  const results = await Promise.all(
    nodes.map((node) => dispatcher.task(node, { inputs: sourcesOn(rows, node), sql, columns, sink: { kind: "rows" } })),
  );
  return results.reduce((sum, result) => sum + Number(result.rows![0][0]), 0) < rows.count / 2;
}

async function byRowNumbers(call: HostCall, rows: Rows, nodes: readonly NodeId[]): Promise<Input> {
  const results = await call.run(nodes, [rows]);
  const on = duck`${columnName(numberColumn(call.step).id)} = ${columnName(call.answered.id)}`;
  return joined(rows, spoolInput(results), on, results.rows > rows.count);
}

/** Ranks are found on one node for all, and any other results by each node for itself. */
async function byDistinctArguments(
  dispatcher: Dispatcher,
  call: HostCall,
  rows: Rows,
  nodes: readonly NodeId[],
): Promise<Input> {
  const { step } = call;
  const only = step.mode !== "ranks" ? undefined : step.portability?.bound ? COORDINATOR : nodes[0];
  const distinct = (from: Input, senders: readonly NodeId[], name: string): ReturnType<typeof spoolFrom> => {
    const values = new Map(step.arguments.map(({ id }) => [id, valueOf(from.select, id)]));
    const select = { ...from.select, values };
    const items = [...values.keys()].map(columnName);
    const sql = duck`SELECT DISTINCT ON (${identities(step.arguments, select)}) ${items} FROM ${select.from}`;
    return spoolFrom(dispatcher, from, senders, { name, select, sql, targetsOf: (node) => [only ?? node] });
  };
  let keys = await distinct(rows, nodes, spoolName(dispatcher, step, "distinct"));
  if (only !== undefined && nodes.length > 1)
    keys = await distinct(spoolInput(keys), [only], spoolName(dispatcher, step, "merged"));

  // The results repeat their arguments under other ids, to be joined with the rows that have the same.
  const copies = step.arguments.map((column, at) => ({ ...column, id: numberColumn(step, 2 + at).id }));
  const beside = new Map(step.arguments.map(({ id }, at) => [copies[at].id, valueOf(rows.select, id)]));
  const results = spoolInput(
    await call.run([...keys.holders], [withRowNumbers(keys, numberColumn(step))], {
      beside,
      targets: only === undefined ? undefined : nodes,
    }),
  );
  const theirs = identities(copies, results.select);
  const pairs = identities(step.arguments, rows.select).map(
    (own, at) => duck`${own} IS NOT DISTINCT FROM ${theirs[at]}`,
  );
  return joined(rows, results, duck.join(pairs, " AND "), false);
}

/** Equal only for the same value: 0 and -0 compare as equal, and so do a day and 24 hours. */
function identities(columns: readonly Column[], select: Select): DuckSql[] {
  const identity = (value: Value): DuckSql =>
    /^(float|interval)/.test(value.form.type.kind) ? canonicalText(value) : value.sql;
  return columns.map(({ id }) => identity(valueOf(select, id)));
}

/** DuckDB hashes the right side of a join. */
function joined(rows: Input, results: Input, on: DuckSql, hashesRows: boolean): Input {
  const [left, right] = hashesRows ? [results, rows] : [rows, results];
  const from = duck`${left.select.from} JOIN ${right.select.from} ON ${on}`;
  return {
    sources: { ...rows.sources, ...results.sources },
    select: withValues({ ...rows.select, from, isJoin: true }, results.select.values),
    mayHaveRows: (node) => rows.mayHaveRows(node) && results.mayHaveRows(node),
  };
}

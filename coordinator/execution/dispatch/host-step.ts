// A step that only the host PostgreSQL can compute. Its arguments go there in batches, and the rest of each row waits.
import { duck } from "../../../proto/sql.ts";
import { COORDINATOR } from "../../../proto/task.ts";
import { evaluateOnHost, readHostSource } from "./host-evaluate.ts";
import type { Row } from "../../base/wire/rows.ts";
import type { Column } from "../../base/plan/scalar.ts";
import { TYPES } from "../../base/plan/type.ts";
import { storedForm } from "../../base/types/index.ts";
import type { Dispatcher } from "./dispatcher.ts";
import { fieldItems, frameRows } from "./frame-rows.ts";
import { spoolInput, type Input } from "./input.ts";
import { spoolInPlace } from "./motion.ts";
import type { NodeOf } from "./plan-walk.ts";
import { RoutineCalls } from "./routine-calls.ts";
import { textRowsSql } from "./sql/generated-rows.ts";
import { columnName, engineColumns, render, valueOf, withValues } from "./sql/select.ts";
import { storedForms } from "./sql/unions.ts";
import { decodeTextRows, encodeTextRow } from "./text-rows.ts";

type HostStep = NodeOf<"host">;

const BATCH_ROWS = 10_000;

export async function runHostStep(dispatcher: Dispatcher, step: HostStep): Promise<Input> {
  const { session, signal } = dispatcher.context;
  const calls = step.routine && new RoutineCalls(session, step, dispatcher.context.plan.root);
  const evaluate = async (argumentRows: Row[]): Promise<readonly Row[]> => {
    signal.throwIfAborted();
    const onHost = (): Promise<readonly Row[]> => evaluateOnHost(session, step, argumentRows);
    if (!calls) return onHost();
    const rows: Row[] = [];
    const tried = await calls.tryOnHost(argumentRows.length, onHost);
    if (!tried) for await (const row of calls.make(argumentRows.map((row, at) => [String(at), ...row]))) rows.push(row);
    return tried ?? rows;
  };
  if (step.mode === "source") return spoolResults(dispatcher, step, step.columns, readHostSource(session, step));

  // Ids above the query's own, for the number of an input row and for the number that its results repeat.
  const [asked, answered] = [1, 2].map((at): Column => ({ id: at * 1e9 + step.id, name: "row", type: TYPES.int8 }));
  const slice = await dispatcher.slice(step.inputs[0], [COORDINATOR]);
  const order = "order" in slice.top ? slice.orderBy(slice.select, slice.top.order) : "";
  const number = { sql: duck`row_number() OVER (${order}) - 1`, form: storedForm(TYPES.int8) };
  const rows = spoolInput(
    await spoolInPlace(dispatcher, slice, `asked${step.id}`, withValues(slice.select, [[asked.id, number]])),
  );
  const batches = readArguments(dispatcher, step, rows, asked);

  if (step.mode === "whole") {
    const all: Row[][] = [];
    for await (const batch of batches) all.push(batch);
    return spoolResults(dispatcher, step, step.columns, [await evaluate(all.flat())]);
  }
  async function* numberedResults(): AsyncIterable<readonly Row[]> {
    let first = 0;
    for await (const batch of batches) {
      yield (await evaluate(batch)).map(([index, ...values]) => [String(first + Number(index)), ...values]);
      first += batch.length;
    }
  }
  const results = await spoolResults(dispatcher, step, [answered, ...step.columns], numberedResults());
  const from = duck`${results.select.from} JOIN ${rows.select.from} ON ${columnName(answered.id)} = ${columnName(asked.id)}`;
  return {
    sources: { ...rows.sources, ...results.sources },
    select: withValues({ ...rows.select, from, isJoin: true }, results.select.values),
    mayHaveRows: results.mayHaveRows,
  };
}

async function* readArguments(
  dispatcher: Dispatcher,
  step: HostStep,
  rows: Input,
  number: Column,
): AsyncIterable<Row[]> {
  if (!rows.mayHaveRows(COORDINATOR)) return;
  const file = `arguments${step.id}`;
  const message = encodeTextRow(step.arguments.map(({ id }) => valueOf(rows.select, id)));
  await dispatcher.task(COORDINATOR, {
    inputs: Object.fromEntries(Object.entries(rows.sources).map(([name, source]) => [name, source(COORDINATOR)])),
    sql: duck`${render(rows.select, fieldItems([message]))} ORDER BY ${columnName(number.id)}`,
    columns: [],
    sink: { kind: "bytes", file },
  });
  yield* decodeTextRows(frameRows(dispatcher.context.query.on(COORDINATOR).readFile(file), [message]), BATCH_ROWS);
}

async function spoolResults(
  dispatcher: Dispatcher,
  step: HostStep,
  columns: readonly Column[],
  results: AsyncIterable<readonly Row[]> | Iterable<readonly Row[]>,
): Promise<Input> {
  const [name, forms] = [`answered${step.id}`, storedForms(columns)];
  const sink = { kind: "spool", spool: name, targets: [COORDINATOR], routed: false } as const;
  let count = 0;
  for await (const rows of results) {
    for (let at = 0; at < rows.length; at += BATCH_ROWS) {
      const sql = render(textRowsSql(rows.slice(at, at + BATCH_ROWS), columns));
      await dispatcher.task(COORDINATOR, { sql, columns: engineColumns(forms), sink });
    }
    count += rows.length;
  }
  return spoolInput({ name, forms, rows: count, holders: new Set(count > 0 ? [COORDINATOR] : []) });
}

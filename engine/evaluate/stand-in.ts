// Has the session's own backend run a statement: for what only it may compute, and in place of an evaluator.
import { randomUUID } from "node:crypto";
import type { TaskContext } from "../base/context.ts";
import type { EvaluatorCall } from "../base/evaluator.ts";
import { readBatches, type Batch } from "./argument-file.ts";

/** No message holds more than a batch, or a piece of the results. */
export async function evaluateOnCoordinator(
  context: Pick<TaskContext, "ask">,
  topic: string,
  inputs: readonly (readonly Batch[])[],
  onRows: EvaluatorCall["onRows"],
): Promise<void> {
  const call = randomUUID();
  const counts = inputs.map(({ length }) => length);
  let [number, last] = [0, undefined as Buffer | undefined];
  for await (const batch of readBatches(inputs.flat())) {
    if (last) await context.ask(topic, { ask: "keep", call, number: number++, batch: last });
    last = batch;
  }
  const { pieces = 0, rows } = await context.ask(topic, { ask: "evaluate", call, counts, last });
  for (let piece = 0; piece < pieces; piece++) {
    await onRows((await context.ask(topic, { ask: "fetch", call, piece })).rows!);
  }
  if (rows) await onRows(rows);
}

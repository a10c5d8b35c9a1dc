// Runs the executions of one write, which a client has sent without waiting, as one statement.
import { Readable } from "node:stream";
import { isSpelled, keyText } from "../../base/plan/row-keys.ts";
import type { Scalar } from "../../base/plan/scalar.ts";
import { dataRow, readCells, type Format, type Parameter } from "../../base/wire/rows.ts";
import type { Execution, Session } from "../../context/session.ts";
import { runQuery } from "../../execution/query/run.ts";
import { bigint } from "../../base/plan/build.ts";
import { overRows } from "../../planning/translate/tree/batch.ts";
import { batchShape, type BatchShape } from "./batch-shape.ts";
import type { BoundQuery } from "./bind.ts";
import { parameterConstants } from "./parameters.ts";
import { orElse } from "../../context/host/savepoint.ts";

/**
 * Gives the results of as many of the first executions as could run together. With none, nothing has happened. So it is
 * after an error too: running them apart finds the execution that it belongs to.
 */
export async function executeTogether(
  session: Session,
  bound: BoundQuery,
  sets: readonly (readonly Parameter[])[],
  formats: readonly Format[],
): Promise<Execution[]> {
  const { statement, nodes, catalog } = bound.analysed;
  const shape = batchShape(statement, nodes, catalog);
  if (!shape || sets.length < shape.least) return [];
  return orElse(
    session.host,
    () => attempt(session, bound, shape, sets, formats),
    () => [],
  );
}

async function attempt(
  session: Session,
  bound: BoundQuery,
  shape: BatchShape,
  sets: readonly (readonly Parameter[])[],
  formats: readonly Format[],
): Promise<Execution[]> {
  const { parameterTypes: types, analysed, fields } = bound;
  const constants = await parameterConstants(
    session,
    analysed.catalog.types,
    sets.flatMap(() => types),
    sets.flat(),
  );
  const all = sets.map((_, at) => constants.slice(at * types.length, (at + 1) * types.length));
  const rows = all.slice(0, shape.keys ? untilRepeat(all, shape.keys) : all.length);
  if (rows.length < shape.least) return [];
  const statement = overRows(analysed.statement, types, rows.length, shape.isOrdered);
  const query = await bound.translate(
    statement,
    rows.flatMap((row, at) => [...row, bigint(at)]),
  );
  const returned = rows.map((): Buffer[] => []);
  for await (const messages of (await runQuery(session, query, [...formats, "text"], bound.tag)).rows) {
    for (const cells of readCells(messages)) returned[Number(cells.pop()!.toString())].push(dataRow(cells));
  }
  return returned.map((own) => ({ rows: Readable.from(fields ? own : []), tag: () => bound.tag(own.length) }));
}

/** How many rows come before the first whose key is an earlier one's, or may be. */
function untilRepeat(rows: readonly (readonly Scalar[])[], keys: readonly number[]): number {
  const seen = new Set<string>();
  const at = rows.findIndex((row) => {
    const parts = keys.map((key) => row[key] as Scalar & { kind: "constant" });
    const text = parts.every(({ type }) => isSpelled(type))
      ? keyText(
          parts,
          parts.map(({ value }) => value),
        )
      : "";
    return seen.size === seen.add(text).size;
  });
  return at < 0 ? rows.length : at;
}

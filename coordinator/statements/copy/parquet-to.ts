import { createReadStream } from "node:fs";
import type { WriteSpec } from "../../../engine/foreign/write.ts";
import type { Query, Relation } from "../../base/plan/relation.ts";
import { IdSource } from "../../base/plan/scalar.ts";
import type { Session } from "../../context/session.ts";
import { parquetSelect, spooledPath, type RowSink } from "../../data/foreign/write.ts";
import { runQuery } from "../../execution/query/run.ts";
import { numbered } from "../../planning/translate/build.ts";

/** The coordinator's engine writes one file in its scratch space, which `send` takes. Gives the command's tag. */
export async function copyToParquet(
  session: Session,
  query: Query,
  names: readonly string[],
  send: (content: AsyncIterable<Buffer>) => Promise<void>,
): Promise<string> {
  const ids = new IdSource(query.nextId);
  const ordered = query.order.length > 0 ? numbered(query.root, ids, "row_number", [], query.order) : undefined;
  const values = ordered ? [...query.output, ordered.column] : query.output;
  const write: WriteSpec = {
    topic: "copy",
    select: parquetSelect(
      query.output.map(({ type }) => type),
      names,
    ),
    orderBy: ordered && `written.a${values.length}`,
    isParquet: true,
  };
  const source: RowSink = {
    open: async () => ({
      sink: { kind: "foreign", write },
      deliver: ([result]) => send(createReadStream(spooledPath(write, result))),
    }),
  };
  const foreign = { label: "Copy", runsOn: "coordinator", source } as const;
  const root: Relation = {
    kind: "foreignInsert",
    foreign,
    values,
    hashedBy: [],
    inputs: [ordered?.relation ?? query.root],
  };
  const execution = await runQuery(
    session,
    { root, output: [], order: [], nextId: ids.next },
    [],
    (count) => `COPY ${count}`,
  );
  for await (const rows of execution.rows) void rows;
  return execution.tag();
}

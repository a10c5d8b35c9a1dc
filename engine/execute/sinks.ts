import type { Carried } from "../../proto/codec.ts";
import type { ForeignWrite__Output } from "../../proto/generated/damson/v1/ForeignWrite.ts";
import { duck, varying, type DuckSql } from "../../proto/sql.ts";
import type { Sink, TaskResult } from "../../proto/task.ts";
import { spellFewRows } from "./few-rows.ts";
import { produceFilter } from "./filter-producer.ts";
import { writeForeign, type WriteSpec } from "../foreign/write.ts";
import { runMotion } from "./motion.ts";
import { selectList } from "../base/select-list.ts";
import { writeDeleteSets, writeStripes } from "./stored-sinks.ts";
import type { TaskRun } from "./task-run.ts";

export type SinkResult = Pick<TaskResult, "rowCount"> &
  Partial<Pick<TaskResult, "bytesSent" | "reached" | "rows" | "files">>;

const RESULT_FORMAT = "FORMAT csv, HEADER false, FORCE_QUOTE *, NULLSTR 'N', USE_TMP_FILE false";

/** Runs `select` into the sink. */
export async function runSink(sink: Sink, select: DuckSql, run: TaskRun): Promise<SinkResult> {
  switch (sink.kind) {
    case "spool":
      return runMotion(sink, select, run);
    case "bytes": {
      if (sink.isFew) return spellFewRows(select, run);
      const path = run.outputPath;
      const [[count]] = await run.runMain(duck`COPY (${select}) TO ${varying(path)} (${RESULT_FORMAT})`);
      return { rowCount: Number(count) };
    }
    case "rows": {
      const { columns } = run.task;
      const values = selectList(columns, ({ name }) => duck`CAST(${duck.identifier(name)} AS VARCHAR)`);
      const rows = (await run.runMain(duck`SELECT ${values} FROM (${select})`)) as (string | null)[][];
      return { rowCount: rows.length, rows: columns.length > 0 ? rows : rows.map(() => []) };
    }
    case "filter":
      return produceFilter(sink.channel, select, run);
    case "stripes":
      return writeStripes(sink, select, run);
    case "deleteSets":
      return writeDeleteSets(sink, select, run);
    case "foreign": {
      const spec = sink.write as Carried<WriteSpec, ForeignWrite__Output>;
      return { rowCount: await writeForeign(spec, select, run, (sql) => run.runMain(sql)) };
    }
  }
}

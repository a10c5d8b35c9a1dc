import type { Carried } from "../../proto/codec.ts";
import type { ForeignScan__Output } from "../../proto/generated/damson/v1/ForeignScan.ts";
import { duck, taskSql, type DuckSql } from "../../proto/sql.ts";
import type { EngineColumn, Source, StripeRead } from "../../proto/task.ts";
import { consumeFilter } from "./filter-consumer.ts";
import { scanForeign } from "../foreign/scan.ts";
import type { ScanSpec } from "../foreign/spec.ts";
import { readFramesSql } from "../interconnect/frame.ts";
import { castTo, emptyRelation, selectList } from "../base/select-list.ts";
import { mending, mendingStripes } from "./repair.ts";
import type { TaskRun } from "./task-run.ts";

/** Makes the source ready to be read, and gives the SELECT that reads it. */
export async function bindSource(source: Source, run: TaskRun): Promise<DuckSql> {
  switch (source.kind) {
    case "query":
      return taskSql(source.sql);
    case "filtered":
      return mendingStripes(run, () => consumeFilter(source, run));
    case "deletedRows":
      return mending(source.deleteSets, run, () => run.engine.deleteSets.verified(source.deleteSets));
    case "spool": {
      const frames = run.query.frames(source.spool);
      for (const frame of frames) run.inputRows += frame.rows;
      return readFramesSql(
        frames.map((frame) => frame.path),
        source.columns,
        source.numberedAs,
      );
    }
    case "evaluated": {
      const selects = source.selects.map((select) => run.withInputs(taskSql(select)));
      const { sql, free } = await mendingStripes(run, () => run.evaluate(source.evaluation, selects, run, run.threads));
      run.defer(free);
      return sql;
    }
    case "stripes": {
      await run.instance.stripes.attachAhead(source.stripes, run.signal);
      const selects: DuckSql[] = [];
      for (const stripe of source.stripes) {
        selects.push(await mending([stripe, ...stripe.deleteSets], run, () => bindStripe(stripe, source.columns, run)));
      }
      return selects.length === 0 ? emptyRelation(source.columns) : unionAll(selects);
    }
    case "foreign": {
      const spec = source.scan as Carried<ScanSpec, ForeignScan__Output>;
      const { selects, rows } = await scanForeign(spec, source.columns, run);
      run.inputRows += rows;
      return unionAll(selects);
    }
  }
}

async function bindStripe(stripe: StripeRead, columns: readonly EngineColumn[], run: TaskRun): Promise<DuckSql> {
  run.signal.throwIfAborted();
  const { table, rows, release } = await run.instance.stripes.acquire(stripe.file);
  // DuckDB's checksums are of blocks, and would pass another stripe under this one's name.
  if (rows !== stripe.rows) {
    await release();
    throw run.engine.store.damaged(stripe.file, `It has ${rows} rows, not ${stripe.rows}.`);
  }
  run.defer(async () => {
    await release();
    if (stripe.isLastRead) await run.instance.stripes.detachIfUnused(stripe.file);
  });
  const { part, sample } = stripe;
  run.inputRows += part ? part.to - part.from : stripe.rows;
  const values = selectList(columns, (column, index) => castTo(taskSql(stripe.values[index]), column));
  const { join = duck``, tests } = await run.engine.deleteSets.exclusion(stripe, run);
  const all = part ? [duck`rowid >= ${part.from}`, duck`rowid < ${part.to}`, ...tests] : tests;
  const some = sample ? duck` TABLESAMPLE ${sample.percent} PERCENT (system, ${sample.seed})` : "";
  return duck`SELECT ${values} FROM ${table}${some}${join}${all.length > 0 ? duck` WHERE ${duck.join(all, " AND ")}` : ""}`;
}

/** A balanced tree, since a chain of a thousand would pass DuckDB's limit on nesting. */
function unionAll(selects: readonly DuckSql[]): DuckSql {
  if (selects.length <= 64) return duck.join(selects, "\nUNION ALL ");
  const middle = Math.floor(selects.length / 2);
  return duck`(${unionAll(selects.slice(0, middle))}) UNION ALL (${unionAll(selects.slice(middle))})`;
}

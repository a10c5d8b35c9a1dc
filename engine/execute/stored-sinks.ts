import { NULLS_COUNTED, nullsKey } from "../../proto/side-columns.ts";
import { duck, taskSql, type DuckSql } from "../../proto/sql.ts";
import { GROUP_COLUMN, type EngineColumn, type NodeId, type Sink, type WrittenFile } from "../../proto/task.ts";
import { splitFramesSql, splitValueOf } from "../interconnect/frame.ts";
import { STRIPE_TABLE } from "./attached-stripes.ts";
import { DELETED_ROW } from "./delete-sets.ts";
import { selectList, typedColumn } from "../base/select-list.ts";
import type { SinkResult } from "./sinks.ts";
import type { TaskRun } from "./task-run.ts";
import { addSideColumns } from "./side-columns.ts";

type StripesSink = Extract<Sink, { kind: "stripes" }>;
type DeleteSetsSink = Extract<Sink, { kind: "deleteSets" }>;

/** Small blocks keep a one-row stripe at 45 KB instead of 520, but double the size of a large one. */
const SMALL_STRIPE_ROWS = 10_000;
const SMALL_BLOCK_BYTES = 2 ** 14;
const LARGE_BLOCK_BYTES = 2 ** 18;

/** Pinned, so that a later DuckDB goes on writing files that this one reads. */
const STORAGE_VERSION = "v1.5.0";

const RANGED_TYPE = /^((TINY|SMALL|BIG)INT|INTEGER|DECIMAL\(.*\)|DATE|TIMESTAMP)$/i;

export async function writeStripes(sink: StripesSink, select: DuckSql, run: TaskRun): Promise<SinkResult> {
  const values = selectList(run.task.columns, typedColumn);
  const order = sink.orderBy ? duck` ORDER BY ${taskSql(sink.orderBy)}` : "";
  const files: WrittenFile[] = [];
  if (sink.grouped) {
    // Taken first, so that the temporary table is made on it.
    const { connection } = run;
    // Sorted, so that each group's scan skips the others' row groups.
    await run.runMain(duck`CREATE TEMP TABLE staged AS SELECT * FROM (${select}) ORDER BY ${GROUP_COLUMN}`);
    for (const [group, rows] of await connection.run(
      duck`SELECT ${GROUP_COLUMN}, count(*) FROM temp.staged GROUP BY 1 ORDER BY 1`,
    )) {
      const rowsOfGroup = duck`SELECT ${values} FROM temp.staged WHERE ${GROUP_COLUMN} = ${Number(group)}${order}`;
      const file = await writeStripe(sink, Number(rows), run, (into) => run.run(duck`${into} ${rowsOfGroup}`));
      if (file) files.push({ ...file, group: Number(group) });
    }
  } else {
    const rows = duck`SELECT ${values} FROM (${select})${order}`;
    const file = await writeStripe(sink, likelyRows(sink, run), run, (into) => run.runMain(duck`${into} ${rows}`));
    if (file) files.push(file);
  }
  return publish(files, sink.copyTo, run);
}

/** Rows that were sent here are mostly written, whereas a scan of stripes may keep few of them. */
function likelyRows({ expectedRows }: StripesSink, { task, inputRows }: TaskRun): number {
  const kinds = Object.values(task.inputs).map(({ kind }) => kind);
  if (kinds.includes("foreign")) return Infinity;
  return kinds.every((kind) => kind === "stripes")
    ? (expectedRows ?? inputRows)
    : Math.max(expectedRows ?? 0, inputRows);
}

type Fill = (createTableAs: DuckSql) => Promise<unknown[][]>;
type Draft = Readonly<{ path: string; rows: number; ranges: WrittenFile["ranges"] }>;

/** Writes in scratch space, so that only whole files ever reach the store. Gives nothing for no rows. */
async function writeStripe(
  sink: StripesSink,
  expectedRows: number,
  run: TaskRun,
  fill: Fill,
): Promise<WrittenFile | undefined> {
  const { store } = run.engine;
  const { path, rows, ranges } = await writeDraft(blockSizeFor(expectedRows), run, fill);
  if (rows === 0) return undefined;
  return { ...(await store.adopt(path, store.newFile(sink.filePrefix, "stripe"))), rows, ranges };
}

function blockSizeFor(rows: number): number {
  return rows < SMALL_STRIPE_ROWS ? SMALL_BLOCK_BYTES : LARGE_BLOCK_BYTES;
}

/** If the rows turn out to suit the other block size, they are copied to a second file. */
async function writeDraft(blockSize: number, run: TaskRun, fill: Fill): Promise<Draft> {
  const path = run.scratchPath("stripe");
  const alias = run.instance.database.newAlias();
  const table = duck`${alias}.main.${STRIPE_TABLE}`;
  const options = duck`TYPE duckdb, BLOCK_SIZE ${blockSize}, STORAGE_VERSION '${STORAGE_VERSION}', RECOVERY_MODE no_wal_writes`;
  try {
    await run.run(duck`ATTACH ${duck.literal(path)} AS ${alias} (${options})`);
    const rows = Number((await fill(duck`CREATE TABLE ${table} AS`))[0][0]);
    const draft =
      rows > 0 && blockSizeFor(rows) !== blockSize
        ? await writeDraft(blockSizeFor(rows), run, (into) => run.run(duck`${into} FROM ${table} ORDER BY rowid`))
        : { path, rows, ranges: rows > 0 ? await finishDraft(table, rows, run) : undefined };
    // A write that failed may say so only here.
    await run.run(duck`DETACH ${alias}`);
    return draft;
  } catch (error) {
    await run.instance.database
      .run(duck`DETACH DATABASE IF EXISTS ${alias}`)
      .catch((err) => run.log.debug({ err }, "abandoned a stripe"));
    throw error;
  }
}

async function finishDraft(table: DuckSql, rows: number, run: TaskRun): Promise<WrittenFile["ranges"]> {
  const { columns } = run.task;
  const sides = await addSideColumns({ table, rows, run: (sql) => run.run(sql) }, columns);
  return { ...(await readRanges(table, columns, run)), ...(await countNulls(table, columns, run)), ...sides };
}

async function countNulls(
  table: DuckSql,
  columns: readonly EngineColumn[],
  run: TaskRun,
): Promise<WrittenFile["ranges"]> {
  const counts = columns.map(({ name }) => duck`(count(*) - count(${duck.identifier(name)}))::VARCHAR`);
  const [nulls] = (counts.length > 0 ? await run.run(duck`SELECT ${counts} FROM ${table}`) : []) as string[][];
  const found = columns.map(({ name }, at) => [nullsKey(name), [nulls[at], nulls[at]]] as const);
  return { [NULLS_COUNTED]: ["", ""], ...Object.fromEntries(found.filter(([, [count]]) => count !== "0")) };
}

async function readRanges(
  table: DuckSql,
  columns: readonly EngineColumn[],
  run: TaskRun,
): Promise<WrittenFile["ranges"]> {
  const names = columns.filter(({ type }) => RANGED_TYPE.test(type)).map(({ name }) => name);
  if (names.length === 0) return {};
  const all = duck`COLUMNS([${names.map(duck.literal)}])`;
  const [limits] = (await run.run(duck`SELECT min(${all})::VARCHAR, max(${all})::VARCHAR FROM ${table}`)) as string[][];
  const ranges = names.map((name, index) => [name, [limits[index], limits[names.length + index]]] as const);
  return Object.fromEntries(ranges.filter(([, [minimum]]) => minimum !== null));
}

export async function writeDeleteSets(sink: DeleteSetsSink, select: DuckSql, run: TaskRun): Promise<SinkResult> {
  const { store } = run.engine;
  const id = duck.identifier(run.task.columns[0].name);
  // A join can name a row twice, and a stripe's live rows are counted by subtracting its sets' rows.
  const ids = duck`SELECT DISTINCT ${id} AS ${DELETED_ROW.name}, ${GROUP_COLUMN} FROM (${select})`;
  const written = await run.runMain(
    splitFramesSql(ids, [DELETED_ROW], duck`${GROUP_COLUMN}`, run.scratchPath("frames"), { isCounted: true }),
  );
  const files = await Promise.all(
    written.map(async ([path, rows]) => ({
      ...(await store.adopt(String(path), store.newFile(sink.filePrefix, "deletes"))),
      rows: Number(rows),
      group: splitValueOf(String(path)),
    })),
  );
  return publish(files, sink.copyTo, run);
}

/** Makes the files durable here and on the nodes that hold copies. What a failure leaves is the sweeper's. */
async function publish(files: readonly WrittenFile[], copyTo: readonly NodeId[], run: TaskRun): Promise<SinkResult> {
  const { store, peers, metrics } = run.engine;
  if (files.length > 0) {
    const copies = files.map(({ file, checksum, rows }) => ({ name: file, path: store.pathOf(file), checksum, rows }));
    // A process that stands in for another segment needs only one copy.
    const others = new Map(copyTo.map((node) => run.peer(node)).map((peer) => [peer.lease, peer]));
    others.delete(run.engine.lease);
    await Promise.all([store.sync(), ...[...others.values()].map((peer) => peers.push(peer, run.query, copies))]);
  }
  for (const { bytes } of files) metrics.storedBytes.inc(bytes);
  return { rowCount: files.reduce((sum, file) => sum + file.rows, 0), files };
}

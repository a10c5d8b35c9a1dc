import { readFile } from "node:fs/promises";
import { HASH_COLUMN, PRODUCER_REPORT, type FilterChannel } from "../../proto/anser.ts";
import { duck, varying, type DuckSql } from "../../proto/sql.ts";
import type { SinkResult } from "./sinks.ts";
import type { TaskRun } from "./task-run.ts";
import { buildBloomSql } from "../anser/bloom.ts";
import { failOpenReason } from "../anser/clients.ts";

/** Publishes this node's part of a filter. A worker's failure is reported, and does not fail the query. */
export async function produceFilter(channel: FilterChannel, select: DuckSql, run: TaskRun): Promise<SinkResult> {
  const part = await (channel.wordBits ? bloomPart(select, channel.wordBits, run) : listPart(select, run));
  const failure = await run.engine.anser
    .publish(channel, run.node, part, run.signal)
    .then(() => undefined, failOpenReason);
  run.signal.throwIfAborted();
  run.report(PRODUCER_REPORT, { kind: "producer", bytes: part.length, failure });
  return { rowCount: 0 };
}

/** Each hash is followed by a comma, so parts are merged by putting them end to end. */
async function listPart(select: DuckSql, run: TaskRun): Promise<Buffer> {
  const [[hashes]] = await run.runMain(duck`SELECT string_agg(DISTINCT ${HASH_COLUMN} || ',', '') FROM (${select})`);
  return Buffer.from((hashes as string | null) ?? "");
}

async function bloomPart(select: DuckSql, wordBits: number, run: TaskRun): Promise<Buffer> {
  const path = run.scratchPath("bloom");
  const bloom = buildBloomSql(select, duck`${HASH_COLUMN}`, wordBits);
  const [[count]] = await run.runMain(duck`COPY (${bloom}) TO ${varying(path)} (FORMAT blob)`);
  return Number(count) === 0 ? Buffer.alloc(0) : readFile(path);
}

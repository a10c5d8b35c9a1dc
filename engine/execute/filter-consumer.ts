import type { ConsumerReport, FilterChannel } from "../../proto/anser.ts";
import { duck, taskSql, varying, type DuckSql } from "../../proto/sql.ts";
import type { Source } from "../../proto/task.ts";
import { append } from "../base/small-files.ts";
import type { OperatorProfile } from "./profile.ts";
import type { TaskRun } from "./task-run.ts";
import { hasBitsSql, wordOf, wordsAsText } from "../anser/bloom.ts";
import { failOpenReason } from "../anser/clients.ts";

type FilteredSource = Extract<Source, { kind: "filtered" }>;

/** Below this, finding out whether a filter pays costs as much as applying it. A list is cheaper to apply. */
const LEAST_SAMPLED_ROWS = { bloom: 250_000, list: 5_000_000 };
const SAMPLE_ROWS = 30_000;
const LEAST_REMOVED_FRACTION = 0.05;

/** The source's rows, less some that the filter rules out. Without a filter, all of them. */
export async function consumeFilter(source: FilteredSource, run: TaskRun): Promise<DuckSql> {
  const { channel, label } = source;
  const sql = taskSql(source.sql);
  const started = performance.now();
  const filter = await run.engine.anser.subscribe(channel, run.signal).catch(failOpenReason);
  run.signal.throwIfAborted();
  const report = (found: Partial<ConsumerReport>): void => run.report(label, { kind: "consumer", ...waited, ...found });
  const bytes = typeof filter === "string" ? 0 : filter.length;
  const waited: ConsumerReport = { checked: 0, removed: 0, bytes, waitedMilliseconds: performance.now() - started };
  if (typeof filter === "string") {
    report({ failure: filter });
    return sql;
  }
  const path = run.scratchPath("filter");
  await append(path, channel.wordBits ? wordsAsText(filter) : filter);
  if (await removesLittle(source, path, run)) {
    report({ isDropped: true });
    return sql;
  }
  report({});
  run.onProfile((profile) => report(countRows(profile, hashName(source))));
  return duck`SELECT * EXCLUDE (${hashColumn(source)}) FROM (${hashed(source)}) ${probe(source, path)}`;
}

function hashName({ label }: FilteredSource): string {
  return `${label}_hash`;
}

function hashColumn(source: FilteredSource): DuckSql {
  return duck.identifier(hashName(source));
}

function hashed(source: FilteredSource): DuckSql {
  return duck`SELECT *, ${taskSql(source.hash)} AS ${hashColumn(source)} FROM (${taskSql(source.sql)})`;
}

/** A join, since a predicate would merge into the scan and its removed rows could not be counted. */
function probe(source: FilteredSource, path: string): DuckSql {
  const { wordBits }: FilterChannel = source.channel;
  const hash = hashColumn(source);
  const [index, item] = ["index", "item"].map((part) => duck.identifier(`${hashName(source)}_${part}`));
  const list = duck`SELECT string_split(content, ',')[:-2] AS items FROM read_text(${varying(path)})`;
  const items = duck`SELECT unnest(range(len(items)))::UBIGINT AS ${index}, unnest(items)::UBIGINT AS ${item} FROM (${list})`;
  const condition = wordBits
    ? duck`${wordOf(hash, wordBits)} = ${index} AND ${hasBitsSql(item, hash)}`
    : duck`${hash} = ${item}`;
  return duck`SEMI JOIN (${items}) ON ${condition}`;
}

/** Tries the filter on a sample from all over the input: the first rows of a sorted table would mislead. */
async function removesLittle(source: FilteredSource, path: string, run: TaskRun): Promise<boolean> {
  const rows = source.storedRows ?? 0;
  if (rows < LEAST_SAMPLED_ROWS[source.channel.wordBits ? "bloom" : "list"]) return false;
  const percent = Number(((100 * SAMPLE_ROWS) / rows).toFixed(6));
  const sample = duck`SELECT ${taskSql(source.hash)} AS ${hashColumn(source)}
    FROM (SELECT * FROM (${taskSql(source.sql)}) USING SAMPLE ${percent} PERCENT (system, 1))`;
  const [[checked, passed]] = await run.run(
    run.withInputs(duck`WITH tried AS MATERIALIZED (${sample})
      SELECT (SELECT count(*) FROM tried), (SELECT count(*) FROM tried ${probe(source, path)})`),
  );
  return Number(passed) > Number(checked) * (1 - LEAST_REMOVED_FRACTION);
}

function countRows(operator: OperatorProfile, hash: string): Pick<ConsumerReport, "checked" | "removed"> {
  const isProbe = operator.children.length === 2 && String(operator.details.Conditions).includes(hash);
  const checked = isProbe ? operator.children[0].rows : 0;
  return operator.children
    .map((child) => countRows(child, hash))
    .reduce((sum, below) => ({ checked: sum.checked + below.checked, removed: sum.removed + below.removed }), {
      checked,
      removed: isProbe ? checked - operator.rows : 0,
    });
}

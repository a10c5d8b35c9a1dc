import { duck } from "../../../proto/sql.ts";
import { HASH_COLUMN, MOST_LISTED_ROWS, PRODUCER_REPORT } from "../../../proto/anser.ts";
import type { FailOpenReason, FilterChannel } from "../../../proto/anser.ts";
import type { NodeId, TaskResult } from "../../../proto/task.ts";
import type { Dispatcher, Work } from "../dispatch/dispatcher.ts";
import { sourcesOn, spoolInput, type Spool } from "../dispatch/input.ts";
import { render, valueOf } from "../dispatch/sql/select.ts";
import type { Column } from "../../base/plan/scalar.ts";
import { keyHash } from "../../base/types/index.ts";

const LISTED_HASH_BYTES = 21;
/** With the size rounded up to a power of two, 0.2 to 2% of strangers pass. */
const BITS_PER_KEY = 12;
const LEAST_BITS_PER_KEY = 4;
/** DuckDB's largest bit string. */
const MOST_WORD_BITS = 23;

export type Publication = Readonly<{ bytes: number } & ({ channel: FilterChannel } | { failure: FailOpenReason })>;

/** Has each holder of the build side publish its keys, in a filter sized from the rows that there really are. */
export async function publishFilter(
  dispatcher: Dispatcher,
  build: Spool,
  keys: readonly Column[],
): Promise<Publication> {
  const { query, settings } = dispatcher.context;
  const shape = chooseShape(build.rows, Number(settings.gp_anser_max_info_size));
  if (!shape) return { bytes: 0, failure: "too_large" };
  const channel = await query.openChannel({
    ...shape,
    parts: readersOf(build).length,
    maxChannels: Number(settings.gp_anser_max_channels),
    timeoutMilliseconds: Number(settings.gp_anser_timeout_ms),
  });
  if (typeof channel === "string") return { bytes: 0, failure: channel };
  const { select } = spoolInput(build);
  const sql = render(select, [duck`${keyHash(keys.map(({ id }) => valueOf(select, id)))} AS ${HASH_COLUMN}`]);
  const columns = [{ name: HASH_COLUMN, type: "UBIGINT" }];
  const results = await readSpool(dispatcher, build, { sql, columns, sink: { kind: "filter", channel } });
  const reports = results.map(({ reports }) => reports![PRODUCER_REPORT]).filter((one) => one.kind === "producer");
  const bytes = reports.reduce((sum, report) => sum + report.bytes, 0);
  const failure = reports.find((report) => report.failure)?.failure;
  return failure ? { bytes, failure } : { bytes, channel };
}

/** Undefined when no filter within the limit would be of use. */
export function chooseShape(rows: number, limitBytes: number): Pick<FilterChannel, "wordBits"> | undefined {
  if (rows <= MOST_LISTED_ROWS && rows * LISTED_HASH_BYTES <= limitBytes) return {};
  const wanted = Math.max(1, Math.ceil(Math.log2((rows * BITS_PER_KEY) / 64)));
  const wordBits = Math.min(wanted, MOST_WORD_BITS, Math.floor(Math.log2(limitBytes / 8)));
  return wordBits >= 1 && 64 * 2 ** wordBits >= rows * LEAST_BITS_PER_KEY ? { wordBits } : undefined;
}

/** Runs a statement over each row of the spool once. */
export function readSpool(dispatcher: Dispatcher, spool: Spool, work: Work): Promise<TaskResult[]> {
  const input = spoolInput(spool);
  return Promise.all(
    readersOf(spool).map((node) => dispatcher.task(node, { ...work, inputs: sourcesOn(input, node) })),
  );
}

function readersOf({ holders, isBroadcast }: Spool): NodeId[] {
  return [...holders].slice(0, isBroadcast ? 1 : undefined);
}

// Writes a table's stripes anew for another number of segments, while users go on changing the table.
import { duck } from "../../../proto/sql.ts";
import { quoteIdentifier } from "../../../proto/quote.ts";
import { GROUP_COLUMN, TARGET_COLUMN } from "../../../proto/task.ts";
import type { NodeId, Source, Task, TaskResult, WrittenFile } from "../../../proto/task.ts";
import type { ClusterQuery } from "../../context/cluster.ts";
import {
  engineColumnsOf,
  storedColumns,
  stripesOn,
  stripesSource,
  type ScannedColumn,
} from "../../execution/dispatch/stripes.ts";
import { ROW_ID } from "../../execution/dispatch/buffered-rows.ts";
import { SYSTEM_ATTNUM, type Table } from "../../base/plan/table.ts";
import { TYPES } from "../../base/plan/type.ts";
import type { Stripe } from "../../context/storage.ts";
import { segmentOf, storedForm } from "../../base/types/index.ts";

/** Where a row was. The new stripes keep these columns, by which later deletes find their rows. */
const ORIGIN: readonly ScannedColumn[] = [
  { name: "from_stripe", attnum: SYSTEM_ATTNUM.stripe, type: TYPES.int8 },
  { name: "from_row", attnum: SYSTEM_ATTNUM.row, type: TYPES.int8 },
];
const ORIGIN_NAMES = ORIGIN.map(({ name }) => name);

export type NewStripe = WrittenFile & Readonly<{ segment: NodeId; deleteSets: readonly WrittenFile[] }>;

export type Relocation = Readonly<{ query: ClusterQuery; table: Table; target: number; filePrefix: string }>;

/** Gives at most one stripe for each segment, and the number of rows that changed segment. */
export async function relocate(
  { query, table, target, filePrefix }: Relocation,
  stripes: readonly Stripe[],
): Promise<Readonly<{ written: NewStripe[]; movedRows: number }>> {
  const scanned = [...storedColumns(table), ROW_ID, ...ORIGIN];
  const columns = engineColumnsOf(scanned);
  const targets = Array.from({ length: target }, (_, segment) => segment);
  const senders = [...new Set(stripes.map(({ segment }) => segment!))];
  const counts = await Promise.all(
    senders.map(async (node) => {
      const inputs = { stored: stripesSource(table, scanned, stripesOn(node, stripes), node) };
      const owner = ownerSql(table, node, target);
      const sink = { kind: "spool", spool: "relocated", targets, routed: true } as const;
      await run(query, node, { inputs, sql: `SELECT *, ${owner} AS ${TARGET_COLUMN} FROM stored`, columns, sink });
      const sql = `SELECT count(*) AS moved FROM stored WHERE ${owner} <> ${node}`;
      return run(query, node, { inputs, sql, columns: [{ name: "moved", type: "BIGINT" }], sink: { kind: "rows" } });
    }),
  );
  // The order in which rows were loaded is what makes their minimums and maximums useful.
  const orderBy = [...table.sortOrder.map((attnum) => `a${attnum}`), ...ORIGIN_NAMES].join(", ");
  const written = await Promise.all(
    targets.map(async (segment) => {
      const { files = [] } = await run(query, segment, {
        inputs: { relocated: { kind: "spool", spool: "relocated", columns } },
        sql: "SELECT * FROM relocated",
        columns,
        sink: { kind: "stripes", filePrefix, grouped: false, orderBy, copyTo: [] },
      });
      return files.map((file) => ({ ...file, ranges: ownRanges(file), segment, deleteSets: [] }));
    }),
  );
  return { written: written.flat(), movedRows: counts.reduce((sum, { rows }) => sum + Number(rows![0][0]), 0) };
}

/** Deletes from the new stripes the rows that are in the delete sets of `stripes`, which they were made from. */
export async function carryDeletes(
  { query, filePrefix }: Relocation,
  stripes: readonly Stripe[],
  written: readonly NewStripe[],
): Promise<NewStripe[]> {
  const columns = engineColumnsOf(ORIGIN);
  const targets = written.map(({ segment }) => segment);
  await Promise.all(
    [...new Set(stripes.map(({ segment }) => segment!))].map((node) => {
      const own = stripesOn(node, stripes);
      const inputs = own.map(({ id, deleteSets }): [string, Source] => [
        `of${id}`,
        { kind: "deletedRows", deleteSets },
      ]);
      const selects = own.map(({ id }) => `SELECT ${id}, * FROM of${id}`);
      return run(query, node, {
        inputs: Object.fromEntries(inputs),
        sql: `SELECT * FROM (${selects.join(" UNION ALL ")}) AS deleted (${ORIGIN_NAMES.join(", ")})`,
        columns,
        sink: { kind: "spool", spool: "deleted", targets, routed: false },
      });
    }),
  );
  const position = { name: "position", type: "BIGINT" };
  return Promise.all(
    written.map(async (stripe) => {
      const read = { ...stripe, values: [...ORIGIN_NAMES, "rowid"] };
      const { files = [] } = await run(query, stripe.segment, {
        inputs: {
          stored: { kind: "stripes", columns: [...columns, position], stripes: [read] },
          deleted: { kind: "spool", spool: "deleted", columns },
        },
        sql: `SELECT ${quoteIdentifier(position.name)}, 0::BIGINT AS ${GROUP_COLUMN}
          FROM stored SEMI JOIN deleted USING (${ORIGIN_NAMES.join(", ")})`,
        columns: [position],
        sink: { kind: "deleteSets", filePrefix, copyTo: [] },
      });
      return { ...stripe, deleteSets: [...stripe.deleteSets, ...files] };
    }),
  );
}

/** A random table gives each new segment an even share of every old one's rows, and moves no others. */
function ownerSql({ placement, columns }: Table, node: NodeId, target: number): string {
  if (placement.kind === "hashed") {
    const keys = placement.attnums.map((key) => columns.find(({ attnum }) => attnum === key)!);
    return segmentOf(
      keys.map(({ attnum, type }) => ({ sql: duck`a${attnum}`, form: storedForm(type) })),
      target,
    ).text;
  }
  const drawn = `CAST(hash(concat_ws(' ', ${ORIGIN_NAMES.join(", ")})) % ${target} AS INTEGER)`;
  return node >= target ? drawn : `CASE WHEN ${drawn} >= ${placement.segments} THEN ${drawn} ELSE ${node} END`;
}

function ownRanges({ ranges = {} }: WrittenFile): WrittenFile["ranges"] {
  return Object.fromEntries(Object.entries(ranges).filter(([name]) => !ORIGIN_NAMES.includes(name)));
}

function run(
  query: ClusterQuery,
  node: NodeId,
  task: Pick<Task, "inputs" | "sql" | "columns" | "sink">,
): Promise<TaskResult> {
  return query.on(node).run({ ...task, slice: 0, timeZone: "UTC", profile: false });
}

import { findWrapper } from "../../../engine/foreign/registry.ts";
import { readText } from "../../execution/run/execute.ts";
import { optimize } from "../../planning/optimizer/optimize.ts";
import type { ForeignRows, Relation } from "../../base/plan/relation.ts";
import { builtInFunction, compare, constant, IdSource, type Scalar } from "../../base/plan/scalar.ts";
import { TYPES } from "../../base/plan/type.ts";
import type { Session } from "../../context/session.ts";
import { columnsToAnalyze } from "./permission.ts";
import { saveStatistics } from "../../data/catalog/statistics.ts";
import { sampleStatistics } from "../../execution/statistics/sample.ts";
import { runRestricted } from "../../context/restricted.ts";
import { ownerOf } from "../../data/catalog/names.ts";
import { readTables, type TableEntry } from "../../data/foreign/catalog.ts";
import { openTable } from "../../data/foreign/open-table.ts";
import { planTableScan } from "../../data/foreign/table-scan.ts";
import { setRowCount } from "../../data/catalog/overrides.ts";

const RANDOM: Scalar = {
  kind: "call",
  fn: { ...builtInFunction("random"), volatility: "volatile" },
  type: TYPES.float8,
  args: [],
};

/** Reads the source twice: to count its rows, and to sample them. False unless the table has one of Damson's wrappers. */
export async function analyzeForeignTable(session: Session, oid: number, names: readonly string[]): Promise<boolean> {
  const [entry] = await readTables(session, [oid]);
  if (!entry || !(await findWrapper(entry.wrapper))) return false;
  const wanted = await columnsToAnalyze(session, entry, names);
  // As in PostgreSQL: reading a value can run a domain's check, which is the owner's code.
  if (wanted) await runRestricted(session, await ownerOf(session, oid), () => analyzeColumns(session, entry, wanted));
  return true;
}

async function analyzeColumns(session: Session, entry: TableEntry, wanted: TableEntry["columns"]): Promise<void> {
  const open = await openTable(session, entry, "read");
  const rejects = open.common.rejects && { ...open.common.rejects, logErrors: false };
  const planned = await planTableScan(session, { ...open, common: { ...open.common, rejects } });
  const rows = await countRows(session, planned);
  const fields = open.fields.filter(({ name }) => wanted.some((column) => column.name === name));
  const statistics = await sampleStatistics(session, { rows, columns: fields }, (columns, percent) => {
    const scan: Relation = { kind: "foreignScan", foreign: planned.foreign, rows, columns, inputs: [] };
    const isChosen = compare("<", RANDOM, constant(String(percent / 100), TYPES.float8));
    return percent < 100 ? { kind: "filter", conditions: [isChosen], inputs: [scan] } : scan;
  });
  await saveStatistics(session, entry.oid, { rows, columns: statistics });
  await setRowCount(session, entry.schema, entry.name, rows);
}

async function countRows(session: Session, planned: Readonly<{ foreign: ForeignRows; rows: number }>): Promise<number> {
  const ids = new IdSource();
  const column = ids.column("count", TYPES.int8);
  const root: Relation = {
    kind: "aggregate",
    phase: "single",
    keys: [],
    calls: [{ column, fn: builtInFunction("count"), args: [], distinct: false, order: [] }],
    inputs: [{ kind: "foreignScan", ...planned, columns: [], inputs: [] }],
  };
  const query = { root, output: [column], order: [], nextId: ids.next };
  const [[count]] = await readText(
    session,
    optimize(query, { segments: session.services.cluster.segments, settings: {} }),
  );
  return Number(count);
}

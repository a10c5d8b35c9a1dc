// ANALYZE. The host's own would read the empty shadows.
import type { VacuumRelation } from "libpg-query";
import { pg } from "../../../proto/sql.ts";
import { describeTables } from "../../data/catalog/tables.ts";
import { analyzeForeignTable } from "./foreign-table.ts";
import { command } from "../commands.ts";
import type { Session, StatementHandler } from "../../context/session.ts";
import { columnsToAnalyze } from "./permission.ts";
import { saveStatistics } from "../../data/catalog/statistics.ts";
import { gatherStatistics } from "../../execution/statistics/sample.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";
import { spellRelation } from "../../data/catalog/names.ts";

export const analyzeHandler: StatementHandler = async (session, { ast }) => {
  if (!("VacuumStmt" in ast) || ast.VacuumStmt.is_vacuumcmd) return undefined;
  const targets = (ast.VacuumStmt.rels ?? []).flatMap((node) =>
    "VacuumRelation" in node ? [node.VacuumRelation] : [],
  );
  return command(async () => {
    for (const target of targets) await analyzeNamed(session, target);
    if (targets.length === 0) await analyzeAll(session);
    return "ANALYZE";
  });
};

async function analyzeNamed(session: Session, { relation, va_cols: list = [] }: VacuumRelation): Promise<void> {
  const name = spellRelation(relation!);
  const columns = list.flatMap((node) => ("String" in node ? [node.String.sval ?? ""] : []));
  const { rows } = await session.host.query(pg`SELECT $1::pg_catalog.regclass::pg_catalog.oid`, [name]);
  if (await analyzeTable(session, Number(rows[0][0]), columns)) return;
  if (await analyzeForeignTable(session, Number(rows[0][0]), columns)) return;
  await session.host.query(pg`ANALYZE ${name}${columns.length > 0 ? pg` (${columns.map(pg.identifier)})` : ""}`);
}

/** Partitions are covered by their root. Other sessions' temporary tables are out of reach. */
async function analyzeAll(session: Session): Promise<void> {
  const tables = await manifestOf(session).tables.roots();
  for (const oid of tables) await analyzeTable(session, oid, []);
}

/** False if the table is not distributed. */
async function analyzeTable(session: Session, oid: number, names: readonly string[]): Promise<boolean> {
  const table = (await describeTables(session, [oid])).get(oid);
  if (!table) return false;
  const columns = await columnsToAnalyze(session, table, names);
  if (!columns) return true;
  await saveStatistics(session, oid, {
    rows: table.rows,
    columns: await gatherStatistics(session, table, columns),
  });
  return true;
}

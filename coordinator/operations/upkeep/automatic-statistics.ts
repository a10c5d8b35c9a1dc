// Statistics without ANALYZE, saved in the background after a load.
import { pg } from "../../../proto/sql.ts";
import { describeTables } from "../../data/catalog/tables.ts";
import type { Table } from "../../base/plan/table.ts";
import type { Services, Session } from "../../context/session.ts";
import { cachedStatistics, holdGrantsBack, saveStatistics } from "../../data/catalog/statistics.ts";
import { gatherStatistics } from "../../execution/statistics/sample.ts";
import { hasChanged, isWanted } from "../../execution/statistics/fresh.ts";

/** The factor by which a table must have grown or shrunk. */
const STALE = 1.2;
/** A load often comes as several statements. */
const QUIET_MILLISECONDS = 2_000;

export class AutomaticStatistics {
  readonly #timers = new Map<string, NodeJS.Timeout>();
  /** One table at a time, so that users' queries keep most of the cluster. */
  #queue = Promise.resolve();

  /** Tells that the session's transaction has added or deleted rows of a table. */
  async noteWrite(session: Session, table: Table): Promise<void> {
    const { oid, schema } = table;
    if (schema.startsWith("pg_temp") || !(await isWanted(session, table))) return;
    const { services, database } = session;
    const key = `${oid} ${database}`;
    session.onTransactionEnd((outcome) => {
      if (outcome !== "committed") return;
      clearTimeout(this.#timers.get(key));
      const start = (): void => {
        this.#timers.delete(key);
        this.#queue = this.#queue.then(() => analyzeIfStale(services, database, oid));
      };
      this.#timers.set(key, setTimeout(start, QUIET_MILLISECONDS).unref());
    });
  }
}

async function analyzeIfStale(services: Services, database: string, oid: number): Promise<void> {
  const work = async (session: Session): Promise<void> => {
    // Rather than queue for a lock, and make users queue behind it, leave the table to the next write or query.
    await session.host.query(pg`SET LOCAL lock_timeout = '100ms'`);
    const table = (await describeTables(session, [oid])).get(oid);
    const known = cachedStatistics(session, oid);
    if (!table || !known || !hasChanged(known.saved.rows, table.rows, STALE)) return;
    const columns = known.unsaved?.rows === table.rows ? known.unsaved.columns : await gatherStatistics(session, table);
    await holdGrantsBack(session);
    await saveStatistics(session, oid, { rows: table.rows, columns });
  };
  await services.withSession(database, work).catch((error: unknown) => {
    services.log.debug({ err: error, database, oid }, "automatic ANALYZE gave up");
  });
}

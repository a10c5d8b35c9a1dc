import type { EvaluatorLogin } from "../../../proto/evaluation.ts";
import { pg } from "../../../proto/sql.ts";
import type { WithStatement } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";

export type SessionState = Readonly<{ login: EvaluatorLogin; hasChangedRelations: boolean; hasChangedOthers: boolean }>;

/**
 * A standby replays only whole records that have been flushed, and a commit need not have been. So if any WAL is
 * unflushed, an empty message flushes it and gives a position that a standby will reach.
 */
const TRANSACTION_STATE = pg`
  SELECT CASE WHEN flushed = pg_current_wal_insert_lsn() THEN flushed ELSE pg_logical_emit_message(false, 'damson', '', true) END,
    CASE WHEN pg_current_xact_id_if_assigned() IS NOT NULL THEN (
      SELECT string_agg(mode, ' ') FROM pg_lock_status()
      WHERE pid = pg_backend_pid() AND relation = 'pg_damson.changed_definitions'::regclass) END
  FROM pg_current_wal_flush_lsn() flushed`;

/** What an evaluator needs to compute as the session would now. */
export async function readSessionState(session: WithHost & Pick<WithStatement, "settings">): Promise<SessionState> {
  const [{ rows }, [[position, locks]], { evaluators }] = await Promise.all([
    session.host.query(pg`SELECT pg_damson.login_parameters()`),
    session.host.trusted(TRANSACTION_STATE),
    session.settings(),
  ]);
  const parameters = JSON.parse(rows[0][0]!) as Record<string, string>;
  return {
    login: { parameters, position: position!, isPatient: evaluators === "always" },
    hasChangedRelations: locks !== null,
    hasChangedOthers: locks?.includes("RowShareLock") ?? false,
  };
}

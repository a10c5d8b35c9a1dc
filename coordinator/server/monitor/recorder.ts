// What is kept of finished statements: metrics and the query history.
import { Counter, Histogram, type Registry } from "prom-client";
import { SQLSTATE, type SqlError } from "../../../proto/errors.ts";
import { readOptions } from "../../statements/explain/options.ts";
import { report } from "../../statements/explain/report.ts";
import type { Plan } from "../../base/plan/physical.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import type { LiveSession } from "../session/live-session.ts";
import type { SessionObserver } from "../session/sessions.ts";
import type { History } from "./history.ts";
import { maskMessage, maskStatement, speaksOfSecret } from "./secrets.ts";
import { MOST_CHARACTERS, SessionLog } from "./session-log.ts";
import { isAlwaysKept } from "./statement-class.ts";
import type { StatementStatistics } from "./statement-statistics.ts";
import { TableStatistics } from "./table-statistics.ts";

const SLOW_MILLISECONDS = 1_000;

/** Puts what clients do into the metrics, the log, the history and the statements' statistics. */
export class Recorder implements SessionObserver {
  readonly tables = new TableStatistics();
  readonly history: History;
  readonly statistics: StatementStatistics;
  readonly #logs = new WeakMap<LiveSession, SessionLog>();
  readonly #queries: Counter<"outcome">;
  readonly #duration: Histogram;

  constructor(metrics: Registry, history: History, statistics: StatementStatistics) {
    this.statistics = statistics;
    this.history = history;
    this.#queries = new Counter({
      name: "damson_queries_total",
      help: "Statements that clients have run, by outcome: success, error or canceled.",
      labelNames: ["outcome"],
      registers: [metrics],
    });
    for (const outcome of ["success", "error", "canceled"]) this.#queries.inc({ outcome }, 0);
    this.#duration = new Histogram({
      name: "damson_query_duration_seconds",
      help: "Time from a statement's arrival to its end.",
      buckets: [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800],
      registers: [metrics],
    });
  }

  async loggedIn(session: LiveSession, method: string): Promise<void> {
    this.#logs.set(session, await SessionLog.open(session, method));
  }

  starting(session: LiveSession, statement: Statement): Promise<void> {
    return this.#logs.get(session)!.starting(statement);
  }

  left(session: LiveSession): void {
    this.#logs.get(session)?.left();
  }

  ended(session: LiveSession, error?: SqlError): void {
    const { current: activity, user, database, services } = session;
    const log = this.#logs.get(session);
    if (error?.code === SQLSTATE.internalError) activity.log.error({ err: error.cause ?? error }, "internal error");
    if (log) this.tables.add(log.databaseOid, activity.tableWork);
    if (!log || (!activity.isQuery && !error)) return;
    const outcome = !error ? "success" : error.code.startsWith("57") ? "canceled" : "error";
    const milliseconds = rounded(activity.milliseconds);
    this.#queries.inc({ outcome });
    this.#duration.observe(milliseconds / 1_000);
    // Statements' texts and errors' messages can hold users' data, so they are logged only where a setting asks.
    const level = milliseconds >= SLOW_MILLISECONDS || (error && activity.plan) ? "info" : "debug";
    if (services.log.isLevelEnabled(level)) {
      activity.log[level]({ user, database, outcome, code: error?.code, milliseconds }, "statement ended");
    }
    const text = activity.text.slice(0, MOST_CHARACTERS);
    const isSecret = speaksOfSecret(text);
    const message = error && (isSecret ? maskMessage(error.message) : error.message);
    log.ended(milliseconds, error, message);
    const { statement, tag = "", plan, tablesRead, tablesWritten } = activity;
    if (statement && !error) {
      const rows = Number(/ (\d+)$/.exec(tag)?.[1] ?? 0);
      this.statistics.add(log.roleOid, log.databaseOid, statement, activity.milliseconds, rows);
    }
    if (!error && !plan && tablesRead.size + tablesWritten.size === 0 && !isAlwaysKept(statement!)) return;
    this.history.add({
      query_id: activity.queryId,
      pid: session.id,
      usename: user,
      usesysid: log.roleOid,
      datname: database,
      client_addr: session.client?.address,
      query_start: activity.startedAt.toISOString(),
      duration_ms: milliseconds,
      queued_ms: rounded(activity.queuedMilliseconds),
      motion_bytes: activity.motionBytes,
      spill_bytes: activity.spillBytes,
      sqlstate: error?.code ?? null,
      error: message ?? null,
      query: maskStatement(text),
      plan: plan && !isSecret ? planText(plan) : null,
      tables_read: [...tablesRead].sort(),
      tables_written: [...tablesWritten].sort(),
    });
    activity.plan = undefined;
  }
}

function rounded(milliseconds: number): number {
  return Math.round(milliseconds * 10) / 10;
}

/** A cached plan is described once. Each execution has a copy of it, with the same operators. */
const planTexts = new WeakMap<Plan["root"], string>();

function planText(plan: Plan): string {
  const text =
    planTexts.get(plan.root) ??
    report({ plan, optimizer: "", planningMilliseconds: 0 }, readOptions([])).slice(0, -1).join("\n");
  planTexts.set(plan.root, text);
  return text;
}

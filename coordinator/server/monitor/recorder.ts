// What is kept of finished statements: metrics and the query history.
import { Counter, Histogram, type Registry } from "prom-client";
import { SQLSTATE, type SqlError } from "../../../proto/errors.ts";
import { readOptions } from "../../statements/explain/options.ts";
import { report } from "../../statements/explain/report.ts";
import type { Plan } from "../../base/plan/physical.ts";
import type { LiveSession } from "../session/live-session.ts";
import type { History } from "./history.ts";

const SLOW_MILLISECONDS = 1_000;

/** Puts each statement that ends into the metrics and the log, and into the history if it had a distributed plan. */
export class Recorder {
  readonly #history: History;
  readonly #queries: Counter<"outcome">;
  readonly #duration: Histogram;

  constructor(metrics: Registry, history: History) {
    this.#history = history;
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

  record({ current: activity, client, id, user, database, services }: LiveSession, error?: SqlError): void {
    if (error?.code === SQLSTATE.internalError) activity.log.error({ err: error.cause ?? error }, "internal error");
    if (!client || (!activity.isQuery && !error)) return;
    const outcome = !error ? "success" : error.code.startsWith("57") ? "canceled" : "error";
    const milliseconds = rounded(activity.milliseconds);
    this.#queries.inc({ outcome });
    this.#duration.observe(milliseconds / 1_000);
    // Statements' texts and errors' messages can hold users' data, so they are not logged.
    const level = milliseconds >= SLOW_MILLISECONDS || (error && activity.plan) ? "info" : "debug";
    if (services.log.isLevelEnabled(level)) {
      activity.log[level]({ user, database, outcome, code: error?.code, milliseconds }, "statement ended");
    }
    if (!activity.plan) return;
    this.#history.add({
      query_id: activity.queryId,
      pid: id,
      usename: user,
      datname: database,
      query_start: activity.startedAt.toISOString(),
      duration_ms: milliseconds,
      queued_ms: rounded(activity.queuedMilliseconds),
      motion_bytes: activity.motionBytes,
      spill_bytes: activity.spillBytes,
      sqlstate: error?.code ?? null,
      error: error?.message ?? null,
      query: activity.text,
      plan: planText(activity.plan),
    });
    activity.plan = undefined;
  }
}

function rounded(milliseconds: number): number {
  return Math.round(milliseconds * 10) / 10;
}

/** A cached plan is described once. */
const planTexts = new WeakMap<Plan, string>();

function planText(plan: Plan): string {
  const text =
    planTexts.get(plan) ??
    report({ plan, optimizer: "", planningMilliseconds: 0 }, readOptions([])).slice(0, -1).join("\n");
  planTexts.set(plan, text);
  return text;
}

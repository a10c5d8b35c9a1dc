// EXPLAIN of statements that the optimizer plans.
import { unsupported } from "../../../proto/errors.ts";
import { readTableFromQuery } from "../ddl/create-table-as.ts";
import { isQueryOrWrite } from "../../base/syntax/tree.ts";
import { executePlan } from "../../execution/run/execute.ts";
import type { Field } from "../../base/wire/rows.ts";
import type { Plan } from "../../base/plan/physical.ts";
import { TYPES } from "../../base/plan/type.ts";
import { bindQuery } from "../query/bind.ts";
import { rowsStatement, textField } from "../commands.ts";
import { textAfter } from "../../base/syntax/inner-statement.ts";
import type { Session, StatementHandler } from "../../context/session.ts";
import { splitExplain } from "./inner-statement.ts";
import { readOptions } from "./options.ts";
import { planInSession } from "../../planning/planner/planning.ts";
import { report, type Explained } from "./report.ts";
import { OPTIMIZER_VERSION } from "./version.ts";
import { withFreshStatistics } from "../../execution/statistics/fresh.ts";

/** A statement that touches no distributed table is left to the host's own EXPLAIN. */
export const explainHandler: StatementHandler = async (session, statement, parameterTypes) => {
  if (!("ExplainStmt" in statement.ast)) return undefined;
  const explain = statement.ast.ExplainStmt;
  const { inner } = splitExplain(statement, explain);
  const created = readTableFromQuery(inner);
  const isRefresh = "RefreshMatViewStmt" in inner.ast;
  if (isRefresh || (created && readOptions(explain.options).analyze)) {
    throw unsupported(
      isRefresh ? "EXPLAIN REFRESH MATERIALIZED VIEW" : "EXPLAIN ANALYZE of a statement that creates a table",
      {
        hint: "Explain its query by itself.",
      },
    );
  }
  const isQuery = isQueryOrWrite(inner);
  const sql =
    created?.query ?? ("DeclareCursorStmt" in inner.ast ? textAfter(inner, "for") : isQuery && inner.hostText);
  const bound = sql && (await bindQuery(session, sql, parameterTypes));
  if (!bound) return undefined;

  const options = readOptions(explain.options);
  const field: Field = { ...textField("QUERY PLAN"), ...(options.format === "json" && { typeOid: TYPES.json.oid }) };
  return {
    parameterTypes: bound.parameterTypes,
    fields: [field],
    execute: (parameters, formats) =>
      rowsStatement([field], async () => {
        const started = performance.now();
        const query = await bound.instantiate(parameters, { willRun: options.analyze });
        const plan = await planInSession(session, await withFreshStatistics(session, query));
        const planningMilliseconds = performance.now() - started;
        const run = options.analyze ? await measure(session, plan) : undefined;
        const lines = report(
          { plan: run?.plan ?? plan, optimizer: OPTIMIZER_VERSION, planningMilliseconds, run },
          options,
        );
        return { rows: lines.map((line) => [line]), tag: "EXPLAIN" };
      }).execute([], formats),
  };
};

async function measure(session: Session, plan: Plan): Promise<Explained["run"] & Pick<Explained, "plan">> {
  const started = performance.now();
  const running = await executePlan(session, plan, { formats: [], profile: true });
  for await (const discarded of running.rows) void discarded;
  return { milliseconds: performance.now() - started, measurements: running.measurements(), plan: running.plan() };
}

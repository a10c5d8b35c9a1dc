import { scanSync, type DefElem } from "libpg-query";
import { unsupported } from "../../proto/errors.ts";
import { executePlan } from "../dispatch/execute.ts";
import type { Field } from "../host/host.ts";
import type { Plan } from "../plan/physical.ts";
import { TYPES } from "../plan/type.ts";
import { bindQuery } from "../query/bind.ts";
import { rowsStatement, textField } from "../session/commands.ts";
import type { Session, StatementHandler } from "../session/session.ts";
import { optionsOf, readOptions } from "./options.ts";
import { planInSession } from "./planning.ts";
import { report, type Explained } from "./report.ts";
import { OPTIMIZER_VERSION } from "./version.ts";

const QUERIES = ["SelectStmt", "InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt"];

/** A statement that touches no distributed table is left to the host's own EXPLAIN. */
export const explainHandler: StatementHandler = async (session, { ast, hostText }, parameterTypes) => {
  if (!("ExplainStmt" in ast) || !ast.ExplainStmt.query) return undefined;
  const { query } = ast.ExplainStmt;
  const written = optionsOf(ast.ExplainStmt.options);
  const createsTable = "CreateTableAsStmt" in query || ("SelectStmt" in query && query.SelectStmt.intoClause);
  if (createsTable || "RefreshMatViewStmt" in query) {
    throw unsupported("EXPLAIN of a statement that creates or refreshes a table", {
      hint: "Explain its query by itself.",
    });
  }
  const isCursor = "DeclareCursorStmt" in query;
  if (!isCursor && !QUERIES.some((kind) => kind in query)) return undefined;
  const bound = await bindQuery(session, innerText(hostText, written, isCursor), parameterTypes);
  if (!bound) return undefined;

  const options = readOptions(written);
  const field: Field = { ...textField("QUERY PLAN"), ...(options.format === "json" && { typeOid: TYPES.json.oid }) };
  return {
    parameterTypes: bound.parameterTypes,
    fields: [field],
    execute: (parameters, formats) =>
      rowsStatement([field], async () => {
        const started = performance.now();
        const plan = await planInSession(session, await bound.instantiate(parameters));
        const planningMilliseconds = performance.now() - started;
        const run = options.analyze ? await measure(session, plan) : undefined;
        const lines = report({ plan, optimizer: OPTIMIZER_VERSION, planningMilliseconds, run }, options);
        return { rows: lines.map((line) => [line]), tag: "EXPLAIN" };
      }).execute([], formats),
  };
};

/** The query alone, with blanks before it so that the positions of errors hold. */
function innerText(text: string, options: readonly DefElem[], isCursor: boolean): string {
  const tokens = scanSync(text).tokens.filter((token) => !/^(--|\/\*)/.test(token.text));
  const words = tokens.map((token) => token.text.toUpperCase());
  let first = options.length > 0 && words[1] === "(" ? words.indexOf(")") + 1 : options.length + 1;
  if (isCursor) first = words.indexOf("FOR", first) + 1;
  const prefix = Buffer.from(text).toString("utf8", 0, tokens[first].start);
  return " ".repeat([...prefix].length) + text.slice(prefix.length);
}

async function measure(session: Session, plan: Plan): Promise<Explained["run"]> {
  const started = performance.now();
  const running = await executePlan(session, plan, { formats: [], profile: true });
  for await (const discarded of running.rows) void discarded;
  return { milliseconds: performance.now() - started, measurements: running.measurements() };
}

import { randomUUID } from "node:crypto";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { quoteIdentifier } from "../../../proto/quote.ts";
import type { Row } from "../../base/wire/rows.ts";
import type { CommonOperator } from "../../base/plan/relation.ts";
import type { Session } from "../../context/session.ts";
import { canonicalSql, fromTextSql } from "../../base/host-sql/scalar-sql.ts";

type HostStep = Extract<CommonOperator, { kind: "host" }>;

/** One step's arguments travel as one message, and both ends hold all of it in memory. */
const MAX_ARGUMENT_CHARACTERS = 256 * 1024 * 1024;
const FETCHED_ROWS = 10_000;

/** Runs a `source` as the session's role. Values are canonical text. */
export async function* readHostSource({ host }: Session, step: HostStep): AsyncIterable<readonly Row[]> {
  const cursor = quoteIdentifier(`damson ${randomUUID()}`);
  const fetch = async (): Promise<readonly Row[]> => (await host.query(`FETCH ${FETCHED_ROWS} FROM ${cursor}`)).rows;
  let [, rows] = await Promise.all([
    host.query(`DECLARE ${cursor} NO SCROLL CURSOR FOR WITH ${resultSql(step)}`),
    fetch(),
  ]);
  for (; rows.length === FETCHED_ROWS; rows = await fetch()) yield rows;
  // A failure aborts the transaction, which closes the cursor too.
  await host.query(`CLOSE ${cursor}`);
  yield rows;
}

/** Runs any other `host` operator. For `perRow` and `lateral`, each result starts with the index of its argument row. */
export async function evaluateOnHost(
  session: Session,
  step: HostStep,
  argumentRows: readonly Row[],
): Promise<readonly Row[]> {
  refuseTooMuch(step, argumentRows);
  const parameters = [argumentRows.length - 1, ...step.arguments.map((_, at) => argumentRows.map((row) => row[at]))];
  return (await session.host.query(`WITH given AS (${argumentsSql(step)}), ${resultSql(step)}`, parameters)).rows;
}

function resultSql({ mode, columns, sql }: HostStep): string {
  const names = columns.map((_, at) => `r${at}`);
  const index = mode === "perRow" || mode === "lateral" ? ["n"] : [];
  const results = [...index, ...columns.map(({ type }, at) => canonicalSql(names[at], type))];
  const heading = results.length > 0 ? ` (${[...index, ...names].join(", ")})` : "";
  return `result${heading} AS (${sql}) SELECT ${results.join(", ")} FROM result`;
}

function argumentsSql({ arguments: args }: HostStep): string {
  const names = args.map((_, at) => `a${at}`);
  const values = args.map(({ type }, at) => fromTextSql(names[at], type));
  const lists = args.map((_, at) => `pg_catalog.unnest($${at + 2}::pg_catalog.text[])`);
  const from = ["pg_catalog.generate_series(0, $1::pg_catalog.int4)", ...lists].join(", ");
  return `SELECT ${["n", ...values].join(", ")} FROM ROWS FROM (${from}) texts (${["n", ...names].join(", ")})`;
}

function refuseTooMuch({ reason }: HostStep, rows: readonly Row[]): void {
  let characters = 0;
  for (const row of rows) for (const value of row) characters += (value?.length ?? 0) + 4;
  if (characters <= MAX_ARGUMENT_CHARACTERS) return;
  throw new SqlError(
    SQLSTATE.programLimitExceeded,
    "a step on the coordinator needs more than 256 MB of rows at once",
    {
      detail: `The segments cannot compute this: ${reason}.`,
      hint: "Filter or aggregate the rows first.",
    },
  );
}

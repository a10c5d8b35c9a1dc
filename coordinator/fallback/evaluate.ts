import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import type { Row } from "../host/host.ts";
import type { CommonOperator } from "../plan/relation.ts";
import type { Session } from "../session/session.ts";
import { canonicalSql, castSql, columnName, isAnonymousRow } from "./scalar-sql.ts";

type HostStep = Extract<CommonOperator, { kind: "host" }>;

/** One step's arguments travel as one message, and both ends hold all of it in memory. */
const MAX_ARGUMENT_CHARACTERS = 256 * 1024 * 1024;

/**
 * Runs a `host` operator as the session's role. Values are canonical text. For `perRow` and `lateral`, each result starts
 * with the index of its argument row.
 */
export async function evaluateOnHost(session: Session, step: HostStep, argumentRows: readonly Row[]): Promise<Row[]> {
  refuseTooMuch(step, argumentRows);
  const names = step.columns.map((_, at) => `r${at}`);
  const index = step.mode === "perRow" || step.mode === "lateral" ? ["n"] : [];
  const results = [...index, ...step.columns.map(({ type }, at) => canonicalSql(names[at], type))];
  const result = `result${results.length > 0 ? ` (${[...index, ...names].join(", ")})` : ""} AS (${step.sql})`;
  const select = `SELECT ${results.join(", ")} FROM result`;
  if (step.mode === "source") return [...(await session.host.query(`WITH ${result} ${select}`)).rows];
  const parameters = [argumentRows.length - 1, ...step.arguments.map((_, at) => argumentRows.map((row) => row[at]))];
  return [...(await session.host.query(`WITH input AS (${inputSql(step)}), ${result} ${select}`, parameters)).rows];
}

function inputSql({ arguments: args }: HostStep): string {
  const names = args.map(columnName);
  const values = args.map(({ type }, at) =>
    isAnonymousRow(type) ? names[at] : `${castSql(names[at], type)} AS ${names[at]}`,
  );
  const lists = args.map((_, at) => `pg_catalog.unnest($${at + 2}::pg_catalog.text[])`);
  const from = ["pg_catalog.generate_series(0, $1::pg_catalog.int4)", ...lists].join(", ");
  return `SELECT ${["n", ...values].join(", ")} FROM ROWS FROM (${from}) given (${["n", ...names].join(", ")})`;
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

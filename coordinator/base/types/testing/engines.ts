// DuckDB as a segment opens it, beside the PostgreSQL whose answers it must give.
import { tmpdir } from "node:os";
import { afterAll, beforeAll } from "vitest";
import { rows } from "../../../../e2e/testing/client.ts";
import { useOracle } from "../../../../e2e/testing/database.ts";
import { Database, type DatabaseConnection } from "../../../../engine/execute/database.ts";
import { SqlError } from "../../../../proto/errors.ts";
import { duck, taskSql } from "../../../../proto/sql.ts";
import { quoteEngineLiteral, quoteHostLiteral } from "../../../../proto/quote.ts";
import type { PgType } from "../../plan/type.ts";
import { engineType, fromCanonicalText, storedForm, type Settings, type Value } from "../index.ts";
import { FIT_SETTING } from "../numeric/forms.ts";
import { MOOD, spell } from "./sample-types.ts";

export type Text = string | null;
/** A value's text, or a SQLSTATE after `ERROR `. */
export type Outcome = Text;
/** A value that segments say they cannot handle, which is never wrong. */
export const REFUSED = "REFUSED";

const SETUP = `
  CREATE TYPE mood AS ENUM (${MOOD.labels!.map(quoteHostLiteral).join(", ")});
  CREATE FUNCTION outcome(query text, operands text[]) RETURNS text LANGUAGE plpgsql AS $$
  DECLARE result text;
  BEGIN
    EXECUTE query INTO result USING operands;
    RETURN result;
  EXCEPTION WHEN OTHERS THEN
    IF SQLSTATE LIKE '42%' THEN RAISE; END IF;
    RETURN 'ERROR ' || SQLSTATE;
  END $$;
  CREATE FUNCTION printed(anyelement) RETURNS text LANGUAGE sql
    AS $$ SELECT CASE WHEN num_nulls($1) = 0 THEN format('%s', $1) END $$`;

export const hostLiteral = (text: Text, type: PgType) =>
  `${text === null ? "NULL" : quoteHostLiteral(text)}::${spell(type)}`;

export function useEngines() {
  const oracle = useOracle();
  let database: Database;
  let connection: DatabaseConnection;
  beforeAll(async () => {
    const limits = { threads: 1, memoryLimit: 2 ** 30, spillLimit: 0, spillDirectory: tmpdir() };
    database = await Database.open({ where: "the test", directories: [tmpdir()], ...limits });
    connection = await database.connect();
    await oracle.client.query(SETUP);
  });
  afterAll(() => {
    connection?.close();
    database?.close();
  });

  const postgres = (sql: string, values?: unknown[]) => rows(oracle.client, sql, values);
  const duckdb = (sql: string) => connection.run(taskSql(sql)) as Promise<Text[][]>;

  return {
    postgres,
    duckdb,
    client: () => oracle.client,

    async useSettings(settings: Settings) {
      const assignments = Object.entries(settings).flatMap(([name, value]) =>
        name === FIT_SETTING ? [] : [`SET ${name} = ${quoteHostLiteral(value)}`],
      );
      await postgres(["RESET ALL", ...assignments].join("; "));
    },

    /** Evaluates an expression over `$1[1]`, `$1[2]` and so on for each row of operands. */
    async expected(expression: string, operands: readonly (readonly Text[])[]): Promise<Outcome[]> {
      const results = await postgres(
        `SELECT outcome($1, ARRAY(SELECT json_array_elements_text(item)))
         FROM json_array_elements($2) WITH ORDINALITY AS items (item, at) ORDER BY at`,
        [`SELECT printed(${expression})`, JSON.stringify(operands)],
      );
      return results.map(([result]) => result);
    },

    /** Stores rows of canonical text in `operands`, numbered by `id`, and gives its columns. */
    async store(types: readonly PgType[], values: readonly (readonly Text[])[]): Promise<Value[]> {
      const literal = (text: Text) => (text === null ? "NULL::VARCHAR" : quoteEngineLiteral(text));
      const source = values.map((row, id) => `(${[id, ...row.map(literal)].join(", ")})`).join(", ");
      const names = types.map((_, index) => `c${index}`);
      const columns = types.map(
        (type, index) =>
          `${fromCanonicalText(duck`c${index}`, type).sql.text}::${engineType(storedForm(type))} AS ${names[index]}`,
      );
      await duckdb(`CREATE OR REPLACE TABLE operands AS
        SELECT ${["id", ...columns].join(", ")} FROM (VALUES ${source}) AS source (${["id", ...names].join(", ")})`);
      return types.map((type, index) => ({ sql: duck`c${index}`, form: storedForm(type) }));
    },

    /** The first column of a query's rows, or its error. */
    async outcomes(sql: string): Promise<Outcome[] | { error: string }> {
      try {
        return (await duckdb(sql)).map(([result]) => result);
      } catch (error) {
        if (!(error instanceof SqlError)) throw error;
        if (error.code === "0A000" && error.message.includes("distributed tables")) return { error: REFUSED };
        return { error: `ERROR ${error.code}${error.code === "XX000" ? ` ${error.message}` : ""}` };
      }
    },
  };
}

export type Engines = ReturnType<typeof useEngines>;

/** Whether two numbers differ by no more than `tolerance` of their size. */
export function areClose(a: Outcome, b: Outcome, tolerance: number): boolean {
  return a !== null && b !== null && Math.abs(Number(a) - Number(b)) <= tolerance * Math.abs(Number(a));
}

/**
 * Runs a script on Damson and on PostgreSQL. Rows, column names, types, command tags and SQLSTATEs must agree; row
 * order counts under a top-level ORDER BY. PostgreSQL does not get `DISTRIBUTED` clauses. Comments before a statement:
 *
 *   -- damson only     it runs on Damson alone, and must succeed
 *   -- postgres only   the same for PostgreSQL
 *   -- refused         Damson must answer 0A000, and PostgreSQL does not get it
 *   -- fails           it is meant to name something unknown or to be malformed, which otherwise counts as a typo
 *
 * A script with the line `-- compare messages` also compares notices, and errors' messages and context.
 */
import { Readable } from "node:stream";
import { text as readAll } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { loadModule, scanSync } from "libpg-query";
import pg from "pg";
import copyStreams from "pg-copy-streams";
import { expect } from "vitest";
import type { TextRow } from "./client.ts";
import { alignRows, leewayOf } from "./compare.ts";

export type ScriptStatement = Readonly<{ sql: string; isOrdered: boolean; copyData?: string }>;
export type Pair = Readonly<{ damson: pg.Client; oracle: pg.Client }>;

type Outcome = {
  code?: string;
  message?: string;
  context?: string;
  tag?: string;
  fields: pg.FieldDef[];
  rows: TextRow[];
};

const TYPOS = ["42601", "42P01", "42703", "42883"];
const FIRST_USER_OID = 16_384;

await loadModule();

export function withoutGreenplum(sql: string): string {
  return sql.replace(/\bDISTRIBUTED\s+(BY\s*\([^)]*\)|RANDOMLY|REPLICATED)/gi, "");
}

export function splitScript(script: string): ScriptStatement[] {
  const parts = script.split(/(?<=^COPY\b[^;]*\bFROM\s+STDIN\b.*;\n)([^]*?)^\\\.$/im);
  return parts.flatMap((part, index) => {
    if (index % 2 === 1) return [];
    const statements = splitStatements(part);
    const copyData = parts[index + 1];
    return copyData === undefined ? statements : statements.with(-1, { ...statements.at(-1)!, copyData });
  });
}

function splitStatements(text: string): ScriptStatement[] {
  if (text.trim() === "") return [];
  const bytes = Buffer.from(`${text}\n;`);
  const statements: ScriptStatement[] = [];
  let [start, depth, isOrdered, isEmpty] = [0, 0, false, true];
  for (const token of scanSync(bytes.toString()).tokens) {
    const word = token.text.toUpperCase();
    if (word === ";" && depth === 0) {
      if (!isEmpty) statements.push({ sql: bytes.subarray(start, token.start).toString().trim(), isOrdered });
      [start, isOrdered, isEmpty] = [token.end, false, true];
      continue;
    }
    if (["(", "CASE", "ATOMIC"].includes(word)) depth++;
    if ([")", "END"].includes(word) && depth > 0) depth--;
    isOrdered ||= word === "ORDER" && depth === 0;
    isEmpty &&= /^(--|\/\*)/.test(word);
  }
  return statements;
}

async function run(client: pg.Client, sql: string, copyData?: string): Promise<Outcome> {
  try {
    if (copyData !== undefined) {
      const stream = client.query(copyStreams.from(sql));
      await pipeline(Readable.from([copyData]), stream);
      return { tag: `COPY ${stream.rowCount}`, fields: [], rows: [] };
    }
    if (/^COPY\b[^]*\bTO\s+STDOUT\b/im.test(sql)) {
      const lines = (await readAll(client.query(copyStreams.to(sql)))).split("\n");
      return { tag: "COPY", fields: [], rows: lines.map((line) => [line]) };
    }
    const { command, rowCount, fields, rows } = await client.query({ text: sql, rowMode: "array" });
    return { tag: `${command} ${rowCount ?? ""}`, fields, rows };
  } catch (error) {
    if (!(error instanceof pg.DatabaseError)) throw error;
    return { code: error.code, message: error.message, context: error.where, fields: [], rows: [] };
  }
}

async function runWithNotices(client: pg.Client, sql: string, copyData?: string) {
  const notices: string[] = [];
  const collect = ({ severity, message }: { severity?: string; message?: string }) =>
    notices.push(`${severity} ${message}`);
  client.on("notice", collect);
  const outcome = await run(client, sql, copyData).finally(() => client.off("notice", collect));
  return { ...outcome, notices };
}

/** What each server made of one statement. The two are deeply equal exactly when they agree. */
export async function outcomes(pair: Pair, { sql, isOrdered, copyData }: ScriptStatement, withMessages = false) {
  const [mine, theirs] = await Promise.all([
    runWithNotices(pair.damson, sql, copyData),
    runWithNotices(pair.oracle, withoutGreenplum(sql), copyData),
  ]);
  const leeways = theirs.fields.map(leewayOf);
  const aligned = alignRows(mine.rows, theirs.rows, leeways, isOrdered || /^COPY \(.*ORDER BY/ims.test(sql));
  const describe = ({ code, message, context, tag, fields, notices }: typeof mine, rows: TextRow[]) => ({
    code,
    ...((withMessages || mine.code !== theirs.code) && { message }),
    ...(withMessages && { context, notices }),
    tag,
    columns: fields.map(({ name, dataTypeID }) => `${name} ${dataTypeID < FIRST_USER_OID ? dataTypeID : "user type"}`),
    rows,
  });
  return { actual: describe(mine, aligned.actual), expected: describe(theirs, aligned.expected) };
}

/** Reports every statement on which the two servers differ. */
export async function expectSame(pair: Pair, script: string): Promise<void> {
  const withMessages = /^-- compare messages$/m.test(script);
  const statements = splitScript(script);
  expect(statements).not.toHaveLength(0);
  for (const statement of statements) {
    const { sql, copyData } = statement;
    const mark = /^-- (damson only|postgres only|refused|fails)$/m.exec(sql)?.[1];
    if (mark && mark !== "fails") {
      const { code, message } = await run(mark === "postgres only" ? pair.oracle : pair.damson, sql, copyData);
      expect.soft(code, `${sql}\n${message}`).toBe(mark === "refused" ? "0A000" : undefined);
      continue;
    }
    const { actual, expected } = await outcomes(pair, statement, withMessages);
    expect.soft(actual, sql).toEqual(expected);
    if (mark) expect.soft(expected.code, `meant to fail: ${sql}`).toBeDefined();
    else expect.soft(TYPOS, `a typo, or mark it "-- fails": ${sql}`).not.toContain(expected.code);
  }
}

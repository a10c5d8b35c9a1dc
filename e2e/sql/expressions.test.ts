// Constants alone never leave the host, so each constant of expressions.sql becomes a column of a table.
import { readFileSync } from "node:fs";
import { parseSync, type A_Const, type SelectStmt, type TypeCast, type TypeName } from "libpg-query";
import type pg from "pg";
import { describe, expect, it } from "vitest";
import { partsOf } from "../../coordinator/base/syntax/tree.ts";
import { applyEdits, TokenCursor } from "../../coordinator/base/syntax/token-cursor.ts";
import { value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";
import { expectSame } from "../testing/differential.ts";

type Part = TypeCast & SelectStmt & TypeName & { A_Const?: A_Const & { location: number } };
type Constant = Readonly<{ start: number; end: number; literal: string; cast: string }>;

/** Where the statement's own FROM ends, if it has one. */
function afterFrom(source: TokenCursor): number | undefined {
  source.index = 0;
  source.until("from", ";");
  return source.peek() === "from" ? source.token.end : undefined;
}

/** In a statement with FROM, the operands are the constants there. Type modifiers and positions are no operands. */
function constantsOf(source: TokenCursor): Constant[] {
  const parts = [...partsOf(parseSync(source.sql))] as Part[];
  const fixed = new Set(parts.flatMap((part) => [...partsOf([part.typmods, part.sortClause])]));
  const from = afterFrom(source) ?? 0;
  const constants = parts.flatMap((part) => {
    if (!part.A_Const || part.A_Const.isnull || part.A_Const.location < 0 || fixed.has(part)) return [];
    source.moveTo(part.A_Const.location);
    const { start, word } = source.token;
    if (start < from || !/^([-\d']|e'|u&'|true$|false$)/.test(word) || source.peek(-1) === "where") return [];
    source.index += word === "-" ? 2 : 1;
    const span = source.since(start);
    const typeLocation = parts.find(({ arg }) => arg === (part as object))?.typeName?.location ?? Infinity;
    if (typeLocation > part.A_Const.location) return [{ ...span, literal: source.slice(span), cast: "" }];
    source.moveTo(typeLocation);
    return [{ start: source.token.start, end: span.end, literal: source.slice(span), cast: `::${source.token.word}` }];
  });
  return constants.toSorted((a, b) => a.start - b.start);
}

/** The type that the constant takes in its statement. It stays text if that type would not take it. */
async function typeOf(oracle: pg.Client, sql: string, constant: Constant): Promise<string> {
  if (!constant.literal.endsWith("'")) return (await value(oracle, `SELECT pg_typeof(${constant.literal})`))!;
  const withParameter = applyEdits(sql, [{ ...constant, text: `($1${constant.cast})` }]);
  return value(
    oracle,
    `DEALLOCATE ALL; PREPARE typed AS ${withParameter}
     SELECT CASE WHEN pg_input_is_valid(${constant.literal}, type) THEN type ELSE 'text' END
     FROM pg_prepared_statements, format_type(parameter_types[1], -1) type`,
  ).then(String, () => "text");
}

describe("everyday expressions", () => {
  const database = useDatabase();

  it("agree with PostgreSQL when their operands come from a distributed table", async () => {
    const lines = readFileSync(new URL("expressions.sql", import.meta.url), "utf8")
      .trim()
      .split("\n");
    const columns = new Map<string, string>();
    const rows: Map<string, string>[] = [];
    const queries: string[] = [];
    for (const [line, sql] of lines.entries()) {
      const source = new TokenCursor(sql);
      const row = new Map<string, string>();
      const edits = [];
      for (const constant of constantsOf(source)) {
        const type = await typeOf(database.oracle, sql, constant);
        const name = `"${type} ${[...row.keys()].filter((other) => columns.get(other) === type).length}"`;
        columns.set(name, type);
        row.set(name, constant.literal);
        edits.push({ ...constant, text: `(${name}${constant.cast})` });
      }
      const operands = `(SELECT ${[...row.keys()]} FROM operands WHERE line = ${line}) operands`;
      const from = afterFrom(source);
      const at = from ?? sql.length - 1;
      edits.push({ start: at, end: at, text: from ? ` ${operands}, LATERAL` : ` FROM ${operands}` });
      queries.push(applyEdits(sql, edits).replace(/^SELECT \* FROM/, "SELECT generate_series.* FROM"));
      rows.push(row);
    }
    expect(rows.filter(({ size }) => size > 0).length).toBeGreaterThan(0.98 * lines.length);
    const values = rows.map(
      (row, line) => `(${[line, ...[...columns.keys()].map((name) => row.get(name) ?? "NULL")]})`,
    );
    await expectSame(
      database,
      `CREATE TABLE operands (line int, ${[...columns].map((column) => column.join(" "))}) DISTRIBUTED BY (line);
       INSERT INTO operands VALUES ${values};
       ${queries.join("\n")}`,
    );
  });
});

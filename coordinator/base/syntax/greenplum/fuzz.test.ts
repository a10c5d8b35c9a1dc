import { expect, it } from "vitest";
import { Random } from "../../../../e2e/testing/generator/random.ts";
import { SqlError } from "../../../../proto/errors.ts";
import { parseStatements } from "../parse.ts";
import { scanTokens } from "../token-cursor.ts";

const ROUNDS = Number(process.env.FUZZ_ROUNDS ?? 1_500);

const STATEMENTS = [
  `CREATE TABLE s."T é" (a int ENCODING (compresstype=zlib), b text, COLUMN b ENCODING (blocksize=8192))
   WITH (appendonly='true') DISTRIBUTED BY (a, b text_ops)`,
  `CREATE TABLE t (a int, d date, r text) DISTRIBUTED RANDOMLY PARTITION BY RANGE (d)
   SUBPARTITION BY LIST (r) SUBPARTITION TEMPLATE (SUBPARTITION u VALUES ('a', 'b'), DEFAULT SUBPARTITION o)
   (PARTITION p START (date '2024-01-01') INCLUSIVE END ('2025-01-01') EVERY (interval '1 month') WITH (tablename='x'),
    DEFAULT PARTITION other)`,
  "CREATE MATERIALIZED VIEW v AS SELECT 'distributed by (x)' AS a WITH NO DATA DISTRIBUTED REPLICATED",
  "ALTER TABLE ONLY t SET WITH (reorganize = true) DISTRIBUTED BY (a)",
  "ALTER TABLE t ADD c int ENCODING (compresslevel=1), ADD d int",
  "ALTER TABLE t ALTER PARTITION FOR (RANK(2)) EXCHANGE PARTITION p WITH TABLE s.u WITHOUT VALIDATION",
  "ALTER TABLE t SPLIT DEFAULT PARTITION START (1) END (2) INTO (PARTITION p, DEFAULT PARTITION)",
  "ALTER TABLE t DROP PARTITION IF EXISTS FOR ('2024-01-01') CASCADE",
  "ALTER TABLE t SET SUBPARTITION TEMPLATE (SUBPARTITION u VALUES (1))",
  "ALTER TYPE mood SET DEFAULT ENCODING (compresstype=zlib)",
  "CREATE FUNCTION f() RETURNS int LANGUAGE sql NO SQL EXECUTE ON MASTER AS $$ SELECT 1; $$",
  "ALTER ROLE etl WITH LOGIN RESOURCE QUEUE loads CREATEEXTTABLE (protocol='gpfdist', type='readable')",
  "CREATE RESOURCE QUEUE loads WITH (active_statements=3, priority='low')",
  "GRANT SELECT ON PROTOCOL s3 TO etl",
  "ANALYZE ROOTPARTITION t",
  "COPY t FROM STDIN CSV LOG ERRORS SEGMENT REJECT LIMIT 5 ROWS",
  `CREATE READABLE EXTERNAL TABLE e (a int) LOCATION ('gpfdist://etl:8081/a.csv') ON ALL
   FORMAT 'csv' (delimiter ',' null '' header) ENCODING 'UTF8' LOG ERRORS SEGMENT REJECT LIMIT 2 PERCENT`,
];

const wordsOf = (sql: string) => scanTokens(sql).map(({ text }) => text);

/** Without locations and letter case, which respelling changes. */
const meaningOf = async (sql: string) =>
  (await parseStatements(sql)).map(({ ast, greenplum }) =>
    JSON.stringify([ast, greenplum], (key, value) => (/location$|^list_|^rexpr_list/.test(key) ? undefined : value))
      .replace(/\/\*.*?\*\/|\\[rnt]|\s/g, "")
      .toLowerCase(),
  );

it("reads the same clauses whatever the letter case, blanks and comments", async () => {
  const random = new Random("respell");
  for (const sql of STATEMENTS) {
    const expected = await meaningOf(sql);
    for (let round = 0; round < 10; round++) {
      const respelled = wordsOf(sql)
        .map((word) => (/^[a-z_]+$/i.test(word) ? random.pick([word.toLowerCase(), word.toUpperCase()]) : word))
        .map((word) => word + random.pick([" ", "\r\n", "\t", " /* distributed; ( é😀 */ "]))
        .join("");
      expect(await meaningOf(respelled), respelled).toEqual(expected);
    }
  }
});

it("answers a damaged statement with a parse or an error that points into it", async () => {
  const random = new Random("damage");
  await parseStatements("");
  const statements = STATEMENTS.map(wordsOf);
  const vocabulary = [...new Set(statements.flat()), ";", "[", "]", "-", '""', "'", "$1", "1e9", "U&'\\00e9'", 'U&"a"'];
  let refused = 0;
  for (let round = 0; round < ROUNDS; round++) {
    const words = [...random.pick(statements)];
    for (let edits = 1 + random.below(3); edits > 0; edits--) {
      const inserted = random.several(0, 2, () => random.pick(vocabulary));
      words.splice(random.below(words.length + 1), random.pick([0, 1, 1, 2, 99]), ...inserted);
    }
    const sql = words.join(" ");
    const outcome = await parseStatements(sql).catch((error) => error);
    if (Array.isArray(outcome)) continue;
    refused++;
    expect(outcome, sql).toBeInstanceOf(SqlError);
    expect(outcome.code, sql).toMatch(/^(42|22|0A)/);
    expect(outcome.fields.position ?? 1, sql).toBeLessThanOrEqual([...sql].length + 1);
  }
  expect(refused).toBeGreaterThan(ROUNDS / 2);
  expect(refused).toBeLessThan(ROUNDS);
});

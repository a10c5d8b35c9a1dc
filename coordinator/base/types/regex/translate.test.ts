import { duck } from "../../../../proto/sql.ts";
import fc from "fast-check";
import { expect, it } from "vitest";
import { quoteEngineLiteral } from "../../../../proto/quote.ts";
import { TYPES } from "../../plan/type.ts";
import { upper } from "../functions/strings.ts";
import { useEngines } from "../testing/engines.ts";
import { ROWS, SEED } from "../testing/sample-values.ts";
import { translateRegex } from "./translate.ts";

const engines = useEngines();

const patterns = fc.letrec<{ pattern: string; piece: string }>((again) => ({
  pattern: fc.array(again("piece"), { minLength: 1, maxLength: 3 }).map((pieces) => pieces.join("")),
  piece: fc
    .tuple(
      fc.oneof(
        { maxDepth: 2, depthSize: "medium" },
        fc.constantFrom("a", "b", "c", ".", "[ab]", "[^a]"),
        fc.constantFrom("a", "b", "c"),
        again("pattern").map((inner) => `(${inner})`),
        fc.tuple(again("pattern"), again("pattern")).map((inner) => `(${inner.join("|")})`),
      ),
      fc.constantFrom("", "", "", "*", "+", "?", "{1,2}", "*?"),
    )
    .map((parts) => parts.join("")),
})).pattern;

it("matches the same rows as PostgreSQL, and where it says so the same text", async () => {
  const texts = fc.sample(fc.string({ unit: fc.constantFrom(..."aabbc"), maxLength: 7 }), { seed: SEED, numRuns: 60 });
  await engines.store(
    [TYPES.text],
    texts.map((text) => [text]),
  );
  const anchored = fc.tuple(fc.constantFrom("", "", "^"), patterns, fc.constantFrom("", "", "$", ".*"));
  let replaced = 0;
  for (const pattern of fc.sample(
    anchored.map((parts) => parts.join("")),
    { seed: SEED, numRuns: ROWS * 8, unbiased: true },
  )) {
    const regex = translateRegex(pattern, false)!;
    const shown = ["\\1", "\\2", "\\3"].slice(0, regex.captures).join();
    const flags = regex.matchesEmpty ? "" : "g";
    const own = quoteEngineLiteral(regex.pattern);
    const [hostSql, engineSql] = regex.findsSameText
      ? [
          `regexp_replace(item, $2, '<\\&:${shown}>', '${flags}')`,
          `regexp_replace(c0, ${own}, '<\\0:${shown}>', '${flags}')`,
        ]
      : ["(item ~ $2)::text", `regexp_matches(c0, ${own})::VARCHAR`];
    const expected = await engines.postgres(`SELECT ${hostSql} FROM unnest($1::text[]) AS item`, [texts, pattern]);
    expect(await engines.duckdb(`SELECT ${engineSql} FROM operands ORDER BY id`), pattern).toEqual(expected);
    replaced += Number(regex.findsSameText);
  }
  expect(replaced).toBeGreaterThan(ROWS);
});

it.each(["(a)\\1", "\\mb", "(?=a)", "(?i)a", "***=a", "a**", "[a", "(a", "a{2,1}", "[[:upper:]]", "[b-a]", "\\x41"])(
  "leaves %s to the host",
  (pattern) => expect(translateRegex(pattern, false)).toBeUndefined(),
);

// Later blocks gain letters with each version of Unicode, which the C library, DuckDB and Node.js adopt at different times.
it("agrees on the letters, spaces and cases of Latin, Greek, Cyrillic, Devanagari and Japanese", async () => {
  const blocks = [
    [1, 0x17f],
    [0x370, 0x52f],
    [0x904, 0x97f],
    [0x2000, 0x206f],
    [0x3000, 0x30ff],
  ];
  const within = `WHERE ${blocks.map(([first, last]) => `code BETWEEN ${first} AND ${last}`).join(" OR ")} ORDER BY code`;
  const classes = ["\\w", "\\s", "\\d", "[[:alpha:]]"];
  const own = classes.map((pattern) => `regexp_matches(c, '${translateRegex(pattern, false)!.pattern}')::VARCHAR`);
  const expected = await engines.postgres(
    `SELECT c, upper(c), lower(c), ${classes.map((pattern) => `(c ~ '${pattern}')::text`).join()}
     FROM generate_series(1, 13000) AS code, chr(code) AS c ${within}`,
  );
  const actual = await engines.duckdb(
    `SELECT c, ${upper(duck`c`).text}, lower(c), ${own.join()}
     FROM (SELECT range AS code, chr(range::INTEGER) AS c FROM range(1, 13000)) ${within}`,
  );
  expect(actual).toEqual(expected);
});

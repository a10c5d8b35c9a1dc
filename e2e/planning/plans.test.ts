/**
 * Runs plans/*.txt against the tables of plans/schema.sql. A case is a directive, optional settings, a
 * query, `----` and the expected text; blank lines separate cases. The directive is `plan` for EXPLAIN's text or
 * `normalized` for the query before the search, then `fires=Rule,...` and `never=Rule,...`. Each query's rows are also
 * compared with PostgreSQL's. `npm test -- plans.test -u` rewrites the expected texts: read the diff.
 */
import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { beforeAll, expect, it } from "vitest";
import { rows } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";
import { outcomes, withoutGreenplum } from "../testing/differential.ts";
import { withNotices } from "../testing/notices.ts";

const pathOf = (name: string) => fileURLToPath(new URL(`plans/${name}`, import.meta.url));
const read = (name: string) => readFileSync(pathOf(name), "utf8");
const files = readdirSync(pathOf("")).filter((name) => name.endsWith(".txt"));

const isSetting = (line: string) => /^(SET |SELECT disable_xform)/.test(line);

function casesOf(file: string) {
  return read(file)
    .trim()
    .split(/\n{2,}/)
    .map((block) => {
      const [head] = block.split(/\n----(?:\n|$)/);
      const [directive, ...lines] = head.split("\n").filter((line) => !line.startsWith("#"));
      const named = (word: string) => new RegExp(`${word}=(\\S+)`).exec(directive)?.[1].split(",") ?? [];
      const settings = lines.filter((line) => isSetting(line)).join(";");
      const sql = lines.filter((line) => !isSetting(line)).join("\n");
      return {
        head,
        showsPlan: directive.startsWith("plan"),
        fires: named("fires"),
        never: named("never"),
        settings,
        sql,
      };
    });
}

const database = useDatabase();
beforeAll(() =>
  Promise.all([
    database.damson.query(
      `${read("schema.sql")} CREATE EXTERNAL WEB TABLE outside (n int) EXECUTE 'true' FORMAT 'TEXT'`,
    ),
    database.oracle.query(`${withoutGreenplum(read("schema.sql"))} CREATE TABLE outside (n int); SET jit = off`),
  ]),
);

it.each(files)("%s", async (file) => {
  const blocks = [];
  for (const { head, showsPlan, fires, never, settings, sql } of casesOf(file)) {
    const { damson } = database;
    await damson.query(`RESET ALL; SET gp_anser_runtime_filter = off; ${settings}`);
    if (!sql.startsWith("INSERT")) {
      const { actual, expected } = await outcomes(database, { sql, isOrdered: false });
      expect.soft(actual, sql).toEqual({ ...expected, code: undefined });
    }
    await damson.query("SET optimizer_print_xform = on; SET optimizer_print_query = on");
    let plan: unknown[] = [];
    const notices = await withNotices(
      damson,
      async () => (plan = (await rows(damson, `EXPLAIN (COSTS OFF) ${sql}`)).flat()),
    );
    const section = (title: string) =>
      notices
        .find((notice) => notice.startsWith(title))!
        .split("\n")
        .slice(1);
    const fired = section("Rules behind the plan");
    expect
      .soft(
        fires.filter((rule) => !fired.includes(rule)),
        `did not fire: ${sql}`,
      )
      .toEqual([]);
    expect
      .soft(
        never.filter((rule) => fired.includes(rule)),
        `fired: ${sql}`,
      )
      .toEqual([]);
    blocks.push([head, "----", ...(showsPlan ? plan.slice(0, -1) : section("Normalized query"))].join("\n"));
  }
  await expect(`${blocks.join("\n\n")}\n`).toMatchFileSnapshot(pathOf(file));
});

it("has a case where each rule fires, and one where each optional rule must not", async () => {
  const cases = files.flatMap(casesOf);
  const rules = async (condition: string) =>
    (await rows(database.damson, `SELECT name FROM gp_optimizer_rules WHERE ${condition}`)).flat();
  expect(new Set(cases.flatMap(({ fires }) => fires))).toEqual(new Set(await rules("true")));
  expect(new Set(cases.flatMap(({ never }) => never))).toEqual(new Set(await rules("NOT required")));
});

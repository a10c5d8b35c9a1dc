import { readFileSync } from "node:fs";
import type pg from "pg";
import { expect } from "vitest";
import { rows, value } from "../testing/client.ts";

export const SAMPLE = readFileSync(new URL("sample.sql", import.meta.url), "utf8");

/** Checks that a database holds what sample.sql made, and goes on to change it. */
export async function expectSample(client: pg.Client): Promise<void> {
  const lines = async (sql: string) => (await rows(client, sql)).map((row) => row.map((cell) => cell ?? "-").join("|"));
  expect(await lines("SELECT * FROM typed ORDER BY id")).toEqual([
    "-9223372036854775808|f|0|-0|-0.01|NaN||   |infinity|-infinity|00:00:00|00:00:00|-|\\x|null|{}|low|-",
    "1|t|-32768|NaN|1234.50|123456789012345678901234567890123456789012.5|é\t😀\\|a  |2024-02-29|" +
      "2024-03-01 10:00:00.000001+00|1 year -2 days +03:04:00|24:00:00|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|\\x00ff|" +
      '{"a": [1.0, null]}|{1,NULL}|glad|(1,2)',
    `3${"|-".repeat(17)}`,
  ]);
  expect(
    await lines(`SELECT relname, pg_get_table_distributedby(oid) FROM pg_class JOIN gp_distribution_policy ON localoid = oid
                 WHERE NOT relispartition ORDER BY 1`),
  ).toEqual([
    'altered|DISTRIBUTED BY ("Odd Key", n)',
    "busiest|DISTRIBUTED RANDOMLY",
    "everywhere|DISTRIBUTED REPLICATED",
    "sales|DISTRIBUTED BY (id)",
    "scattered|DISTRIBUTED RANDOMLY",
    "typed|DISTRIBUTED BY (id)",
    "yearly|DISTRIBUTED BY (year)",
  ]);
  expect(await lines("SELECT count(*), sum(n), sum(later) FROM altered")).toEqual(["180|18000|901"]);
  expect(await lines("SELECT count(*), sum(n) FROM scattered LEFT JOIN everywhere USING (n)")).toEqual(["50|1275"]);
  expect(await lines("SELECT * FROM recent, yearly, busiest ORDER BY 4")).toEqual([
    "3|2024|se|2023|2|2",
    "3|2024|se|2024|1|2",
  ]);

  // New rows must meet the old ones with the same key, with no motion between them.
  await client.query(`CREATE TABLE twin AS SELECT * FROM altered WITH NO DATA DISTRIBUTED BY ("Odd Key", n);
                      INSERT INTO twin SELECT 'key ' || g % 7, g FROM generate_series(1, 200) g`);
  expect(await value(client, 'SELECT count(*) FROM altered JOIN twin USING ("Odd Key", n)')).toBe("180");
  await expect(client.query("INSERT INTO typed (id) VALUES (3)")).rejects.toMatchObject({ code: "23505" });
  expect(await lines("INSERT INTO altered VALUES ('new') RETURNING n, later")).toEqual(["201|5"]);
  await client.query(
    "ALTER TABLE sales ADD PARTITION next START (2025) END (2026); INSERT INTO sales VALUES (4, 2025, 'se')",
  );
  expect(await lines("SELECT tableoid::regclass FROM sales WHERE id IN (2, 4) ORDER BY id")).toEqual([
    "sales_1_prt_1_2_prt_rest",
    "sales_1_prt_next_2_prt_north",
  ]);
}

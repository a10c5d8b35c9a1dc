// Short statements that ask for a lot of work, or whose work could grow much faster than they do.

export const OUTSIZED_TABLES = `
  CREATE DOMAIN positive AS int CHECK (VALUE > 0) CHECK (VALUE < 1000);
  CREATE TABLE facts (a int, b int, c int, d int, e int, f int, x float8, s text, n numeric) DISTRIBUTED BY (a);
  INSERT INTO facts SELECT i, i % 2, i % 3, i % 4, nullif(i % 5, 0), i % 6, i, 'v' || i, i * 1.5
  FROM generate_series(1, 10) i;`;

export function nest(depth: number, innermost: string, around: (inner: string, level: number) => string): string {
  return Array.from({ length: depth }).reduce<string>((inner, _, level) => around(inner, level), innermost);
}

const nested = (innermost: string, around: (inner: string, level: number) => string): string =>
  `SELECT ${nest(40, innermost, around)} FROM facts`;

/** PostgreSQL answers each at once. */
export const DEEP_STATEMENTS: Readonly<Record<string, string>> = {
  NULLIF: nested("a", (inner, level) => `nullif(${inner}, ${level % 2 ? 1 : "d + 4"})`),
  "NULLIF of constants": `SELECT a FROM facts ORDER BY a LIMIT ${nest(40, "3", (inner) => `nullif(${inner}, 1)`)}`,
  "NULLIF of subqueries": nested("(SELECT max(a) FROM facts)", (inner) => `nullif(${inner}, a)`),
  "NULLIF that the host computes": nested("'10.0.0.1'::inet + a", (inner) => `nullif(${inner}, '10.0.0.3')`),
  CASE: nested("a", (inner) => `CASE ${inner} WHEN 1 THEN 2 WHEN 2 THEN c WHEN 3 THEN 12 / (a - 20) ELSE a END`),
  "CASE with one branch": nested("s", (inner) => `CASE ${inner} WHEN 'v2' THEN 'v3' ELSE s END`),
  domains: nested("a", (inner) => `(${inner} + 1)::positive`),
  "a domain that refuses": nested("a * 98", (inner) => `(${inner} + 1)::positive`),
  "row comparisons": nested("a", (inner) => `((${inner}, b) < (c, d))::int`),
  ANY: nested("a", (inner) => `(${inner} < ANY (ARRAY[b, c]))::int`),
  GREATEST: `SELECT ${nest(24, "n", (inner) => `greatest(${inner}, 4.50)`)} FROM facts`,
  "numeric arithmetic": `SELECT ${nest(10, "n", (inner) => `round(abs(${inner} - 0.25), 2)`)} FROM facts`,
  "chained subqueries": nest(
    40,
    "SELECT a AS v FROM facts",
    (inner) => `SELECT (v + v) % 7 AS v FROM (${inner} OFFSET 0) q`,
  ),
  "64 sets with DISTINCT": `SELECT a, b, c, d, e, f, count(DISTINCT x), sum(DISTINCT x * 2), grouping(a, e, f)
    FROM facts GROUP BY CUBE (a, b, c, d, e, f)`,
  "1,024 sets with DISTINCT": `SELECT count(v), count(total) FROM (SELECT variance(DISTINCT a) v, sum(DISTINCT x) total
    FROM facts GROUP BY CUBE (a, b, c, d, e, a + b, b + c, c + d, d + e, a + e)) q`,
  "4,096 sets": `SELECT count(*), sum(rows) FROM (SELECT count(*) AS rows
    FROM facts GROUP BY CUBE (a, b, c, d, e, f, s, n, a + b, b + c, c + d, d + e)) q`,
};

/** None ends by itself for minutes. */
export const ENDLESS_STATEMENTS: Readonly<Record<string, string>> = {
  "a series of seconds": `SELECT max(tick) FROM facts,
    generate_series('2024-01-01'::timestamp + a * interval '1 day', '9999-12-31', interval '1 second') tick`,
  "a series of integers": "SELECT max(g % 7) FROM (SELECT generate_series(a, 2000000000) g FROM facts) q",
  "huge values": "SELECT sum(length(lpad(s, 5000000 + g, s))) FROM facts, generate_series(1, a * 10000) g",
  "repeated values": "SELECT sum(length(repeat(s, 2000000 + g))) FROM facts, generate_series(1, a * 10000) g",
};

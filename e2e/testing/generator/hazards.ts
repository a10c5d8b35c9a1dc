// Fragments with one right answer that a careless rewrite loses. Each takes the SQL of a number and has a number as its value.
import type { Random } from "./random.ts";
import { TABLES } from "./tables.ts";

export const ZONES = ["UTC", "UTC", "Europe/Paris", "America/St_Johns", "Asia/Kathmandu", "Australia/Lord_Howe"];

/** Each would fail without its guard: the numbers include zero, and no text is a number. */
export function guardedValue(random: Random, number: string, mayNest: boolean): string {
  const [x, table] = [`${number}::int`, random.pick(TABLES)];
  const broken = random.pick(["max(g.t::int)", "sum(60 / g.a)"]);
  const plain = [
    `CASE WHEN ${x} <> 0 THEN 60 / ${x} END`,
    `CASE WHEN ${x} = 0 THEN 0 WHEN 60 / ${x} > 20 THEN 1 ELSE 60 % ${x} END`,
    `COALESCE(CASE WHEN ${x} = 0 THEN -1 END, 60 / ${x})`,
    `(${x} <> 0 AND 60 / ${x} > 20)::int`,
  ];
  const nested = [
    `CASE WHEN ${x} <> 0 THEN (SELECT sum(g.a + 60 / ${x}) FROM ${table} g) END`,
    `CASE WHEN ${x} <> 0 THEN (SELECT count(*) FROM ${table} g WHERE g.b = 6 / ${x}) END`,
    `CASE WHEN ${x} > 0 THEN (SELECT sum(60 / g.a) FROM ${table} g WHERE g.a = ${x}) END`,
    // PostgreSQL tests the cheaper condition first, so the one that fails has more operators.
    `CASE WHEN ${x} > 0 THEN (SELECT count(*) FROM ${table} g WHERE g.a = ${x} AND abs(60 / g.a) + abs(g.a) > 20) END`,
    `CASE WHEN ${x} = 987654321 THEN (SELECT ${broken} FROM ${table} g) ELSE ${x} END`,
    `COALESCE(${x}, ${x} + 1, (${x} IS NULL)::int, (SELECT ${broken} FROM ${table} g))`,
    `(${x} = 0 OR EXISTS (SELECT FROM generate_series(1, 6 / ${x}) g WHERE g > 2))::int`,
  ];
  return random.pick(mayNest ? nested : plain);
}

/** Depends on the session's zone, around a night in which some change their clocks. */
export function zonedValue(random: Random, number: string): string {
  const start = random.pick(["2024-03-09 23:30", "2024-03-30 22:00", "2024-10-05 12:15"]);
  const moment = `(timestamptz '${start}+00' + ${number}::int % 50 * interval '${random.pick(["1 hour", "1 day"])}')`;
  return random.pick([
    `extract(hour FROM ${moment})::int`,
    `(${moment}::date - date '2024-03-01')`,
    `(extract(epoch FROM ${moment} - date_trunc('day', ${moment})) / 60)::int`,
    `length(${moment}::text)`,
  ]);
}

/** A subquery for FROM with two numbers, which tell equal values, or equal keys, apart. */
export function twinRows(random: Random): string {
  const [table, other] = [random.pick(TABLES), random.pick(TABLES)];
  const shown = random.pick(["scale(e.u)", "length(e.z::text)", "length(e.u::text || e.z::text)"]);
  const key = random.pick(["e.a", "e.b", "e.a + 1"]);
  return random.pick([
    `(SELECT e.id, (SELECT max(${shown} + m.a) FROM ${other} m WHERE m.a <= e.u + e.z) FROM ${table} e)`,
    `(SELECT e.id, s.n FROM ${table} e, LATERAL (SELECT ${shown} AS n FROM ${other} m ORDER BY m.id LIMIT 2) s)`,
    `(SELECT ${key}, ${key} FROM ${table} e GROUP BY ${random.pick(["ROLLUP (1, 2)", "CUBE (1, 2)", "GROUPING SETS (2, 1)"])})`,
  ]);
}

// Statements that each need every row of a table in one operator at once.
export function spillingTable(rows: number): string {
  return `CREATE TABLE heavy AS SELECT n AS id, ${rows} + 1 - n AS other, repeat((1000000000 + n)::text, 20) AS note
    FROM generate_series(1, ${rows}) n DISTRIBUTED BY (id); ANALYZE heavy`;
}

/** Each returns the table's number of rows. */
export const SPILLING_QUERIES: Readonly<Record<string, string>> = {
  "join and motion": "SELECT count(*) FROM heavy a JOIN heavy b ON a.other = b.id WHERE a.note || b.note <> ''",
  aggregate: "SELECT sum(rows) FROM (SELECT count(*) AS rows FROM heavy GROUP BY note) grouped",
  sort: `SELECT count(*) FROM (SELECT note, lag(note, 1, '') OVER (PARTITION BY id % 100 ORDER BY note) AS before
    FROM heavy) sorted WHERE before < note`,
};

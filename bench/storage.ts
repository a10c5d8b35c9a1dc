import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { connect, value } from "../e2e/testing/client.ts";
import { metric, startCluster, type TestCluster } from "../e2e/testing/cluster.ts";
import { startOracle } from "../e2e/testing/oracle.ts";
import { printMachine, printRow, ratio, sideBySide } from "./support/measure.ts";

type Flags = Readonly<{ inserts: number; rows: number; runs: number }>;

const COLUMNS = "(id bigint, amount numeric(12, 2), note text)";
/** Longer than the wait for a last flush and a round of background compaction. */
const QUIET_MS = 15_000;
const WRITERS = 4;
const INSERTS_PER_COMMIT = 50;

function rowsOf(count: number): string {
  return `SELECT g, g % 1000 / 4.0, md5(g::text) FROM generate_series(1, ${count}) g`;
}

async function expectValue(client: pg.Client, sql: string, expected: unknown, values?: unknown[]): Promise<void> {
  const found = await value(client, sql, values);
  if (found !== String(expected)) throw new Error(`${sql} gave ${found}, not ${String(expected)}`);
}

export async function benchmarkStorage(flags: Flags): Promise<void> {
  printMachine();
  const [cluster, postgres] = [await startCluster({ segments: 2 }), await startOracle({})];
  const [client, other] = [await connect(cluster.url()), await connect(postgres.url())];
  try {
    await measureSingleRows([client, other], flags);
    await measureUpdate(cluster, client, flags);
    await measureCompaction(cluster, client, flags);
  } finally {
    await Promise.all([client.end(), other.end()]);
    await Promise.all([cluster.stop(), postgres.stop()]);
  }
}

async function measureSingleRows(clients: readonly pg.Client[], { rows, runs }: Flags): Promise<void> {
  for (const client of clients) {
    await client.query(
      `CREATE TABLE plain ${COLUMNS}; CREATE TABLE large ${COLUMNS}; INSERT INTO large ${rowsOf(rows)}`,
    );
    await client.query("ALTER TABLE large ADD PRIMARY KEY (id); ANALYZE large");
  }
  printRow("Median milliseconds", "Damson", "PostgreSQL", "ratio");
  let id = 0;
  const compare = async (label: string, work: (client: pg.Client) => Promise<unknown>): Promise<void> => {
    const [mine, theirs] = await sideBySide(
      clients.map((client) => () => work(client)),
      runs,
    );
    printRow(label, mine, theirs, ratio(mine, theirs));
  };
  await compare("key lookup", (client) => {
    const key = 1 + ((++id * 7919) % rows);
    return expectValue(client, "SELECT id, note FROM large WHERE id = $1", key, [key]);
  });
  await compare("one-row insert", (client) => client.query("INSERT INTO plain VALUES ($1, 1, 'one')", [++id]));
  await compare("the same, with a key", (client) => client.query("INSERT INTO large VALUES ($1, 1, 'one')", [-++id]));
}

async function measureUpdate(cluster: TestCluster, client: pg.Client, { rows }: Flags): Promise<void> {
  await client.query("VACUUM");
  const written = (): Promise<number> => metric(cluster, "damson_stored_bytes_total");
  const [size, before] = [Number(await value(client, "SELECT pg_table_size('large')")), await written()];
  await client.query("UPDATE large SET amount = -1 WHERE id > 0 AND id % 100 = 0");
  const bytes = (await written()) - before;
  await expectValue(client, "SELECT count(*) FROM large WHERE amount = -1", Math.floor(rows / 100));
  console.log();
  printRow("Kilobytes", "written", "table", "share");
  printRow("update of 1% of the rows", bytes / 1024, size / 1024, `${((100 * bytes) / size).toFixed(2)}%`);
}

/** Each insert is a statement of its own. Sharing commits only shortens the run. */
async function measureCompaction(cluster: TestCluster, client: pg.Client, { inserts, runs }: Flags): Promise<void> {
  await client.query(`CREATE TABLE trickled ${COLUMNS}; CREATE TABLE loaded ${COLUMNS}`);
  let next = 0;
  const write = async (): Promise<void> => {
    const writer = await connect(cluster.url());
    while (next < inserts) {
      const ids = Array.from({ length: Math.min(INSERTS_PER_COMMIT, inserts - next) }, () => ++next);
      await writer.query(ids.map((id) => `INSERT INTO trickled VALUES (${id}, ${id % 1000}, 'note ${id}')`).join(";"));
    }
    await writer.end();
  };
  await Promise.all(Array.from({ length: WRITERS }, write));
  await client.query("INSERT INTO loaded SELECT * FROM trickled");
  await expectValue(client, "SELECT sum(id) FROM loaded", (inserts * (inserts + 1)) / 2);

  const scan = (table: string) => (): Promise<void> =>
    expectValue(client, `SELECT count(note), sum(amount) FROM ${table} WHERE id > 0`, inserts);
  const compare = async (label: string): Promise<void> => {
    const stripes = await value(
      client,
      "SELECT count(*) FROM pg_damson.live_stripes(ARRAY['trickled'::regclass::oid])",
    );
    const [trickled, loaded] = await sideBySide([scan("trickled"), scan("loaded")], runs);
    printRow(label, stripes!, trickled, loaded, ratio(trickled, loaded));
  };
  console.log();
  printRow(`Scan after ${inserts} inserts`, "stripes", "ms", "one load, ms", "ratio");
  await waitForCompaction(cluster);
  await compare("background compaction");
  await client.query("VACUUM trickled");
  await compare("VACUUM");
}

async function waitForCompaction(cluster: TestCluster): Promise<void> {
  const merges = (): Promise<number> => metric(cluster, "damson_stripe_merges_total");
  for (let before = -1, now = await merges(); now !== before; now = await merges()) {
    before = now;
    await sleep(QUIET_MS);
  }
}

// A table into pandas through ADBC and connectorx, and back through ADBC, beside PostgreSQL.
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { psql } from "../e2e/testing/client.ts";
import { startCluster } from "../e2e/testing/cluster.ts";
import { startOracle } from "../e2e/testing/oracle.ts";
import { median, printMachine, printRow, ratio } from "./support/measure.ts";

type Flags = Readonly<{ rows: number; segments: number; runs: number }>;

const WORKS = [
  ["ADBC to pandas", "adbc", "fetch"],
  ["connectorx to pandas", "connectorx", "connectorx"],
  ["ADBC ingest", "adbc", "ingest"],
];

export async function benchmarkFrames({ rows, segments, runs }: Flags): Promise<void> {
  printMachine();
  const servers = await Promise.all([
    startCluster({ segments }),
    startOracle({ shared_buffers: "1GB", max_wal_size: "4GB" }),
  ]);
  try {
    const table = `CREATE TABLE item (id bigint, quantity int, price float8, sold_on date, note text);
      INSERT INTO item SELECT n, n % 50, n % 100000 * 0.01, date '2020-01-01' + n % 2000, 'sold at stall ' || n % 9973
      FROM generate_series(1, ${rows}) n;
      VACUUM ANALYZE item`;
    for (const server of servers) await psql(server.url(), table);
    console.log(`${rows} rows of 5 columns, ${segments} segments. Milliseconds inside Python, median of ${runs}.\n`);
    printRow("", "Damson", "PostgreSQL", "ratio");
    for (const [label, environment, work] of WORKS) {
      const times = servers.map((): number[] => []);
      for (let run = 0; run < runs; run++)
        for (const [at, server] of servers.entries())
          times[at].push(await timeOf(environment, work, server.url(), rows));
      const [mine, theirs] = times.map(median);
      printRow(label, mine, theirs, ratio(mine, theirs));
    }
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
  }
}

async function timeOf(environment: string, work: string, url: string, rows: number): Promise<number> {
  const [python, script] = [`../node_modules/.cache/${environment}/bin/python`, "support/frames.py"].map((path) =>
    fileURLToPath(new URL(path, import.meta.url)),
  );
  const [took, count, total] = (await promisify(execFile)(python, [script, work, url])).stdout.split(" ").map(Number);
  if (count !== rows || total !== (rows * (rows + 1)) / 2) throw new Error(`${work} gave other rows from ${url}`);
  return took;
}

// Returning a large result to psql, beside PostgreSQL.
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { crc32 } from "node:zlib";
import { psql } from "../e2e/testing/client.ts";
import { processIds, removeFolder, startCluster, temporaryFolder } from "../e2e/testing/cluster.ts";
import { startOracle } from "../e2e/testing/oracle.ts";
import { peakMemory, printMachine, printRow, ratio, sideBySide } from "./support/measure.ts";

type Flags = Readonly<{ rows: number; segments: number; runs: number }>;

const QUERY = "SELECT * FROM item";

export async function benchmarkFetch({ rows, segments, runs }: Flags): Promise<void> {
  printMachine();
  const folder = temporaryFolder();
  const dataDirectory = join(folder, "cluster");
  const postgres = await startOracle({ fsync: "off", shared_buffers: "1GB", max_wal_size: "4GB" });
  let cluster = await startCluster({ segments, dataDirectory });
  try {
    await Promise.all([cluster.url(), postgres.url()].map((url) => createTable(url, rows)));
    // A new process, so that its peak is that of returning rows and not of making them.
    await cluster.stop();
    cluster = await startCluster({ dataDirectory });
    const { coordinator } = processIds(cluster);
    const atStart = peakMemory(coordinator);
    const files = ["damson", "postgres"].map((name) => join(folder, `${name}.txt`));
    const fetches = [cluster.url(), postgres.url()].map(
      (url, at) => (): Promise<string> => psql(url, QUERY, "--no-align", "--tuples-only", "--output", files[at]),
    );
    const [mine, theirs] = await sideBySide(fetches, runs);
    const [got, expected] = await Promise.all(files.map(digestOf));
    if (got.lines !== rows || got.sum !== expected.sum)
      throw new Error("Damson and PostgreSQL returned different rows");

    console.log(`psql writes ${rows} rows of 5 columns to a file, from ${segments} segments. The rows agree.\n`);
    printRow("", "Damson", "PostgreSQL", "ratio");
    printRow(`milliseconds, median of ${runs}`, mine, theirs, ratio(mine, theirs));
    console.log();
    printRow("", "at start", "peak", "ratio");
    printRow("coordinator's MB", atStart, peakMemory(coordinator), ratio(peakMemory(coordinator), atStart));
  } finally {
    await Promise.all([cluster.stop(), postgres.stop()]);
    removeFolder(folder);
  }
}

function createTable(url: string, rows: number): Promise<string> {
  return psql(
    url,
    `CREATE TABLE item (id bigint, quantity int, price numeric(12, 2), sold_on date, note text);
     INSERT INTO item SELECT n, n % 50, n % 100000 * 0.01, date '2020-01-01' + n % 2000, 'sold at stall ' || n % 9973
     FROM generate_series(1, ${rows}) n;
     VACUUM ANALYZE item`,
  );
}

/** The sum does not depend on the order of the lines. */
async function digestOf(path: string): Promise<Readonly<{ lines: number; sum: number }>> {
  let [lines, sum] = [0, 0];
  for await (const line of createInterface(createReadStream(path))) {
    lines++;
    sum = (sum + crc32(line)) % 2 ** 48;
  }
  return { lines, sum };
}

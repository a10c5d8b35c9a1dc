import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { rows, withClient } from "../e2e/testing/client.ts";
import { metric, startCluster, type TestCluster } from "../e2e/testing/cluster.ts";
import { IDLE_CONNECTION_MS } from "../runtime/grpc.ts";
import { printMachine, printRow, ratio, sideBySide } from "./support/measure.ts";

type Flags = Readonly<{ segments: readonly string[]; runs: number }>;
type Figures = Record<string, number>;

/** How often the gRPC library closes the connections that its idle clients have let go of. */
const SWEEP_MS = 10_000;
const [SMALL, LARGE] = [10_000, 1_000_000];
const QUERIES = [
  { name: "scan", sql: "SELECT count(*) FROM small WHERE other < 0", count: SMALL },
  { name: "small motion", sql: "SELECT count(*) FROM small s JOIN large l ON l.id = -s.other", count: SMALL },
  { name: "large motion", sql: "SELECT count(*) FROM large a JOIN large b ON b.id = -a.other", count: LARGE },
];

export async function benchmarkScaling({ segments, runs }: Flags): Promise<void> {
  printMachine();
  console.log(`The motions move ${SMALL} and ${LARGE} rows. All segments share this machine's cores.\n`);
  const clusters: TestCluster[] = [];
  const measured: Figures[] = [];
  try {
    for (const count of segments) {
      clusters.push(await startCluster({ segments: Number(count), flags: ["--anser-workers", "0"] }));
      measured.push(await measure(clusters.at(-1)!, Number(count), runs));
    }
    await sleep(IDLE_CONNECTION_MS + SWEEP_MS + 2_000);
    for (const [at, cluster] of clusters.entries()) {
      const megabytes = async (role: string): Promise<number> =>
        (await metric(cluster, "process_resident_memory_bytes", { role })) / 2 ** 20;
      Object.assign(measured[at], {
        "connections when idle": connections(cluster),
        "idle MB, each segment": (await megabytes("segment")) / Number(segments[at]),
        "idle MB, coordinator": await megabytes("coordinator"),
      });
    }
  } finally {
    await Promise.all(clusters.map((cluster) => cluster.stop()));
  }
  printRow("Segments", ...segments, ratio(Number(segments.at(-1)), Number(segments[0])));
  for (const label of Object.keys(measured[0])) {
    const figures = measured.map((each) => each[label]);
    printRow(label, ...figures, ratio(figures.at(-1)!, figures[0]));
  }
}

function measure(cluster: TestCluster, segments: number, runs: number): Promise<Figures> {
  return withClient(cluster.url(), async (client) => {
    for (const [table, count] of Object.entries({ small: SMALL, large: LARGE })) {
      await client.query(`
        CREATE TABLE ${table} AS SELECT n AS id, n - ${count} - 1 AS other FROM generate_series(1, ${count}) n
        DISTRIBUTED BY (id);
        ANALYZE ${table}`);
    }
    const figures: Figures = {};
    for (const { name, sql, count } of QUERIES) {
      const run = async (): Promise<void> => {
        const found = String(await rows(client, sql));
        if (found !== String(count)) throw new Error(`the ${name} counted ${found} rows on ${segments} segments`);
      };
      const before = await metric(cluster, "damson_motion_frames_total");
      await run();
      const frames = (await metric(cluster, "damson_motion_frames_total")) - before;
      const [milliseconds] = await sideBySide([run], runs);
      Object.assign(figures, { [`${name}, ms`]: milliseconds, [`${name}, frames`]: frames });
    }
    return { ...figures, "connections after these": connections(cluster) };
  });
}

/** The TCP connections that the segments have accepted. Only Linux tells. */
function connections(cluster: TestCluster): number {
  const listed: Record<string, { port?: number }> = JSON.parse(
    readFileSync(`${cluster.dataDirectory}/processes.json`, "utf8"),
  );
  const ports = Object.entries(listed).flatMap(([name, { port }]) => (name.startsWith("segment-") ? [port] : []));
  const sockets = readFileSync("/proc/net/tcp", "utf8").matchAll(/^ *\d+: \w+:(\w+) \S+ 01 /gm);
  return [...sockets].filter(([, port]) => ports.includes(parseInt(port, 16))).length;
}

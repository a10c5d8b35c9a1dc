import { once } from "node:events";
import { readdirSync } from "node:fs";
import { connect as connectSocket } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { metric, processIds, type ClusterAddress } from "./cluster.ts";

export const BUSY_TABLE = `CREATE TABLE busy AS SELECT n AS id, n % 1000 AS k, md5(n::text) AS note
  FROM generate_series(1, 50000) n DISTRIBUTED BY (id); ANALYZE busy`;

/** Has motions and a runtime filter, and then keeps every segment busy for hours. */
export const ENDLESS_QUERY = `SELECT max(md5(a.note || b.note || c.note))
  FROM busy a JOIN (SELECT * FROM busy WHERE id <= 100) f ON a.k = f.k, busy b, busy c`;

/** Sends what psql sends on Ctrl-C. */
export async function sendCancel(cluster: Pick<ClusterAddress, "port">, client: pg.Client): Promise<void> {
  const { processID, secretKey } = client as pg.Client & { processID: number; secretKey: number };
  const request = Buffer.from(new Int32Array([16, 80877102, processID, secretKey]).buffer).swap32();
  await once(connectSocket(cluster.port, "127.0.0.1").end(request).resume(), "close");
}

/** Starts the endless query, cancels it after the delay, and gives its SQLSTATE. */
export async function cancelAfter(cluster: ClusterAddress, client: pg.Client, delay: number): Promise<string> {
  let code: string | undefined;
  const ended = client.query(ENDLESS_QUERY).catch((error) => (code = String(error.code)));
  await sleep(delay);
  // As in PostgreSQL, a cancel that comes before its statement is lost.
  while (!code) await sendCancel(cluster, client).then(() => Promise.race([ended, sleep(1_000)]));
  return code;
}

/** Names whatever queries still hold anywhere. */
export async function leftovers(cluster: ClusterAddress): Promise<string[]> {
  const held: string[] = [];
  for (const name of ["damson_slices_running", "damson_node_queries_open", "damson_anser_channels_open"]) {
    if ((await metric(cluster, name)) > 0) held.push(name);
  }
  const segments = Object.keys(processIds(cluster)).filter((name) => name.startsWith("segment-"));
  for (const folder of [...segments, "coordinator/engine"]) {
    const files = readdirSync(join(cluster.dataDirectory, folder, "scratch"));
    held.push(...files.filter((file) => !file.startsWith("spill")).map((file) => `${folder}/scratch/${file}`));
  }
  return held;
}

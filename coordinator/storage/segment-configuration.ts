import { hostname } from "node:os";
import { COORDINATOR } from "../../proto/task.ts";
import type { Services } from "../session/session.ts";

/** The rows of `gp_segment_configuration`. */
export function segmentConfiguration({ cluster, dataDirectory }: Services): object[] {
  const coordinator = { segment: COORDINATOR, host: hostname(), port: null, dataDirectory, up: true };
  return [coordinator, ...cluster.describe()].map(({ segment, host, port, dataDirectory, up }) => ({
    dbid: segment + 2,
    content: segment,
    role: "p",
    preferred_role: "p",
    mode: "n",
    status: up ? "u" : "d",
    port,
    hostname: host,
    address: host,
    datadir: dataDirectory,
  }));
}

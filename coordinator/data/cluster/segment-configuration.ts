import { hostname } from "node:os";
import { COORDINATOR } from "../../../proto/task.ts";
import type { SegmentDescription } from "../../context/cluster.ts";
import type { Services } from "../../context/session.ts";

type Place = Omit<SegmentDescription, "port"> & Readonly<{ port: number | null }>;

/** The rows of `gp_segment_configuration`. A mirror's row shows the process of the segment that keeps the copies. */
export function segmentConfiguration({ cluster, dataDirectory }: Services): object[] {
  const segments = cluster.describe();
  const coordinator = { segment: COORDINATOR, host: hostname(), port: null, dataDirectory, up: true };
  return [coordinator, ...segments].flatMap((own: Place) => {
    const content = own.segment;
    const mirror = own.mirror === undefined ? undefined : segments[own.mirror];
    const shared = { content, mode: own.up && mirror?.up ? "s" : "n" };
    const [ownRole, mirrorRole] = !own.up && mirror?.up ? ["m", "p"] : ["p", "m"];
    const primary = { ...shared, ...placeOf(own), dbid: content + 2, role: ownRole, preferred_role: "p" };
    if (!mirror) return [primary];
    const dbid = segments.length + content + 2;
    return [primary, { ...shared, ...placeOf(mirror), dbid, role: mirrorRole, preferred_role: "m" }];
  });
}

function placeOf({ up, port, host, dataDirectory }: Place): object {
  return { status: up ? "u" : "d", port, hostname: host, address: host, datadir: dataDirectory };
}

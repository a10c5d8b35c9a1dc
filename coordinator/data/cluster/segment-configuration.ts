import { hostname } from "node:os";
import { COORDINATOR } from "../../../proto/task.ts";
import type { Services } from "../../context/session.ts";

type Place = Readonly<{ up: boolean; port: number | null; host: string | null; dataDirectory: string | null }>;

/** The rows of `gp_segment_configuration`. A mirror's row shows the process of the segment that keeps the copies. */
export function segmentConfiguration({ cluster, dataDirectory }: Services): object[] {
  const segments = cluster.describe();
  const { member, standby } = cluster.describeCoordinators();
  const coordinator = (at: number, role: string, place: Place): object => ({
    ...placeOf(place),
    content: COORDINATOR,
    mode: standby?.isReady ? "s" : "n",
    dbid: at === 0 ? 1 : 2 * segments.length + 2,
    role,
    preferred_role: at === 0 ? "p" : "m",
  });
  const coordinators = [coordinator(member, "p", { host: hostname(), port: null, dataDirectory, up: true })];
  if (standby) coordinators.push(coordinator(standby.member, "m", { ...standby, port: null, up: standby.isUp }));
  const segmentRows = segments.flatMap((own) => {
    const content = own.segment;
    const mirror = own.mirror === undefined ? undefined : segments[own.mirror];
    const shared = { content, mode: own.up && mirror?.up ? "s" : "n" };
    const [ownRole, mirrorRole] = !own.up && mirror?.up ? ["m", "p"] : ["p", "m"];
    const primary = { ...shared, ...placeOf(own), dbid: content + 2, role: ownRole, preferred_role: "p" };
    if (!mirror) return [primary];
    const dbid = segments.length + content + 2;
    return [primary, { ...shared, ...placeOf(mirror), dbid, role: mirrorRole, preferred_role: "m" }];
  });
  return [...coordinators, ...segmentRows];
}

function placeOf({ up, port, host, dataDirectory }: Place): object {
  return { status: up ? "u" : "d", port, hostname: host, address: host, datadir: dataDirectory };
}

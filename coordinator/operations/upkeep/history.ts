// Lets history go when it is old, or when a disk runs short.
import type { Cluster, SegmentDescription } from "../../context/cluster.ts";
import type { Services } from "../../context/session.ts";
import { isGone, listDatabases, listLockedDatabases } from "../../data/catalog/databases.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";

/** History leaves this much of each volume free: the share, or on a large one the bytes. */
const RESERVE = { share: 0.2, bytes: 2 ** 33 };

/** From 0, while every segment has its reserve, to 1 when one has under half of it. */
export async function readShortage(cluster: Cluster, segments: readonly SegmentDescription[]): Promise<number> {
  const disks = await Promise.all(segments.map(({ segment }) => cluster.diskUse(segment)));
  const left = Math.min(...disks.map(({ free, size }) => free / Math.min(size * RESERVE.share, RESERVE.bytes)));
  return left >= 1 ? 0 : left >= 0.5 ? 0.25 : 1;
}

export async function expireHistory(services: Services, shortage: number): Promise<void> {
  const locked = await listLockedDatabases(services);
  for (const database of (await listDatabases(services)).filter((name) => !locked.includes(name))) {
    await services
      .withSession(database, (session) => manifestOf(session).history.expire(shortage))
      .catch((err) => isGone(err) || services.log.warn({ err, database }, "could not let history expire"));
  }
}

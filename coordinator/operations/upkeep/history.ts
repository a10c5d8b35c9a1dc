// How much history must go early, because a disk runs short.
import type { Cluster, SegmentDescription } from "../../context/cluster.ts";

/** History leaves this much of each volume free: the share, or on a large one the bytes. */
const RESERVE = { share: 0.2, bytes: 2 ** 33 };

/** From 0, while every segment has its reserve, to 1 when one has under half of it. */
export async function readShortage(cluster: Cluster, segments: readonly SegmentDescription[]): Promise<number> {
  const disks = await Promise.all(segments.map(({ segment }) => cluster.diskUse(segment)));
  const left = Math.min(...disks.map(({ free, size }) => free / Math.min(size * RESERVE.share, RESERVE.bytes)));
  return left >= 1 ? 0 : left >= 0.5 ? 0.25 : 1;
}

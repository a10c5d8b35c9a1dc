import type { DiskUse } from "../../../proto/task.ts";
import { within } from "../../../runtime/abort.ts";
import type { SegmentDescription } from "../../context/cluster.ts";
import type { ManagedCluster } from "../../data/cluster/connect.ts";

const ANSWER_MS = 5_000;

/** Of the segments that answer promptly. */
export async function readDisks(cluster: ManagedCluster): Promise<(SegmentDescription & DiskUse)[]> {
  const read = async (segment: SegmentDescription): Promise<(SegmentDescription & DiskUse)[]> => {
    const disk = await within(
      ANSWER_MS,
      cluster.files.diskUse(segment.segment).catch(() => undefined),
    );
    return disk ? [{ ...disk, ...segment }] : [];
  };
  return (
    await Promise.all(
      cluster
        .describe()
        .filter(({ up }) => up)
        .map(read),
    )
  ).flat();
}

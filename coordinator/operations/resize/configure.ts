import bytes from "bytes";
import { MOST_SEGMENTS } from "../../../proto/admin.ts";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { formatAddress, type Endpoint } from "../../../runtime/grpc.ts";
import { requireRoomForMirrors, type ManagedCluster } from "../../data/cluster/connect.ts";

/** Makes `wanted` the cluster's segments, or refuses with the reason. Gives whether the target changed. */
export async function configureSegments(cluster: ManagedCluster, wanted: readonly Endpoint[]): Promise<boolean> {
  const { membership } = cluster;
  const target = wanted.length;
  if (target < 1 || target > MOST_SEGMENTS) {
    throw new SqlError(
      SQLSTATE.invalidParameterValue,
      `a cluster has from 1 to ${MOST_SEGMENTS} segments, not ${target}`,
    );
  }
  if (membership.options.mirrors) requireRoomForMirrors(target);
  let isChanged = false;
  await membership.update(async (topology) => {
    const isNew = ({ host, port }: Endpoint, segment: number): boolean =>
      membership.links[segment]?.address !== formatAddress(host, port);
    await Promise.all(
      wanted.map((endpoint, segment) => isNew(endpoint, segment) && membership.probe(segment, endpoint)),
    );
    isChanged = target !== topology.target;
    if (isChanged && target < topology.segments.length) await requireRoom(cluster, target);
    const segments = [...wanted, ...topology.segments.slice(target)];
    return { ...topology, segments, target, isResizing: topology.isResizing || isChanged };
  });
  return isChanged;
}

/** A segment that is down cannot say what it has, and is given the benefit of the doubt. */
async function requireRoom({ membership, files }: ManagedCluster, target: number): Promise<void> {
  const disks = await Promise.all(membership.links.map(({ current }) => current && files.diskUse(current.node)));
  const share = disks.slice(target).reduce((sum, disk) => sum + (disk?.stored ?? 0), 0) / target;
  const tight = disks.slice(0, target).findIndex((disk) => disk && disk.free < share);
  if (tight < 0) return;
  const need = `segment ${tight} would receive ${bytes(share)} and has ${bytes(disks[tight]!.free)} free`;
  throw new SqlError(SQLSTATE.diskFull, `the data does not fit on ${target} segments: ${need}`);
}

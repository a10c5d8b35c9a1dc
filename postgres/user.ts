// PostgreSQL's programs refuse to run as root, and whoever shares their user id can log in as a superuser.
import { spawnSync } from "node:child_process";
import { chown } from "node:fs/promises";

/** Spawn options. Empty unless this process is root's. */
export type User = Readonly<{ uid?: number; gid?: number }>;

/** No distribution, nor systemd, gives these to an account, and a container's 65,536 ids include them. */
const UNASSIGNED_IDS = [65523, 65524, 65525, 65526, 65527];
const NOBODY = 65534;

let ownId: number | undefined;

export function unprivileged(): User {
  if (process.getuid?.() !== 0) return {};
  ownId ??= UNASSIGNED_IDS.find((id) => spawnSync("id", [String(id)]).status !== 0);
  if (ownId === undefined) {
    throw new Error(
      `the user ids ${UNASSIGNED_IDS.join(", ")} all have accounts: start Damson as a user other than root`,
    );
  }
  return { uid: ownId, gid: ownId };
}

/**
 * initdb alone needs an id that has an account. With a group that they lack, nobody's other programs can neither trace
 * it nor enter its folder through /proc.
 */
export function initdbUser(): User {
  const { gid } = unprivileged();
  return gid === undefined ? {} : { uid: NOBODY, gid };
}

export async function handOver(path: string, { uid, gid }: User = unprivileged()): Promise<void> {
  if (uid !== undefined && gid !== undefined) await chown(path, uid, gid);
}

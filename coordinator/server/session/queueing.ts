// Which waiting statement starts next.
import type { ResourceGroup } from "../../data/catalog/resource-groups.ts";

/** Short queries have places of their own, so that they never wait behind long ones. */
export type Places = Readonly<{ long: number; short: number }>;

export type Claim = Readonly<{
  role: string;
  roleLimit: number;
  groups: readonly ResourceGroup[];
  /** The one of them that it competes for places as. */
  pool: string;
  /** Its group has a share of the processors, and so a set of places of its own. */
  hasOwnThreads: boolean;
}> & {
  lane: keyof Places;
  /** It waits for its client, and so counts only for its role and groups. */
  isIdle: boolean;
};

function isDefault(group: string): boolean {
  return group === "default_group" || group === "admin_group";
}

/** Of a role's group and queue. The queue stands in for a default group. */
export function poolOf([group, queue]: readonly ResourceGroup[]): string {
  return isDefault(group.name) && queue && queue.name !== "pg_default" ? queue.name : group.name;
}

/** Of those that may start: an urgent one, else the oldest of the group that has the fewest at work. */
export function chooseNext<C extends Claim>(
  queue: Iterable<C>,
  working: readonly Claim[],
  places: Places,
  isUrgent: (claim: C) => boolean,
): C | undefined {
  let best: Readonly<{ claim: C; rank: number }> | undefined;
  for (const claim of queue) {
    const inLane = working.filter(({ lane, isIdle }) => lane === claim.lane && !isIdle);
    const ofPool = inLane.filter(({ pool }) => pool === claim.pool).length;
    const taken = claim.hasOwnThreads ? ofPool : inLane.filter(({ hasOwnThreads }) => !hasOwnThreads).length;
    // Else one group's endless statements would shut all others out.
    const hasPlace =
      taken < places[claim.lane] || (ofPool === 0 && [claim, ...inLane].some(({ pool }) => !isDefault(pool)));
    if (!hasPlace || !isWithinLimits(claim, working)) continue;
    const rank = isUrgent(claim) ? -1 : ofPool;
    if (!best || rank < best.rank) best = { claim, rank };
  }
  return best?.claim;
}

function isWithinLimits({ role, roleLimit, groups }: Claim, working: readonly Claim[]): boolean {
  const count = (matches: (other: Claim) => boolean): number => working.filter(matches).length;
  const hasRoom = ({ kind, name, limits: { concurrency } }: ResourceGroup): boolean =>
    concurrency === undefined ||
    count((other) => other.groups.some((group) => group.kind === kind && group.name === name)) < concurrency;
  return count((other) => other.role === role) < roleLimit && groups.every(hasRoom);
}

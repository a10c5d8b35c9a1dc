// The authority's decisions. No acknowledged commit is lost and no two coordinators commit, because:
// - a standby is ready only once the leader has said that it waits for that very copy, and that the copy lacks nothing;
// - the leader stops waiting only when it is shown a roster with no ready standby, which was recorded first;
// - only a ready standby is promoted, and it stops taking the old leader's WAL before it commits anything.
import { otherMember, type MemberReport, type Roster } from "../proto/succession.ts";

/** `isLost` is for a member whose process has ended, or that has been silent for too long. */
export type Sighting = Readonly<{ report?: MemberReport; isLost: boolean }>;

const ALONE = { standby: "", isStandbyReady: false, handover: "" } as const;

/** Gives the same object if nothing is to change. `mayHandOver` asks for a planned switch. */
export function nextRoster(
  roster: Roster | undefined,
  sightings: readonly Sighting[],
  { mayHandOver, now }: Readonly<{ mayHandOver: boolean; now: number }>,
): Roster | undefined {
  // The record was lost, or has gone back to an earlier one.
  if (!roster || sightings.some(({ report }) => (report?.roster?.version ?? 0) > roster.version)) {
    return recoverRoster(sightings, now) ?? roster;
  }
  const change = decide(roster, sightings[roster.leader], sightings[otherMember(roster.leader)], mayHandOver);
  return change ? { ...roster, ...change, version: roster.version + 1 } : roster;
}

function decide(roster: Roster, leader: Sighting, other: Sighting, mayHandOver: boolean): Partial<Roster> | undefined {
  const { term, standby, isStandbyReady, handover } = roster;
  const said = leader.report?.roster?.version === roster.version ? leader.report : undefined;
  const holdsCopy = standby !== "" && other.report?.copy === standby;
  const cannotLead =
    leader.isLost ||
    said?.role === "failed" ||
    said?.role === "retired" ||
    (said?.role === "starting" && said.isStalled);
  if (isStandbyReady && holdsCopy && cannotLead)
    return { ...ALONE, term: term + 1, leader: otherMember(roster.leader) };

  // While the leader cannot be heard, its standby may be all that is left.
  if (!said || said.role === "failed") return undefined;
  if (!roster.hasServed) return said.role === "leading" ? { hasServed: true } : undefined;
  if (standby === "") {
    const canJoin = said.role === "leading" && said.follower !== "" && said.follower === other.report?.copy;
    return canJoin ? { standby: said.follower } : undefined;
  }
  if (other.isLost || (other.report && !holdsCopy) || said.isStalled) return ALONE;
  if (!isStandbyReady) return said.isSynchronous ? { isStandbyReady: true } : undefined;
  if (handover === "") return mayHandOver && holdsCopy && said.role === "leading" ? { handover: "asked" } : undefined;
  return handover === "asked" && holdsCopy && said.isQuiet ? { handover: "diverted" } : undefined;
}

/** A roster that no member has heard of has had no effect, so the latest that they know of will do. */
function recoverRoster([{ report: first }, { report: second }]: readonly Sighting[], now: number): Roster | undefined {
  if (!first) return undefined;
  const known = [first.roster, second?.roster].flatMap((roster) => roster ?? []);
  const latest = known.sort((left, right) => left.version - right.version).at(-1);
  const hasRunAlone = first.hasCatalog && !first.roster;
  if (!hasRunAlone && !second) return undefined;
  // By the clock, so that it is also later than what a member that is away remembers of an earlier pair.
  const [version, term] = [Math.max((latest?.version ?? 0) + 1, now), latest?.term ?? 0];
  if (latest && !hasRunAlone) return { ...latest, version };
  return { ...ALONE, version, term: term + 1, leader: 0, hasServed: first.hasCatalog };
}

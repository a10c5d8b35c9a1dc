import { z } from "zod";

/** The two coordinators of a cluster that has a standby. The first is the one that it has without. */
export const MEMBERS = [0, 1] as const;

export const RosterSchema = z.object({
  /** Grows with every change. A member ignores a lower one than it has. */
  version: z.number(),
  /** Grows with every promotion. */
  term: z.number(),
  leader: z.number().int().min(0).max(1),
  /** From then on, a leader with an empty folder has lost its catalog, and must not make a new one. */
  hasServed: z.boolean(),
  /** The copy of the host that the leader's commits wait for, or "". */
  standby: z.string(),
  /** That copy has every acknowledged commit, so it may be promoted. */
  isStandbyReady: z.boolean(),
  /** "asked" while the leader lets its transactions end, and "diverted" once new clients go to the standby. Or "". */
  handover: z.string(),
});

/** What the authority has decided. It records a roster before anybody hears of it. */
export type Roster = Readonly<z.infer<typeof RosterSchema>>;

export type MemberRole = "waiting" | "starting" | "leading" | "failed" | "retired" | "following";

export type MemberReport = Readonly<{
  /** The one that it acts on. */
  roster?: Roster | null;
  /** A `MemberRole`. */
  role: string;
  /** Why it could not lead, or follow. */
  failure: string;
  /** Its folder holds a catalog that has served, or a copy of one. */
  hasCatalog: boolean;
  /** The name of the copy that it keeps as the standby, or "". Every new copy has another. */
  copy: string;
  /** The rest is the leader's. The copy that it streams WAL to, and that has caught up, or "". */
  follower: string;
  /** The roster's standby has all commits so far, and no later one is acknowledged without it. */
  isSynchronous: boolean;
  /** That standby has been away, or has taken no WAL, for some seconds. */
  isStalled: boolean;
  lagBytes: number;
  /** The transactions that were open when a handover was asked for have ended, or have had their time. */
  isQuiet: boolean;
}>;

export function otherMember(member: number): number {
  return 1 - member;
}

import type { Row } from "../../../base/wire/rows.ts";
import type { Session } from "../../../context/session.ts";
import { foreignKeysOf, type ForeignKey } from "../../../data/catalog/foreign-keys.ts";
import { KeyQueries, type Side } from "./checks.ts";

/** Says whether the key's check is put off. No `given` keys stands for all. */
export function defers(session: Session, known: ForeignKey, side: Side, given: readonly Row[] | undefined): boolean {
  return session.deferral.defers(known, side, given, async (keys) => {
    const key = (await foreignKeysOf(session, known.child, "validation")).find(({ oid }) => oid === known.oid);
    if (!key) return;
    const queries = await KeyQueries.open(session, key);
    if (side === "child" && keys && !(await queries.lockParents(keys))) return;
    if (side === "child" && !keys) await queries.lockAllParents();
    await queries.requireParents(keys && { keys, of: side }, side);
  });
}

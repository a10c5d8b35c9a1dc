// The checks of foreign keys that wait for the commit, or for SET CONSTRAINTS.
import type { Row } from "../../../base/wire/rows.ts";
import type { Session } from "../../../context/session.ts";
import { foreignKeysOf, type ForeignKey } from "../../../data/catalog/foreign-keys.ts";
import { KeyQueries, type Side } from "./checks.ts";

/** With more keys waiting, the whole child is checked instead. */
const MOST_KEYS = 2_000;

/** A check looks at the rows as they are when it runs, so one from a savepoint that was rolled back does no harm. */
type Waiting = Readonly<{ key: ForeignKey; side: Side; keys?: readonly Row[] }>;

class Deferral {
  readonly #session: Session;
  readonly #waiting = new Map<string, Waiting>();
  #chosen = new Map<number, boolean>();
  #defersAll?: boolean;

  constructor(session: Session) {
    this.#session = session;
  }

  /** Says whether the check is put off. No `keys` stands for all. */
  defers(key: ForeignKey, side: Side, keys: readonly Row[] | undefined): boolean {
    if (!this.#isDeferred(key)) return false;
    const name = `${key.oid} ${side}`;
    const earlier = this.#waiting.has(name) ? this.#waiting.get(name)!.keys : [];
    const all = earlier && keys && earlier.length + keys.length <= MOST_KEYS ? [...earlier, ...keys] : undefined;
    if (this.#waiting.size === 0) this.#session.beforeCommit(() => this.#check(() => true));
    this.#waiting.set(name, { key, side, keys: all });
    return true;
  }

  /** No `constraints` stands for all. */
  async set(constraints: readonly number[] | undefined, isDeferred: boolean): Promise<void> {
    const before = [this.#chosen, this.#defersAll] as const;
    this.#session.onUndo(() => void ([this.#chosen, this.#defersAll] = before));
    this.#chosen = new Map(constraints && this.#chosen);
    if (!constraints) this.#defersAll = isDeferred;
    for (const oid of constraints ?? []) this.#chosen.set(oid, isDeferred);
    await this.#check((key) => !this.#isDeferred(key));
  }

  #isDeferred({ oid, isDeferrable, isDeferred }: ForeignKey): boolean {
    return isDeferrable && (this.#chosen.get(oid) ?? this.#defersAll ?? isDeferred);
  }

  /** What was checked keeps waiting, since a rollback to a savepoint can bring back the rows that broke it. */
  async #check(isDue: (key: ForeignKey) => boolean): Promise<void> {
    for (const { key: known, side, keys } of [...this.#waiting.values()].filter(({ key }) => isDue(key))) {
      const key = (await foreignKeysOf(this.#session, known.child, "validation")).find(({ oid }) => oid === known.oid);
      if (!key) continue;
      const queries = await KeyQueries.open(this.#session, key);
      if (side === "child" && keys && !(await queries.lockParents(keys))) continue;
      if (side === "child" && !keys) await queries.lockAllParents();
      await queries.requireParents(keys && { keys, of: side }, side);
    }
  }
}

const deferrals = new WeakMap<Session, Deferral>();

/** Of the session's transaction. */
export function deferralOf(session: Session): Deferral {
  if (!deferrals.has(session)) {
    deferrals.set(session, new Deferral(session));
    session.onTransactionEnd(() => deferrals.delete(session));
  }
  return deferrals.get(session)!;
}

// The checks of constraints that wait for the commit, or for SET CONSTRAINTS.
import type { Row } from "../base/wire/rows.ts";
import type { WithTransaction } from "./session.ts";

/** With more keys waiting, the whole table is checked instead. */
const MOST_KEYS = 2_000;

type Constraint = Readonly<{ oid: number; isDeferrable: boolean; isDeferred: boolean }>;

/** No `keys` stands for all. */
type Check = (keys: readonly Row[] | undefined) => Promise<void>;

/** A check looks at the rows as they are when it runs, so one from a savepoint that was rolled back does no harm. */
type Waiting = Readonly<{ constraint: Constraint; keys?: readonly Row[]; check: Check }>;

/** Lasts for one transaction. */
export class Deferral {
  readonly #session: WithTransaction;
  readonly #waiting = new Map<string, Waiting>();
  #chosen = new Map<number, boolean>();
  #defersAll?: boolean;

  constructor(session: WithTransaction) {
    this.#session = session;
  }

  /** Says whether the check is put off. Those of one constraint and `side` become one, with all of their keys. */
  defers(constraint: Constraint, side: string, keys: readonly Row[] | undefined, check: Check): boolean {
    if (!this.#isDeferred(constraint)) return false;
    const name = `${constraint.oid} ${side}`;
    const earlier = this.#waiting.has(name) ? this.#waiting.get(name)!.keys : [];
    const all = earlier && keys && earlier.length + keys.length <= MOST_KEYS ? [...earlier, ...keys] : undefined;
    if (this.#waiting.size === 0) this.#session.beforeCommit(() => this.#check(() => true));
    this.#waiting.set(name, { constraint, keys: all, check });
    return true;
  }

  /** No `constraints` stands for all. */
  async set(constraints: readonly number[] | undefined, isDeferred: boolean): Promise<void> {
    const before = [this.#chosen, this.#defersAll] as const;
    this.#session.onUndo(() => void ([this.#chosen, this.#defersAll] = before));
    this.#chosen = new Map(constraints && this.#chosen);
    if (!constraints) this.#defersAll = isDeferred;
    for (const oid of constraints ?? []) this.#chosen.set(oid, isDeferred);
    await this.#check((constraint) => !this.#isDeferred(constraint));
  }

  #isDeferred({ oid, isDeferrable, isDeferred }: Constraint): boolean {
    return isDeferrable && (this.#chosen.get(oid) ?? this.#defersAll ?? isDeferred);
  }

  /** What was checked keeps waiting, since a rollback to a savepoint can bring back the rows that broke it. */
  async #check(isDue: (constraint: Constraint) => boolean): Promise<void> {
    const due = [...this.#waiting.values()].filter(({ constraint }) => isDue(constraint));
    for (const { keys, check } of due) await check(keys);
  }
}

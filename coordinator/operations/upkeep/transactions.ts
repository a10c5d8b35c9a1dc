import type { Table } from "../../base/plan/table.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";
import { leavesOf } from "../../data/storage/partition-tree.ts";
import type { Session } from "../../context/session.ts";
import type { Written } from "../../context/storage.ts";
import { RowIds } from "../../data/storage/row-ids.ts";
import { flushLeaf } from "./flush.ts";

/** No background flush sees an open transaction's rows, so one that adds this many to a leaf flushes them itself. */
const MOST_OWN_ROWS = 10_000;

type OnEnd = (database: string, entries: number) => void;

/** What one session's transaction has put in the buffer. */
class BufferUse {
  readonly ids = new RowIds();
  /** The leaves in which it has locked rows. */
  readonly locked = new Set<number>();
  isOpen = false;
  entries = 0;
  readonly #session: Session;
  readonly #addedTo = new Map<number, number>();

  constructor(session: Session) {
    this.#session = session;
  }

  begin(): void {
    Object.assign(this, { isOpen: true, entries: 0 });
    this.#addedTo.clear();
    this.locked.clear();
    this.ids.beginRange();
  }

  async isCrowded(table: Table): Promise<boolean> {
    const shared = leavesOf(table).filter((leaf) => this.locked.has(leaf));
    return shared.length > 0 && !(await manifestOf(this.#session).locks.tryLeaves(shared));
  }

  async noteBuffered(written: readonly Written[]): Promise<void> {
    const full = new Set<number>();
    for (const part of written.filter((each) => "rows" in each)) {
      for (const { leaf, id } of part.rows) {
        if (part.kind === "deleted" || id === undefined) this.entries++;
        if (id !== undefined || part.table.uniqueKeys.length > 0) this.locked.add(leaf);
        if (id !== undefined) continue;
        this.#addedTo.set(leaf, (this.#addedTo.get(leaf) ?? 0) + 1);
        if (this.#addedTo.get(leaf)! >= MOST_OWN_ROWS) full.add(leaf);
      }
    }
    for (const leaf of full) {
      this.#addedTo.delete(leaf);
      this.entries -= await flushLeaf(this.#session, leaf, this.#session.current.signal, this.ids.range);
    }
  }
}

/** Follows the sessions that write, and tells `onEnd` how many entries each transaction has left. */
export class Transactions {
  readonly #uses = new WeakMap<Session, BufferUse>();
  readonly #onEnd: OnEnd;

  constructor(onEnd: OnEnd) {
    this.#onEnd = onEnd;
  }

  of(session: Session): BufferUse {
    const use = this.#uses.get(session) ?? new BufferUse(session);
    this.#uses.set(session, use);
    if (use.isOpen) return use;
    use.begin();
    session.onTransactionEnd((outcome) => {
      use.isOpen = false;
      this.#onEnd(session.database, outcome === "aborted" ? 0 : Math.max(1, use.entries));
    });
    return use;
  }
}

import { isDeepStrictEqual } from "node:util";
import type { Table } from "../../base/plan/table.ts";
import type { Session } from "../../context/session.ts";
import type { Stripe } from "../../context/storage.ts";
import { carryDeletes, relocate, type NewStripe, type Relocation } from "./relocation.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";

/** Bounds the scratch space that a batch takes. */
const BATCH_BYTES = 2 ** 28;
/** A merge costs the work on its stripes' whole batch. Only those below this may be merged, lest they pile up. */
const SMALL_STRIPE_ROWS = 2_000;

/** Stripes of one partition as they were last seen, and the same rows in their new places. */
type Batch = Readonly<{ sources: readonly Stripe[]; written: readonly NewStripe[] }>;

export type CopyOptions = Readonly<{
  session: Session;
  target: number;
  signal: AbortSignal;
  onMoved(rows: number): void;
}>;

/** A table's rows in their new places. No manifest names them until `record`. */
export class TableCopy {
  readonly #options: CopyOptions;
  readonly #filePrefix: string;
  #table?: Table;
  #batches: readonly Batch[] = [];

  constructor(options: CopyOptions) {
    this.#options = options;
    this.#filePrefix = options.session.services.storage.reserveFilePrefix(options.session);
  }

  /** Makes the copy hold just the rows of `stripes`, keeping what it can of its earlier work. */
  async catchUp(table: Table, stripes: readonly Stripe[]): Promise<void> {
    const isSameTable = this.#table !== undefined && isDeepStrictEqual(shapeOf(this.#table), shapeOf(table));
    this.#table = table;
    const unseen = new Map(stripes.map((stripe) => [stripe.id, stripe]));
    const batches: Batch[] = [];
    for (const batch of isSameTable ? this.#batches : []) {
      const sources = batch.sources.flatMap(({ id }) => unseen.get(id) ?? []);
      if (sources.length < batch.sources.length) continue;
      for (const { id } of sources) unseen.delete(id);
      batches.push({ sources, written: await this.#withNewDeletes(batch, sources) });
    }
    const { session } = this.#options;
    const large = [...unseen.values()].filter(({ rows }) => rows >= SMALL_STRIPE_ROWS).map(({ id }) => id);
    if (large.length > 0) session.services.storage.spareStripes(session, large);
    for (const sources of inBatches([...unseen.values()])) {
      const { written, movedRows } = await this.#inQuery((relocation) => relocate(relocation, sources));
      this.#options.onMoved(movedRows);
      batches.push({ sources, written });
    }
    this.#batches = batches;
  }

  /** Adds the copy's files to the manifest. */
  async record(): Promise<void> {
    const { session } = this.#options;
    const stripes = this.#batches.flatMap(({ sources, written }) =>
      written.map((stripe) => ({ ...stripe, group: sources[0].relation, copies: [] })),
    );
    if (stripes.length === 0) return;
    const table = this.#table!;
    const ids = new Map((await manifestOf(session).stripes.add(table, stripes)).map(({ file, id }) => [file, id]));
    const files = stripes.flatMap(({ file, segment, deleteSets }) =>
      deleteSets.map((set) => ({ ...set, group: ids.get(file), segment, copies: [] })),
    );
    await manifestOf(session).stripes.addDeleteSets(files);
  }

  async #withNewDeletes({ sources: before, written }: Batch, now: readonly Stripe[]): Promise<readonly NewStripe[]> {
    const known = new Set(before.flatMap(({ deleteSets }) => deleteSets.map(({ file }) => file)));
    const changed = now
      .map((stripe) => ({ ...stripe, deleteSets: stripe.deleteSets.filter(({ file }) => !known.has(file)) }))
      .filter(({ deleteSets }) => deleteSets.length > 0);
    if (changed.length === 0 || written.length === 0) return written;
    return this.#inQuery((relocation) => carryDeletes(relocation, changed, written));
  }

  async #inQuery<T>(work: (relocation: Relocation) => Promise<T>): Promise<T> {
    const { session, target, signal } = this.#options;
    const query = session.services.cluster.open(session.current.queryId, signal);
    try {
      return await work({ query, table: this.#table!, target, filePrefix: this.#filePrefix });
    } finally {
      await query.close();
    }
  }
}

/** What the written rows depend on. */
function shapeOf({ columns, placement }: Table): unknown {
  return [placement, columns.map(({ attnum, type, missingValue }) => [attnum, type, missingValue])];
}

function inBatches(stripes: readonly Stripe[]): Stripe[][] {
  const batches: Stripe[][] = [];
  const open = new Map<string, { batch: Stripe[]; bytes: number }>();
  for (const stripe of stripes) {
    const kind = `${stripe.relation} ${stripe.rows < SMALL_STRIPE_ROWS}`;
    let current = open.get(kind);
    if (!current || current.bytes >= BATCH_BYTES) {
      open.set(kind, (current = { batch: [], bytes: 0 }));
      batches.push(current.batch);
    }
    current.batch.push(stripe);
    current.bytes += stripe.bytes;
  }
  return batches;
}

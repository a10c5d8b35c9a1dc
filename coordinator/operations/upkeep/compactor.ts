import type { LeafTurns } from "./leaf-turns.ts";
import { Counter } from "prom-client";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { Services } from "../../context/session.ts";
import { chooseMerges } from "./merge-policy.ts";
import type { Candidate, Merge } from "../../data/manifest/stripes.ts";
import { mergeStripes, queueWithLargeWrites } from "./merge.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";

/** What happens to a merge when a user gets there first. */
const YIELDING = new Set<string>([SQLSTATE.lockNotAvailable, SQLSTATE.serializationFailure]);

export type Progress = Readonly<{
  merged: number;
  /** Whether another pass may find work, even if nobody writes. */
  isUnfinished: boolean;
}>;

/** Merges small stripes, and folds delete sets in. */
export class Compactor {
  readonly #services: Services;
  readonly #merges: Counter<"outcome">;
  readonly #spared = new Set<Readonly<{ database: string; stripes: ReadonlySet<number> }>>();

  readonly #turns: LeafTurns;

  constructor(services: Services, turns: LeafTurns) {
    this.#turns = turns;
    this.#services = services;
    this.#merges = new Counter({
      name: "damson_stripe_merges_total",
      help: "Merges of stripes, by whether they were done, gave way to a user or failed.",
      labelNames: ["outcome"],
      registers: [services.metrics],
    });
  }

  /** Leaves the stripes out of background merges, until the returned function is called. */
  spare(database: string, stripes: readonly number[]): () => void {
    const entry = { database, stripes: new Set(stripes) };
    this.#spared.add(entry);
    return () => void this.#spared.delete(entry);
  }

  /** VACUUM names its tables, is thorough and hears of failures. In the background one table's failure spares the rest. */
  async pass(database: string, signal: AbortSignal, vacuumed?: readonly number[]): Promise<Progress> {
    const { unsettled, groups } = await this.#services.withSession(database, async (session) => ({
      unsettled: await manifestOf(session).stripes.settleMerges(),
      groups: await manifestOf(session).stripes.mergeCandidates(vacuumed),
    }));
    const isFree = ({ id }: Candidate): boolean =>
      vacuumed !== undefined ||
      ![...this.#spared].some((entry) => entry.database === database && entry.stripes.has(id));
    const merges = groups.flatMap((group) =>
      chooseMerges(group.sources.filter(isFree), vacuumed !== undefined).map((sources) => ({ ...group, sources })),
    );
    let merged = 0;
    let failed = 0;
    // A table that one merge has waited for in vain must not hold up the pass again.
    const held = new Set<number>();
    const attempt = (merge: Merge, insists: boolean): Promise<boolean> =>
      this.#services
        .withSession(database, async (session) => {
          if (insists) await queueWithLargeWrites(session, merge, signal);
          const release = await this.#turns.until(database, merge.relation);
          session.onTransactionEnd(release);
          return mergeStripes(session, merge, signal);
        })
        .catch((error) => {
          if (!(error instanceof SqlError && YIELDING.has(error.code))) throw error;
          if (error.code === SQLSTATE.lockNotAvailable) held.add(merge.relation);
          return false;
        });
    for (const merge of merges) {
      signal.throwIfAborted();
      try {
        const isDone = (await attempt(merge, false)) || (!held.has(merge.relation) && (await attempt(merge, true)));
        this.#merges.inc({ outcome: isDone ? "done" : "yielded" });
        merged += Number(isDone);
      } catch (err) {
        if (vacuumed || signal.aborted) throw err;
        failed++;
        this.#merges.inc({ outcome: "failed" });
        this.#services.log.warn({ err, database, relation: merge.relation }, "could not merge stripes");
      }
    }
    return { merged, isUnfinished: unsettled || merges.length > failed };
  }
}

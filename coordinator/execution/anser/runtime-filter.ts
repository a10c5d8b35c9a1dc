import type { ConsumerReport, FailOpenReason } from "../../../proto/anser.ts";
import { deferred } from "../../../runtime/abort.ts";
import type { Dispatcher } from "../dispatch/dispatcher.ts";
import type { Spool } from "../dispatch/input.ts";
import type { NodeOf } from "../dispatch/plan-walk.ts";
import { FALSE, type Column, type Scalar } from "../../base/plan/scalar.ts";
import type { AnserMetrics } from "../../context/cluster.ts";
import { publishFilter, type Publication } from "./publish.ts";
import { canSummarize, conditionsOn, summarize, type KeySummary } from "./summary.ts";

const NOTHING_YET: ConsumerReport = { checked: 0, removed: 0, bytes: 0, waitedMilliseconds: 0 };

const FAILURES: Readonly<Record<FailOpenReason, string>> = {
  timeout: "timed out",
  worker_lost: "its worker was lost",
  channels_full: "too many channels are open",
  too_large: "too large",
};

/** One channel of a running plan: its build side, its publication, and what its consumers made of it. */
export class RuntimeFilter {
  readonly #dispatcher: Dispatcher;
  readonly #producer: NodeOf<"filterProducer">;
  readonly #metrics: AnserMetrics;
  readonly #build = deferred<Spool>();
  readonly #summaries = new Map<number, Promise<KeySummary>>();
  readonly #totals = new Map<number, ConsumerReport>();
  #publication?: Promise<Publication>;

  constructor(dispatcher: Dispatcher, producer: NodeOf<"filterProducer">) {
    this.#dispatcher = dispatcher;
    this.#producer = producer;
    this.#metrics = dispatcher.context.session.services.cluster.anserMetrics;
  }

  complete(build: Spool): void {
    this.#build.resolve(build);
  }

  /** The join needs its build side anyway, so only the calls to the worker have a time limit. */
  async published(consumer: number): Promise<Publication | "empty"> {
    const build = await this.#build.promise;
    if (build.rows === 0) return "empty";
    const started = performance.now();
    const publication = await (this.#publication ??= this.#publish(build));
    const waitedMilliseconds = performance.now() - started;
    this.#metrics.waitSeconds.observe(waitedMilliseconds / 1000);
    const failure = "failure" in publication ? publication.failure : undefined;
    this.#show(consumer, { ...NOTHING_YET, waitedMilliseconds, failure });
    return publication;
  }

  /** Conditions on those of a consumer's keys that `isWanted`. */
  async conditions(keys: readonly Column[], isWanted: (key: Column) => boolean): Promise<Scalar[]> {
    const build = await this.#build.promise;
    if (build.rows === 0) return [FALSE];
    const each = keys.map(async (key, at) => {
      const own = this.#producer.keys[at];
      if (!isWanted(key) || !canSummarize(own, key)) return [];
      if (!this.#summaries.has(at)) this.#summaries.set(at, summarize(this.#dispatcher, build, own));
      return conditionsOn(key, await this.#summaries.get(at)!);
    });
    return (await Promise.all(each)).flat();
  }

  countSkipped(consumer: number, rows: number): void {
    this.count(consumer, { ...NOTHING_YET, checked: rows, removed: rows });
  }

  count(consumer: number, report: ConsumerReport): void {
    this.#metrics.rowsChecked.inc(report.checked);
    this.#metrics.rowsFiltered.inc(report.removed);
    this.#metrics.filterBytes.inc(report.bytes);
    if (report.isDropped) this.#metrics.dropped.inc();
    if (report.failure) this.#metrics.failOpens.inc({ reason: report.failure });
    this.#show(consumer, report);
  }

  async #publish(build: Spool): Promise<Publication> {
    const publication = await publishFilter(this.#dispatcher, build, this.#producer.keys);
    this.#metrics.filterBytes.inc(publication.bytes);
    if ("failure" in publication) this.#metrics.failOpens.inc({ reason: publication.failure });
    else {
      const { wordBits } = publication.channel;
      const size = `${wordBits ? 8 * 2 ** wordBits : publication.bytes} bytes${wordBits ? "" : " (exact list)"}`;
      this.#dispatcher.measurements.add(this.#producer.id, { details: { "Bloom Filter Size": size } });
    }
    return publication;
  }

  #show(consumer: number, report: ConsumerReport): void {
    const before = this.#totals.get(consumer) ?? NOTHING_YET;
    const total = {
      ...report,
      removed: before.removed + report.removed,
      waitedMilliseconds: Math.max(before.waitedMilliseconds, report.waitedMilliseconds),
    };
    this.#totals.set(consumer, total);
    const details = {
      "Rows Removed by Bloom Filter": total.removed,
      "Filter Wait": `${total.waitedMilliseconds.toFixed(3)} ms`,
      ...(report.failure && { "Filter Not Applied": FAILURES[report.failure] }),
      ...(report.isDropped && { "Filter Dropped": "it removed too few rows of a sample" }),
    };
    this.#dispatcher.measurements.add(consumer, { details });
  }
}

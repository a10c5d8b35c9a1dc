import { duck } from "../../../proto/sql.ts";
import { TARGET_COLUMN, type NodeId } from "../../../proto/task.ts";
import { deferred, type Deferred } from "../../../runtime/abort.ts";
import type { Dispatcher } from "../dispatch/dispatcher.ts";
import { spoolInput, type Input, type Spool } from "../dispatch/input.ts";
import { runMotion } from "../dispatch/motion.ts";
import { allNodes, type NodeOf } from "../dispatch/plan-walk.ts";
import { engineColumns, render, selectItems, valueOf } from "../dispatch/sql/select.ts";
import type { PlanNode } from "../../base/plan/physical.ts";
import type { Column } from "../../base/plan/scalar.ts";
import { segmentOf } from "../../base/types/index.ts";
import { withHotKeysSpread } from "./hot-keys.ts";
import { readSpool } from "./publish.ts";
import { switchableJoins, type SwitchableJoin } from "./switchable-joins.ts";

/** How far an estimate must be off. */
const SURPRISE = 100;
/** Moving fewer rows than this is cheap whichever way they go. */
const LEAST_ROWS = 10_000;

type Candidate = SwitchableJoin & Readonly<{ isSwitched: Deferred<boolean>; built: Deferred<Spool> }>;

/** Runs motions, and switches a join between broadcast and redistribution when its build side is a surprise. */
export class AdaptiveJoins {
  readonly #dispatcher: Dispatcher;
  readonly #candidates: readonly Candidate[];

  constructor(dispatcher: Dispatcher) {
    const { plan, settings } = dispatcher.context;
    const needed = [
      "gp_anser_enable",
      "gp_anser_adaptive_join",
      "optimizer_enable_motion_broadcast",
      "optimizer_enable_motion_redistribute",
    ];
    const isOn = plan.segments > 1 && needed.every((name) => settings[name] !== "off");
    this.#dispatcher = dispatcher;
    this.#candidates = (isOn ? switchableJoins(plan.root) : [])
      .filter(({ build }) => isBroadcast(build) || build.estimate.rows >= LEAST_ROWS)
      .map((candidate) => ({ ...candidate, isSwitched: deferred(), built: deferred() }));
  }

  async move(motion: NodeOf<"motion">, receivers: readonly NodeId[]): Promise<Input> {
    const building = this.#candidates.find(({ build }) => build === motion);
    if (building) {
      return spoolInput(await (isBroadcast(motion) ? this.#broadcast(building) : this.#redistribute(building)));
    }
    const probing = this.#candidates.find(({ probe, build }) => probe === motion && !isBroadcast(build));
    if (probing) {
      const [slice, staysPut] = await Promise.all([
        this.#dispatcher.slice(motion.inputs[0], receivers),
        probing.isSwitched.promise,
      ]);
      if (staysPut) return slice.asInput();
      const spread = await withHotKeysSpread(this.#dispatcher, probing, motion, await probing.built.promise);
      return spoolInput(await runMotion(this.#dispatcher, spread, receivers));
    }
    return spoolInput(await runMotion(this.#dispatcher, motion, receivers));
  }

  /** The rows that replace the probe side of a join whose build side was not broadcast after all. */
  async movedProbe(plan: PlanNode): Promise<Input | undefined> {
    const candidate = this.#candidates.find(({ join, build }) => join === plan && isBroadcast(build));
    if (!candidate || !(await candidate.isSwitched.promise)) return undefined;
    const { join, probe, build, keys } = candidate;
    const { root, segments } = this.#dispatcher.context.plan;
    const motion: NodeOf<"motion"> = {
      ...build,
      id: allNodes(root).reduce((most, { id }) => Math.max(most, id), 0) + join.id,
      inputs: [probe],
      output: probe.output,
      target: { kind: "hash", keys: keys.map(({ left }) => left), segments },
      senders: { kind: "allSegments" },
    };
    return { ...spoolInput(await runMotion(this.#dispatcher, motion, this.#dispatcher.allSegments)), isCounted: true };
  }

  /** A sender with too many rows holds them back, so the plan costs nothing extra when it was right. */
  async #broadcast(candidate: Candidate): Promise<Spool> {
    const { build, probe, keys } = candidate;
    const { allSegments } = this.#dispatcher;
    const senders = build.senders.kind === "allSegments" ? allSegments.length : 1;
    const holdAbove = Math.max(LEAST_ROWS, SURPRISE * build.estimate.rows) / senders;
    const { held, ...sent } = await runMotion(this.#dispatcher, build, allSegments, holdAbove);
    const bytes = sent.rows * Math.max(1, build.estimate.width);
    const isCheaper = bytes * allSegments.length > bytes + probe.estimate.rows * probe.estimate.width;
    this.#decide(candidate, held !== undefined && isCheaper, sent.rows);
    return held ? this.#resend(build, held, isCheaper ? keys.map(({ right }) => right) : undefined) : sent;
  }

  /** The few rows have moved by the time that they are counted. It is the probe side's that then need not. */
  async #redistribute(candidate: Candidate): Promise<Spool> {
    const { build, probe } = candidate;
    const { allSegments } = this.#dispatcher;
    const sent = await runMotion(this.#dispatcher, build, allSegments);
    candidate.built.resolve(sent);
    const isCheaper =
      sent.rows * allSegments.length * build.estimate.width < probe.estimate.rows * probe.estimate.width;
    const isSwitched = sent.rows * SURPRISE <= build.estimate.rows && isCheaper;
    this.#decide(candidate, isSwitched, sent.rows);
    return isSwitched ? this.#resend(build, sent) : sent;
  }

  #decide({ join, build, isSwitched }: Candidate, switches: boolean, rows: number): void {
    isSwitched.resolve(switches);
    if (!switches) return;
    const [from, to] = isBroadcast(build) ? ["Broadcast", "Redistribute"] : ["Redistribute", "Broadcast"];
    const why = `the build side has ${rows} rows, not ${Math.round(build.estimate.rows)}`;
    this.#dispatcher.measurements.add(join.id, { details: { "Adaptive Switch": `${from} to ${to} (${why})` } });
    this.#dispatcher.context.session.services.cluster.anserMetrics.switches.inc({ to: to.toLowerCase() });
  }

  /** By the keys, or with none to every segment. */
  async #resend(motion: NodeOf<"motion">, spool: Spool, keys?: readonly Column[]): Promise<Spool> {
    const { allSegments: targets, measurements } = this.#dispatcher;
    const { select } = spoolInput(spool);
    const route =
      keys &&
      segmentOf(
        keys.map(({ id }) => valueOf(select, id)),
        targets.length,
      );
    const name = `${spool.name}_again`;
    const results = await readSpool(this.#dispatcher, spool, {
      sql: render(select, [...selectItems(select), ...(route ? [duck`${route} AS ${TARGET_COLUMN}`] : [])]),
      columns: engineColumns(spool.forms),
      sink: { kind: "spool", spool: name, targets, routed: route !== undefined },
    });
    const before = Number(measurements.byNode.get(motion.id)?.details?.["Bytes Sent"]);
    const bytes = results.reduce((sum, { bytesSent }) => sum + bytesSent, before);
    measurements.add(motion.id, { milliseconds: this.#dispatcher.elapsed, details: { "Bytes Sent": bytes } });
    return { ...spool, name, isBroadcast: !keys, holders: new Set(results.flatMap(({ reached }) => reached ?? [])) };
  }
}

function isBroadcast({ target }: NodeOf<"motion">): boolean {
  return target.kind === "broadcast";
}

// A plan is the fastest that works for nearly all values. When a rare one defeats it, a safer run takes its place.
import { SQLSTATE, toSqlError } from "../../../proto/errors.ts";
import type { Plan } from "../../base/plan/physical.ts";
import { mayRunTwice } from "../../base/plan/relation.ts";
import { FIT_SETTING, NO_DECLINING_SETTING, type Settings } from "../../base/types/index.ts";
import { EXTREMES, WARY_SETTING } from "../../planning/optimizer/normalize/wary.ts";
import { planInSession } from "../../planning/planner/planning.ts";
import type { Dispatcher } from "../dispatch/dispatcher.ts";
import { allNodes } from "../dispatch/plan-walk.ts";
import type { Result, RowEncoder } from "../dispatch/result.ts";
import { Attempt, startingAgain, type RunContext } from "./attempt.ts";

/** A DECIMAL that overflows is out of range or, where PostgreSQL would go on, refused. */
const OVERFLOWS: readonly string[] = [SQLSTATE.numericValueOutOfRange, SQLSTATE.featureNotSupported];

/** A plan's rows under one snapshot. */
export class Computation {
  readonly #context: RunContext;
  readonly #encode: RowEncoder;
  readonly #isRepeatable: boolean;
  #attempt?: Attempt;
  #settings: Settings;
  #isClosed = false;

  constructor(context: RunContext, encode: RowEncoder) {
    this.#context = context;
    this.#encode = encode;
    this.#settings = context.settings;
    this.#isRepeatable = allNodes(context.plan.root).every(mayRunTwice);
  }

  /** That of the latest run. */
  get dispatcher(): Dispatcher {
    return this.#attempt!.dispatcher;
  }

  start(): Promise<Result | undefined> {
    let { plan } = this.#context;
    return startingAgain(
      () => this.#compute(plan),
      async (error) => void (plan = await this.#waryPlan(error)),
    );
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#attempt?.close();
  }

  #compute(plan: Plan): Promise<Result | undefined> {
    return this.#run(plan, "tentative")
      .catch(async (error) => {
        if (!this.dispatcher.isTentative || !OVERFLOWS.includes(toSqlError(error).code)) throw error;
        await this.#abandonRun(error);
        return this.#run(plan, "exact");
      })
      .catch(async (error) => {
        if (!this.dispatcher.mayDecline || toSqlError(error).code !== SQLSTATE.featureNotSupported) throw error;
        return this.#run(await this.#planAgain(NO_DECLINING_SETTING, error), "exact");
      });
  }

  #run(plan: Plan, fit: "tentative" | "exact"): Promise<Result | undefined> {
    const { settings } = this.#context;
    const own = this.#isRepeatable ? { ...settings, [FIT_SETTING]: fit } : settings;
    this.#attempt = new Attempt({ ...this.#context, plan, settings: own });
    return this.#attempt.start(this.#encode);
  }

  /** Throws the error unless it may be from a row that PostgreSQL would have passed over. */
  async #waryPlan(error: unknown): Promise<Plan> {
    if (!EXTREMES.includes(toSqlError(error).code) || this.#settings[WARY_SETTING]) throw error;
    const wary = await this.#planAgain(WARY_SETTING, error);
    if (workOf(wary) === workOf(this.dispatcher.context.plan)) throw error;
    return wary;
  }

  async #planAgain(setting: string, error: unknown): Promise<Plan> {
    const { session, plan } = this.#context;
    if (!plan.query) throw error;
    await this.#abandonRun(error);
    this.#settings = { ...this.#settings, [setting]: "on" };
    const replanned = await planInSession(session, plan.query, this.#settings);
    if (this.#isClosed) throw error;
    return replanned;
  }

  /** Throws the error if no run may follow. One that the host raised has ended the transaction. */
  async #abandonRun(error: unknown): Promise<void> {
    await this.#attempt!.close();
    if (!this.#isRepeatable || this.#isClosed || this.#context.session.host.hasFailed) throw error;
  }
}

/** Equal for plans that do the same. */
function workOf({ root }: Plan): string {
  return JSON.stringify(root, (field, value) =>
    field === "table" ? value.oid : field === "isSuspect" || field === "estimate" ? undefined : value,
  );
}

// The segment's evaluator: made when it is first needed, made again when it is lost, and removed when it is long idle.
import { setTimeout as sleep } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { Gauge, Histogram, type Registry } from "prom-client";
import { EvaluatorUnavailable, type Evaluator, type EvaluatorCall } from "../../engine/base/evaluator.ts";
import type { Backend } from "../../postgres/backend.ts";
import { withBatches } from "../../postgres/batches.ts";
import { BUILD_SQL } from "../../postgres/build.ts";
import { ReportedError } from "../../postgres/wire/reports.ts";
import { SqlError } from "../../proto/errors.ts";
import { pg } from "../../proto/sql.ts";
import { abortable, onAbort, within } from "../../runtime/abort.ts";
import { statement, type Backends } from "./backends.ts";
import { HostCopy, removeLeftovers, type CopyOptions } from "./host-copy.ts";

const IDLE_MILLISECONDS = 600_000;
const PAUSE_AFTER_FAILURE_MILLISECONDS = { least: 1000, most: 60_000 };
const LOCK_CHECK_MILLISECONDS = 250;
const HAS_REPLAYED = pg`SELECT pg_last_wal_replay_lsn() >= $1::pg_lsn`;
const IS_BLOCKED = pg`SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND ($1::int IN (pid, 0)))`;

/** What is known of the running copy. */
type Findings = { isSameBuild?: Promise<boolean>; replayed?: string };

export class SegmentEvaluator implements Evaluator {
  readonly #options: CopyOptions;
  readonly #lag: Histogram;
  readonly #turns = new Map<string, LimitFunction>();
  #copy?: HostCopy;
  #findings: Findings = {};
  /** Settles when the directory is free. */
  #cleared: Promise<unknown>;
  #failures = 0;
  #nextTry = 0;
  #calls = 0;
  #idleTimer?: NodeJS.Timeout;

  constructor(options: CopyOptions, metrics: Registry) {
    this.#options = options;
    this.#cleared = removeLeftovers(options).catch((err) =>
      options.log.warn({ err }, "could not remove an old evaluator"),
    );
    const up: Gauge = new Gauge({
      name: "damson_evaluator_up",
      help: "Whether this segment's evaluator is running. It runs only while it is in use.",
      registers: [metrics],
      collect: () => up.set(this.#copy?.backends ? 1 : 0),
    });
    this.#lag = new Histogram({
      name: "damson_evaluator_lag_seconds",
      help: "Time that a statement waited for the evaluator to catch up with the host.",
      buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10],
      registers: [metrics],
    });
  }

  async run(call: EvaluatorCall): Promise<void> {
    this.#calls++;
    clearTimeout(this.#idleTimer);
    try {
      const backends = await this.#running(call);
      const findings = this.#findings;
      await abortable(this.#requireSameBuild(backends, findings, call), call.signal);
      await this.#catchUp(backends, findings, call);
      await this.#inTurn(call, () =>
        withBatches(this.#options.directory, call.inputs, (parameters) =>
          backends.use(call.login.parameters, (backend, loggedIn) =>
            evaluate(backends, backend, loggedIn, parameters, call),
          ),
        ),
      );
    } catch (error) {
      // An error of the file system means that the copy has just been removed, or has filled its disk.
      if (!(error instanceof SqlError || error instanceof EvaluatorUnavailable))
        throw new EvaluatorUnavailable("lost", error);
      throw error instanceof ReportedError && error.report.severity !== "ERROR"
        ? new EvaluatorUnavailable("lost", error)
        : error;
    } finally {
      if (--this.#calls === 0) this.#idleTimer = setTimeout(() => void this.stop(), IDLE_MILLISECONDS).unref();
    }
  }

  async stop(): Promise<void> {
    if (this.#copy) this.#cleared = this.#copy.stop();
    this.#copy = undefined;
    await this.#cleared;
  }

  /** A call that is cancelled while it waits leaves at once, and gives up its turn when that comes. */
  #inTurn({ group, signal }: EvaluatorCall, work: () => Promise<void>): Promise<void> {
    if (!group) return work();
    const turns = this.#turns.get(group.name) ?? pLimit(group.backends);
    this.#turns.set(group.name, turns);
    return abortable(
      turns(() => (signal.aborted ? undefined : work())),
      signal,
    );
  }

  async #running({ host, deadline, signal }: EvaluatorCall): Promise<Backends> {
    // Another coordinator may have another history, in which the same positions mean something else.
    if (this.#copy && (this.#copy.hasEnded || this.#copy.lease !== host.lease)) void this.stop();
    if (!this.#copy && performance.now() < this.#nextTry) throw new EvaluatorUnavailable("lost");
    const copy = (this.#copy ??= this.#start(host));
    const backends =
      copy.backends ?? (await abortable(within(Math.max(0, deadline - performance.now()), copy.started), signal));
    if (!backends) throw new EvaluatorUnavailable("starting");
    return backends;
  }

  #start(host: EvaluatorCall["host"]): HostCopy {
    const copy = new HostCopy(this.#options, host, this.#cleared);
    this.#findings = {};
    copy.started.then(
      () => (this.#failures = 0),
      (err) => {
        const { least, most } = PAUSE_AFTER_FAILURE_MILLISECONDS;
        this.#nextTry = performance.now() + Math.min(most, least * 2 ** this.#failures++);
        if (this.#copy === copy)
          this.#options.log.warn({ err }, "the evaluator did not start, so the coordinator does its work");
      },
    );
    return copy;
  }

  async #requireSameBuild(backends: Backends, findings: Findings, { host }: EvaluatorCall): Promise<void> {
    findings.isSameBuild ??= Promise.all([backends.inquire(BUILD_SQL), host.build()]).then(([own, hosts]) => {
      if (own === hosts) return true;
      this.#options.log.warn(
        "the evaluator's PostgreSQL, libraries or extensions differ from the host's, so it is not used",
      );
      setTimeout(() => (findings.isSameBuild = undefined), PAUSE_AFTER_FAILURE_MILLISECONDS.most).unref();
      return false;
    });
    // The query that asked may have ended meanwhile.
    const isSame = await findings.isSameBuild.catch((error) => {
      findings.isSameBuild = undefined;
      throw new EvaluatorUnavailable("starting", error);
    });
    if (!isSame) throw new EvaluatorUnavailable("another build");
  }

  async #catchUp(backends: Backends, findings: Findings, { login, deadline, signal }: EvaluatorCall): Promise<void> {
    if (findings.replayed === login.position) return;
    const stop = this.#lag.startTimer();
    try {
      for (let pause = 1; (await abortable(backends.inquire(HAS_REPLAYED, login.position), signal)) !== "t"; pause++) {
        if (performance.now() > deadline) throw new EvaluatorUnavailable("behind");
        await sleep(pause);
      }
      findings.replayed = login.position;
    } finally {
      stop();
    }
  }
}

/**
 * A lock that the evaluator has replayed may be the session's own, and no deadlock detector sees both. The wait is
 * watched from outside, since a function's handler could swallow the error of a `lock_timeout`.
 */
async function evaluate(
  backends: Backends,
  backend: Backend,
  loggedIn: Promise<void>,
  parameters: readonly string[],
  { sql, signal, onRows, onNotice }: EvaluatorCall,
): Promise<void> {
  let [isOver, isBlocked] = [false, false];
  const watch = setInterval(async () => {
    const found = await backends.inquire(IS_BLOCKED, String(backend.pid)).catch(() => undefined);
    if (found !== "t" || isOver) return;
    isBlocked = true;
    backend.close();
  }, LOCK_CHECK_MILLISECONDS);
  const stopListening = onAbort(signal, () => backend.close());
  try {
    await loggedIn.catch((error) => {
      throw new EvaluatorUnavailable("refused", error);
    });
    backend.events = {
      notice: ({ severity, file, line, routine, ...content }) => onNotice({ severity, content }),
      announce: () => undefined,
      lost: () => undefined,
    };
    await backend.request(statement(sql, parameters), (type, message) => (type === "D" ? onRows(message) : undefined));
  } catch (error) {
    throw isBlocked ? new EvaluatorUnavailable("blocked") : error;
  } finally {
    isOver = true;
    clearInterval(watch);
    stopListening();
  }
}

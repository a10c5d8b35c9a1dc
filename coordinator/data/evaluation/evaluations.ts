// Offers a query's tasks the statements that PostgreSQL is to run for them, and runs those that no evaluator does.
import { buffer } from "node:stream/consumers";
import pLimit from "p-limit";
import { BUILD_SQL } from "../../../postgres/build.ts";
import type { Evaluation } from "../../../proto/evaluation.ts";
import type { Answer, Question } from "../../../proto/questions.ts";
import { COORDINATOR, type TaskResult } from "../../../proto/task.ts";
import type { PgSql } from "../../../proto/sql.ts";
import type { Portability } from "../../base/plan/portability.ts";
import type { ClusterQuery } from "../../context/cluster.ts";
import type { Notice, WithStatement } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import { utf8Sql } from "./evaluation-sql.ts";
import { readSessionState, type SessionState } from "./login.ts";

const PIECE_BYTES = 4 * 2 ** 20;

export type Statement = Readonly<{
  /** The whole statement, given its select list. */
  sqlWith(items: readonly PgSql[]): PgSql;
  /** The first is never NULL. */
  items: readonly PgSql[];
  isWhole: boolean;
  hopefulSql?: PgSql;
  /** Gives a batch's DataRow messages in the backend's place. `onHost` runs the statement after all. */
  computeBatch?(batch: Buffer, onHost: () => Promise<Buffer[]>): AsyncIterable<Buffer>;
  /** Absent for a statement that is the coordinator's. */
  portability?: Portability;
}>;

/** `standIn` says why no evaluator may run a statement that was planned for them. */
export type Offer = Readonly<{ evaluation: Evaluation; standIn?: string }>;

export class Evaluations {
  readonly #session: WithHost & WithStatement;
  readonly #query: ClusterQuery;
  readonly #signal: AbortSignal;
  /** The session has one backend, and a call that waits for it must not start once the query has failed. */
  readonly #turns = pLimit(1);
  #state?: Promise<SessionState>;
  #build?: Promise<Answer>;
  #offers = 0;

  constructor(session: WithHost & WithStatement, query: ClusterQuery, signal: AbortSignal) {
    this.#session = session;
    this.#query = query;
    this.#signal = signal;
  }

  async offer(statement: Statement): Promise<Offer> {
    const { sqlWith, items, isWhole, hopefulSql, portability } = statement;
    const topic = `evaluation ${this.#offers++}`;
    const files = this.#query.on(COORDINATOR);
    this.#query.answer(topic, {
      keep: async ({ call, number, batch }) => void (await files.writeFile(`${call} batch ${number}`, batch)),
      evaluate: (question) => this.#turns(() => this.#evaluate(statement, question)),
      fetch: async ({ call, piece }) => ({ rows: await buffer(files.readFile(`${call} piece ${piece}`)) }),
      build: () => (this.#build ??= this.#session.host.trusted(BUILD_SQL).then(([[build]]) => ({ build: build! }))),
    });
    const evaluation = {
      topic,
      sql: sqlWith(items),
      hopefulSql,
      width: items.length,
      isWhole,
      readsDates: portability?.readsDates ?? false,
    };
    if (!portability || portability.bound) return { evaluation };
    if (this.#session.host.isInGateway) return { evaluation, standIn: "the statement runs as a definer or an owner" };
    const { login, hasChangedRelations, hasChangedOthers } = await (this.#state ??= readSessionState(this.#session));
    if ((hasChangedOthers && portability.usesDefinitions) || (hasChangedRelations && portability.usesRowTypes))
      return { evaluation, standIn: "this transaction has changed definitions" };
    return { evaluation: { ...evaluation, login } };
  }

  /** Passes on the evaluators' notices, and gives lines for EXPLAIN ANALYZE. */
  finish({ evaluation, standIn }: Offer, results: readonly TaskResult[]): Record<string, string | number> {
    const reports = results
      .map(({ reports }) => reports?.[evaluation.topic])
      .filter((report) => report?.kind === "evaluation");
    for (const { severity, content } of reports.flatMap(({ notices }) => notices)) {
      this.#session.notice({ ...content, severity: severity as Notice["severity"] });
    }
    const reasons = [standIn, ...reports.map((report) => report.standIn && STAND_IN_REASONS[report.standIn])];
    const why = [...new Set(reasons.filter((reason) => reason !== undefined))].join("; ");
    return {
      ...(reports.length > 0 && { "Rows from Evaluators": reports.reduce((sum, { rows }) => sum + rows, 0) }),
      ...(why && { "Coordinator Stood In": why }),
    };
  }

  /** All but the last rows wait in scratch space, so a task that stops asking for them holds nothing up. */
  async #evaluate(
    { sqlWith, items, computeBatch }: Statement,
    { call, counts, last }: Extract<Question, { ask: "evaluate" }>,
  ): Promise<Answer> {
    this.#signal.throwIfAborted();
    const files = this.#query.on(COORDINATOR);
    const total = counts.reduce((sum, count) => sum + count, 0);
    let next = 0;
    async function* batches(count: number): AsyncIterable<Buffer> {
      for (const end = next + count; next < end; next++) {
        yield next === total - 1 ? last! : await buffer(files.readFile(`${call} batch ${next}`));
      }
    }
    let [pending, pendingBytes, pieces] = [new Array<Buffer>(), 0, 0];
    const onRows = (messages: Buffer): void | Promise<void> => {
      this.#signal.throwIfAborted();
      pending.push(messages);
      if ((pendingBytes += messages.length) < PIECE_BYTES) return;
      const piece = Buffer.concat(pending);
      [pending, pendingBytes] = [[], 0];
      return files.writeFile(`${call} piece ${pieces++}`, piece).then(() => undefined);
    };
    const isUtf8 = (await this.#session.settings()).client_encoding === "UTF8";
    const [sql, formats] = isUtf8
      ? [sqlWith(items), []]
      : [sqlWith(items.map(utf8Sql)), items.map(() => "binary" as const)];
    const run = (take: typeof onRows): Promise<void> =>
      this.#session.host.evaluate(sql, counts.map(batches), formats, take);
    const collected = async (): Promise<Buffer[]> => {
      const all: Buffer[] = [];
      await run((messages) => void all.push(messages));
      return all;
    };
    if (computeBatch) for await (const messages of computeBatch(last!, collected)) await onRows(messages);
    else await run(onRows);
    return { pieces, rows: Buffer.concat(pending) };
  }
}

const STAND_IN_REASONS: Readonly<Record<string, string>> = {
  starting: "an evaluator was starting",
  behind: "an evaluator was behind the host",
  blocked: "an evaluator waited for a lock",
  lost: "an evaluator was down",
  refused: "an evaluator could not run the step",
  "another build": "an evaluator has other libraries than the host",
  clock: "a value may name the current time",
};

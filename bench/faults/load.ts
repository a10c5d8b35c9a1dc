// Sessions that read and write, reconnect when they must, and know what every answer has to be.
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import copyStreams from "pg-copy-streams";
import { sendCancel } from "../../e2e/testing/cancel.ts";
import { connect, rows, value, withClient } from "../../e2e/testing/client.ts";
import { ACCOUNTS, AUDIT, audited, createBank } from "../../e2e/testing/traffic.ts";
import { within } from "../../runtime/abort.ts";

export const HANG_MS = 90_000;
const RETRY_PAUSE_MS = 50;
const BATCH_ROWS = 1_000;
const COPIED_ROWS = 100;
/** A lost connection, a server that is stopping or starting, and a transaction that is to be run again. */
const CLEAR_CODES = /^(08|57P0|40001|40P01)/;

const SHUFFLE = `SELECT count(*), sum(b.id) FROM account a JOIN account b ON b.id + b.branch - b.branch = a.id + 1
  WHERE a.id <= 1000`;
const SHUFFLED = String([[1000, (1001 * 1002) / 2 - 1]]);

/** Writes by id. Any other was cut off at its commit, and may be there or not. */
type Ledger = Readonly<{ committed: Set<number>; failed: Set<number> }>;
type Step = (client: pg.Client) => Promise<void>;

class Violation extends Error {}
class Cancelled extends Error {}

export class Load {
  /** Wrong answers, unclear errors, hangs and lost commits. */
  readonly violations: string[] = [];
  /** The number of clear errors by SQLSTATE. */
  readonly errors = new Map<string, number>();
  readonly clients: (pg.Client | undefined)[] = [];
  /** For each kind of work, when the latest step that succeeded began. */
  readonly #succeededAt = new Map<Step, number>();
  readonly #url: string;
  readonly #isReckless: boolean;
  readonly #transfers: Ledger = { committed: new Set(), failed: new Set() };
  readonly #batches: Ledger = { committed: new Set(), failed: new Set() };
  readonly #copies: Ledger = { committed: new Set(), failed: new Set() };
  #sessions: Promise<void>[] = [];
  #isOver = false;
  #ids = 0;
  answers = 0;
  longestMilliseconds = 0;

  /** With `isReckless`, some commits are cancelled, and some are made with `synchronous_commit` off. */
  constructor(url: string, isReckless: boolean) {
    this.#isReckless = isReckless;
    this.#url = url;
  }

  get commits(): string {
    const [transfers, batches, copies] = [this.#transfers, this.#batches, this.#copies].map(
      ({ committed }) => committed.size,
    );
    return `${transfers} transfers, ${batches} inserts and ${copies} copies`;
  }

  /** No session pauses. Transfers wait for each other's lock, so only two sessions make them. */
  async start(sessions: number): Promise<void> {
    await withClient(this.#url, async (client) => {
      await createBank(client);
      await client.query("CREATE TABLE loaded (batch int, n int) DISTRIBUTED BY (n)");
      await client.query("CREATE TABLE copied (batch int, n int) DISTRIBUTED BY (n); ANALYZE");
    });
    const transfer = this.#writing(this.#transfers, (client, id) =>
      client.query(`UPDATE account SET balance = balance + CASE id WHEN 1 THEN 1 ELSE -1 END
        WHERE id IN (1, ${2 + ((id * 7919) % (ACCOUNTS - 1))}); INSERT INTO transfer VALUES (${id}, 1)`),
    );
    const load = this.#writing(this.#batches, (client, id) =>
      client.query(`INSERT INTO loaded SELECT ${id}, id + ${id} FROM account WHERE id <= ${BATCH_ROWS}`),
    );
    const copy = this.#writing(this.#copies, (client, id) => {
      const lines = Array.from({ length: COPIED_ROWS }, (_, row) => `${id},${row}\n`);
      return pipeline(Readable.from(lines), client.query(copyStreams.from("COPY copied FROM STDIN CSV")));
    });
    const crowd = [this.#lookUp, this.#lookUp, this.#lookUp, this.#lookUp, this.#audit, this.#shuffle, load, copy];
    for (const step of [...crowd, transfer]) this.#succeededAt.set(step, 0);
    this.#sessions = Array.from({ length: sessions }, (_, session) =>
      this.#repeat(session, session < 2 ? transfer : crowd[session % crowd.length]),
    );
  }

  /** Whether each kind of work has been begun, and has succeeded, since then. */
  hasRecovered(since: number): boolean {
    return [...this.#succeededAt.values()].every((moment) => moment > since);
  }

  /** Ends the sessions, and compares what is stored with what they were told. */
  async finish(): Promise<void> {
    this.#isOver = true;
    await Promise.all(this.#sessions);
    await withClient(this.#url, async (client) => {
      await this.#audit(client);
      const [transfers, batches] = ["id, count(*) FROM transfer", "batch, count(*) FROM loaded"];
      this.#reconcile("transfer", this.#transfers, await rows(client, `SELECT ${transfers} GROUP BY 1`), 1);
      this.#reconcile("batch", this.#batches, await rows(client, `SELECT ${batches} GROUP BY 1`), BATCH_ROWS);
      const copies = await rows(client, "SELECT batch, count(*) FROM copied GROUP BY 1");
      this.#reconcile("copy", this.#copies, copies, COPIED_ROWS);
    }).catch((error) => this.violations.push(`the last check failed: ${error.message}`));
  }

  #writing({ committed, failed }: Ledger, write: (client: pg.Client, id: number) => Promise<unknown>): Step {
    return async (client) => {
      const id = this.#ids++;
      failed.add(id);
      await client.query("BEGIN");
      await write(client, id);
      failed.delete(id);
      const manner = this.#isReckless ? id % 5 : undefined;
      if (manner === 0) await client.query("SET LOCAL synchronous_commit = off");
      const committing = client.query("COMMIT");
      // Once the request is over, it can no longer meet the session's next statement.
      const cancelling = manner === 1 && sendCancel({ port: Number(new URL(this.#url).port) }, client);
      await Promise.allSettled([committing, cancelling]);
      const { command } = await committing.catch((error) => {
        throw manner === 1 && error.code === "57014" ? new Cancelled() : error;
      });
      if (command !== "COMMIT") throw new Violation(`a COMMIT was answered with ${command}`);
      committed.add(id);
    };
  }

  readonly #audit: Step = async (client) => {
    const least = this.#transfers.committed.size;
    const found = String(await rows(client, AUDIT));
    if (found !== String(audited())) throw new Violation(`the audit gave ${found}`);
    const seen = Number(await value(client, "SELECT count(*) FROM transfer"));
    if (seen < least) throw new Violation(`a query saw ${seen} of ${least} committed transfers`);
  };

  readonly #shuffle: Step = async (client) => {
    const found = String(await rows(client, SHUFFLE));
    if (found !== SHUFFLED) throw new Violation(`a join gave ${found}`);
  };

  readonly #lookUp: Step = async (client) => {
    const id = 1 + ((this.#ids++ * 7919) % ACCOUNTS);
    const found = String(await rows(client, "SELECT branch FROM account WHERE id = $1", [id]));
    if (found !== String(id % 10)) throw new Violation(`a lookup of ${id} gave ${found}`);
  };

  async #repeat(session: number, step: Step): Promise<void> {
    let hasFailed = false;
    const attempt = async (): Promise<true> => {
      const client = (this.clients[session] ??= await connect(this.#url));
      if (hasFailed) await client.query("ROLLBACK");
      await step(client);
      return true;
    };
    while (!this.#isOver) {
      const started = performance.now();
      try {
        if (!(await within(HANG_MS, attempt()))) throw new Violation(`a statement of session ${session} hung`);
        if (started > (this.#succeededAt.get(step) ?? Infinity)) this.#succeededAt.set(step, started);
        hasFailed = false;
        this.answers++;
      } catch (error) {
        this.#judge(error as Error);
        // A session whose statement was refused must be able to go on.
        hasFailed = error instanceof pg.DatabaseError && error.severity === "ERROR";
        if (!hasFailed) {
          this.clients[session]?.connection.stream.destroy();
          this.clients[session] = undefined;
        }
        await sleep(RETRY_PAUSE_MS);
      }
      this.longestMilliseconds = Math.max(this.longestMilliseconds, performance.now() - started);
    }
    await this.clients[session]?.end();
  }

  #judge(error: Error): void {
    const code = error instanceof pg.DatabaseError ? error.code! : undefined;
    if (error instanceof Cancelled) return;
    if (error instanceof Violation) this.violations.push(error.message);
    else if (code && !CLEAR_CODES.test(code)) this.violations.push(`error ${code}: ${error.message}`);
    else this.errors.set(code ?? "no connection", (this.errors.get(code ?? "no connection") ?? 0) + 1);
  }

  #reconcile(what: string, { committed, failed }: Ledger, stored: (string | null)[][], size: number): void {
    const counts = new Map(stored.map(([id, count]) => [Number(id), Number(count)]));
    for (const id of committed) if (!counts.has(id)) this.violations.push(`committed ${what} ${id} is lost`);
    for (const [id, count] of counts) {
      if (failed.has(id)) this.violations.push(`failed ${what} ${id} is stored`);
      if (count !== size) this.violations.push(`${what} ${id} has ${count} rows, not ${size}`);
    }
  }
}

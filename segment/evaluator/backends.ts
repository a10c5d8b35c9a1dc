// The connections to a running evaluator.
import { Backend } from "../../postgres/backend.ts";
import { SYSTEM_SESSION } from "../../postgres/system-session.ts";
import { UTF8 } from "../../postgres/wire/encoding.ts";
import { FieldReader, HEADER_BYTES } from "../../postgres/wire/frames.ts";
import { bind, execute, parse, SYNC } from "../../postgres/wire/requests.ts";
import type { PgSql } from "../../proto/sql.ts";

const IDLE_MILLISECONDS = 30_000;
const MOST_IDLE = 8;

/** These win over what a role or a database has set. The coordinator times the statement, and cancels it. */
const FIXED_PARAMETERS = {
  application_name: "damson evaluation",
  client_encoding: "UTF8",
  work_mem: "32MB",
  default_transaction_isolation: "read committed",
  statement_timeout: "0",
  lock_timeout: "0",
  transaction_timeout: "0",
  idle_session_timeout: "0",
};

type Idle = Readonly<{ key: string; backend: Backend; timer: NodeJS.Timeout }>;

export function statement(sql: PgSql, parameters: readonly string[]): Buffer[] {
  return [parse(Buffer.from(sql)), bind("", parameters, [], UTF8), execute(), SYNC];
}

/** A backend logs in as the session's own role, and serves only sessions with the same role and settings. */
export class Backends {
  readonly #socketPath: string;
  readonly #idle = new Set<Idle>();
  #system?: Promise<Backend>;

  constructor(socketPath: string) {
    this.#socketPath = socketPath;
  }

  /** `work` may close the backend. If it leaves it open, the backend is idle and outside any transaction. */
  async use<T>(
    parameters: Readonly<Record<string, string>>,
    work: (backend: Backend, loggedIn: Promise<void>) => Promise<T>,
  ): Promise<T> {
    const key = JSON.stringify(Object.entries(parameters).sort());
    const idle = [...this.#idle].findLast((each) => each.key === key && !each.backend.isLost);
    if (idle) this.#take(idle);
    const backend = idle?.backend ?? new Backend(this.#socketPath);
    const loggedIn = idle
      ? Promise.resolve()
      : backend.logIn(new Map(Object.entries({ ...parameters, ...FIXED_PARAMETERS })));
    try {
      return await work(backend, loggedIn);
    } finally {
      backend.events = undefined;
      if (!backend.isLost) this.#keep(key, backend);
    }
  }

  /** The one value of a query about the evaluator itself. */
  async inquire(sql: PgSql, ...parameters: string[]): Promise<string | undefined> {
    const backend = await (this.#system ??= this.#logInAsSystem());
    let value: string | undefined;
    try {
      await backend.request(statement(sql, parameters), (type, message) => {
        if (type === "D") value = new FieldReader(message, HEADER_BYTES + 2).nullable()?.toString();
      });
    } finally {
      if (backend.isLost) this.#system = undefined;
    }
    return value;
  }

  close(): void {
    for (const idle of this.#idle) this.#take(idle).close();
    this.#system?.then(
      (backend) => backend.close(),
      () => undefined,
    );
  }

  async #logInAsSystem(): Promise<Backend> {
    const backend = new Backend(this.#socketPath);
    await backend.logIn(new Map(Object.entries({ ...SYSTEM_SESSION, database: "postgres" }))).catch((error) => {
      this.#system = undefined;
      throw error;
    });
    return backend;
  }

  #keep(key: string, backend: Backend): void {
    const idle: Idle = { key, backend, timer: setTimeout(() => this.#take(idle).close(), IDLE_MILLISECONDS).unref() };
    this.#idle.add(idle);
    if (this.#idle.size > MOST_IDLE) this.#take([...this.#idle][0]).close();
  }

  #take(idle: Idle): Backend {
    this.#idle.delete(idle);
    clearTimeout(idle.timer);
    return idle.backend;
  }
}

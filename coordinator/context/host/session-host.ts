import { unsupported } from "../../../proto/errors.ts";
import type { Backend, ReplyListener } from "./backend.ts";
import type { Analysis, Host, HostResult, HostValue } from "./host.ts";
import { type Field, type Row, readRows } from "../../base/wire/rows.ts";
import * as requests from "./requests.ts";
import type { SigningKey } from "./signing-key.ts";
import { readRecord, TRUSTED_CALL, trustedArguments } from "./trusted.ts";
import type { Report } from "../../base/wire/reports.ts";
import { unnamedStatement, type Transaction } from "./transaction.ts";

export type Description = Pick<Analysis, "parameterTypes" | "fields">;

/** Sends messages inside the running statement's transaction. */
type Send = (messages: readonly Buffer[], listener: ReplyListener) => Promise<void>;

const PRINT_TREES = unnamedStatement(
  `SELECT pg_catalog.pg_set_config('damson_saved.messages', pg_catalog.pg_current_setting('client_min_messages'), true),
     pg_catalog.pg_set_config('client_min_messages', 'log', true),
     pg_catalog.pg_set_config('debug_pretty_print', 'off', true),
     pg_catalog.pg_set_config('debug_print_rewritten', 'on', true),
     pg_catalog.pg_current_setting('damson_saved.messages')`,
);

const STOP_PRINTING = Buffer.concat([
  unnamedStatement("SET LOCAL debug_print_rewritten = off"),
  unnamedStatement(
    "SELECT pg_catalog.pg_set_config('client_min_messages', pg_catalog.pg_current_setting('damson_saved.messages'), true)",
  ),
]);

/** The `Host` that handlers see. */
export class SessionHost implements Host {
  readonly #backend: Backend;
  readonly #transaction: Transaction;
  readonly #key: SigningKey;
  readonly #send: Send;
  /** Set while the backend prints trees for an analysis. */
  #printing?: { tree?: string; level?: string };

  constructor(backend: Backend, transaction: Transaction, key: SigningKey, send: Send) {
    this.#backend = backend;
    this.#transaction = transaction;
    this.#key = key;
    this.#send = send;
  }

  async query(sql: string, parameters: readonly (HostValue | Buffer)[] = []): Promise<HostResult> {
    return this.#run(this.#transaction.encode(sql), parameters);
  }

  async trusted(sql: string, parameters: readonly HostValue[] = []): Promise<readonly Row[]> {
    const call = trustedArguments(this.#key, this.#backend.pid, sql, parameters);
    const { rows } = await this.#run(Buffer.from(TRUSTED_CALL), call);
    return rows.map(([record]) => readRecord(record as string));
  }

  async analyze(sql: string, parameterTypes: readonly number[] = []): Promise<Analysis> {
    const printing: { tree?: string; level?: string } = {};
    const { description, messages, listener } = this.#describing(sql, parameterTypes);
    let tree: string | undefined;
    try {
      await this.#send([PRINT_TREES, ...messages, STOP_PRINTING], (type, message) => {
        if (type === "D" && !printing.level) {
          printing.level = [...readRows(message)][0].at(-1) ?? undefined;
          this.#printing = printing;
        }
        if (type === "t") tree = printing.tree;
        return listener(type, message);
      });
    } finally {
      if (this.#printing === printing) this.#printing = undefined;
    }
    if (tree === undefined) throw unsupported("analysis of this statement");
    return { ...description, tree };
  }

  /** Parses a statement that the host will run. */
  async describe(sql: string, parameterTypes: readonly number[]): Promise<Description> {
    const { description, messages, listener } = this.#describing(sql, parameterTypes);
    await this.#send(messages, listener);
    return description;
  }

  /** True for the notices that an analysis causes and that the client has not asked for. */
  absorbs(notice: Report): boolean {
    if (!this.#printing) return false;
    const isTree = notice.routine === "elog_node_display" && notice.context === undefined;
    if (isTree && notice.message.startsWith("rewritten")) this.#printing.tree = notice.detail;
    return isTree || !isWanted(notice.severity, this.#printing.level);
  }

  #describing(
    sql: string,
    parameterTypes: readonly number[],
  ): { description: Description; messages: Buffer[]; listener: ReplyListener } {
    const description: { parameterTypes: number[]; fields?: Field[] } = { parameterTypes: [] };
    return {
      description,
      messages: [requests.parse(this.#transaction.encode(sql), parameterTypes), requests.DESCRIBE_STATEMENT],
      listener: (type, message) => {
        if (type === "t") description.parameterTypes = requests.readParameterTypes(message);
        if (type === "T") description.fields = requests.readFields(message, this.#backend.encoding);
      },
    };
  }

  async #run(sql: Buffer, parameters: readonly (HostValue | Buffer)[]): Promise<HostResult> {
    const { encoding } = this.#backend;
    const values = parameters.map((value) => (Buffer.isBuffer(value) ? value : requests.toText(value)));
    const result = { fields: [] as Field[], rows: [] as Row[], tag: "" };
    const bind = requests.bind("", values, [], encoding);
    await this.#send([requests.parse(sql), bind, requests.DESCRIBE_PORTAL, requests.execute()], (type, message) => {
      if (type === "T") result.fields = requests.readFields(message, encoding);
      if (type === "D") for (const row of readRows(message, encoding.decode)) result.rows.push(row);
      if (type === "C") result.tag = requests.readTag(message);
    });
    return result;
  }
}

const LEVELS = ["DEBUG", "LOG", "NOTICE", "WARNING", "ERROR"];

/** Whether a notice passes a `client_min_messages`. */
export function isWanted(severity: string, level = "notice"): boolean {
  const minimum = level === "info" ? "NOTICE" : level.toUpperCase().replace(/\d$/, "");
  return severity === "INFO" || LEVELS.indexOf(severity) >= LEVELS.indexOf(minimum);
}

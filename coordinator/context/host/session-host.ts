import pLimit from "p-limit";
import { unsupported } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import type { Backend, ReplyListener } from "../../../postgres/backend.ts";
import { Gateway, type Send, type Started } from "./gateway.ts";
import { isFromStatement } from "./gateway-reports.ts";
import { statementKind } from "./statement-kind.ts";
import type { Analysis, Description, Host, HostResult, HostValue } from "./host.ts";
import { type Field, type Format, type Parameter, type Row, readRows } from "../../base/wire/rows.ts";
import * as requests from "../../../postgres/wire/requests.ts";
import { withBatches } from "../../../postgres/batches.ts";
import type { HostServer } from "./server.ts";
import { readRecord, TRUSTED_CALL, trustedArguments } from "./trusted.ts";
import type { Report } from "../../../postgres/wire/reports.ts";
import { unnamedStatement, type Transaction } from "./transaction.ts";

/** `statement` is given if a gateway runs it, so that its tree comes with a context. */
type Printing = { statement?: string; tree?: string; level?: string };

const GATEWAY_ROWS = 10_000;

const PRINT_TREES = unnamedStatement(
  pg`SELECT pg_catalog.pg_set_config('damson_saved.messages', pg_catalog.pg_current_setting('client_min_messages'), true),
     pg_catalog.pg_set_config('client_min_messages', 'log', true),
     pg_catalog.pg_set_config('debug_pretty_print', 'off', true),
     pg_catalog.pg_set_config('debug_print_rewritten', 'on', true),
     pg_catalog.pg_current_setting('damson_saved.messages')`,
);

const STOP_PRINTING = Buffer.concat([
  unnamedStatement(pg`SET LOCAL debug_print_rewritten = off`),
  unnamedStatement(
    pg`SELECT pg_catalog.pg_set_config('client_min_messages', pg_catalog.pg_current_setting('damson_saved.messages'), true)`,
  ),
]);

/** The `Host` that handlers see. */
export class SessionHost implements Host {
  readonly collations: Host["collations"] = new Map();
  readonly #backend: Backend;
  readonly #transaction: Transaction;
  readonly #server: Pick<HostServer, "key" | "directory">;
  readonly #send: Send;
  /** Set while the backend prints trees for an analysis. */
  #printing?: Printing;
  #gateway?: Gateway;
  /** A call in a gateway takes several requests, so calls keep their order by taking turns. */
  readonly #turns = pLimit(1);

  constructor(backend: Backend, transaction: Transaction, server: Pick<HostServer, "key" | "directory">, send: Send) {
    this.#backend = backend;
    this.#transaction = transaction;
    this.#server = server;
    this.#send = send;
  }

  get hasFailed(): boolean {
    return this.#transaction.hasFailed;
  }

  get isInGateway(): boolean {
    return this.#gateway !== undefined;
  }

  async inGateway<T>(role: number | undefined, work: () => Promise<T>): Promise<T> {
    const switchTo = (gateway?: Gateway): Promise<void> => this.#turns(() => void (this.#gateway = gateway));
    const outer = this.#gateway;
    const newName = (): string => this.#transaction.newName("gateway");
    await switchTo(role === undefined ? undefined : new Gateway(role, this.#backend, this.#send, newName));
    return work().finally(() => switchTo(outer));
  }

  async query(sql: PgSql, parameters: readonly (HostValue | Buffer)[] = []): Promise<HostResult> {
    const gateway = this.#gateway;
    const values = parameters.map((value) => (Buffer.isBuffer(value) ? value : requests.toText(value)));
    return this.#inTurn(async () => {
      if (!gateway || statementKind(sql).node === "TransactionStmt") {
        return this.#run(this.#transaction.encode(sql), values);
      }
      const { messages, tag } = await (await gateway.start(sql, values, [])).next(Infinity);
      return { rows: messages.flatMap((each) => [...readRows(each, this.#backend.encoding.decode)]), tag: tag! };
    });
  }

  evaluate(
    sql: PgSql,
    inputs: readonly AsyncIterable<Buffer>[],
    formats: readonly Format[],
    onRows: (messages: Buffer) => void | Promise<void>,
  ): Promise<void> {
    const gateway = this.#gateway;
    return withBatches(this.#server.directory, inputs, (parameters) =>
      this.#inTurn(async () => {
        if (!gateway) {
          const bind = requests.bind("", parameters, formats, this.#backend.encoding);
          const messages = [requests.parse(this.#transaction.encode(sql)), bind, requests.execute()];
          return this.#send(messages, (type, message) => (type === "D" ? onRows(message) : undefined));
        }
        const started = await gateway.start(sql, parameters, formats);
        for (let isOver = false; !isOver;) {
          const { messages, tag } = await started.next(GATEWAY_ROWS);
          for (const message of messages) await onRows(message);
          isOver = tag !== undefined;
        }
      }),
    );
  }

  /** For a statement in a gateway whose rows are read in batches. */
  async start(
    sql: PgSql,
    types: readonly number[],
    parameters: readonly Parameter[],
    formats: readonly Format[],
  ): Promise<Started> {
    const gateway = this.#gateway!;
    const started = await this.#turns(() => gateway.start(sql, parameters, formats, types));
    return { next: (limit) => this.#turns(() => started.next(limit)), close: () => this.#turns(started.close) };
  }

  async trusted(sql: PgSql, parameters: readonly HostValue[] = []): Promise<readonly Row[]> {
    const call = trustedArguments(this.#server.key, this.#backend.pid, sql, parameters).map(requests.toText);
    const { rows } = await this.#inTurn(() => this.#run(Buffer.from(TRUSTED_CALL), call));
    return rows.map(([record]) => readRecord(record as string));
  }

  async analyze(sql: PgSql, parameterTypes: readonly number[] = []): Promise<Analysis> {
    const gateway = this.#gateway;
    let tree: string | undefined;
    let description: Description;
    if (gateway) {
      description = await this.#turns(() =>
        gateway.describe(sql, parameterTypes, async (messages, statement) => {
          const printing: Printing = { statement };
          await this.#sendPrinting(printing, messages, () => undefined);
          tree = printing.tree;
        }),
      );
    } else {
      const printing: Printing = {};
      const describing = this.#describing(sql, parameterTypes);
      await this.#sendPrinting(printing, describing.messages, (type, message) => {
        if (type === "t") tree = printing.tree;
        return describing.listener(type, message);
      });
      description = describing.description;
    }
    if (tree === undefined) throw unsupported("analysis of this statement");
    return { ...description, tree };
  }

  /** Parses a statement that the host will run. */
  async describe(sql: PgSql, parameterTypes: readonly number[]): Promise<Description> {
    const gateway = this.#gateway;
    if (gateway && statementKind(sql).node !== "TransactionStmt") {
      return this.#turns(() => gateway.describe(sql, parameterTypes));
    }
    const { description, messages, listener } = this.#describing(sql, parameterTypes);
    await this.#inTurn(() => this.#send(messages, listener));
    return description;
  }

  /** True for the notices that an analysis causes and that the client has not asked for. */
  absorbs(notice: Report): boolean {
    if (!this.#printing) return false;
    const { statement, level } = this.#printing;
    const isOwn = statement === undefined ? notice.context === undefined : isFromStatement(notice.context, statement);
    const isTree = notice.routine === "elog_node_display";
    if (isTree && isOwn && notice.message.startsWith("rewritten")) this.#printing.tree = notice.detail;
    return (isTree && (isOwn || statement !== undefined)) || !isWanted(notice.severity, level);
  }

  #inTurn<T>(call: () => Promise<T>): Promise<T> {
    return this.#gateway ? this.#turns(call) : call();
  }

  async #sendPrinting(printing: Printing, messages: readonly Buffer[], listener: ReplyListener): Promise<void> {
    try {
      await this.#send([PRINT_TREES, ...messages, STOP_PRINTING], (type, message) => {
        if (type === "D" && !printing.level) {
          printing.level = [...readRows(message)][0].at(-1) ?? undefined;
          this.#printing = printing;
        }
        return listener(type, message);
      });
    } finally {
      if (this.#printing === printing) this.#printing = undefined;
    }
  }

  #describing(
    sql: PgSql,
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

  async #run(sql: Buffer, values: readonly Parameter[]): Promise<HostResult> {
    const { encoding } = this.#backend;
    const result = { rows: [] as Row[], tag: "" };
    const bind = requests.bind("", values, [], encoding);
    await this.#send([requests.parse(sql), bind, requests.execute()], (type, message) => {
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

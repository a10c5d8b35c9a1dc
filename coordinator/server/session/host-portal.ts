// Statements that no handler takes run on the host as they are.
import { SqlError, SQLSTATE, toSqlError, unsupported } from "../../../proto/errors.ts";
import { abortable } from "../../../runtime/abort.ts";
import type { ReplyListener } from "../../../postgres/backend.ts";
import * as requests from "../../../postgres/wire/requests.ts";
import { BEGIN } from "../../context/host/transaction.ts";
import { withHostSettingNames } from "../../statements/settings/statements.ts";
import { UTF8 } from "../../../postgres/wire/encoding.ts";
import { cstring, FieldReader, frame } from "../../../postgres/wire/frames.ts";
import { transcodeRows } from "../../base/wire/transcode.ts";
import { withoutGuards } from "./hidden-guards.ts";
import type { LiveSession } from "./live-session.ts";
import type { Portal, Sink } from "../../context/portal.ts";
import type { Description } from "../../context/host/host.ts";
import type { Execution, PreparedStatement } from "../../context/session.ts";
import type { Field, Format, Parameter } from "../../base/wire/rows.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { runOnHost } from "./routing.ts";

/** Without them, the statement is sent as a simple query, and its RowDescription is passed on too. */
export type Binding = Readonly<{
  parameterTypes: readonly number[];
  parameters: readonly Parameter[];
  formats: readonly Format[];
}>;

const ROWS_PER_BATCH = 1_000;

/** RowDescription, DataRow, and the messages of COPY TO. */
const RELAYED = "TDHdc";

/** Relays the host's messages without decoding them. */
export class HostPortal implements Portal {
  readonly #session: LiveSession;
  readonly #statement: Statement;
  readonly #binding?: Binding;
  readonly #isClients: boolean;
  #name?: string;
  #transactionNumber?: number;
  #finalTag?: string;

  /** `isClients` is false for a statement that a handler runs, which may use the implicit transaction as a block. */
  constructor(session: LiveSession, statement: Statement, binding: Binding | undefined, isClients: boolean) {
    this.#session = session;
    this.#statement = statement;
    this.#binding = "CopyStmt" in statement.ast ? undefined : binding;
    this.#isClients = isClients;
  }

  async fetch(limit: number, sink: Sink): Promise<string | undefined> {
    if (this.#finalTag !== undefined) return this.#finalTag.replace(/ \d+$/, " 0");
    const session = this.#session;
    const { signal } = session.current;
    let tag: string | undefined;
    const listener: ReplyListener = (type, message) => {
      if (type === "C") tag ??= requests.readTag(message);
      if (type === "G") void this.#relayCopyIn(message);
      if (!RELAYED.includes(type)) return undefined;
      // The host may have committed already, so a cancel is left to it unless the client holds it back.
      const busy = sink(message);
      return busy ? abortable(busy, signal) : undefined;
    };
    const messages = this.#messages(limit);
    await runOnHost(session, this.#statement, { isClients: this.#isClients, isWhole: limit === Infinity }, () => {
      // As in a pipeline, the statement runs outside any block, and BEGIN then takes over what it has not committed.
      const takesOver =
        session.awaitsSync && !session.transaction.isOpen && !("TransactionStmt" in this.#statement.ast);
      const sent = session.transaction.sendBare(takesOver ? messages.toSpliced(-1, 0, BEGIN) : messages, listener);
      if (!this.#isClients || !session.isAlone || session.awaitsSync) session.transaction.keepAwake();
      return sent;
    });
    this.#transactionNumber = session.transaction.number;
    if (tag !== undefined) await this.close();
    return (this.#finalTag = tag);
  }

  async close(): Promise<void> {
    const { transaction } = this.#session;
    const name = this.#name;
    this.#name = "";
    if (!name || this.#transactionNumber !== transaction.number || !transaction.isOpen) return;
    await transaction.send([requests.closePortal(name)]).catch(() => undefined);
  }

  #messages(limit: number): Buffer[] {
    const { transaction, backend } = this.#session;
    if (this.#name !== undefined) return [requests.execute(this.#name, limit), requests.SYNC];
    const sql = transaction.encode(withHostSettingNames(withoutGuards(this.#statement)));
    if (!this.#binding) return [requests.simpleQuery(sql)];
    const { parameterTypes, parameters, formats } = this.#binding;
    this.#name = limit === Infinity ? "" : transaction.newName("portal");
    const bind = requests.bind(this.#name, parameters, formats, backend.encoding);
    return [requests.parse(sql, parameterTypes), bind, requests.execute(this.#name, limit), requests.SYNC];
  }

  async #relayCopyIn(response: Buffer): Promise<void> {
    const { backend, copy } = this.#session;
    const reader = new FieldReader(response);
    try {
      if (!copy) throw unsupported("COPY FROM STDIN without a client");
      for await (const data of copy.receive(reader.byte() === 1 ? "binary" : "text", reader.int16())) {
        backend.write(frame("d", data));
        await backend.flushed();
      }
      backend.write(frame("c"));
    } catch (error) {
      backend.write(frame("f", cstring(toSqlError(error).message.replace(/^COPY from stdin failed: /, ""))));
    }
  }
}

/** For handlers. Rows come in batches, so that other statements can run between them. */
export function hostStatement(session: LiveSession, statement: Statement, description: Description): PreparedStatement {
  const { parameterTypes, fields } = description;
  return {
    ...description,
    async execute(parameters, formats) {
      if (session.host.isInGateway && !("TransactionStmt" in statement.ast)) {
        return executeInGateway(session, statement, { parameterTypes, parameters, formats }, fields);
      }
      const portal = new HostPortal(session, statement, { parameterTypes, parameters, formats }, false);
      const batch: Buffer[] = [];
      const fetch = (): Promise<string | undefined> =>
        portal.fetch(fields ? ROWS_PER_BATCH : Infinity, (messages) => {
          if (!fields) throw new SqlError(SQLSTATE.featureNotSupported, "cannot COPY to the client from here");
          batch.push(transcodeRows(messages, fields, formats, session.backend.encoding, UTF8));
        });
      let tag = await fetch();
      let earlierRows = 0;
      async function* rows(): AsyncIterable<Buffer> {
        try {
          for (yield* batch.splice(0); tag === undefined; yield* batch.splice(0)) {
            earlierRows += ROWS_PER_BATCH;
            tag = await fetch();
          }
        } finally {
          await portal.close();
        }
      }
      return { rows: rows(), tag: () => (tag ?? "").replace(/\d+$/, (last) => String(earlierRows + Number(last))) };
    },
  };
}

async function executeInGateway(
  session: LiveSession,
  statement: Statement,
  { parameterTypes, parameters, formats }: Binding,
  fields: readonly Field[] = [],
): Promise<Execution> {
  const sql = withHostSettingNames(withoutGuards(statement));
  const started = await session.host.start(sql, parameterTypes, parameters, formats);
  let batch: { messages: Buffer[]; tag?: string } = { messages: [] };
  const fetch = (): Promise<void> =>
    runOnHost(session, statement, { isClients: false, isWhole: false }, async () => {
      batch = await started.next(ROWS_PER_BATCH);
    });
  await fetch();
  async function* rows(): AsyncIterable<Buffer> {
    try {
      for (; ; await fetch()) {
        for (const messages of batch.messages)
          yield transcodeRows(messages, fields, formats, session.backend.encoding, UTF8);
        if (batch.tag !== undefined) return;
      }
    } finally {
      if (batch.tag === undefined) await started.close().catch(() => undefined);
    }
  }
  return { rows: rows(), tag: () => batch.tag ?? "" };
}

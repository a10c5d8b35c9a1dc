import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { abortable } from "../../../runtime/abort.ts";
import { ClientStatement } from "../session/client-statement.ts";
import type { LiveSession } from "../session/live-session.ts";
import { commitsAtOnce } from "../session/transaction-control.ts";
import type { Portal } from "../../context/portal.ts";
import type { Description } from "../../context/host/host.ts";
import type { Format, Parameter } from "../../base/wire/rows.ts";
import type { Channel } from "./channel.ts";
import { cstring, frame, protocolViolation, FieldReader } from "../../../postgres/wire/frames.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { Pipeline, readBind, type BindMessage } from "./pipeline.ts";
import * as replies from "./replies.ts";
import { readStatements } from "./simple-query.ts";

type Bound = {
  /** Absent for an empty query. */
  readonly source?: ClientStatement;
  readonly parameters: readonly Parameter[];
  readonly formats: readonly Format[];
  readonly transactionNumber: number;
  portal?: Portal;
  isSpent?: boolean;
};

const EMPTY: Description = { parameterTypes: [] };

/** Parse, Bind, Describe, Execute and Close, with the portals that they make. */
export class ExtendedQuery {
  readonly #session: LiveSession;
  readonly #channel: Channel;
  readonly #portals = new Map<string, Bound>();
  readonly #pipeline = new Pipeline();
  #hasExecuted = false;

  constructor(session: LiveSession, channel: Channel) {
    this.#session = session;
    this.#channel = channel;
  }

  async parse(message: Buffer): Promise<void> {
    if (this.#pipeline.isAhead) return this.#reply(replies.PARSE_COMPLETE);
    [this.#pipeline.lastParse, this.#pipeline.lastBind] = [message, undefined];
    const reader = new FieldReader(message);
    const session = this.#session;
    const [name, text, types] = [this.#name(reader), reader.cstring(), reader.list(() => reader.oid())];
    reader.end();
    if (name === "") session.prepared.remove(name);
    const [statement, second] = await readStatements(session, text);
    if (second) throw new SqlError(SQLSTATE.syntaxError, "cannot insert multiple commands into a prepared statement");
    session.isAlone = !this.#hasExecuted;
    session.prepared.add(name, statement && (await ClientStatement.prepare(session, statement, types)));
    this.#reply(replies.PARSE_COMPLETE);
  }

  async bind(message: Buffer): Promise<void> {
    this.#pipeline.lastBind = message;
    const bind = readBind(message);
    const { parameterCodes, values, resultCodes } = bind;
    const [name, statementName] = [bind.portal, bind.statement].map((bytes) =>
      this.#session.backend.encoding.decode(Buffer.from(bytes, "latin1")),
    );
    const source = this.#session.prepared.get(statementName);
    const { parameterTypes, fields = [] } = source?.description ?? EMPTY;
    if (values.length !== parameterTypes.length) {
      throw protocolViolation(
        `bind message supplies ${values.length} parameters, but prepared statement "${statementName}" requires ${parameterTypes.length}`,
      );
    }
    if (parameterCodes.length > 1 && parameterCodes.length !== values.length) {
      throw protocolViolation(
        `bind message has ${parameterCodes.length} parameter formats but ${values.length} parameters`,
      );
    }
    if (resultCodes.length > 1 && resultCodes.length !== fields.length && source?.description.fields) {
      throw protocolViolation(
        `bind message has ${resultCodes.length} result formats but query has ${fields.length} columns`,
      );
    }
    if (name !== "" && this.#find(name))
      throw new SqlError(SQLSTATE.duplicateCursor, `cursor "${name}" already exists`);
    const parameters = this.#parameters(bind);
    const formats = fields.map((_, index) => formatAt(resultCodes, index));
    await this.#closePortal(name);
    this.#portals.set(name, { source, parameters, formats, transactionNumber: this.#session.transaction.number });
    this.#reply(replies.BIND_COMPLETE);
  }

  async describe(reader: FieldReader): Promise<void> {
    const { prepared, backend } = this.#session;
    const [kind, name] = this.#target(reader, "DESCRIBE");
    if (kind === "statement") {
      const { parameterTypes, fields } = prepared.get(name)?.description ?? EMPTY;
      this.#reply(replies.parameterDescription(parameterTypes));
      return this.#reply(replies.rowDescription(fields, [], backend.encoding));
    }
    const bound = this.#find(name);
    if (!bound) return this.#describeCursor(name);
    this.#reply(replies.rowDescription(bound.source?.description.fields, bound.formats, backend.encoding));
  }

  async execute(message: Buffer): Promise<void> {
    const reader = new FieldReader(message);
    const session = this.#session;
    const [name, maxRows] = [this.#name(reader), reader.int32()];
    reader.end();
    const bound = this.#find(name);
    if (!bound) throw missingPortal(name);
    if (bound.isSpent) throw new SqlError(SQLSTATE.objectNotInPrerequisiteState, `portal "${name}" cannot be run`);
    const { source } = bound;
    if (!source) return this.#reply(replies.EMPTY_QUERY);
    session.start(source.statement.text);
    if (!bound.portal) await session.begin(source.statement);
    if (bound.portal && session.transaction.hasFailed) throw failedTransaction();
    const returnsRows = source.description.fields !== undefined;
    session.isAlone = !this.#hasExecuted;
    const commits = commitsAtOnce(source.statement);
    session.awaitsSync = !session.inTransactionBlock && !commits && !(await this.#isLastBeforeSync());
    bound.isSpent = true;
    if (!bound.portal && (maxRows <= 0 || !returnsRows) && isWrite(source.statement)) {
      bound.portal = await this.#pipeline.open(message, this.#channel.arrived(), (later) =>
        source.runTogether([bound.parameters, ...this.#wellFormed(later)], bound.formats),
      );
    }
    bound.portal ??= await source.open(bound.parameters, bound.formats);
    const limit = maxRows > 0 && returnsRows ? maxRows : Infinity;
    const tag = await bound.portal.fetch(limit, (messages) => this.#channel.write(messages));
    bound.isSpent = !returnsRows;
    if (commits && !session.inTransactionBlock) await session.transaction.commitImplicit();
    this.#hasExecuted = session.transaction.isOpen;
    session.current.tag = tag;
    this.#reply(tag === undefined ? replies.PORTAL_SUSPENDED : replies.commandComplete(tag));
    session.finish();
  }

  async close(reader: FieldReader): Promise<void> {
    const [kind, name] = this.#target(reader, "CLOSE");
    this.#pipeline.lastBind = undefined;
    if (kind === "statement") this.#session.prepared.remove(name);
    else await this.#closePortal(name);
    this.#reply(replies.CLOSE_COMPLETE);
  }

  /** At each ReadyForQuery. */
  reset(): void {
    this.#pipeline.reset();
    this.#hasExecuted = false;
    for (const name of this.#portals.keys()) if (!this.#find(name)) this.#portals.delete(name);
  }

  #parameters({ values, parameterCodes }: BindMessage): Parameter[] {
    return values.map((value, index) =>
      value && formatAt(parameterCodes, index) === "text" ? this.#session.backend.encoding.decode(value) : value,
    );
  }

  /** Up to the first Bind that will fail in its turn. */
  #wellFormed(binds: readonly BindMessage[]): Parameter[][] {
    const sets: Parameter[][] = [];
    try {
      for (const bind of binds) sets.push(this.#parameters(bind));
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
    }
    return sets;
  }

  async #isLastBeforeSync(): Promise<boolean> {
    return (await abortable(this.#channel.nextType(), this.#session.current.signal)) === "S";
  }

  /** A cursor is a portal too, and psycopg asks for its columns in this way. */
  async #describeCursor(name: string): Promise<void> {
    const { backend, transaction, cursors } = this.#session;
    const fields = cursors.find(name)?.definition.fields;
    if (fields) return this.#reply(replies.rowDescription(fields, [], backend.encoding));
    if (name === "") throw missingPortal(name);
    const request = frame("D", cstring(backend.encoding.encode(`P${name}`)));
    await transaction.send([request], (_type, message) => this.#reply(message));
  }

  #find(name: string): Bound | undefined {
    const bound = this.#portals.get(name);
    return bound?.transactionNumber === this.#session.transaction.number ? bound : undefined;
  }

  async #closePortal(name: string): Promise<void> {
    await this.#portals.get(name)?.portal?.close();
    this.#portals.delete(name);
  }

  #target(reader: FieldReader, message: string): ["statement" | "portal", string] {
    const [kind, name] = [reader.bytes(1).toString("latin1"), this.#name(reader)];
    reader.end();
    if (kind !== "S" && kind !== "P")
      throw protocolViolation(`invalid ${message} message subtype ${kind.charCodeAt(0)}`);
    return [kind === "S" ? "statement" : "portal", name];
  }

  #name(reader: FieldReader): string {
    return this.#session.backend.encoding.decode(reader.cstring());
  }

  #reply(message: Buffer): void {
    void this.#channel.write(message);
  }
}

function isWrite({ ast }: Statement): boolean {
  return "InsertStmt" in ast || "UpdateStmt" in ast || "DeleteStmt" in ast;
}

function formatAt(codes: readonly number[], index: number): Format {
  const code = codes[codes.length === 1 ? 0 : index] ?? 0;
  if (code !== 0 && code !== 1) throw new SqlError(SQLSTATE.invalidParameterValue, `unsupported format code: ${code}`);
  return code === 1 ? "binary" : "text";
}

function missingPortal(name: string): SqlError {
  return new SqlError(SQLSTATE.invalidCursorName, `portal "${name}" does not exist`);
}

function failedTransaction(): SqlError {
  const message = "current transaction is aborted, commands ignored until end of transaction block";
  return new SqlError(SQLSTATE.inFailedSqlTransaction, message);
}

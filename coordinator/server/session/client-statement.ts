import { SqlError, SQLSTATE, toSqlError } from "../../../proto/errors.ts";
import { isQueryOrWrite } from "../../base/syntax/tree.ts";
import type { Field, Format, Parameter } from "../../base/wire/rows.ts";
import { UTF8 } from "../../../postgres/wire/encoding.ts";
import { ReportedError, reportOf } from "../../../postgres/wire/reports.ts";
import { TEXTUAL_TYPES, transcodeRows } from "../../base/wire/transcode.ts";
import { HostPortal } from "./host-portal.ts";
import type { LiveSession } from "./live-session.ts";
import { ExecutionPortal, type Portal } from "../../context/portal.ts";
import type { Description } from "../../context/host/host.ts";
import type { PreparedStatement } from "../../context/session.ts";
import type { Statement } from "../../base/syntax/parse.ts";

const TAKES_PARAMETERS_OR_RETURNS_ROWS = [
  ...["CallStmt", "CreateTableAsStmt", "DeclareCursorStmt", "ExecuteStmt"],
  ...["ExplainStmt", "FetchStmt", "VariableShowStmt"],
];

/** A statement that a client has prepared. It outlives transactions, and is prepared again when it may be stale. */
export class ClientStatement {
  readonly statement: Statement;
  readonly description: Description;
  readonly #session: LiveSession;
  #handled?: PreparedStatement;
  #version: number;

  private constructor(
    session: LiveSession,
    statement: Statement,
    description: Description,
    handled?: PreparedStatement,
  ) {
    this.#session = session;
    this.statement = statement;
    this.description = description;
    this.#handled = handled;
    this.#version = session.version;
  }

  static async prepare(session: LiveSession, statement: Statement, types: readonly number[]): Promise<ClientStatement> {
    const handled = await session.route(statement, types);
    const { fields, parameterTypes } = handled ?? (await describeOnHost(session, statement, types));
    // A command ignores the parameters that the client has declared, and the client still binds them.
    const allTypes = [...parameterTypes, ...types.slice(parameterTypes.length)];
    return new ClientStatement(session, statement, { fields, parameterTypes: allTypes }, handled);
  }

  /** The handler's statement as it must run now, or undefined if it is the host's. */
  async refresh(): Promise<PreparedStatement | undefined> {
    const session = this.#session;
    if (this.#version === session.version && !session.transaction.hasFailed) return this.#handled;
    const { parameterTypes, fields } = this.description;
    const fresh = await ClientStatement.prepare(session, this.statement, parameterTypes);
    if (shapeOf(fresh.description.fields) !== shapeOf(fields) && !("FetchStmt" in this.statement.ast)) {
      const message = "cached plan must not change result type";
      const routine = "RevalidateCachedQuery";
      throw new ReportedError({ severity: "ERROR", code: SQLSTATE.featureNotSupported, message, routine });
    }
    this.#version = fresh.#version;
    return (this.#handled = fresh.#handled);
  }

  async open(parameters: readonly Parameter[], formats: readonly Format[]): Promise<Portal> {
    const handled = await this.refresh();
    if (handled) return openHandled(this.#session, this.statement, handled, parameters, formats);
    const { parameterTypes } = this.description;
    return new HostPortal(this.#session, this.statement, { parameterTypes, parameters, formats }, true);
  }

  /** Runs the first few of the executions, or none. Each function opens the portal of one. */
  async runTogether(
    sets: readonly (readonly Parameter[])[],
    formats: readonly Format[],
  ): Promise<(() => Promise<Portal>)[]> {
    const handled = await this.refresh();
    await this.#session.readBasics();
    const executions = (await handled?.executeTogether?.(sets, formats)) ?? [];
    return executions.map((execution) => () => {
      return openHandled(this.#session, this.statement, { ...handled!, execute: async () => execution }, [], formats);
    });
  }
}

/** Executes a handler's statement for the client, whose encoding the portal's rows have. */
export async function openHandled(
  session: LiveSession,
  statement: Statement,
  handled: PreparedStatement,
  parameters: readonly Parameter[],
  formats: readonly Format[],
): Promise<Portal> {
  const { encoding } = session.backend;
  const { fields = [], parameterTypes } = handled;
  const decoded = parameters.map((value, index) =>
    Buffer.isBuffer(value) && TEXTUAL_TYPES.has(parameterTypes[index]) ? encoding.decode(value) : value,
  );
  await session.readBasics();
  const portal = new ExecutionPortal(session, await handled.execute(decoded, formats));
  if (!isQueryOrWrite(statement)) session.markChanged();
  let isWatched = false;
  return {
    async fetch(limit, sink) {
      if (isWatched) await session.readBasics();
      else if (limit < Infinity) session.transaction.beforeEnd(() => portal.close());
      isWatched = true;
      return portal.fetch(limit, (rows) => sink(transcodeRows(rows, fields, formats, UTF8, encoding)));
    },
    close: () => portal.close(),
  };
}

/** Parsing SET or BEGIN on the host would tell nothing, and would open a transaction for it. */
async function describeOnHost(
  session: LiveSession,
  statement: Statement,
  types: readonly number[],
): Promise<Description> {
  const mustAsk = isQueryOrWrite(statement) || TAKES_PARAMETERS_OR_RETURNS_ROWS.some((kind) => kind in statement.ast);
  if (mustAsk) return session.withoutNotices(() => session.host.describe(statement.hostText, types));
  return { parameterTypes: types };
}

function shapeOf(fields: readonly Field[] | undefined): string | undefined {
  return fields?.map(({ name, typeOid, typmod }) => `${typeOid}:${typmod}:${name}`).join();
}

/** Moves an error's position from a statement's own text to the client's. */
export function repositioned(thrown: unknown, offset: number): SqlError {
  const error = toSqlError(thrown);
  const { position } = error.fields;
  return position && offset ? new ReportedError({ ...reportOf(error), position: position + offset }) : error;
}

// DECLARE, FETCH, MOVE and CLOSE.
import type { DeclareCursorStmt, FetchStmt } from "libpg-query";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import { parseStatements, type Statement } from "../../base/syntax/parse.ts";
import { type Field, readRows, type Format } from "../../base/wire/rows.ts";
import { toText } from "../../../postgres/wire/requests.ts";
import { command } from "../commands.ts";
import { textAfter } from "../../base/syntax/inner-statement.ts";
import { ExecutionPortal } from "../../context/portal.ts";
import type { PreparedStatement, Session } from "../../context/session.ts";
import { Cursor, type Batch } from "./cursor.ts";
import { Spool } from "./spool.ts";
import type { SessionHost } from "../../context/host/session-host.ts";
import type { Description } from "../../context/host/host.ts";
import type { Activity } from "../../context/activity.ts";
import type { Cursors } from "./cursors.ts";
import { typeNames } from "../../data/catalog/types.ts";

export interface CursorSession extends Session {
  readonly host: SessionHost;
  readonly current: Activity;
  readonly cursors: Cursors;
  /** A handler's statement, or undefined if it is the host's. */
  route(statement: Statement, parameterTypes: readonly number[]): Promise<PreparedStatement | undefined>;
  prepareOnHost(statement: Statement, description: Description): PreparedStatement;
}

const OPTION = { binary: 0x01, scroll: 0x02, noScroll: 0x04, hold: 0x20 } as const;

/** How the parser, whose `long` has 32 bits, spells ALL. */
const ALL_ROWS = 2 ** 31 - 1;

export async function cursorHandler(
  session: CursorSession,
  statement: Statement,
  parameterTypes: readonly number[],
): Promise<PreparedStatement | undefined> {
  const { ast } = statement;
  if ("DeclareCursorStmt" in ast) return declare(session, statement, ast.DeclareCursorStmt, parameterTypes);
  if ("FetchStmt" in ast) return fetch(session, ast.FetchStmt);
  const name = "ClosePortalStmt" in ast ? ast.ClosePortalStmt.portalname : undefined;
  if (name === undefined || !session.cursors.find(name)) return undefined;
  return command(() => session.cursors.close(name).then(() => "CLOSE CURSOR"));
}

async function declare(
  session: CursorSession,
  statement: Statement,
  { portalname: name = "", options = 0 }: DeclareCursorStmt,
  parameterTypes: readonly number[],
): Promise<PreparedStatement | undefined> {
  const duplicate = (): SqlError => new SqlError(SQLSTATE.duplicateCursor, `cursor "${name}" already exists`);
  if (session.cursors.find(name)) return command(() => Promise.reject(duplicate()));
  // The host refuses what a cursor may not hold, such as a WITH that writes.
  await session.host.describe(statement.hostText, parameterTypes);
  const [inner] = await parseStatements(textAfter(statement, "for"));
  const query = await session.route(inner, parameterTypes);
  if (!query) return undefined;
  const { fields = [] } = query;
  const has = (option: number): boolean => (options & option) !== 0;
  const isHeld = has(OPTION.hold);
  const scrolls = !has(OPTION.noScroll);
  const mustKeepRows = isHeld || has(OPTION.scroll);
  return {
    parameterTypes: query.parameterTypes,
    async execute(parameters) {
      if (!isHeld && !session.inTransactionBlock) {
        throw new SqlError(SQLSTATE.noActiveSqlTransaction, "DECLARE CURSOR can only be used in transaction blocks");
      }
      const onHost = await session.host.query(pg`SELECT FROM pg_catalog.pg_cursors WHERE name = $1`, [name]);
      if (onHost.rows.length > 0) throw duplicate();
      const source = new ExecutionPortal(
        session,
        await query.execute(
          parameters,
          fields.map(() => "text"),
        ),
      );
      const spool = scrolls || isHeld ? await Spool.create(session.services.dataDirectory) : undefined;
      const format = has(OPTION.binary) ? "binary" : "text";
      session.cursors.add(name, new Cursor({ fields, format, scrolls, mustKeepRows, isHeld, source, spool }));
      return command(async () => "DECLARE CURSOR").execute([], []);
    },
  };
}

function fetch(session: CursorSession, request: FetchStmt): PreparedStatement | undefined {
  const { portalname = "", direction = "FETCH_FORWARD", ismove } = request;
  const cursor = session.cursors.find(portalname);
  if (!cursor) return undefined;
  const howMany = Number(request.howMany ?? 0);
  const count = howMany >= ALL_ROWS ? Infinity : howMany;
  const { fields, format } = cursor.definition;
  return {
    parameterTypes: [],
    fields: ismove ? undefined : fields,
    simpleFormat: format,
    async execute(_parameters, formats) {
      const staysPut = ismove && count === 0 && direction !== "FETCH_ABSOLUTE";
      const batches = staysPut ? [] : cursor.fetch(direction, count);
      let total = staysPut && cursor.isOnRow ? 1 : 0;
      async function* rows(): AsyncIterable<Buffer> {
        for await (const batch of batches) {
          session.current.signal.throwIfAborted();
          total += batch.count;
          if (!ismove) yield* formats.includes("binary") ? reformat(session, batch, fields, formats) : [batch.messages];
        }
      }
      return { rows: rows(), tag: () => `${ismove ? "MOVE" : "FETCH"} ${total}` };
    },
  };
}

/** Each FETCH chooses its formats, long after the query has started. The host reads the text and sends it again. */
async function* reformat(
  session: CursorSession,
  { messages }: Batch,
  fields: readonly Field[],
  formats: readonly Format[],
): AsyncIterable<Buffer> {
  const types = await typeNames(
    session,
    fields.map(({ typeOid }) => typeOid),
  );
  const columns = types.map((type, index) => {
    const text = pg`pg_catalog.unnest($${index + 1}::pg_catalog.text[])`;
    return formats[index] === "binary" ? pg`${text}::${type}` : text;
  });
  const rows = [...readRows(messages)];
  const arrays = fields.map((_, index) => toText(rows.map((row) => row[index])));
  const [statement] = await parseStatements(pg`SELECT ${columns}`);
  yield* (await session.prepareOnHost(statement, { parameterTypes: [], fields }).execute(arrays, formats)).rows;
}

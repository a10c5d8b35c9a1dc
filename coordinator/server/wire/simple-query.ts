import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { asWritten } from "../../../proto/sql.ts";
import { withStandardStrings } from "../../base/syntax/old-strings.ts";
import { parseStatements, type Statement } from "../../base/syntax/parse.ts";
import { LIMITS } from "../../base/limits.ts";
import { openHandled, repositioned } from "../session/client-statement.ts";
import { HostPortal } from "../session/host-portal.ts";
import type { LiveSession } from "../session/live-session.ts";
import type { Portal } from "../../context/portal.ts";
import type { Channel } from "./channel.ts";
import { commandComplete, EMPTY_QUERY, rowDescription } from "./replies.ts";

/** Starts work on a client's text, and parses it. */
export async function readStatements(session: LiveSession, bytes: Buffer): Promise<Statement[]> {
  session.start("");
  if (bytes.length > LIMITS.statementBytes) {
    const message = `statement of ${bytes.length} bytes exceeds the limit of ${LIMITS.statementBytes} bytes`;
    throw new SqlError(SQLSTATE.programLimitExceeded, message, { hint: "Load large data with COPY." });
  }
  session.current.text = session.backend.encoding.decode(bytes);
  return parseStatements(withStandardStrings(asWritten(session.current.text), session.backend.reported));
}

/** The statements of one Query message share a transaction, unless they say otherwise. */
export async function runSimpleQuery(session: LiveSession, channel: Channel, bytes: Buffer): Promise<void> {
  const statements = await readStatements(session, bytes);
  if (statements.length === 0) {
    await session.transaction.commitImplicit();
    return void channel.write(EMPTY_QUERY);
  }
  session.isAlone = statements.length === 1;
  session.awaitsSync = false;
  const { text } = session.current;
  for (const statement of statements) {
    session.start(session.isAlone ? text : statement.text);
    try {
      await session.begin(statement);
      const portal = await open(session, channel, statement);
      const tag = await portal.fetch(Infinity, (messages) => channel.write(messages));
      // A client takes the tag for success, so a failure to commit has to come before it.
      if (statement === statements.at(-1)) await session.transaction.commitImplicit();
      session.current.tag = tag;
      void channel.write(commandComplete(tag ?? ""));
    } catch (error) {
      throw repositioned(error, statement.offset);
    }
    session.finish();
  }
}

async function open(session: LiveSession, channel: Channel, statement: Statement): Promise<Portal> {
  const handled = await session.route(statement, []);
  // The host refuses a parameter in a simple query, and says where it stands.
  if (!handled || handled.parameterTypes.length > 0) return new HostPortal(session, statement, undefined, true);
  const formats = handled.fields?.map(() => handled.simpleFormat ?? "text") ?? [];
  const description = handled.fields && rowDescription(handled.fields, formats, session.backend.encoding);
  const portal = await openHandled(session, statement, handled, [], formats);
  if (description) void channel.write(description);
  return portal;
}

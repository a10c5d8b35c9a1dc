import { SQLSTATE } from "../../../proto/errors.ts";
import type { LiveSession } from "../session/live-session.ts";
import type { Channel } from "./channel.ts";
import { ExtendedQuery } from "./extended-query.ts";
import { FieldReader } from "../../../postgres/wire/frames.ts";
import { relayFunctionCall } from "./function-call.ts";
import { readyForQuery } from "./replies.ts";
import { fatal, isFatal, reportMessage, reportOf } from "../../../postgres/wire/reports.ts";
import { runSimpleQuery } from "./simple-query.ts";

/** Query, Sync and FunctionCall are answered with ReadyForQuery, whatever their outcome. */
const ENDS_EXCHANGE = "QSF";

/** Serves a client that has logged in, one message at a time. Returns at Terminate, and throws a FATAL error. */
export async function converse(session: LiveSession, channel: Channel): Promise<void> {
  const extended = new ExtendedQuery(session, channel);
  let skipsToSync = false;
  for (let type = await channel.nextType(); type !== "X"; type = await channel.nextType()) {
    const message = channel.take();
    if (skipsToSync && type !== "S") continue;
    try {
      await answer(type, message);
      skipsToSync = false;
    } catch (thrown) {
      const error = await session.fail(thrown);
      if (isFatal(error)) throw error;
      void channel.write(reportMessage("E", reportOf(error), session.backend.encoding));
      skipsToSync = !ENDS_EXCHANGE.includes(type);
      if (skipsToSync) void channel.flush();
    }
    if (ENDS_EXCHANGE.includes(type)) {
      session.finish();
      session.transaction.rest();
      extended.reset();
      void channel.write(readyForQuery(session.backend.status));
      void channel.flush();
    }
    await channel.backlog();
  }

  async function answer(type: string, message: Buffer): Promise<void> {
    const reader = new FieldReader(message);
    switch (type) {
      case "Q": {
        const text = reader.cstring();
        reader.end();
        session.prepared.remove("");
        return runSimpleQuery(session, channel, text);
      }
      case "P":
        return extended.parse(message);
      case "B":
        return extended.bind(message);
      case "D":
        return extended.describe(reader);
      case "E":
        return extended.execute(message);
      case "C":
        return extended.close(reader);
      case "H":
        return void channel.flush();
      case "S":
        if (session.transaction.isOpen && !session.isRunning) session.start(session.current.text);
        return session.transaction.commitImplicit();
      case "F":
        return relayFunctionCall(session, channel, message);
      case "d":
      case "c":
      case "f":
        // The rest of a COPY that has failed.
        return;
      default:
        throw fatal(SQLSTATE.protocolViolation, `invalid frontend message type ${type.charCodeAt(0)}`);
    }
  }
}

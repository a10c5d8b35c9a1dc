import type { LiveSession } from "../session/live-session.ts";
import type { Channel } from "./channel.ts";

/** Passes a fast-path call to the host. Drivers and pg_dump use these for large objects, which the host keeps. */
export async function relayFunctionCall(session: LiveSession, channel: Channel, message: Buffer): Promise<void> {
  session.start("");
  const replies: Buffer[] = [];
  await session.transaction
    .sendBare([message], (type, reply) => void (type === "V" && replies.push(reply)))
    .finally(() => session.markChanged());
  await session.transaction.commitImplicit();
  for (const reply of replies) void channel.write(reply);
}

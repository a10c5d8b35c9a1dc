// The two settings that the coordinator must obey itself: `statement_timeout` and `client_min_messages`.
import { pg } from "../../../proto/sql.ts";
import type { ReplyListener } from "../../../postgres/backend.ts";
import { readRows } from "../../base/wire/rows.ts";
import { unnamedStatement } from "../../context/host/transaction.ts";

/** SHOW takes no snapshot, so SET TRANSACTION may still follow. */
const SHOW_BASICS = Buffer.concat([pg`SHOW statement_timeout`, pg`SHOW client_min_messages`].map(unnamedStatement));

export class Basics {
  timeout = 0;
  messageLevel?: string;
  /** The session's version at which they were asked for. */
  version?: number;

  /** Puts the two SHOWs in front of a request, so that they cost no round trip. */
  askBefore(
    version: number,
    messages: readonly Buffer[],
    listener: ReplyListener,
    onRead: () => void,
  ): [readonly Buffer[], ReplyListener] {
    Object.assign(this, { version, timeout: 0, messageLevel: this.messageLevel ?? "notice" });
    const shown: string[] = [];
    let completed = 0;
    const read: ReplyListener = (type, message) => {
      if (completed === 2) return listener(type, message);
      if (type === "D") shown.push([...readRows(message)][0][0] as string);
      if (type !== "C" || ++completed < 2) return undefined;
      Object.assign(this, { timeout: toMilliseconds(shown[0]), messageLevel: shown[1] });
      onRead();
    };
    return [[SHOW_BASICS, ...messages], read];
  }
}

const MILLISECONDS: Readonly<Record<string, number>> = { s: 1_000, min: 60_000, h: 3_600_000, d: 86_400_000 };

/** Reads a time as SHOW prints it. */
export function toMilliseconds(shown: string): number {
  return parseInt(shown) * (MILLISECONDS[shown.replace(/^\d+/, "")] ?? 1);
}

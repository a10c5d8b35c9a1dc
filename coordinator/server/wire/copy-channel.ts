import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { abortable } from "../../../runtime/abort.ts";
import type { CopyChannel } from "../../context/session.ts";
import type { Channel } from "./channel.ts";
import { FieldReader, protocolViolation } from "../../../postgres/wire/frames.ts";
import { COPY_DONE, copyResponse } from "./replies.ts";

/** `currentSignal` gives the running statement's. What a client sends after its COPY has failed is skipped later. */
export function copyChannel(channel: Channel, currentSignal: () => AbortSignal): CopyChannel {
  return {
    async *receive(format, columns) {
      const signal = currentSignal();
      void channel.write(copyResponse("in", format, columns));
      void channel.flush();
      for (;;) {
        const type = await abortable(channel.nextType(), signal);
        signal.throwIfAborted();
        if (type === "d") {
          yield channel.takeCopyData();
          continue;
        }
        const message = channel.take();
        if (type === "c") return;
        if (type === "f") {
          const reason = new FieldReader(message).cstring().toString();
          throw new SqlError(SQLSTATE.queryCanceled, `COPY from stdin failed: ${reason}`);
        }
        // A driver may have sent these before it knew that its statement was a COPY.
        if (type === "H" || type === "S") continue;
        throw protocolViolation(`unexpected message type 0x${message.toString("hex", 0, 1)} during COPY from stdin`);
      }
    },
    async send(format, columns, messages) {
      const signal = currentSignal();
      void channel.write(copyResponse("out", format, columns));
      for await (const data of messages) {
        signal.throwIfAborted();
        const backlog = channel.write(data);
        if (backlog) await abortable(backlog, signal);
      }
      void channel.write(COPY_DONE);
    },
  };
}

// How long the coordinator waits for a wrapper.
import { StallWatch } from "../../../engine/foreign/io/stall.ts";
import { wrapperError } from "../../../engine/foreign/registry.ts";
import { abortable, onAbort, sharedController } from "../../../runtime/abort.ts";
import type { WithStatement, WithTransaction } from "../../context/session.ts";
import type { OpenTable } from "./open-table.ts";

/** Waits for a wrapper no longer than the statement or the table's timeout allow. */
export async function call<T>(
  { common, subject }: OpenTable,
  signal: AbortSignal,
  work: (watch: StallWatch) => Promise<T>,
): Promise<T> {
  try {
    const watch = new StallWatch(common.timeoutSeconds);
    return await abortable(watch.during(work(watch)), signal);
  } catch (error) {
    throw signal.aborted ? signal.reason : wrapperError(error, subject);
  }
}

/** A signal that aborts at `end`, with the statement, or at the latest with the transaction. */
export function statementLifetime(
  session: WithStatement & WithTransaction,
): Readonly<{ signal: AbortSignal; end(): void }> {
  const controller = sharedController();
  const { signal } = session.current;
  const stopListening = onAbort(signal, () => controller.abort(signal.reason));
  const end = (): void => {
    stopListening();
    controller.abort();
  };
  session.onTransactionEnd(end);
  return { signal: controller.signal, end };
}

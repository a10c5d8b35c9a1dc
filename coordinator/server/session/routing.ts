// Who runs a statement: the first handler that takes it, or else the host.
import type { Statement } from "../../base/syntax/parse.ts";
import { isQueryOrWrite } from "../../base/syntax/tree.ts";
import type { PreparedStatement } from "../../context/session.ts";
import { controlTransaction } from "./transaction-control.ts";
import type { LiveSession } from "./live-session.ts";

/** The handler's statement, or undefined if it is the host's. */
export async function route(
  session: LiveSession,
  statement: Statement,
  parameterTypes: readonly number[],
): Promise<PreparedStatement | undefined> {
  if (session.transaction.hasFailed || "TransactionStmt" in statement.ast) return undefined;
  for (const handler of session.services.handlers) {
    const prepared = await handler(session, statement, parameterTypes);
    if (prepared) return prepared;
  }
  return undefined;
}

/** Puts the transaction in the state that a statement of the host's needs, and then runs it. */
export async function runOnHost(
  session: LiveSession,
  statement: Statement,
  { isClients, isWhole }: Readonly<{ isClients: boolean; isWhole: boolean }>,
  send: () => Promise<void>,
): Promise<void> {
  const run = async (): Promise<void> => {
    session.current.signal.throwIfAborted();
    await send().finally(() => session.markChanged());
  };
  const { ast } = statement;
  if ("TransactionStmt" in ast) return controlTransaction(session, ast.TransactionStmt, isClients, run);
  const needsBlock =
    session.inTransactionBlock || (session.awaitsSync && (isQueryOrWrite(statement) || "CopyStmt" in ast));
  if (!isClients || !isWhole || needsBlock) await session.transaction.open();
  else if (!isQueryOrWrite(statement)) await session.transaction.leaveBlock();
  await run();
  const discardsAll = "DiscardStmt" in ast && ast.DiscardStmt.target === "DISCARD_ALL";
  if (discardsAll || ("DeallocateStmt" in ast && ast.DeallocateStmt.isall)) session.prepared.removeNamed();
  if (discardsAll || ("ClosePortalStmt" in ast && !ast.ClosePortalStmt.portalname)) await session.cursors.closeAll();
}

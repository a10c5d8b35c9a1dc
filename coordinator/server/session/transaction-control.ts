// BEGIN, COMMIT and their kin. The host sees a block where the client has only an implicit transaction, so the
// differences between the two are made up for here.
import type { TransactionStmt } from "libpg-query";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import type { LiveSession } from "./live-session.ts";

const NEEDS_BLOCK: Readonly<Record<string, string>> = {
  TRANS_STMT_SAVEPOINT: "SAVEPOINT",
  TRANS_STMT_RELEASE: "RELEASE SAVEPOINT",
  TRANS_STMT_ROLLBACK_TO: "ROLLBACK TO SAVEPOINT",
};

const ENDS: Readonly<Record<string, string>> = { TRANS_STMT_COMMIT: "COMMIT", TRANS_STMT_ROLLBACK: "ROLLBACK" };

const NEVER_IN_BLOCK = ["CreatedbStmt", "DropdbStmt", "AlterSystemStmt", "CreateTableSpaceStmt", "DropTableSpaceStmt"];

/** Such a statement does not wait for Sync, and the next one starts a transaction anew. */
export function commitsAtOnce({ ast }: Statement): boolean {
  if ("DiscardStmt" in ast) return ast.DiscardStmt.target === "DISCARD_ALL";
  return NEVER_IN_BLOCK.some((kind) => kind in ast);
}

export async function controlTransaction(
  session: LiveSession,
  { kind = "TRANS_STMT_BEGIN", chain, savepoint_name: savepoint = "" }: TransactionStmt,
  isClients: boolean,
  run: () => Promise<void>,
): Promise<void> {
  const { transaction } = session;
  const isImplicit = isClients && !transaction.isExplicit;
  const needsBlock = chain ? `${ENDS[kind]} AND CHAIN` : NEEDS_BLOCK[kind];
  if (isImplicit && needsBlock) {
    throw new SqlError(SQLSTATE.noActiveSqlTransaction, `${needsBlock} can only be used in transaction blocks`);
  }
  if (!isClients) await transaction.open();

  if (kind === "TRANS_STMT_BEGIN" || kind === "TRANS_STMT_START") {
    await (isImplicit ? session.withoutNotices(run) : run());
    transaction.isExplicit ||= isClients;
  } else if (ENDS[kind]) {
    if (isImplicit && transaction.isOpen) {
      const message = "there is no transaction in progress";
      session.notice({ severity: "WARNING", code: SQLSTATE.noActiveSqlTransaction, message });
    }
    const number = transaction.number;
    await transaction.runLastSteps(ENDS[kind] === "COMMIT" && !transaction.hasFailed).catch((error) => {
      // A COMMIT that fails still ends the block.
      transaction.isExplicit = false;
      throw error;
    });
    await run();
    const hasRolledBackAndChained = transaction.number === number;
    if (hasRolledBackAndChained) transaction.ended("aborted");
  } else {
    await run();
    await transaction.followSavepoint(kind, savepoint);
  }
}

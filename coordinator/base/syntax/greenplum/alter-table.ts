import { unsupported } from "../../../../proto/errors.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import type { GreenplumClauses, PartitionAction } from "./clauses.ts";
import { blankEncodingClauses } from "./create-table.ts";
import { readDistribution } from "./distribution.ts";
import { readPartitionAction } from "./partition-actions.ts";
import type { Tokens } from "./tokens.ts";

/** An action that PostgreSQL ignores, after it has found the table, checked its owner and locked it exclusively. */
const NO_ACTION = { table: pg`SET WITHOUT OIDS`, view: pg`SET TABLESPACE pg_default` };

export function readAlterTable(tokens: Tokens): GreenplumClauses | undefined {
  if (!tokens.accept("alter", "table") && !tokens.accept("alter", "materialized", "view")) return undefined;
  const noAction = tokens.peek(-1) === "view" ? NO_ACTION.view : NO_ACTION.table;
  tokens.accept("if", "exists");
  tokens.accept("only");
  tokens.qualifiedName();
  const start = tokens.index;
  const clauses = readPartitionActions(tokens) ?? readRedistribution(tokens);
  if (clauses) {
    if (!tokens.atEnd) throw tokens.syntaxError();
    tokens.replace(start, tokens.index, noAction);
    return clauses;
  }
  tokens.index = start;
  do {
    if (!replaceEncodingChange(tokens, noAction)) blankEncodingClauses(tokens);
  } while (tokens.accept(","));
  return undefined;
}

/** `ALTER [COLUMN] name SET ENCODING (...)`. */
function replaceEncodingChange(tokens: Tokens, noAction: PgSql): boolean {
  const start = tokens.index;
  const name = tokens.at("alter", "column") ? 2 : 1;
  if (!tokens.at("alter") || tokens.peek(name + 1) !== "set" || tokens.peek(name + 2) !== "encoding") return false;
  tokens.index += name + 3;
  tokens.group();
  tokens.replace(start, tokens.index, noAction);
  return true;
}

function readPartitionActions(tokens: Tokens): GreenplumClauses | undefined {
  const partitionActions: PartitionAction[] = [];
  do {
    const action = readPartitionAction(tokens);
    if (!action && partitionActions.length === 0) return undefined;
    if (!action)
      throw unsupported("changing partitions and columns in one ALTER TABLE", { position: tokens.position() });
    partitionActions.push(action);
  } while (tokens.accept(","));
  return { partitionActions };
}

function readRedistribution(tokens: Tokens): GreenplumClauses | undefined {
  if (tokens.accept("expand", "table")) return { redistribute: {} };
  if (!tokens.accept("set")) return undefined;
  let reorganize: boolean | undefined;
  if (tokens.accept("with", "(", "reorganize")) {
    reorganize = !tokens.accept("=") || /^'?(t|true|on|yes|1)'?$/i.test(tokens.expression());
    tokens.expect(")");
  }
  const distribution = readDistribution(tokens);
  return distribution || reorganize !== undefined ? { distribution, redistribute: { reorganize } } : undefined;
}

// Greenplum's and Damson's additions to PostgreSQL's grammar. Each reader notes its clauses, and leaves text that the host takes.
import { readCopy } from "./copy.ts";
import { readExternalTable } from "./external-table.ts";
import { readAlterTable } from "./alter-table.ts";
import type { ClauseReader } from "./clauses.ts";
import { readCreateTable, readRowOrientation } from "./create-table.ts";
import { readHistoryStatement } from "./history.ts";
import { readFunctionAttributes } from "./functions.ts";
import { readOrderedAggregate, readProtocolStatement, readRootPartition, readTypeEncoding } from "./no-effect.ts";
import { readSystemTime } from "./system-time.ts";
import { readPoolStatement } from "./resource-pools.ts";
import { readRoleAttributes } from "./roles.ts";

/** Each of these sees a statement that PostgreSQL's grammar rejects. */
export const CLAUSE_READERS: readonly ClauseReader[] = [
  readHistoryStatement,
  readExternalTable,
  readCreateTable,
  readAlterTable,
  readRowOrientation,
  readFunctionAttributes,
  readProtocolStatement,
  readTypeEncoding,
  readOrderedAggregate,
  readRootPartition,
  readPoolStatement,
  readRoleAttributes,
  readCopy,
  readSystemTime,
];

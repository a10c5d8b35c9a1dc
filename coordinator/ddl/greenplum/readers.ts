import { readCopy } from "../../copy/clauses.ts";
import { readAlterTable } from "./alter-table.ts";
import type { ClauseReader } from "./clauses.ts";
import { readCreateTable } from "./create-table.ts";

/** Each of these sees a statement that PostgreSQL's grammar rejects. */
export const CLAUSE_READERS: readonly ClauseReader[] = [readCreateTable, readAlterTable, readCopy];

// Statements and words that tune what Damson does not have.
import { unsupported } from "../../../../proto/errors.ts";
import { pg } from "../../../../proto/sql.ts";
import type { GreenplumClauses } from "./clauses.ts";
import type { Tokens } from "./tokens.ts";

/** The host's text for a statement that is all Greenplum's. */
export const NO_STATEMENT = pg`DO 'BEGIN END'`;

/** Greenplum's dumps create these, which are built in here. */
const BUILT_IN_PROTOCOLS = ["s3", "pxf"];

/** The protocols are built in, and have no privileges of their own. */
export function readProtocolStatement(tokens: Tokens): GreenplumClauses | undefined {
  const isCreate = tokens.at("create");
  const isPrivilege = tokens.acceptOneOf("grant", "revoke") && tokens.seek("on", "protocol");
  if (!isPrivilege && tokens.acceptOneOf("create", "alter", "drop")) tokens.accept("trusted");
  if (!isPrivilege && !(tokens.index > 0 && tokens.at("protocol"))) return undefined;
  const name = tokens.peek(1).replaceAll('"', "");
  if (isCreate && !BUILT_IN_PROTOCOLS.includes(name)) {
    throw unsupported(`CREATE PROTOCOL ${name}`, { hint: "Write a foreign-data wrapper, or read through EXECUTE." });
  }
  tokens.replace(0, tokens.length, NO_STATEMENT);
  return { ignored: ["statements about protocols have no effect: gpfdist, s3 and pxf are built in"] };
}

export function readTypeEncoding(tokens: Tokens): GreenplumClauses | undefined {
  if (!tokens.accept("alter", "type") || !tokens.seek("set", "default", "encoding", "(")) return undefined;
  tokens.replace(0, tokens.length, NO_STATEMENT);
  return { ignored: ["a type's default encoding has no effect: each column's compression is chosen from its values"] };
}

/** ANALYZE of a partitioned table always gathers the statistics of the whole. */
export function readRootPartition(tokens: Tokens): undefined {
  if (!tokens.acceptOneOf("analyze", "analyse")) return;
  tokens.accept("verbose");
  const start = tokens.index;
  if (!tokens.acceptOneOf("rootpartition", "fullscan")) return;
  tokens.accept("all");
  tokens.blank(start);
}

/** Any aggregate takes ORDER BY here. */
export function readOrderedAggregate(tokens: Tokens): undefined {
  if (tokens.at("create", "ordered", "aggregate")) tokens.blank(1, 2);
}

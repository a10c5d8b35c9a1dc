// The host, the private PostgreSQL that analyses statements and commits them: starting it, and talking to it.
import type { PgSql } from "../../../proto/sql.ts";
import type { HostValue } from "../../../postgres/wire/requests.ts";
import type { Collation } from "../../base/plan/type.ts";
import type { Row, Field, Format } from "../../base/wire/rows.ts";

export type HostResult = Readonly<{ rows: readonly Row[]; tag: string }>;

export type { HostValue };

export type Analysis = Readonly<{
  /** The rewritten query trees, in `pg_node_tree` text whose lines the host has wrapped. */
  tree: string;
  parameterTypes: readonly number[];
  /** Absent when the statement returns no rows. */
  fields?: readonly Field[];
}>;

export type Description = Pick<Analysis, "parameterTypes" | "fields">;

/**
 * A session's backend in the host, inside the session's transaction. Calls made without waiting for each other are
 * pipelined in order. Errors are `SqlError`s, and notices go to the client.
 */
export interface Host {
  /** Runs as the session's current role, under its settings and `search_path`. A Buffer is in binary format. */
  query(sql: PgSql, parameters?: readonly (HostValue | Buffer)[]): Promise<HostResult>;
  /**
   * Runs as the host's superuser, with `search_path` set to `pg_catalog` and canonical output settings. Parameters
   * arrive as text: write `$1::oid`. The statement must never run a user's code.
   */
  trusted(sql: PgSql, parameters?: readonly HostValue[]): Promise<readonly Row[]>;
  /**
   * Runs an `Evaluation`'s statement as `query` would, over the batches of each input. `onRows` gets whole DataRow
   * messages, and a promise that it returns holds back the rest.
   */
  evaluate(
    sql: PgSql,
    inputs: readonly AsyncIterable<Buffer>[],
    formats: readonly Format[],
    onRows: (messages: Buffer) => void | Promise<void>,
  ): Promise<void>;
  /** Binds and rewrites one statement without running it. Its locks last until the transaction ends. */
  analyze(sql: PgSql, parameterTypes?: readonly number[]): Promise<Analysis>;
  /** The built-in collations that have been read. The default one is its database's, so sessions do not share them. */
  readonly collations: Map<number, Collation>;
  /** Whether an error has aborted the transaction. */
  readonly hasFailed: boolean;
  readonly isInGateway: boolean;
  /** During `work`, users' SQL runs in the gateway of this role, or with undefined in none. See `actAs`. */
  inGateway<T>(role: number | undefined, work: () => Promise<T>): Promise<T>;
}

/** All that a function takes of a session if it only talks to the host. */
export type WithHost = Readonly<{ host: Host }>;

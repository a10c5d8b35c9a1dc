/** What a client may ask of a coordinator. docs/limits.md lists the same numbers. */
export const LIMITS = {
  connections: 300,
  /** Connections that have not logged in yet, cancel requests included. */
  pendingConnections: 1_000,
  loginMilliseconds: 60_000,
  startupBytes: 10_000,
  statementBytes: 16 * 2 ** 20,
  /** A Bind with all of its parameters, or one piece of COPY data. */
  messageBytes: 256 * 2 ** 20,
} as const;

/** The estimated cost, which is in milliseconds, below which a query is short. */
export const SHORT_COST = 50;

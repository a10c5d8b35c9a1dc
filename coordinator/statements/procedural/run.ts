import type { RangeVar } from "libpg-query";
import type { LiveSession } from "../../server/session/live-session.ts";
import { Routines } from "./routines.ts";
import { Types } from "./types.ts";

/** What all the procedural code under one statement of the client's shares. */
export type Run = {
  readonly session: LiveSession;
  readonly types: Types;
  readonly routines: Routines;
  /** For each routine that is running, outermost first, a function that gives its context line. */
  callers: readonly (() => string)[];
  /** Whether a procedure or a DO block that starts now may end the transaction. */
  mayCommit: boolean;
  /** The blocks with EXCEPTION that are open. */
  subtransactions: number;
  /** The tables that the routines called by the innermost statement have written, if that statement reads any. */
  written?: Map<string, RangeVar>;
  /** After this many rows the innermost statement is stopped, so it must call nothing for later ones. */
  rowsWanted: number;
  isDefiner: boolean;
  /** The innermost routine is STABLE or IMMUTABLE. */
  isReadOnly: boolean;
};

const runs = new WeakMap<LiveSession, Run>();

/** The run that a statement belongs to, or a new one if the client sent it. */
export function runOf(session: LiveSession): Run {
  return (
    runs.get(session) ?? {
      session,
      types: new Types(session.host),
      routines: new Routines(session.host),
      callers: [],
      mayCommit: !session.inTransactionBlock,
      subtransactions: 0,
      rowsWanted: Infinity,
      isDefiner: false,
      isReadOnly: false,
    }
  );
}

/** Statements inside procedural code are in a transaction block, whatever the client's statement is in. */
export async function withinRun<T>(session: LiveSession, work: (run: Run) => Promise<T>): Promise<T> {
  const run = runOf(session);
  if (runs.has(session)) return work(run);
  const { isAlone } = session;
  runs.set(session, run);
  session.isAlone = false;
  try {
    return await work(run);
  } finally {
    runs.delete(session);
    session.isAlone = isAlone;
  }
}

/** After an error that the code handles, the fields are as they were before. */
export async function withChanges<T>(run: Run, changes: Partial<Run>, work: () => Promise<T>): Promise<T> {
  const before = Object.fromEntries(Object.keys(changes).map((name) => [name, run[name as keyof Run]]));
  Object.assign(run, changes);
  try {
    return await work();
  } finally {
    Object.assign(run, before);
  }
}

/** Runs work that may fail, and takes back whatever it did. */
export async function tryOut<T>({ session }: Run, work: () => Promise<T>): Promise<PromiseSettledResult<T>> {
  const { host } = session;
  const [, result] = await Promise.allSettled([host.query('SAVEPOINT "damson trial"'), session.withoutNotices(work)]);
  await session.backend.idle();
  await Promise.all([host.query('ROLLBACK TO "damson trial"'), host.query('RELEASE "damson trial"')]);
  return result;
}

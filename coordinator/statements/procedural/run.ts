import type { RangeVar } from "libpg-query";
import type { Routines } from "./routines.ts";
import type { Routine } from "../../base/plan/routine.ts";
import type { Types } from "../../data/catalog/type-names.ts";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { Session } from "../../context/session.ts";
import type { SessionHost } from "../../context/host/session-host.ts";
import type { Backend } from "../../../postgres/backend.ts";
import type { Transaction } from "../../context/host/transaction.ts";
import type { Cursors } from "../cursors/cursors.ts";
import type { Namespace, Variable } from "./scope.ts";
import type { Output } from "./output.ts";
import { withoutKeeping } from "../../context/host/savepoint.ts";

const MAX_DEPTH = 100;

export interface ProceduralSession extends Session {
  readonly host: SessionHost;
  readonly backend: Pick<Backend, "idle">;
  readonly transaction: Transaction;
  readonly cursors: Pick<Cursors, "find">;
  /** `run` is there while procedural code is running. */
  readonly procedural: { run?: Run; unnamedCursors: number };
  isAlone: boolean;
  markChanged(): void;
  withoutNotices<T>(work: () => Promise<T>): Promise<T>;
}

/** What a routine's body gives back, and its name in errors. */
export type Results = Readonly<{ signature: string; outputs: Variable[]; output: Output }>;

/** What all the procedural code under one statement of the client's shares. */
export type Run = {
  readonly session: ProceduralSession;
  readonly types: Types;
  readonly routines: Routines;
  /** Runs a body in its language. Bodies call routines, which have bodies. */
  readonly runBody: (run: Run, routine: Routine, scope: Namespace, results: Results) => Promise<void>;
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
  /** The innermost routine is STABLE or IMMUTABLE. */
  isReadOnly: boolean;
};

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
export function tryOut<T>({ session }: Run, work: () => Promise<T>): Promise<PromiseSettledResult<T>> {
  return withoutKeeping(session.host, async () => {
    const [result] = await Promise.allSettled([session.withoutNotices(work)]);
    await session.backend.idle();
    return result;
  });
}

/** `contextLine` says where the routine is, for the routines that it calls. */
export function nested<T>(run: Run, contextLine: () => string, work: () => Promise<T>): Promise<T> {
  if (run.callers.length >= MAX_DEPTH) {
    throw new SqlError(SQLSTATE.statementTooComplex, "stack depth limit exceeded", {
      hint: `Routines that use distributed tables can nest ${MAX_DEPTH} deep.`,
    });
  }
  return withChanges(run, { callers: [...run.callers, contextLine] }, work);
}

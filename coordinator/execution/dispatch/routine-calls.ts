// Calls a function that uses distributed tables, for the rows of a running statement. Each call is a statement of its own.
import { unsupported } from "../../../proto/errors.ts";
import { dataRow, readRows, type Row } from "../../base/wire/rows.ts";
import type { PlanNode } from "../../base/plan/physical.ts";
import type { Column } from "../../base/plan/scalar.ts";
import type { Session } from "../../context/session.ts";
import { sharesRoot } from "../../data/catalog/partitions.ts";
import { rowsOfBatch } from "../../data/evaluation/evaluation-sql.ts";
import { allNodes, type NodeOf } from "./plan-walk.ts";
import { orElse } from "../../context/host/savepoint.ts";

/** With more calls than these, it pays to learn whether the function ever comes to a distributed table. */
const MANY_CALLS = 1000;

/** A step makes all of its calls at once, where in PostgreSQL they would take turns with the rest of the statement. */
export async function refuseOutOfTurn(session: Session, tables: readonly number[], writes: boolean): Promise<void> {
  for (const { name, isAlone, unfinished } of session.nesting.calls) {
    if (writes && !isAlone) {
      throw unsupported(`writing in function ${name}, beside another call that uses distributed tables,`, {
        hint: "Call it in a statement of its own.",
      });
    }
    if (await sharesRoot(session, tables, unfinished)) {
      throw unsupported(`using a table in volatile function ${name} while the calling statement writes to it`, {
        hint: "If the function only reads, and need not see the statement's own rows, declare it STABLE.",
      });
    }
  }
}

export class RoutineCalls {
  readonly #session: Session;
  readonly #step: NodeOf<"host">;
  readonly #writes: readonly NodeOf<"insert" | "delete">[];
  #calls = 0;
  #mayRunOnHost = true;

  constructor(session: Session, step: NodeOf<"host">, root: PlanNode) {
    this.#session = session;
    this.#step = step;
    this.#writes = allNodes(root).filter((node) => node.kind === "insert" || node.kind === "delete");
  }

  /** Gives DataRow messages of a row's number and these of the step's columns. */
  async *compute(batch: Buffer, columns: readonly Column[], onHost: () => Promise<Buffer[]>): AsyncIterable<Buffer> {
    const rows = rowsOfBatch(batch);
    const tried = await this.#tryOnHost(rows.length, onHost);
    if (tried) return yield* tried;
    const places = columns.map((column) => 1 + this.#step.columns.indexOf(column));
    for await (const row of this.#make(rows)) yield dataRow([row[0], ...places.map((at) => row[at])]);
  }

  /** Undefined if the calls must be made one by one. Often only a rare branch or an EXECUTE makes it look as if they must. */
  async #tryOnHost<T>(calls: number, evaluate: () => Promise<T>): Promise<T | undefined> {
    if (!this.#mayRunOnHost || calls < MANY_CALLS) return undefined;
    return orElse<T | undefined>(this.#session.host, evaluate, () => {
      // Stepping raises again whatever was not the host's refusal.
      this.#mayRunOnHost = false;
      return undefined;
    });
  }

  /** Each row is a number and the arguments. Each result starts with that number. */
  async *#make(rows: readonly Row[]): AsyncIterable<Row> {
    const session = this.#session;
    const { name, sql, isAlone } = this.#step.routine!;
    const prepared = await session.prepare(sql);
    const formats = prepared.fields!.map(() => "text" as const);
    for (const [number, ...values] of rows) {
      session.current.signal.throwIfAborted();
      const outer = session.nesting.calls;
      session.nesting.calls = [...outer, { name, isAlone, unfinished: this.#unfinishedTables() }];
      const results: Row[] = [];
      try {
        for await (const messages of (await prepared.execute(values, formats)).rows) {
          for (const row of readRows(messages)) results.push([number, ...row]);
        }
      } finally {
        session.nesting.calls = outer;
      }
      this.#calls++;
      yield* results;
    }
  }

  /** At its first row, an INSERT has written nothing that a function could miss. */
  #unfinishedTables(): number[] {
    const isAhead = this.#calls > 0 || this.#writes.some(({ kind }) => kind === "delete");
    return this.#step.volatile && isAhead ? this.#writes.map(({ table }) => table.oid) : [];
  }
}

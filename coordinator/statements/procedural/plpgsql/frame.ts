import { toSqlError, type SqlError } from "../../../../proto/errors.ts";
import { OWN } from "../own-names.ts";
import { VariableBinder, type Conflict } from "../bind-variables.ts";
import { withContext } from "../errors.ts";
import type { Output } from "../output.ts";
import type { Run } from "../run.ts";
import { nullVariable, variableOf, type Variable } from "../scope.ts";
import type { Place, Program } from "../syntax/steps.ts";
import { BIGINT, BOOLEAN, VOID } from "../values.ts";

/** Why control leaves a statement other than by its end. */
export type Jump = Readonly<{ kind: "return" } | { kind: "exit" | "continue"; label?: string }>;

export type Callee = Readonly<{
  oid: number;
  /** As context lines name it. */
  signature: string;
  conflict: Conflict;
  /** The OUT parameters. */
  outputs: readonly Variable[];
  output?: Output;
}>;

/** One call of a PL/pgSQL routine, or one DO block. */
export class Frame {
  readonly run: Run;
  readonly program: Program;
  readonly callee: Callee;
  readonly binder: VariableBinder;
  readonly found = variableOf("found", { type: BOOLEAN, text: "f" });
  readonly rowCount = variableOf(`${OWN} count`, { type: BIGINT, text: "0" });
  readonly result: Variable;
  place: Place;
  /** The error that the innermost running handler has caught. */
  caught?: SqlError;
  /** How many of this frame's blocks are ready to catch an error. */
  catchers = 0;
  /** How many variables of our own it has named. */
  temporaries = 0;
  readonly #located = new WeakSet<SqlError>();

  constructor(run: Run, program: Program, callee: Callee) {
    this.run = run;
    this.program = program;
    this.callee = callee;
    this.binder = new VariableBinder(run, callee.conflict);
    const type = callee.output?.type;
    // A variable cannot be of type void.
    this.result = nullVariable(`${OWN} result`, type && type.oid !== VOID.oid ? type : BIGINT);
    this.place = program.block;
  }

  contextLine({ line, title }: Place = this.place): string {
    return `PL/pgSQL function ${this.callee.signature} line ${line} ${title.startsWith("during") ? title : `at ${title}`}`;
  }

  /** Adds this frame's context line, once. */
  locate(thrown: unknown, line = this.contextLine()): SqlError {
    const error = toSqlError(thrown);
    if (this.#located.has(error)) return error;
    const located = withContext(error, line);
    this.#located.add(located);
    return located;
  }

  setFound(count: number): void {
    this.found.value = { type: BOOLEAN, text: count > 0 ? "t" : "f" };
  }

  setRowCount(count: number): void {
    this.rowCount.value = { type: BIGINT, text: String(count) };
  }
}

import { relianceOf } from "../../../base/host-sql/portability.ts";
import { isAnonymousRow } from "../../../base/host-sql/scalar-sql.ts";
import { outputOf, type Relation } from "../../../base/plan/relation.ts";
import {
  isVolatile,
  reference,
  someScalar,
  type Column,
  type Computed,
  type Scalar,
} from "../../../base/plan/scalar.ts";
import { mayFailOrOverflow, partition } from "../normalize/expressions.ts";
import type { Isolation } from "./isolation.ts";
import { hostPerRow } from "./operators.ts";

/** These compute all of their operands. Any other may have one that is safe only under the conditions around it. */
const UNCONDITIONAL = new Set<Scalar["kind"]>(["call", "compare", "convert", "not", "isNull"]);

/**
 * Moves the parts of expressions that need PostgreSQL below an operator, to be computed once a row. DuckDB keeps what
 * is around them and within them, which leaves PostgreSQL fewer and smaller distinct arguments.
 *
 *   f(at::date) + amount   =>   f + amount
 *                                 on PostgreSQL: f = f(day)
 *                                   day = at::date
 */
export class Hoisting {
  readonly #isolation: Isolation;
  readonly #isOneStep: boolean;
  readonly #onHost: Computed[] = [];
  readonly #native: Computed[] = [];

  /** With `isOneStep`, nothing comes between the input and the step, whose effects show the order of the rows. */
  constructor(isolation: Isolation, isOneStep = false) {
    this.#isOneStep = isOneStep;
    this.#isolation = isolation;
  }

  /** Gives what is left for DuckDB. */
  ifOnHost(value: Scalar): Scalar {
    if (!this.#isolation.needsHost(value)) return value;
    if (this.#staysAbove(value)) return { ...value, args: value.args.map((arg) => this.ifOnHost(arg)) };
    return this.#add(this.#onHost, this.withNativeOperandsBelow(value));
  }

  /** Makes `column` the value itself, if nothing of that is left for DuckDB. */
  tryAs(column: Column, value: Scalar): boolean {
    if (!this.#isolation.needsHost(value) || this.#staysAbove(value)) return false;
    this.#onHost.push({ column, value: this.withNativeOperandsBelow(value) });
    return true;
  }

  /** The segments' SQL for an aggregate or a window may repeat an argument. */
  ifOnHostOrVolatile(value: Scalar): Scalar {
    if (!isVolatile(value)) return this.ifOnHost(value);
    return this.#add(this.#isolation.needsHost(value) ? this.#onHost : this.#native, value);
  }

  withNativeOperandsBelow(value: Scalar, isGuarded = false): Scalar {
    if (this.#isOneStep || this.#isolation.prefersEvaluators) return value;
    const guards = isGuarded || !UNCONDITIONAL.has(value.kind);
    const args = value.args.map((arg) => {
      if (this.#isolation.needsHost(arg)) return this.withNativeOperandsBelow(arg, guards);
      return isWorthComputingFirst(arg) && !(guards && mayFailOrOverflow(arg)) ? this.#add(this.#native, arg) : arg;
    });
    return { ...value, args };
  }

  over(input: Relation): Relation {
    const computed = this.#native;
    const projected: Relation =
      computed.length > 0 ? { kind: "project", keep: outputOf(input), computed, inputs: [input] } : input;
    // What must run on the coordinator does not take the rest with it.
    const steps = partition(
      this.#onHost,
      ({ value }) => this.#isOneStep || this.#isolation.isPortable(relianceOf([value])),
    );
    return steps.reduce(
      (rows, step) => hostPerRow(rows, step, this.#isolation.obstacle(step.map(({ value }) => value)) ?? ""),
      projected,
    );
  }

  #staysAbove(value: Scalar): boolean {
    return (
      UNCONDITIONAL.has(value.kind) &&
      // An operand may be a value that DuckDB cannot hold.
      !this.#isolation.avoidsDeclining &&
      !value.args.some(({ type }) => isAnonymousRow(type)) &&
      !computesNumerics(value) &&
      this.#isolation.isNative(value)
    );
  }

  #add(list: Computed[], value: Scalar): Scalar {
    const column = this.#isolation.ids.column(value.kind === "call" ? value.fn.name : "?column?", value.type);
    list.push({ column, value });
    return reference(column);
  }
}

/** DuckDB's quotients may differ in their last digits, which PostgreSQL's would not. */
function computesNumerics({ kind, type }: Scalar): boolean {
  return kind === "call" && type.kind === "numeric";
}

function isWorthComputingFirst(operand: Scalar): boolean {
  const has = (test: (part: Scalar) => boolean): boolean => someScalar(operand, test);
  return (
    has(({ kind }) => kind === "column") &&
    has(({ kind }) => kind === "call") &&
    !has((part) => computesNumerics(part) || isAnonymousRow(part.type)) &&
    !isVolatile(operand)
  );
}

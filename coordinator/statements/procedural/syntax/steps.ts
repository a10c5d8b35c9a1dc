// The structure of a PL/pgSQL body. Expressions and SQL stay text, for the host to make sense of.
import type { PgSql } from "../../../../proto/sql.ts";
import type { Span } from "../../../base/syntax/token-cursor.ts";

export type Program = Readonly<{
  text: PgSql;
  /** The compiler options, such as `#variable_conflict use_column`. */
  options: PgSql;
  block: StepOf<"block">;
}>;

export type Parameter = Readonly<{ name: string; type: PgSql }>;
export type BoundCursor = Readonly<{ scroll: PgSql; parameters: readonly Parameter[]; query: Span }>;

export type Declaration = Readonly<{ name: string; line: number }> &
  Readonly<
    | { kind: "alias"; of: readonly string[] }
    | { kind: "cursor"; cursor: BoundCursor }
    | { kind: "variable"; type: PgSql; isConstant: boolean; collation: PgSql; isNotNull: boolean; initial?: Span }
  >;

export type Query = Readonly<{ kind: "static"; sql: Span } | { kind: "dynamic"; sql: Span; using: readonly Span[] }>;
export type Into = Readonly<{ isStrict: boolean; targets: PgSql }>;
export type Argument = Readonly<{ name?: string; value: Span }>;
export type Branch = Readonly<{ condition: Span; body: readonly Step[] }>;

export type LoopHead = Readonly<
  | { kind: "forever" }
  | { kind: "while"; condition: Span }
  | { kind: "range"; variable: string; isReverse: boolean; from: Span; to: Span; by?: Span }
  | { kind: "query"; targets: PgSql; query: Query }
  | { kind: "cursor"; variable: string; cursor: readonly string[]; arguments: readonly Argument[] }
  | { kind: "array"; targets: PgSql; slice: PgSql; array: Span }
>;

export type Action = Readonly<
  | {
      kind: "block";
      label?: string;
      declarations: readonly Declaration[];
      body: readonly Step[];
      handlers: readonly Branch[];
    }
  | { kind: "if" | "case"; operand?: Span; branches: readonly Branch[]; otherwise?: readonly Step[] }
  | { kind: "loop"; label?: string; head: LoopHead; body: readonly Step[] }
  /** An assignment, RAISE, ASSERT or NULL, which the host runs as it stands. */
  | { kind: "simple"; expressions: readonly Span[] }
  | { kind: "reraise" }
  | { kind: "exit" | "continue"; label?: string; condition?: Span }
  | { kind: "return" | "returnNext"; value?: Span }
  | { kind: "returnQuery"; query: Query }
  | { kind: "sql" | "perform" | "call"; sql: PgSql; into?: Into }
  | { kind: "execute"; query: Query; into?: Into }
  | { kind: "diagnostics"; isStacked: boolean; items: readonly Readonly<{ target: PgSql; item: string }>[] }
  | { kind: "open"; cursor: readonly string[]; scroll: PgSql; query?: Query; arguments: readonly Argument[] }
  | { kind: "fetch"; cursor: readonly string[]; direction: PgSql; count?: Span; targets?: PgSql }
  | { kind: "close"; cursor: readonly string[] }
  | { kind: "commit" | "rollback"; chains: boolean }
>;

/** `title` is what PostgreSQL's context lines call the statement. */
export type Place = Readonly<{ line: number; title: string }>;
export type Step = Span & Place & Action;
export type StepOf<Kind extends Action["kind"]> = Step & Readonly<{ kind: Kind }>;

export function childrenOf(step: Step): readonly Step[] {
  if (step.kind === "block") return [...step.body, ...step.handlers.flatMap(({ body }) => body)];
  if (step.kind === "loop") return step.body;
  return "branches" in step ? [...step.branches.flatMap(({ body }) => body), ...(step.otherwise ?? [])] : [];
}

export function withDescendants(step: Step): Step[] {
  return [step, ...childrenOf(step).flatMap(withDescendants)];
}

// Users' functions and procedures.
import type { PgSql } from "../../../proto/sql.ts";

export type RoutineParameter = Readonly<{
  name: string;
  /** In, out, both, variadic, or a column of RETURNS TABLE. */
  mode: "i" | "o" | "b" | "v" | "t";
  typeOid: number;
  isPolymorphic: boolean;
  default: PgSql | null;
}>;

export type Routine = Readonly<{
  oid: number;
  name: string;
  /** The only ones in C are the forms of tablefunc's `crosstab`. */
  language: "plpgsql" | "sql" | "c";
  body: PgSql;
  isStandardBody: boolean;
  isProcedure: boolean;
  isVolatile: boolean;
  isStrict: boolean;
  returnsSet: boolean;
  returnTypeOid: number;
  isReturnPolymorphic: boolean;
  /** The owner of a SECURITY DEFINER routine. */
  definer: string | null;
  /** Its SET clauses, as `name=value`. */
  settings: readonly string[];
  parameters: readonly RoutineParameter[];
}>;

/** A routine with what its text, and that of all it calls, shows. */
export type CalledRoutine = Routine &
  Readonly<{
    /** It may use distributed tables, so the coordinator steps through it. */
    isStepped: boolean;
    /** It may write, send a notice, or call a volatile function of another language. */
    hasEffects: boolean;
  }>;

export function isInput({ mode }: RoutineParameter): boolean {
  return mode === "i" || mode === "b" || mode === "v";
}

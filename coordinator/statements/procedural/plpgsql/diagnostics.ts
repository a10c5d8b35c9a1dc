import { SqlError, type ErrorData } from "../../../../proto/errors.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import { ownName } from "../own-names.ts";
import type { StepOf } from "../syntax/steps.ts";
import type { Frame } from "./frame.ts";

/** The items of GET STACKED DIAGNOSTICS. */
export const ERROR_ITEMS = {
  returned_sqlstate: "code",
  message_text: "message",
  pg_exception_detail: "detail",
  pg_exception_hint: "hint",
  pg_exception_context: "context",
  schema_name: "schema",
  table_name: "table",
  column_name: "column",
  pg_datatype_name: "dataType",
  constraint_name: "constraint",
} as const satisfies Record<string, keyof ErrorData>;
export type ErrorItem = keyof typeof ERROR_ITEMS;

export function outsideHandler(statement: string): SqlError {
  return new SqlError("0Z002", `${statement} cannot be used outside an exception handler`);
}

/** GET DIAGNOSTICS as assignments, on one line, of what only the coordinator knows. */
export function diagnosticsCode(frame: Frame, step: StepOf<"diagnostics">): PgSql {
  const valueOf = (item: string): PgSql => {
    if (item === "row_count") return ownName("count");
    if (item === "pg_routine_oid") return pg`${frame.callee.oid}::pg_catalog.oid`;
    const callers = frame.run.callers.slice(0, -1).map((contextLine) => contextLine());
    const text =
      item === "pg_context"
        ? [...callers, frame.contextLine(step)].reverse().join("\n")
        : frame.caught?.toData()[ERROR_ITEMS[item as ErrorItem]];
    return pg`pg_catalog.concat_ws(pg_catalog.chr(10), VARIADIC ARRAY[${String(text ?? "")
      .split("\n")
      .map(pg.literal)}])`;
  };
  return pg.join(
    step.items.map(({ target, item }) => pg`${target} := ${valueOf(item)};`),
    " ",
  );
}

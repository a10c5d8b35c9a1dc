import { SqlError, type ErrorData } from "../../../../proto/errors.ts";
import { quoteHostLiteral } from "../../../../proto/quote.ts";
import { OWN } from "../own-names.ts";
import type { StepOf } from "../syntax/steps.ts";
import type { Frame } from "./frame.ts";

/** The items of GET STACKED DIAGNOSTICS. */
export const ERROR_ITEMS: Readonly<Record<string, keyof ErrorData>> = {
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
};

export function outsideHandler(statement: string): SqlError {
  return new SqlError("0Z002", `${statement} cannot be used outside an exception handler`);
}

/** GET DIAGNOSTICS as assignments, on one line, of what only the coordinator knows. */
export function diagnosticsCode(frame: Frame, step: StepOf<"diagnostics">): string {
  const valueOf = (item: string): string => {
    if (item === "row_count") return `"${OWN} count"`;
    if (item === "pg_routine_oid") return `${frame.callee.oid}::pg_catalog.oid`;
    const callers = frame.run.callers.slice(0, -1).map((contextLine) => contextLine());
    const text =
      item === "pg_context"
        ? [...callers, frame.contextLine(step)].reverse().join("\n")
        : frame.caught?.toData()[ERROR_ITEMS[item]];
    return `pg_catalog.concat_ws(pg_catalog.chr(10), VARIADIC ARRAY[${String(text ?? "")
      .split("\n")
      .map(quoteHostLiteral)
      .join(", ")}])`;
  };
  return step.items.map(({ target, item }) => `${target} := ${valueOf(item)};`).join(" ");
}

// What a scan's `conversions` say of texts that a segment cannot read by itself.
import type { ErrorData } from "../../proto/errors.ts";
import { duck, type DuckSql } from "../../proto/sql.ts";
import type { ScanState } from "./scan-state.ts";

/** Reads a row of `pg_input_error_info`. */
export function errorOf(json: string): ErrorData {
  const { sql_error_code: code, message, detail, hint } = JSON.parse(json) as Record<string, string>;
  return { code, message, detail: detail ?? undefined, hint: hint ?? undefined };
}

/** Canonical text, or why the field's type refuses the value. One value is not worth waking an evaluator for. */
export async function convertText(scan: ScanState, field: number, text: string): Promise<string | ErrorData> {
  const { conversions, fields } = scan.spec;
  const conversion = { ...conversions[fields[field].conversion], login: undefined };
  const connection = { run: (sql: DuckSql) => scan.inspect(sql) };
  const results = await scan.context.evaluate(conversion, [duck`SELECT 0, ${duck.literal(text)}`], connection, 1);
  if (results.rows === 0) return text;
  const [[, canonical, fault]] = (await connection.run(results.sql).finally(results.free)) as (string | null)[][];
  return canonical ?? errorOf(fault!);
}

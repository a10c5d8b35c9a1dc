import { quoteEngineLiteral } from "../../../proto/quote.ts";

/** A literal that names one file to DuckDB's readers, which would expand wildcards in it. */
export function pathSql(path: string): string {
  return quoteEngineLiteral(path.replace(/[*?[]/g, "[$&]"));
}

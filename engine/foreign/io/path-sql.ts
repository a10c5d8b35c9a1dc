import { duck, type DuckSql } from "../../../proto/sql.ts";

/** A literal that names one file to DuckDB's readers, which would expand wildcards in it. */
export function pathSql(path: string): DuckSql {
  return duck.literal(path.replace(/[*?[]/g, "[$&]"));
}

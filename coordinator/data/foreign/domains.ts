import type { ErrorData } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import type { WithHost } from "../../context/host/host.ts";

export type Domain = Readonly<{ oid: number; name: string; nullFault?: ErrorData }>;
/** By attnum. */
export type Domains = ReadonlyMap<number, Domain>;

/** A domain's checks are its owner's code, so they run as the session's role. Only in an array can a NULL be tried. */
const DOMAINS = pg`
  SELECT attnum, t.oid, pg_catalog.format_type(t.oid, NULL), sql_error_code, message
  FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type t ON t.oid OPERATOR(pg_catalog.=) atttypid,
    pg_catalog.pg_input_error_info('{NULL}', pg_catalog.format_type(
      CASE WHEN typtype OPERATOR(pg_catalog.=) 'd' THEN typarray END, NULL))
  WHERE attrelid OPERATOR(pg_catalog.=) $1::pg_catalog.oid AND typtype OPERATOR(pg_catalog.=) 'd'`;

/** The columns of a table whose types are domains. */
export async function domainsOf({ host }: WithHost, table: number): Promise<Domains> {
  const { rows } = await host.query(DOMAINS, [table]);
  return new Map(
    rows.map(([attnum, oid, name, code, message]) => [
      Number(attnum),
      { oid: Number(oid), name: name!, nullFault: code === null ? undefined : { code, message: message! } },
    ]),
  );
}

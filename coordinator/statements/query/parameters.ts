import type { WithHost } from "../../context/host/host.ts";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import { TYPE_OID, type TypeCatalog } from "../../data/catalog/types.ts";
import { canonicalSql } from "../../base/host-sql/scalar-sql.ts";
import { constant, type Scalar } from "../../base/plan/scalar.ts";
import { TYPES, type PgType } from "../../base/plan/type.ts";
import type { Parameter } from "../../base/wire/rows.ts";
import { fitsInteger } from "../../planning/translate/fold-locally.ts";

/** PostgreSQL allows 1,664 columns in a select list. */
const BATCH = 1000;

/** A client's parameters as constants. The host reads all but the plainest, so its rules and errors apply. */
export async function parameterConstants(
  session: WithHost,
  catalog: TypeCatalog,
  oids: readonly number[],
  parameters: readonly Parameter[],
): Promise<Scalar[]> {
  if (parameters.length !== oids.length) {
    throw new SqlError(
      SQLSTATE.protocolViolation,
      `${parameters.length} parameters were given, but the statement needs ${oids.length}`,
    );
  }
  const types = oids.map((oid) => catalog.type(oid));
  const values = parameters.map((value, at) =>
    catalog.entry(oids[at]).domain ? undefined : plainValue(value, types[at]),
  );
  const others = [...values.keys()].filter((at) => values[at] === undefined);
  for (let from = 0; from < others.length; from += BATCH) {
    const batch = others.slice(from, from + BATCH);
    const items = batch.map((at, index) => {
      const { sqlName } = catalog.entry(oids[at] === TYPE_OID.unknown ? TYPES.text.oid : oids[at]);
      return canonicalSql(pg`$${index + 1}::${sqlName}`, types[at]);
    });
    const { rows } = await session.host.query(
      pg`SELECT ${items}`,
      batch.map((at) => parameters[at]),
    );
    batch.forEach((at, index) => (values[at] = rows[0][index]));
  }
  return values.map((value, at) => constant(value ?? null, types[at]));
}

function plainValue(value: Parameter, type: PgType): string | null | undefined {
  if (typeof value !== "string") return value === null ? null : undefined;
  const isText = type.oid === TYPES.text.oid || type.kind === "varchar" || type.kind === "bpchar";
  return (isText && !value.includes("\0")) || fitsInteger(value, type) ? value : undefined;
}

import { unsupported } from "../../../../proto/errors.ts";
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { isObjectReference, type PgType } from "../../plan/type.ts";
import { paddedText } from "../convert.ts";
import { intervalText } from "../datetime/interval.ts";
import { dateText, timestampText, timestamptzText } from "../datetime/text.ts";
import { sessionZone } from "../datetime/zone.ts";
import type { Settings, Value } from "../form.ts";
import { digitsOf } from "../numeric/forms.ts";
import { cast } from "../sql.ts";
import { float4Text, float8Text } from "./float-text.ts";

/** Types without a kind of their own whose text depends on no setting, by oid. */
const SETTLED_TYPES = new Set([
  ...[18, 19, 26, 27, 28, 142, 650, 705, 774, 829, 869], // "char", name, oid, tid, xid, xml, cidr, unknown, MAC, inet
  ...[1266, 1560, 1562, 2278, 3220, 3614, 3615, 4072], // timetz, bit, varbit, void, pg_lsn, text search, jsonpath
  ...[3904, 3906, 3926, 4451, 4532, 4536], // ranges and multiranges of numbers
]);

const hasIsoDates = ({ datestyle = "ISO" }: Settings): boolean => /^iso/i.test(datestyle);
const hasShortestFloats = ({ extra_float_digits = "1" }: Settings): boolean => Number(extra_float_digits) > 0;
const hasPostgresIntervals = ({ intervalstyle = "postgres" }: Settings): boolean => intervalstyle === "postgres";
const hasHexBytes = ({ bytea_output = "hex" }: Settings): boolean => bytea_output === "hex";

/** Whether the session sees values of the type as their canonical text. */
export function printsCanonically(type: PgType, settings: Settings): boolean {
  switch (type.kind) {
    case "float4":
    case "float8":
      return hasShortestFloats(settings);
    case "date":
    case "timestamp":
      return hasIsoDates(settings);
    case "timestamptz":
      return hasIsoDates(settings) && sessionZone(settings) === 0;
    case "interval":
      return hasPostgresIntervals(settings);
    case "bytea":
      return hasHexBytes(settings);
    case "array":
      return printsCanonically(type.element!, settings);
    case "opaque":
      if (isObjectReference(type)) return false;
      return (
        SETTLED_TYPES.has(type.oid) ||
        (sessionZone(settings) === 0 &&
          [hasIsoDates, hasShortestFloats, hasPostgresIntervals, hasHexBytes].every((holds) => holds(settings)))
      );
    default:
      return true;
  }
}

export function canOutputText(type: PgType, settings: Settings): boolean {
  if (type.kind === "timestamptz") return hasIsoDates(settings) && sessionZone(settings) !== undefined;
  return printsCanonically(type, settings);
}

export function outputText(value: Value, settings: Settings): DuckSql {
  const { type } = value.form;
  if (!canOutputText(type, settings)) throw unsupported(`printing ${type.sqlName} on segments under these settings`);
  return type.kind === "timestamptz" ? timestamptzText(value.sql, sessionZone(settings)!) : canonicalText(value);
}

export function canonicalText(value: Value): DuckSql {
  const { sql, form } = value;
  switch (form.type.kind) {
    case "bool":
      return duck`left(${sql}::VARCHAR, 1)`;
    case "int2":
    case "int4":
    case "int8":
    case "uuid":
    case "time":
      return cast(sql, "VARCHAR");
    case "float4":
      return float4Text(sql);
    case "float8":
      return float8Text(sql);
    case "numeric":
      return digitsOf(value);
    case "bytea":
      return duck`('\x' || lower(hex(${sql})))`;
    case "date":
      return dateText(sql);
    case "timestamp":
      return timestampText(sql);
    case "timestamptz":
      return timestamptzText(sql, 0);
    case "interval":
      return intervalText(sql);
    default:
      return paddedText(value);
  }
}

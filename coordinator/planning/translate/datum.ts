// Canonical text from the bytes of a constant, for the common types. The host spells the others.
import { isObjectReference, type PgType } from "../../base/plan/type.ts";

const DAY_MILLISECONDS = 86_400_000;
const POSTGRES_EPOCH = Date.UTC(2000, 0, 1);
const VARLENA_HEADER = 4;

/** Datums are in the host's byte order, which is little-endian on every platform that Damson runs on. */
export function datumText(datum: Buffer, type: PgType): string | undefined {
  switch (type.kind) {
    case "bool":
      return datum[0] ? "t" : "f";
    case "int2":
      return String(datum.readInt16LE());
    case "int4":
      return String(datum.readInt32LE());
    case "int8":
      return String(datum.readBigInt64LE());
    case "float8":
      return plainFloat(datum.readDoubleLE());
    case "text":
    case "varchar":
    case "bpchar":
    case "json":
      return type.sqlName === "pg_catalog.name" ? cString(datum) : varlenaBody(datum).toString();
    case "bytea":
      return `\\x${varlenaBody(datum).toString("hex")}`;
    case "uuid":
      return datum.toString("hex").replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
    case "numeric":
      return numericText(varlenaBody(datum));
    case "date":
      return isoInstant(datum.readInt32LE() * DAY_MILLISECONDS)?.slice(0, 10);
    case "timestamp":
      return timestampText(datum.readBigInt64LE(), "");
    case "timestamptz":
      return timestampText(datum.readBigInt64LE(), "+00");
    default:
      return isObjectReference(type) ? String(datum.readUInt32LE()) : undefined;
  }
}

export function cString(datum: Buffer): string {
  return datum.toString("utf8", 0, datum.indexOf(0));
}

function varlenaBody(datum: Buffer): Buffer {
  return datum.subarray(datum[0] & 1 ? 1 : VARLENA_HEADER);
}

/** JavaScript and PostgreSQL both print the shortest exact digits, and in this range neither uses an exponent. */
function plainFloat(value: number): string | undefined {
  return Object.is(value, 0) || (Math.abs(value) >= 1e-4 && Math.abs(value) < 1e15) ? String(value) : undefined;
}

/** Only for the years 1 to 9999. */
function isoInstant(milliseconds: number): string | undefined {
  const instant = new Date(POSTGRES_EPOCH + milliseconds);
  const year = instant.getUTCFullYear();
  return year >= 1 && year <= 9999 ? instant.toISOString() : undefined;
}

function timestampText(microseconds: bigint, zone: string): string | undefined {
  const fraction = ((microseconds % 1_000_000n) + 1_000_000n) % 1_000_000n;
  const iso = isoInstant(Number((microseconds - fraction) / 1000n));
  const decimals = `.${String(fraction).padStart(6, "0")}`.replace(/\.?0*$/, "");
  return iso && `${iso.slice(0, 10)} ${iso.slice(11, 19)}${decimals}${zone}`;
}

/** A header with sign, scale and weight, in a short or a long form, then digits in base 10,000. See numeric.c. */
function numericText(body: Buffer): string | undefined {
  const header = body.readUInt16LE();
  if ((header & 0xc000) === 0xc000) return undefined;
  const isShort = (header & 0x8000) !== 0;
  const isNegative = (header & (isShort ? 0x2000 : 0x4000)) !== 0;
  const scale = isShort ? (header & 0x1f80) >> 7 : header & 0x3fff;
  const weight = isShort ? (header & 0x3f) - (header & 0x40) : body.readInt16LE(2);
  const digits = body.subarray(isShort ? 2 : 4);
  const digit = (index: number): string =>
    String(index >= 0 && index * 2 < digits.length ? digits.readUInt16LE(index * 2) : 0).padStart(4, "0");
  let whole = "0";
  for (let index = 0; index <= weight; index++) whole += digit(index);
  let fraction = "";
  for (let index = weight + 1; fraction.length < scale; index++) fraction += digit(index);
  return `${isNegative ? "-" : ""}${whole.replace(/^0+(?=\d)/, "")}${scale > 0 ? `.${fraction.slice(0, scale)}` : ""}`;
}

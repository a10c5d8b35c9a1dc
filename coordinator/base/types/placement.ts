import { duck, type DuckSql } from "../../../proto/sql.ts";
import type { Scalar } from "../plan/scalar.ts";
import type { PgType } from "../plan/type.ts";
import { comparisonKey, numericKey } from "./compare.ts";
import { isFloat, isInteger, type Value } from "./form.ts";
import { cast, literal, share } from "./sql.ts";

/** Names the whole scheme. Change it when the test vectors change, as they would if DuckDB changed its `hash`. */
export const PLACEMENT_FINGERPRINT = "duckdb-hash-1/4096/jump";
export const BUCKETS = 4096;

/** Equal values of types in one family are placed alike. Undefined for a type that cannot be a distribution key. */
export function hashFamily(type: PgType): string | undefined {
  if (type.collation !== undefined || ["json", "jsonb", "array", "opaque"].includes(type.kind)) return undefined;
  if (isInteger(type)) return "integer";
  if (isFloat(type)) return "float";
  return type.kind === "varchar" ? "text" : type.kind;
}

/** DuckDB's hash depends on the type, so a family hashes one type. */
function hashed(value: Value): DuckSql {
  const { type } = value.form;
  if (isInteger(type)) return cast(value.sql, "BIGINT");
  if (isFloat(type)) return cast(value.sql, "DOUBLE");
  return type.kind === "numeric" ? numericKey(value) : comparisonKey(value);
}

/** A UBIGINT. */
export function keyHash(keys: readonly Value[]): DuckSql {
  return duck`hash(${keys.map(hashed)})`;
}

export function hasHashAmong(keys: readonly Value[], hashes: readonly bigint[]): DuckSql {
  return duck`(${keyHash(keys)} IN (${hashes.map((hash) => duck`${hash}::UBIGINT`)}))`;
}

export function bucketOf(keys: readonly Value[]): DuckSql {
  return cast(duck`${keyHash(keys)} & ${BUCKETS - 1}`, "BIGINT");
}

/** Jump consistent hash (Lamping and Veach): one more segment takes a fair share from each, and nothing else moves. */
export function ownerOfBucket(bucket: number, segments: number): number {
  let state = BigInt(bucket);
  let owner = 0;
  for (let next = 0; next < segments; next = Math.floor(((owner + 1) * 2 ** 31) / (Number(state >> 33n) + 1))) {
    owner = next;
    state = BigInt.asUintN(64, state * 2862933555777941757n + 1n);
  }
  return owner;
}

/** Spares the commonest key a statement, by mixing its bits as DuckDB's `hash` does. Undefined for any other scalar. */
export function ownerOfInteger(key: Scalar, segments: number): number | undefined {
  if (key.kind !== "constant" || key.value === null || !isInteger(key.type)) return undefined;
  const fold = (bits: bigint): bigint => bits ^ (bits >> 32n);
  const mix = (bits: bigint): bigint => BigInt.asUintN(64, fold(bits) * 0xd6e8feb86659fd93n);
  const hash = fold(mix(mix(BigInt.asUintN(64, BigInt(key.value)))));
  return ownerOfBucket(Number(hash % BigInt(BUCKETS)), segments);
}

const ownerBits = new Map<number, DuckSql[]>();

/** For each bit of a segment's number, a string of that bit for every bucket. DuckDB indexes a list far more slowly. */
function ownerBitsOf(segments: number): DuckSql[] {
  const owners = Array.from({ length: BUCKETS }, (_, bucket) => ownerOfBucket(bucket, segments));
  return Array.from({ length: Math.ceil(Math.log2(segments)) }, (_, place) => {
    const bits = BigInt(`0b${owners.map((owner) => (owner >> place) & 1).join("")}`);
    return duck`unhex(${literal(bits.toString(16).padStart(BUCKETS / 4, "0"))})::BIT`;
  });
}

/** The number of the segment that owns a row, as an INTEGER. */
export function segmentOf(keys: readonly Value[], segments: number): DuckSql {
  if (segments === 1 || keys.length === 0) return duck`0::INTEGER`;
  const places = ownerBits.get(segments) ?? ownerBitsOf(segments);
  ownerBits.set(segments, places);
  const bucket = cast(duck`${keyHash(keys)} & ${BUCKETS - 1}`, "INTEGER");
  if (places.length === 1) return duck`get_bit(${places[0]}, ${bucket})`;
  return share(
    [bucket],
    (at) =>
      duck`(${duck.join(
        places.map((bits, place) => duck`get_bit(${bits}, ${at}) * ${2 ** place}`),
        " + ",
      )})`,
  );
}

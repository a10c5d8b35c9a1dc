// What a range of a column's values says about a partition field that is computed from it.
import murmurhash from "murmurhash";
import type { IcebergType } from "./metadata.ts";
import { compare, DAY_MICROSECONDS, floorDivide, kindOf, type Range, type Value } from "./values.ts";

const TIME_UNITS = ["year", "month", "day", "hour"];
const EPOCH_YEAR = 1970;

export function resultType(transform: string, source: IcebergType): IcebergType {
  return transform === "identity" || transform.startsWith("truncate") ? source : "int";
}

/** Undefined where a value of the range may be in any partition. */
export function project(transform: string, type: IcebergType, { low, high }: Range): Range | undefined {
  const [, name, argument] = /^(\w+)(?:\[(\d+)\])?$/.exec(transform) ?? [];
  const both = (change: (value: Value) => Value): Range => ({
    low: low === undefined ? undefined : change(low),
    high: high === undefined ? undefined : change(high),
  });
  if (name === "identity") return { low, high };
  if (name === "truncate") return both((value) => truncate(value, Number(argument)));
  if (name === "bucket") {
    const isOneValue = low !== undefined && high !== undefined && compare(low, high) === 0;
    return isOneValue ? both((value) => BigInt((hashOf(value, type) & 0x7fffffff) % Number(argument))) : undefined;
  }
  if (!TIME_UNITS.includes(name)) return undefined;
  const units = both((value) => unitsOf(name, (value as bigint) * (type === "date" ? DAY_MICROSECONDS : 1n)));
  // Old writers rounded times before 1970 upwards.
  return { ...units, high: typeof units.high === "bigint" && units.high < 0n ? units.high + 1n : units.high };
}

/** False for what truncating the very lowest integers gives in Java, where it wraps around. */
export function isOrdered(transform: string, value: Value | undefined): boolean {
  const width = /^truncate\[(\d+)\]$/.exec(transform)?.[1];
  return width === undefined || typeof value !== "bigint" || value % BigInt(width) === 0n;
}

function truncate(value: Value, width: number): Value {
  if (typeof value === "bigint") return floorDivide(value, BigInt(width)) * BigInt(width);
  return Buffer.from([...value.toString()].slice(0, width).join(""));
}

function unitsOf(unit: string, microseconds: bigint): bigint {
  if (unit === "hour") return floorDivide(microseconds, DAY_MICROSECONDS / 24n);
  if (unit === "day") return floorDivide(microseconds, DAY_MICROSECONDS);
  const date = new Date(Number(floorDivide(microseconds, 1000n)));
  const years = date.getUTCFullYear() - EPOCH_YEAR;
  return BigInt(unit === "year" ? years : years * 12 + date.getUTCMonth());
}

/** A decimal is hashed as its fewest bytes, most significant first, and any other number as eight, least first. */
function hashOf(value: Value, type: IcebergType): number {
  if (typeof value !== "bigint") return murmurhash.v3(value, 0);
  if (kindOf(type) !== "decimal") return murmurhash.v3(new Uint8Array(BigInt64Array.of(value).buffer), 0);
  let bytes = 1;
  while (BigInt.asIntN(bytes * 8, value) !== value) bytes++;
  return murmurhash.v3(
    Buffer.from(
      BigInt.asUintN(bytes * 8, value)
        .toString(16)
        .padStart(bytes * 2, "0"),
      "hex",
    ),
    0,
  );
}

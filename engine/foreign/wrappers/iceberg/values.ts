// Values as Iceberg orders them: every number, date and time as a count of its smallest unit, and a string as its bytes.
import { decimalText } from "../../../../proto/decimal-text.ts";
import type { Filter, ForeignColumn } from "../../wrapper.ts";
import type { IcebergType } from "./metadata.ts";

export type Value = bigint | Buffer;
/** Both ends are included, and an absent one is open. */
export type Range = Readonly<{ low?: Value; high?: Value }>;

export const DAY_MICROSECONDS = 86_400_000_000n;
const DECIMAL = /^decimal\(\s*(\d+)\s*,\s*(\d+)\s*\)$/;
const TYPMOD_OFFSET = 4;
const OID = {
  int8: 20,
  int2: 21,
  int4: 23,
  text: 25,
  varchar: 1043,
  date: 1082,
  timestamp: 1114,
  instant: 1184,
  numeric: 1700,
  uuid: 2950,
};

/** For each of Iceberg's types, the columns that hold its values in their order, and the constants that compare so. */
const COMPARABLE: Readonly<Record<string, readonly [columns: RegExp, constants: readonly number[]] | undefined>> = {
  int: [/^(int\d|numeric)$/, [OID.int2, OID.int4, OID.int8, OID.numeric]],
  long: [/^(int\d|numeric)$/, [OID.int2, OID.int4, OID.int8, OID.numeric]],
  decimal: [/^numeric$/, [OID.int2, OID.int4, OID.int8, OID.numeric]],
  date: [/^date$/, [OID.date, OID.timestamp]],
  timestamp: [/^timestamp$/, [OID.date, OID.timestamp]],
  timestamptz: [/^timestamptz$/, [OID.instant]],
  string: [/^(text|varchar)$/, [OID.text, OID.varchar]],
  uuid: [/^uuid$/, [OID.uuid]],
};

/** Such as `decimal`, without its digits. */
export function kindOf(type: IcebergType): string {
  return typeof type === "string" ? /^\w*/.exec(type)![0] : type.type;
}

export function digitsOf(type: IcebergType): Readonly<{ precision: number; scale: number }> {
  const [, precision = 0, scale = 0] = DECIMAL.exec(String(type)) ?? [];
  return { precision: Number(precision), scale: Number(scale) };
}

/** Whether the column shows the field's values as they are, with nothing rounded or trimmed. */
export function keepsOrder(type: IcebergType, { type: own, typmod }: ForeignColumn): boolean {
  const hasScale = own === "numeric" && ((typmod - TYPMOD_OFFSET) & 0xffff) === digitsOf(type).scale;
  return (COMPARABLE[kindOf(type)]?.[0].test(own) ?? false) && (typmod < 0 || hasScale);
}

/** The values that may pass the filter, or undefined if it says nothing. */
export function rangesOf({ op, values, typeOid }: Filter, type: IcebergType): Range[] | undefined {
  if (!COMPARABLE[kindOf(type)]?.[1].includes(typeOid) || op === "<>") return undefined;
  const constants = values.flatMap((text) => neighboursOf(text, type) ?? []);
  if (constants.length < values.length) return undefined;
  if (op === "=" || op === "in") return constants.map(({ floor, ceiling }) => ({ low: ceiling, high: floor }));
  const [{ floor, ceiling }] = constants;
  const step = (value: Value, by: bigint): Value => (typeof value === "bigint" ? value + by : value);
  if (op === "<" || op === "<=") return [{ high: op === "<" ? step(ceiling, -1n) : floor }];
  return [{ low: op === ">" ? step(floor, 1n) : ceiling }];
}

/** The nearest values of the type on either side of a constant. */
function neighboursOf(text: string, type: IcebergType): Readonly<{ floor: Value; ceiling: Value }> | undefined {
  const kind = kindOf(type);
  if (kind === "string" || kind === "uuid") {
    const bytes = kind === "uuid" ? Buffer.from(text.replaceAll("-", ""), "hex") : Buffer.from(text);
    return { floor: bytes, ceiling: bytes };
  }
  const around = (count: bigint, unit: bigint): Readonly<{ floor: Value; ceiling: Value }> => ({
    floor: floorDivide(count, unit),
    ceiling: -floorDivide(-count, unit),
  });
  if (kind === "date" || kind.startsWith("timestamp")) {
    const time = microsecondsOf(text);
    return time === undefined ? undefined : around(time, kind === "date" ? DAY_MICROSECONDS : 1n);
  }
  const [, whole, fraction = ""] = /^(-?\d{1,40})(?:\.(\d{1,40}))?$/.exec(text) ?? [];
  if (whole === undefined) return undefined;
  return around(BigInt(whole + fraction) * 10n ** BigInt(digitsOf(type).scale), 10n ** BigInt(fraction.length));
}

/** Since 1970, for a date or a time in UTC whose year has four digits. */
export function microsecondsOf(text: string): bigint | undefined {
  const [, day, time = "00:00:00", fraction = ""] =
    /^(\d{4}-\d\d-\d\d)(?: ([\d:]{8})(?:\.(\d{1,6}))?(?:\+00)?)?$/.exec(text) ?? [];
  return day ? BigInt(Date.parse(`${day}T${time}Z`)) * 1000n + BigInt(fraction.padEnd(6, "0")) : undefined;
}

export function floorDivide(value: bigint, by: bigint): bigint {
  return (value - (((value % by) + by) % by)) / by;
}

export function compare(a: Value, b: Value): number {
  return typeof a === "bigint" ? Math.sign(Number(a - (b as bigint))) : Buffer.compare(a, b as Buffer);
}

/** A bound in a manifest. One of a `long` has four bytes if the field was an `int` then. */
export function fromBound(bytes: Buffer | null | undefined, type: IcebergType): Value | undefined {
  const kind = kindOf(type);
  // Writers disagree on the order of UUIDs.
  if (!bytes || !COMPARABLE[kind] || kind === "uuid") return undefined;
  if (kind === "string") return bytes;
  if (kind === "decimal")
    return bytes.length > 0 ? BigInt.asIntN(bytes.length * 8, BigInt(`0x${bytes.toString("hex")}`)) : undefined;
  return bytes.length === 4 ? BigInt(bytes.readInt32LE()) : bytes.readBigInt64LE();
}

/** A partition's value as Avro gives it. */
export function fromPartition(value: unknown, type: IcebergType): Value | undefined {
  if (!COMPARABLE[kindOf(type)] || kindOf(type) === "uuid") return undefined;
  if (typeof value === "string") return Buffer.from(value);
  return Buffer.isBuffer(value) ? fromBound(value, type) : BigInt(value as number | bigint);
}

/** As PostgreSQL reads it. */
export function toText(value: unknown, type: IcebergType): string {
  const kind = kindOf(type);
  if (Buffer.isBuffer(value) && kind === "decimal") return toText(fromBound(value, type), type);
  if (Buffer.isBuffer(value))
    return kind === "string" ? value.toString() : (kind === "uuid" ? "" : "\\x") + value.toString("hex");
  if (kind === "decimal") return decimalText(value as bigint, digitsOf(type).scale);
  if (kind !== "date" && !kind.startsWith("time")) return Object.is(value, -0) ? "-0" : String(value);
  const count = BigInt(value as number | bigint) * (kind === "date" ? DAY_MICROSECONDS : 1n);
  const seconds = floorDivide(count, 1_000_000n);
  const [, sign, year, day, time] = /^([-+]?)(\d+)(-.*)T(.{8})/.exec(new Date(Number(seconds) * 1000).toISOString())!;
  const clock = `${time}.${String(count - seconds * 1_000_000n).padStart(6, "0")}`.replace(/\.0+$|0+$/, "");
  if (kind === "time") return clock;
  const isBeforeChrist = sign === "-" || Number(year) === 0;
  const date = String(Number(year) + Number(isBeforeChrist)).padStart(4, "0") + day;
  return (
    date + (kind === "date" ? "" : ` ${clock}`) + (kind === "timestamptz" ? "+00" : "") + (isBeforeChrist ? " BC" : "")
  );
}

// The binary forms of common types, as text that their input functions read as the same value under any settings.
import { isUtf8 } from "node:buffer";
import { quoteArrayElement } from "../../proto/array-element.ts";

/** Gives undefined for a value that is rare or malformed, which PostgreSQL then reads or refuses. */
export type Decoder = (bytes: Buffer) => string | undefined;

/** `name` is one of `DECODERS`. With `elementOid`, the field is an array of that type. */
export type BinaryForm = Readonly<{ name: string; elementOid?: number }>;

const EPOCH_MILLISECONDS = Date.UTC(2000, 0, 1);
const DAY_MILLISECONDS = 86_400_000;
const [FIRST_MILLISECOND, LAST_MILLISECOND] = [Date.UTC(1000, 0, 1), Date.UTC(9999, 0, 1)];
const NEGATIVE_NUMERIC = 0x4000;
const [IPV4, IPV6] = [2, 3];

const sized =
  (length: number, decode: Decoder): Decoder =>
  (bytes) =>
    bytes.length === length ? decode(bytes) : undefined;
const float = (value: number): string => (Object.is(value, -0) ? "-0" : String(value));
const signed = (value: number | bigint): string => (value < 0 ? String(value) : `+${value}`);
const text: Decoder = (bytes) => (isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined);

function isoText(sinceEpoch: number): string | undefined {
  const instant = EPOCH_MILLISECONDS + sinceEpoch;
  return instant >= FIRST_MILLISECOND && instant < LAST_MILLISECOND ? new Date(instant).toISOString() : undefined;
}

function timestamp(bytes: Buffer, suffix = ""): string | undefined {
  const micros = bytes.readBigInt64BE();
  const fraction = ((micros % 1_000_000n) + 1_000_000n) % 1_000_000n;
  const whole = isoText(Number((micros - fraction) / 1000n))?.slice(0, 19);
  return whole && whole + (fraction === 0n ? "" : `.${String(fraction).padStart(6, "0")}`) + suffix;
}

/** Its digits are groups of four, the first of which stands for 10,000 to the power of `weight`. */
function numeric(bytes: Buffer): string | undefined {
  if (bytes.length < 8 || bytes.length !== 8 + 2 * bytes.readUInt16BE(0)) return undefined;
  const [weight, sign, scale] = [bytes.readInt16BE(2), bytes.readUInt16BE(4), bytes.readUInt16BE(6)];
  if ((sign !== 0 && sign !== NEGATIVE_NUMERIC) || Math.abs(weight) > 100 || scale > 400) return undefined;
  let digits = "0000".repeat(Math.max(0, -weight));
  for (let at = 8; at < bytes.length; at += 2) {
    if (bytes.readUInt16BE(at) > 9999) return undefined;
    digits += String(bytes.readUInt16BE(at)).padStart(4, "0");
  }
  const point = 4 * (Math.max(0, weight) + 1);
  digits = digits.padEnd(point + scale, "0");
  const whole = digits.slice(0, point).replace(/^0+(?=.)/, "");
  return `${sign ? "-" : ""}${whole}${scale > 0 ? `.${digits.slice(point, point + scale)}` : ""}`;
}

function inet(bytes: Buffer): string | undefined {
  const [family, bits, , length] = bytes;
  if (length !== (family === IPV4 ? 4 : family === IPV6 ? 16 : -1) || bytes.length !== 4 + length || bits > 8 * length)
    return undefined;
  const address = family === IPV4 ? bytes.subarray(4).join(".") : bytes.toString("hex", 4).replace(/.{4}(?=.)/g, "$&:");
  return bits === 8 * length ? address : `${address}/${bits}`;
}

/** Every part has its sign, or the SQL standard's style would give it the first one's. */
function interval(bytes: Buffer): string | undefined {
  const [micros, days, months] = [bytes.readBigInt64BE(), bytes.readInt32BE(8), bytes.readInt32BE(12)];
  return Math.abs(months) < 2 ** 30
    ? `${signed(months)} mons ${signed(days)} days ${signed(micros)} microseconds`
    : undefined;
}

export const DECODERS: Readonly<Record<string, Decoder>> = {
  bool: sized(1, (bytes) => (bytes[0] ? "t" : "f")),
  int2: sized(2, (bytes) => String(bytes.readInt16BE())),
  int4: sized(4, (bytes) => String(bytes.readInt32BE())),
  int8: sized(8, (bytes) => String(bytes.readBigInt64BE())),
  float4: sized(4, (bytes) => float(bytes.readFloatBE())),
  float8: sized(8, (bytes) => float(bytes.readDoubleBE())),
  numeric,
  text,
  varchar: text,
  bpchar: text,
  enum: text,
  json: text,
  jsonb: (bytes) => (bytes[0] === 1 ? text(bytes.subarray(1)) : undefined),
  bytea: (bytes) => `\\x${bytes.toString("hex")}`,
  uuid: sized(16, (bytes) => bytes.toString("hex").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-")),
  date: sized(4, (bytes) => isoText(bytes.readInt32BE() * DAY_MILLISECONDS)?.slice(0, 10)),
  time: sized(8, (bytes) =>
    bytes.readBigUInt64BE() < DAY_MILLISECONDS * 1000 ? timestamp(bytes)!.slice(11) : undefined,
  ),
  timestamp: sized(8, timestamp),
  timestamptz: sized(8, (bytes) => timestamp(bytes, "+00")),
  interval: sized(16, interval),
  inet,
};

export function decoderFor({ name, elementOid }: BinaryForm): Decoder {
  if (!Object.hasOwn(DECODERS, name)) return () => undefined;
  return elementOid === undefined ? DECODERS[name] : (bytes) => array(bytes, elementOid, DECODERS[name]);
}

/** Only one that is empty, or has one dimension and starts at 1. */
function array(bytes: Buffer, elementOid: number, decode: Decoder): string | undefined {
  if (bytes.length < 12 || bytes.readUInt32BE(4) > 1 || bytes.readUInt32BE(8) !== elementOid) return undefined;
  if (bytes.readInt32BE() === 0 && bytes.length === 12) return "{}";
  if (bytes.length < 20 || bytes.readInt32BE() !== 1 || bytes.readInt32BE(16) !== 1) return undefined;
  const elements: string[] = [];
  let at = 20;
  while (at + 4 <= bytes.length) {
    const length = bytes.readInt32BE(at);
    // How a NULL is spelled depends on a setting.
    const element = length < 0 ? undefined : decode(bytes.subarray(at + 4, (at += 4 + length)));
    if (element === undefined) return undefined;
    elements.push(quoteArrayElement(element));
  }
  return at === bytes.length && elements.length === bytes.readInt32BE(12) ? `{${elements.join(",")}}` : undefined;
}

// PostgreSQL's hash of a partition key: Jenkins's lookup3 with a fixed seed. Stored partitions keep it from changing.
import type { PgType } from "../../../base/plan/type.ts";

const SEED = [0x7a5b2236, 0x7996dcfd];
const COMBINER = 0x49a0f4dd15e5a8e3n;
const POSTGRES_EPOCH = Date.UTC(2000, 0, 1);
const DAY_MILLISECONDS = 86_400_000;

/** The hash of one row's key values, given as canonical text. Undefined for a value that is not known here. */
export function partitionHash(key: readonly Readonly<{ type: PgType; value: string | null }>[]): bigint | undefined {
  let hash = 0n;
  for (const { type, value } of key) {
    if (value === null) continue;
    const bytes = hashedBytes(type, value);
    if (!bytes) return undefined;
    hash ^= BigInt.asUintN(64, lookup3(bytes) + COMBINER + (hash << 54n) + (hash >> 7n));
  }
  return hash;
}

function hashedBytes({ kind }: PgType, value: string): Buffer | undefined {
  switch (kind) {
    case "int2":
    case "int4":
    case "int8":
      return /^-?\d+$/.test(value) ? integerBytes(BigInt(value)) : undefined;
    case "date":
      if (!/^\d{4}-\d\d-\d\d$/.test(value)) return undefined;
      return integerBytes(BigInt((Date.parse(value) - POSTGRES_EPOCH) / DAY_MILLISECONDS));
    case "text":
    case "varchar":
      // Only ASCII has the same bytes in every database encoding.
      return /^\p{ASCII}*$/u.test(value) ? Buffer.from(value) : undefined;
    case "uuid":
      return Buffer.from(value.replaceAll("-", ""), "hex");
    default:
      return undefined;
  }
}

/** The halves of a bigint are folded so that equal integers of any width hash alike. */
function integerBytes(value: bigint): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32LE(Number(BigInt.asUintN(32, value ^ ((value < 0n ? ~value : value) >> 32n))));
  return bytes;
}

function lookup3(bytes: Buffer): bigint {
  const state = new Uint32Array(3).fill(0x9e3779b9 + bytes.length + 3923095);
  const rotated = (at: number, bits: number): number => (state[at % 3] << bits) | (state[at % 3] >>> (32 - bits));
  const mix = (): void => {
    for (const [step, bits] of [4, 6, 8, 16, 19, 4].entries()) {
      state[step % 3] = (state[step % 3] - state[(step + 2) % 3]) ^ rotated(step + 2, bits);
      state[(step + 2) % 3] += state[(step + 1) % 3];
    }
  };
  state[0] += SEED[0];
  state[1] += SEED[1];
  mix();
  const whole = bytes.length - (bytes.length % 12);
  const padded = Buffer.concat([bytes], whole + 12);
  for (let offset = 0; offset <= whole; offset += 12) {
    state[0] += padded.readUInt32LE(offset);
    state[1] += padded.readUInt32LE(offset + 4);
    // The last block leaves the lowest byte of its third word free.
    state[2] += padded.readUInt32LE(offset + 8) << (offset < whole ? 0 : 8);
    if (offset < whole) mix();
  }
  for (const [step, bits] of [14, 11, 25, 16, 4, 14, 24].entries()) {
    state[(step + 2) % 3] = (state[(step + 2) % 3] ^ state[(step + 1) % 3]) - rotated(step + 1, bits);
  }
  return (BigInt(state[1]) << 32n) | BigInt(state[2]);
}

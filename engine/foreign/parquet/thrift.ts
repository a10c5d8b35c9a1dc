// Thrift's compact protocol, in which Parquet describes itself.

/** The types of values. */
export const THRIFT = { true: 1, false: 2, byte: 3, i16: 4, i32: 5, i64: 6, binary: 8, list: 9, struct: 12 } as const;

/** `at` is where the field's header is. */
type Field = Readonly<{ at: number; value: unknown }>;
export type Struct = ReadonlyMap<number, Field>;

/** As much of the compact protocol as schemas and pages' headers use. It throws at the end of the bytes. */
export class ThriftReader {
  readonly #bytes: Buffer;
  #at: number;

  constructor(bytes: Buffer, at: number) {
    this.#bytes = bytes;
    this.#at = at;
  }

  get position(): number {
    return this.#at;
  }

  /** Stops early once it has the field `last`. */
  struct(last?: number): Struct {
    const fields = new Map<number, Field>();
    for (let id = 0; id !== last;) {
      const [at, header] = [this.#at, this.#byte()];
      if (header === 0) break;
      id = header >> 4 ? id + (header >> 4) : this.#integer();
      fields.set(id, { at, value: this.#value(header & 15) });
    }
    return fields;
  }

  #value(type: number): unknown {
    switch (type) {
      case THRIFT.true:
      case THRIFT.false:
        return type === THRIFT.true;
      case THRIFT.byte:
        return this.#byte();
      case THRIFT.i16:
      case THRIFT.i32:
      case THRIFT.i64:
        return this.#integer();
      case THRIFT.binary: {
        const length = this.#varint();
        return this.#bytes.toString("utf8", this.#at, (this.#at += length));
      }
      case THRIFT.list:
        return this.#list();
      case THRIFT.struct:
        return this.struct();
      default:
        throw new RangeError(`unexpected Thrift type ${type}`);
    }
  }

  #list(): unknown[] {
    const header = this.#byte();
    const length = header >> 4 === 15 ? this.#varint() : header >> 4;
    // In a list, a boolean takes a byte.
    const type = Math.max(header & 15, THRIFT.byte);
    const items: unknown[] = [];
    while (items.length < length) items.push(this.#value(type));
    return items;
  }

  #integer(): number {
    const zigzag = this.#varint();
    return zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
  }

  #varint(): number {
    for (let sum = 0, weight = 1; ; weight *= 128) {
      const byte = this.#byte();
      sum += (byte & 127) * weight;
      if (byte < 128) return sum;
    }
  }

  #byte(): number {
    return this.#bytes.readUInt8(this.#at++);
  }
}

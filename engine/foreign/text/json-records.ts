// JSON that is one array, or objects over many lines, as JSON Lines.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { BOM, byteOf, CR, LF } from "./dialect.ts";

const [QUOTE, BACKSLASH, COMMA, SPACE] = [...'"\\, '].map(byteOf);
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [..."[]{}"].map(byteOf);
const HEAD_BYTES = 64;

/** JSON Lines passes as it is. In anything else, a line's number becomes its record's. */
export async function* asJsonLines(input: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let head = Buffer.alloc(0);
  let splitter: Splitter | null | undefined;
  const convert = (bytes: Buffer): Buffer => {
    if (splitter === undefined) {
      if (bytes.subarray(0, BOM.length).equals(BOM)) bytes = bytes.subarray(BOM.length);
      const [, array, object] = /^\s*(?:(\[)|(\{)[ \t]*[\r\n])/.exec(bytes.toString("latin1", 0, 2 ** 16)) ?? [];
      splitter = (array ?? object) ? new Splitter(array ? 1 : 0) : null;
    }
    return splitter?.split(bytes) ?? bytes;
  };
  for await (const piece of input) {
    if (splitter !== undefined) yield convert(piece);
    else if ((head = Buffer.concat([head, piece])).length >= HEAD_BYTES) yield convert(head);
  }
  if (splitter === undefined) yield convert(head);
  splitter?.end();
}

class Splitter {
  /** The depth at which records are. */
  readonly #floor: number;
  #depth = 0;
  #isInString = false;
  #isEscaped = false;

  constructor(floor: number) {
    this.#floor = floor;
  }

  split(input: Buffer): Buffer {
    const output = Buffer.allocUnsafe(input.length * 2);
    let length = 0;
    for (let at = 0; at < input.length; at++) {
      let byte = input[at];
      if (this.#isInString) {
        this.#isInString = this.#isEscaped || byte !== QUOTE;
        this.#isEscaped = !this.#isEscaped && byte === BACKSLASH;
      } else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
        if (this.#depth++ < this.#floor && byte === OPEN_ARRAY) continue;
      } else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) {
        if (--this.#depth < this.#floor && byte === CLOSE_ARRAY) byte = LF;
        else if (this.#depth === 0) [output[length++], byte] = [byte, LF];
      } else if (byte === COMMA && this.#depth === this.#floor) byte = LF;
      else if (byte === LF || byte === CR) byte = SPACE;
      else this.#isInString = byte === QUOTE;
      output[length++] = byte;
    }
    return output.subarray(0, length);
  }

  end(): void {
    if (this.#depth !== 0)
      throw new SqlError(SQLSTATE.badCopyFileFormat, "the JSON is cut short, or its brackets do not match");
  }
}

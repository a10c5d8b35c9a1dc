// The shapes that are checked once a field's end is known: patterns, ranges and JSON.
import { JsonbSpeller } from "./jsonb.ts";
import { NormalRows } from "./normal-rows.ts";
import { holds } from "./fields.ts";
import type { Shape } from "./shapes.ts";

/** A pattern's matcher keeps a place to go back to for each repetition. */
const LONGEST_MATCHED_BYTES = 2 ** 16;

/** Whether the inside of a field has the shape. */
export type ShapeTest = (start: number, end: number, isQuoted: boolean) => boolean;

/** For one chunk, whose fields must be tested in their order. */
export class LongShapes {
  readonly #bytes: Buffer;
  readonly #null: Buffer;
  #latin1?: string;
  #respelled?: NormalRows;
  /** The chunk is in `#respelled` up to here. */
  #copied = 0;

  constructor(bytes: Buffer, nullText: Buffer) {
    this.#bytes = bytes;
    this.#null = nullText;
  }

  testFor(shape: Shape | undefined): ShapeTest | undefined {
    if (shape?.kind === "pattern") return this.#matching(shape);
    if (shape?.kind !== "json" && shape?.kind !== "jsonb") return undefined;
    const speller = new JsonbSpeller();
    if (shape.kind === "jsonb") return (start, end, isQuoted) => this.#respell(speller, start, end, isQuoted);
    const unused = new NormalRows();
    return (start, end, isQuoted) => {
      unused.length = 0;
      return speller.spell(this.#bytes, start, end, isQuoted, unused);
    };
  }

  /** The chunk, with the jsonb values that passed their tests as PostgreSQL prints them. */
  finish(): Buffer {
    return this.#respelled ? this.#copyUpTo(this.#bytes.length).bytes : this.#bytes;
  }

  #matching({ pattern, ascends }: Extract<Shape, { kind: "pattern" }>): ShapeTest {
    const whole = new RegExp(`^(?:${pattern})$`);
    const chunk = (this.#latin1 ??= this.#bytes.toString("latin1"));
    return (start, end, isQuoted) => {
      if (end - start > LONGEST_MATCHED_BYTES) return false;
      const written = chunk.slice(start, end);
      const text = isQuoted && written.includes('"') ? written.replaceAll('""', '"') : written;
      if (!ascends) return whole.test(text);
      const bounds = whole.exec(text);
      return bounds !== null && (bounds[1] === undefined || bounds[2] === undefined || bounds[1] < bounds[2]);
    };
  }

  #respell(speller: JsonbSpeller, start: number, end: number, isQuoted: boolean): boolean {
    const output = this.#copyUpTo(start);
    const before = output.length;
    if (!speller.spell(this.#bytes, start, end, isQuoted, output)) return false;
    const looksNull = !isQuoted && holds(output.buffer, before, output.length, this.#null);
    if (looksNull) output.length = before;
    else this.#copied = end;
    return !looksNull;
  }

  #copyUpTo(end: number): NormalRows {
    const output = (this.#respelled ??= new NormalRows(Math.ceil(1.25 * this.#bytes.length)));
    output.reserve(end - this.#copied);
    output.length += this.#bytes.copy(output.buffer, output.length, this.#copied, end);
    this.#copied = end;
    return output;
  }
}

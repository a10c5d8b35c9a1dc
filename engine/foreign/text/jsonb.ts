// Spells JSON as jsonb prints it, which spares a load the journey to an evaluator. It never judges a text to be wrong.
import { byteOf } from "./dialect.ts";
import type { NormalRows } from "./normal-rows.ts";

const [QUOTE, BACKSLASH, SLASH, COMMA, COLON, SPACE, MINUS, POINT, ZERO] = [...'"\\/,: -.0'].map(byteOf);
const [OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY, LETTER_U] = [..."{}[]u"].map(byteOf);
const WORDS = new Map(["true", "false", "null"].map((word) => [byteOf(word[0]), Buffer.from(word)]));
const SHORT_ESCAPES = new Set([..."\\bfnrt"].map(byteOf));

const DEEPEST = 32;
const LONGEST_NUMBER = 1000;
/** Of all open objects together. Members are sorted by insertion. */
const MOST_MEMBERS = 512;

/** Each method reads at `#at` and writes at `#to`, and gives false where PostgreSQL must read the text instead. */
export class JsonbSpeller {
  #input: Buffer = Buffer.alloc(0);
  #output: Buffer = this.#input;
  #at = 0;
  #end = 0;
  #to = 0;
  #isQuoted = false;
  #hasEscape = false;
  /** Where each member of the open objects is in the output, in the order of their keys. */
  readonly #starts = new Int32Array(MOST_MEMBERS);
  readonly #keyLengths = new Int32Array(MOST_MEMBERS);
  readonly #ends = new Int32Array(MOST_MEMBERS);

  /** Appends to `output` if it gives true. In a field that `isQuoted`, quotes are doubled, in and out. */
  spell(bytes: Buffer, start: number, end: number, isQuoted: boolean, output: NormalRows): boolean {
    // Spaces at most double a text, and an object is sorted by way of a copy behind it.
    output.reserve(4 * (end - start) + 8);
    this.#input = bytes;
    this.#output = output.buffer;
    this.#at = start;
    this.#end = end;
    this.#to = output.length;
    this.#isQuoted = isQuoted;
    if (!this.#value(0, 0) || this.#peek() >= 0) return false;
    output.length = this.#to;
    return true;
  }

  /** The next byte that is no blank, or -1 at the end. */
  #peek(): number {
    for (; this.#at < this.#end; this.#at++) {
      const byte = this.#input[this.#at];
      if (byte !== SPACE && byte !== 0x0a && byte !== 0x09 && byte !== 0x0d) return byte;
    }
    return -1;
  }

  #take(byte: number): boolean {
    if (this.#peek() !== byte) return false;
    this.#at++;
    this.#output[this.#to++] = byte;
    if (byte === COMMA || byte === COLON) this.#output[this.#to++] = SPACE;
    return true;
  }

  #value(depth: number, members: number): boolean {
    const first = this.#peek();
    if (first === QUOTE) return this.#string();
    if (first === OPEN_OBJECT) return depth < DEEPEST && this.#object(depth + 1, members);
    if (first === OPEN_ARRAY) return depth < DEEPEST && this.#array(depth + 1, members);
    const start = this.#at;
    const end = first > COLON ? this.#wordEnd(start) : this.#numberEnd(start);
    if (end === start) return false;
    while (this.#at < end) this.#output[this.#to++] = this.#input[this.#at++];
    return true;
  }

  #wordEnd(start: number): number {
    const word = WORDS.get(this.#input[start]);
    if (!word || start + word.length > this.#end) return start;
    for (let at = 1; at < word.length; at++) if (this.#input[start + at] !== word[at]) return start;
    return start + word.length;
  }

  /** Stops before an exponent. jsonb writes that out, and has no negative zero. */
  #numberEnd(start: number): number {
    const input = this.#input;
    const first = input[start] === MINUS ? start + 1 : start;
    const point = this.#digitsEnd(first);
    if (point === first || (input[first] === ZERO && point > first + 1)) return start;
    const end = point < this.#end && input[point] === POINT ? this.#digitsEnd(point + 1) : point;
    if (end === point + 1 || end - start > LONGEST_NUMBER) return start;
    if (first === start) return end;
    for (let at = first; at < end; at++) if (input[at] > ZERO) return end;
    return start;
  }

  #digitsEnd(start: number): number {
    let at = start;
    while (at < this.#end && (this.#input[at] - ZERO) >>> 0 < 10) at++;
    return at;
  }

  #quote(): void {
    this.#output[this.#to++] = QUOTE;
    if (this.#isQuoted) this.#output[this.#to++] = QUOTE;
    this.#at += this.#isQuoted ? 2 : 1;
  }

  #string(): boolean {
    const input = this.#input;
    const output = this.#output;
    const end = this.#end;
    this.#hasEscape = false;
    this.#quote();
    for (;;) {
      let at = this.#at;
      let to = this.#to;
      let byte = 0;
      for (; at < end && (byte = input[at]) !== QUOTE && byte !== BACKSLASH && byte >= SPACE; at++) output[to++] = byte;
      this.#at = at;
      this.#to = to;
      if (at >= end || byte < SPACE) return false;
      if (byte === QUOTE) break;
      if (!this.#escape()) return false;
    }
    this.#quote();
    return true;
  }

  #escape(): boolean {
    this.#hasEscape = true;
    const letter = ++this.#at < this.#end ? this.#input[this.#at] : -1;
    if (letter === LETTER_U) return this.#codedCharacters();
    if (letter !== QUOTE && letter !== SLASH && !SHORT_ESCAPES.has(letter)) return false;
    if (letter !== SLASH) this.#output[this.#to++] = BACKSLASH;
    if (letter === QUOTE) this.#quote();
    else this.#output[this.#to++] = this.#input[this.#at++];
    return true;
  }

  /** Outside quotes such a character might be the delimiter. */
  #codedCharacters(): boolean {
    const ahead = this.#input.toString("latin1", this.#at, Math.min(this.#at + 11, this.#end));
    const [coded] = /^u(?:d[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|(?!d[89a-f]|0000)[\da-f]{4})/i.exec(ahead) ?? [];
    if (!coded || !this.#isQuoted || coded.includes("U")) return false;
    const character = JSON.parse(`"\\${coded}"`) as string;
    this.#to += this.#output.write(JSON.stringify(character).slice(1, -1).replace('"', '""'), this.#to);
    this.#at += coded.length;
    return true;
  }

  #array(depth: number, members: number): boolean {
    this.#take(OPEN_ARRAY);
    if (this.#take(CLOSE_ARRAY)) return true;
    do if (!this.#value(depth, members)) return false;
    while (this.#take(COMMA));
    return this.#take(CLOSE_ARRAY);
  }

  /** Its members are listed from `first` on. A key that is repeated or has an escape is left to PostgreSQL. */
  #object(depth: number, first: number): boolean {
    const [starts, keyLengths, ends] = [this.#starts, this.#keyLengths, this.#ends];
    this.#take(OPEN_OBJECT);
    if (this.#take(CLOSE_OBJECT)) return true;
    const inside = this.#to;
    let count = first;
    let isSorted = true;
    do {
      const start = this.#to;
      if (count === MOST_MEMBERS || this.#peek() !== QUOTE || !this.#string() || this.#hasEscape) return false;
      const keyLength = this.#to - start;
      if (!this.#take(COLON) || !this.#value(depth, count + 1)) return false;
      let place = count++;
      for (; place > first; place--) {
        const order = keyLengths[place - 1] - keyLength || this.#compare(starts[place - 1], start, keyLength);
        if (order === 0) return false;
        if (order < 0) break;
        starts[place] = starts[place - 1];
        keyLengths[place] = keyLengths[place - 1];
        ends[place] = ends[place - 1];
        isSorted = false;
      }
      starts[place] = start;
      keyLengths[place] = keyLength;
      ends[place] = this.#to;
    } while (this.#take(COMMA));
    if (!isSorted) this.#reorder(inside, first, count);
    return this.#take(CLOSE_OBJECT);
  }

  #compare(a: number, b: number, length: number): number {
    let at = 0;
    while (at < length - 1 && this.#output[a + at] === this.#output[b + at]) at++;
    return this.#output[a + at] - this.#output[b + at];
  }

  #reorder(inside: number, first: number, count: number): void {
    const output = this.#output;
    let to = this.#to;
    for (let member = first; member < count; member++) {
      for (let at = this.#starts[member], end = this.#ends[member]; at < end; at++) output[to++] = output[at];
      output[to++] = COMMA;
      output[to++] = SPACE;
    }
    output.copyWithin(inside, this.#to, to - 2);
  }
}

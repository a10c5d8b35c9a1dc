import { parseSync, scanSync, type A_Const, type ScanToken, type VariableSetStmt } from "libpg-query";
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";

const QUOTED_NAME = /^"(.*)"$/s;
const BARE_NAME = /^[A-Za-z_\u0080-\u{10ffff}][\w$\u0080-\u{10ffff}]*$/u;
export const MOST_NAME_BYTES = 63;

type Edit = Readonly<{ start: number; end: number; text: string }>;

export function scanTokens(text: string): ScanToken[] {
  return scanSync(text).tokens.filter(({ tokenName }) => !tokenName.endsWith("_COMMENT"));
}

/** Cuts a name to PostgreSQL's length, at a character's end. */
export function truncateName(name: string, bytes = MOST_NAME_BYTES): string {
  return name.slice(0, new TextEncoder().encodeInto(name, new Uint8Array(bytes)).read);
}

/** A cursor over one statement's tokens, which collects the edits that turn it into PostgreSQL. Words are lowercase. */
export class Tokens {
  index = 0;
  readonly #bytes: Buffer;
  readonly #tokens: readonly ScanToken[];
  readonly #edits: Edit[] = [];

  constructor(text: string) {
    this.#bytes = Buffer.from(text);
    this.#tokens = scanTokens(text);
  }

  get length(): number {
    return this.#tokens.length;
  }

  get atEnd(): boolean {
    return this.index >= this.#tokens.length;
  }

  /** A token's text in lowercase, with its quotes; empty past the end. */
  peek(ahead = 0): string {
    return this.#tokens[this.index + ahead]?.text.toLowerCase() ?? "";
  }

  at(...words: readonly string[]): boolean {
    return words.every((word, ahead) => this.peek(ahead) === word);
  }

  /** Passes the words if all of them come next. */
  accept(...words: readonly string[]): boolean {
    if (!this.at(...words)) return false;
    this.index += words.length;
    return true;
  }

  /** Passes whichever of the words comes next. */
  acceptOneOf<Word extends string>(...words: readonly Word[]): Word | undefined {
    return words.find((word) => this.accept(word));
  }

  expect(...words: readonly string[]): void {
    for (const word of words) if (!this.accept(word)) throw this.syntaxError();
  }

  /** Passes one token, or a whole group in parentheses or brackets. */
  skip(): void {
    let depth = 0;
    do {
      if (this.atEnd) throw this.syntaxError();
      const word = this.peek();
      this.index++;
      if (word === "(" || word === "[") depth++;
      if (word === ")" || word === "]") depth--;
    } while (depth > 0);
  }

  /** Moves to the next place where the words stand outside any further parentheses. Stays put if there is none. */
  seek(...words: readonly string[]): boolean {
    const start = this.index;
    while (!this.atEnd && !this.at(")") && !this.at(...words)) this.skip();
    if (this.at(...words)) return true;
    this.index = start;
    return false;
  }

  /** Moves to the token at a location of the parse tree. */
  moveTo(location: number): void {
    this.index = this.#tokens.findIndex(({ start }) => start >= location);
  }

  identifier(): string {
    const text = this.#tokens[this.index]?.text ?? "";
    const quoted = QUOTED_NAME.exec(text);
    if (!quoted && !BARE_NAME.test(text)) throw this.syntaxError();
    this.index++;
    return truncateName(quoted ? quoted[1].replaceAll('""', '"') : text.replace(/[A-Z]/g, (c) => c.toLowerCase()));
  }

  qualifiedName(): string[] {
    const parts = [this.identifier()];
    while (this.accept(".")) parts.push(this.identifier());
    return parts;
  }

  get atString(): boolean {
    return this.#tokens[this.index]?.tokenName === "SCONST";
  }

  /** The value of a string constant in any of its spellings. */
  string(): string {
    if (!this.atString) throw this.syntaxError();
    const [{ stmt }] = parseSync(`SET x = ${this.#tokens[this.index++].text}`).stmts!;
    const [value] = (stmt as { VariableSetStmt: VariableSetStmt }).VariableSetStmt.args!;
    return (value as { A_Const: A_Const }).A_Const.sval?.sval ?? "";
  }

  integer(): number {
    const sign = this.accept("-") ? -1 : 1;
    if (!/^\d+$/.test(this.peek())) throw this.syntaxError();
    return sign * Number(this.#tokens[this.index++].text);
  }

  /** Reads `(item, item, ...)`. */
  list<Item>(item: () => Item): Item[] {
    this.expect("(");
    const items = [item()];
    while (this.accept(",")) items.push(item());
    this.expect(")");
    return items;
  }

  /** The text up to the next comma or closing parenthesis of this level. */
  expression(): string {
    const start = this.index;
    while (!this.atEnd && !this.at(",") && !this.at(")")) this.skip();
    if (this.index === start) throw this.syntaxError();
    return this.text(start);
  }

  /** The text inside the parentheses that come next. */
  group(): string {
    if (!this.at("(")) throw this.syntaxError();
    const start = this.index;
    this.skip();
    return this.text(start + 1, this.index - 1);
  }

  /** The source of the tokens from `from` up to, but not including, `to`. */
  text(from: number, to = this.index): string {
    return from < to ? this.#bytes.toString("utf8", this.#tokens[from].start, this.#tokens[to - 1].end) : "";
  }

  blank(from: number, to = this.index): void {
    this.replace(from, to, "");
  }

  /** Pads with blanks, so that later positions hold unless the new text is the longer. */
  replace(from: number, to: number, text: string): void {
    if (from >= to) return;
    const padding = " ".repeat(Math.max(0, [...this.text(from, to)].length - [...text].length));
    this.#edits.push({ start: this.#tokens[from].start, end: this.#tokens[to - 1].end, text: text + padding });
  }

  #outerEdits(): Edit[] {
    const outer: Edit[] = [];
    for (const edit of this.#edits.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
      if (edit.start >= (outer.at(-1)?.end ?? 0)) outer.push(edit);
    }
    return outer;
  }

  /** Where an error's `position` in the edited statement is in the original. */
  originalPosition(position: number): number {
    const characters = (from: number, to: number): number => [...this.#bytes.toString("utf8", from, to)].length;
    for (const { start, end, text } of this.#outerEdits()) {
      const growth = [...text].length - characters(start, end);
      if (growth > 0) position -= Math.min(growth, Math.max(0, position - characters(0, end)));
    }
    return position;
  }

  /** The statement with its edits. An edit inside another is dropped. */
  edited(): string {
    let done = 0;
    let result = "";
    for (const { start, end, text } of this.#outerEdits()) {
      result += this.#bytes.toString("utf8", done, start) + text;
      done = end;
    }
    return result + this.#bytes.toString("utf8", done);
  }

  /** The cursor's place as an error's `position`. */
  position(): number {
    return [...this.#bytes.toString("utf8", 0, this.#tokens[this.index]?.start)].length + 1;
  }

  syntaxError(): SqlError {
    const place = this.atEnd ? "at end of input" : `at or near "${this.#tokens[this.index].text}"`;
    return new SqlError(SQLSTATE.syntaxError, `syntax error ${place}`, { position: this.position() });
  }
}

import { scanSync, type ScanToken } from "libpg-query";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { asWritten, pg, type PgSql } from "../../../proto/sql.ts";

/** Offsets in a JavaScript string. */
export type Span = Readonly<{ start: number; end: number }>;
export type Edit = Span & Readonly<{ text: PgSql }>;

/** `word` is the token in lowercase, with its quotes. `location` counts bytes, as parse trees do. */
export type Token = Span & Readonly<{ word: string; location: number; line: number; isString: boolean }>;

const NAME = /^("|[a-z_\u0080-\uffff][\w$\u0080-\uffff]*$|\$\d+$)/;

export const MOST_NAME_BYTES = 63;

export function scanTokens(text: string): ScanToken[] {
  return scanSync(text).tokens.filter(({ tokenName }) => !tokenName.endsWith("_COMMENT"));
}

/** Cuts a name to PostgreSQL's length, at a character's end. */
export function truncateName(name: string, bytes = MOST_NAME_BYTES): string {
  return name.slice(0, new TextEncoder().encodeInto(name, new Uint8Array(bytes)).read);
}

/** The span must begin and end between tokens. */
export function partOf(sql: PgSql, { start, end }: Span): PgSql {
  return asWritten(sql.slice(start, end));
}

export function blanks(blank: " " | "\n", count: number): PgSql {
  return asWritten(blank.repeat(count));
}

/** Edits must not overlap. */
export function applyEdits(text: PgSql, edits: readonly Edit[], within: Span = { start: 0, end: text.length }): PgSql {
  let [result, done] = [pg``, within.start];
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    result = pg`${result}${partOf(text, { start: done, end: edit.start })}${edit.text}`;
    done = edit.end;
  }
  return pg`${result}${partOf(text, { start: done, end: within.end })}`;
}

export function countLineEnds(text: string): number {
  return text.split("\n").length - 1;
}

/** A cursor over the tokens of a routine's body or of a statement, which knows the span and line of each. */
export class TokenCursor {
  readonly sql: PgSql;
  readonly tokens: readonly Token[];
  index = 0;

  constructor(text: PgSql) {
    const bytes = Buffer.from(text);
    let [offset, location, line] = [0, 0, 1];
    const advance = (to: number): number => {
      const passed = bytes.toString("utf8", location, to);
      [offset, location, line] = [offset + passed.length, to, line + countLineEnds(passed)];
      return offset;
    };
    this.sql = text;
    this.tokens = (text.trim() === "" ? [] : scanTokens(text)).map((token) => {
      const first = { start: advance(token.start), location, line, isString: token.tokenName === "SCONST" };
      const end = advance(token.end);
      return { ...first, end, word: text.slice(first.start, end).replace(/[A-Z]/g, (letter) => letter.toLowerCase()) };
    });
  }

  get token(): Token {
    const token = this.tokens.at(this.index);
    if (!token) throw this.syntaxError();
    return token;
  }

  get atName(): boolean {
    return NAME.test(this.peek());
  }

  peek(ahead = 0): string {
    return this.tokens[this.index + ahead]?.word ?? "";
  }

  at(...words: readonly string[]): boolean {
    return words.every((word, ahead) => this.peek(ahead) === word);
  }

  /** Passes the words if all of them come next. */
  accept(...words: readonly string[]): boolean {
    const matches = this.at(...words);
    if (matches) this.index += words.length;
    return matches;
  }

  acceptOneOf<Word extends string>(...words: readonly Word[]): Word | undefined {
    return words.find((word) => this.accept(word));
  }

  expect(...words: readonly string[]): void {
    for (const word of words) if (!this.accept(word)) throw this.syntaxError();
  }

  identifier(): string {
    if (!this.atName) throw this.syntaxError();
    const { word } = this.token;
    const written = this.slice(this.tokens[this.index++]);
    return truncateName(word.startsWith('"') ? written.slice(1, -1).replaceAll('""', '"') : word);
  }

  qualifiedName(): string[] {
    const parts = [this.identifier()];
    while (this.accept(".")) parts.push(this.identifier());
    return parts;
  }

  /** Passes one token, or a whole group in parentheses or brackets. */
  skip(): void {
    let depth = 0;
    do {
      const { word } = this.token;
      this.index++;
      if (word === "(" || word === "[") depth++;
      if (word === ")" || word === "]") depth--;
    } while (depth > 0);
  }

  /** Passes everything before the first of the words that stands outside parentheses. */
  until(...words: readonly string[]): Span {
    const { start } = this.token;
    while (!words.includes(this.peek())) this.skip();
    return this.since(start);
  }

  /** Items with commas between them, up to one of the words. */
  itemsUntil(...words: readonly string[]): Span[] {
    if (words.includes(this.peek())) return [];
    const items = [this.until(",", ...words)];
    while (this.accept(",")) items.push(this.until(",", ...words));
    return items;
  }

  /** From `start` to the end of the last token that was passed. */
  since(start: number): Span {
    return { start, end: Math.max(start, this.tokens[this.index - 1]?.end ?? 0) };
  }

  slice(span: Span): PgSql {
    return partOf(this.sql, span);
  }

  /** Moves to the token at a location of the parse tree. */
  moveTo(location: number): void {
    let [low, high] = [0, this.tokens.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.tokens[middle].location < location) low = middle + 1;
      else high = middle;
    }
    this.index = low;
  }

  syntaxError(): SqlError {
    const token = this.tokens.at(this.index);
    return new SqlError(
      SQLSTATE.syntaxError,
      `syntax error ${token ? `at or near "${this.slice(token)}"` : "at end of input"}`,
    );
  }
}

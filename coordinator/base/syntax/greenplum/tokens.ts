import { parseSync, type A_Const, type VariableSetStmt } from "libpg-query";
import { SqlError } from "../../../../proto/errors.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import { applyEdits, blanks, TokenCursor, type Edit } from "../token-cursor.ts";

/** A cursor that reads Greenplum's clauses, and collects the edits that turn a statement into PostgreSQL's. */
export class Tokens extends TokenCursor {
  readonly #edits: Edit[] = [];

  get length(): number {
    return this.tokens.length;
  }

  get atEnd(): boolean {
    return this.index >= this.tokens.length;
  }

  override get atName(): boolean {
    return super.atName && !this.peek().startsWith("$");
  }

  /** Moves to the next place where the words stand outside any further parentheses. Stays put if there is none. */
  seek(...words: readonly string[]): boolean {
    const start = this.index;
    while (!this.atEnd && !this.at(")") && !this.at(...words)) this.skip();
    if (this.at(...words)) return true;
    this.index = start;
    return false;
  }

  get atString(): boolean {
    return this.tokens[this.index]?.isString ?? false;
  }

  /** The value of a string constant in any of its spellings. */
  string(): string {
    if (!this.atString) throw this.syntaxError();
    const [{ stmt }] = parseSync(`SET x = ${this.slice(this.tokens[this.index++])}`).stmts!;
    const [value] = (stmt as { VariableSetStmt: VariableSetStmt }).VariableSetStmt.args!;
    return (value as { A_Const: A_Const }).A_Const.sval?.sval ?? "";
  }

  integer(): number {
    const sign = this.accept("-") ? -1 : 1;
    if (!/^\d+$/.test(this.peek())) throw this.syntaxError();
    return sign * Number(this.slice(this.tokens[this.index++]));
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
  expression(): PgSql {
    const start = this.index;
    while (!this.atEnd && !this.at(",") && !this.at(")")) this.skip();
    if (this.index === start) throw this.syntaxError();
    return this.text(start);
  }

  /** The text inside the parentheses that come next. */
  group(): PgSql {
    if (!this.at("(")) throw this.syntaxError();
    const start = this.index;
    this.skip();
    return this.text(start + 1, this.index - 1);
  }

  /** The source of the tokens from `from` up to, but not including, `to`. */
  text(from: number, to = this.index): PgSql {
    return from < to ? this.slice({ start: this.tokens[from].start, end: this.tokens[to - 1].end }) : pg``;
  }

  blank(from: number, to = this.index): void {
    this.replace(from, to, pg``);
  }

  /** Pads with blanks, so that later positions hold unless the new text is the longer. */
  replace(from: number, to: number, text: PgSql): void {
    if (from >= to) return;
    const padding = blanks(" ", Math.max(0, [...this.text(from, to)].length - [...text].length));
    this.#edits.push({ start: this.tokens[from].start, end: this.tokens[to - 1].end, text: pg`${text}${padding}` });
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
    const characters = (from: number, to: number): number => [...this.sql.slice(from, to)].length;
    for (const { start, end, text } of this.#outerEdits()) {
      const growth = [...text].length - characters(start, end);
      if (growth > 0) position -= Math.min(growth, Math.max(0, position - characters(0, end)));
    }
    return position;
  }

  /** The statement with its edits. An edit inside another is dropped. */
  edited(): PgSql {
    return applyEdits(this.sql, this.#outerEdits());
  }

  /** The cursor's place as an error's `position`. */
  position(): number {
    return [...this.sql.slice(0, this.tokens[this.index]?.start)].length + 1;
  }

  override syntaxError(): SqlError {
    const { code, message } = super.syntaxError();
    return new SqlError(code, message, { position: this.position() });
  }
}

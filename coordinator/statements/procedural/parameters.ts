import { pg, type PgSql } from "../../../proto/sql.ts";
import type { Parameter } from "../../base/wire/rows.ts";
import type { Bound } from "./statements.ts";
import { cellsOf, selectList, type Value } from "./values.ts";

/** Collects the parameters of a statement that is being rewritten. */
export class Parameters {
  readonly #types: number[];
  readonly #values: Parameter[];
  /** Equal values share a number, or an expression with a variable would not match its copy in GROUP BY. */
  readonly #numbers = new Map<string, number>();

  constructor(existing?: Bound) {
    this.#types = [...(existing?.types ?? [])];
    this.#values = [...(existing?.values ?? [])];
  }

  /** Gives an expression in parentheses, so that subscripts and fields may follow. */
  add(value: Value): PgSql {
    const { type, columns, text } = value;
    if (columns && text !== null) {
      return pg`(SELECT "damson record" FROM (SELECT ${selectList(columns, this.addCells(value))}) AS "damson record")`;
    }
    if (text === null) return pg`(NULL::${type.sql})`;
    const key = `${type.oid} ${text}`;
    if (!this.#numbers.has(key)) {
      this.#types.push(type.oid);
      this.#numbers.set(key, this.#values.push(text));
    }
    return pg`($${this.#numbers.get(key)!}::${type.sql})`;
  }

  addCells({ columns = [], text }: Value): PgSql[] {
    return cellsOf(text, columns).map((cell, at) => this.add({ type: columns[at].type, text: cell }));
  }

  bind(sql: PgSql): Bound {
    return { sql, types: [...this.#types], values: [...this.#values] };
  }
}

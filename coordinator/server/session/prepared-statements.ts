import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { ClientStatement } from "./client-statement.ts";

/** A session's statements by name, from Parse messages and from PREPARE alike. An empty query is undefined. */
export class PreparedStatements {
  readonly #statements = new Map<string, ClientStatement | undefined>();

  has(name: string): boolean {
    return this.#statements.has(name);
  }

  requireUnused(name: string): void {
    if (name === "" || !this.has(name)) return;
    throw new SqlError(SQLSTATE.duplicatePreparedStatement, `prepared statement "${name}" already exists`);
  }

  add(name: string, statement: ClientStatement | undefined): void {
    this.requireUnused(name);
    this.#statements.set(name, statement);
  }

  get(name: string): ClientStatement | undefined {
    if (this.#statements.has(name)) return this.#statements.get(name);
    const subject = name === "" ? "unnamed prepared statement" : `prepared statement "${name}"`;
    throw new SqlError(SQLSTATE.invalidSqlStatementName, `${subject} does not exist`);
  }

  remove(name: string): void {
    this.#statements.delete(name);
  }

  removeNamed(): void {
    for (const name of this.#statements.keys()) if (name !== "") this.remove(name);
  }
}

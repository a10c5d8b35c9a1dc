// The WITH clause of a subscription's statements.
import type { DefElem, Node } from "libpg-query";
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { nodesOf } from "../../base/syntax/tree.ts";

/** Damson takes the options that it acts on, and the host checks and stores the rest. */
export class SubscriptionOptions {
  readonly #values: Map<string, string>;

  constructor(options: readonly Node[] | undefined) {
    const given = nodesOf(options, "DefElem");
    this.#values = new Map(given.map((option) => [option.defname!, valueOf(option)]));
    if (this.#values.size < given.length) throw new SqlError(SQLSTATE.syntaxError, "conflicting or redundant options");
    for (const name of ["two_phase", "failover"]) {
      if (this.#read(name)) throw unsupported(`the subscription option ${name}`);
    }
  }

  take(name: string): boolean | undefined {
    const value = this.#read(name);
    this.#values.delete(name);
    return value;
  }

  /** What is left, after Damson's own settings for the host. */
  forHost(...own: readonly PgSql[]): PgSql {
    const rest = [...this.#values].map(([name, value]) => pg`${pg.identifier(name)} = ${pg.literal(value)}`);
    return pg`WITH (${[...own, ...rest]})`;
  }

  #read(name: string): boolean | undefined {
    const value = this.#values.get(name);
    if (value === undefined) return undefined;
    if (/^(true|on|false|off)$/i.test(value)) return /^(true|on)$/i.test(value);
    throw new SqlError(SQLSTATE.syntaxError, `${name} requires a Boolean value`);
  }
}

function valueOf({ arg }: DefElem): string {
  if (!arg) return "true";
  if ("Integer" in arg) return ["false", "true"][arg.Integer.ival ?? 0] ?? String(arg.Integer.ival);
  const words = "TypeName" in arg ? arg.TypeName.names : [arg];
  return nodesOf(words, "String")[0]?.sval ?? "";
}

import { LRUCache } from "lru-cache";
import { deparsed, pg, type PgSql } from "../../../proto/sql.ts";
import { FIRST_USER_OID } from "./lookup.ts";
import type { Host } from "../../context/host/host.ts";
import type { Field } from "../../base/wire/rows.ts";

type Reference = Pick<Field, "typeOid" | "typmod">;

const DESCRIBE = pg`SELECT format_type(type, typmod), oid, typtype = 'c'
  FROM unnest($1::oid[], $2::int[]) WITH ORDINALITY AS each (type, typmod, at)
  JOIN pg_type ON oid = pg_basetype(type) ORDER BY at`;
const ATTRIBUTES = pg`SELECT attname, atttypid, atttypmod FROM pg_type JOIN pg_attribute ON attrelid = typrelid
  WHERE pg_type.oid = $1::oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum`;

/** Built-in types are the same in every database. */
const builtIn = new LRUCache<string, Type>({ max: 1000 });

/** Names types for generated SQL. It lasts for one statement of the client's. */
export class Types {
  readonly #host: Host;
  readonly #known = new Map<string, Type>();

  constructor(host: Host) {
    this.#host = host;
  }

  async of(typeOid: number, typmod = -1): Promise<Type> {
    return (await this.all([{ typeOid, typmod }]))[0];
  }

  async all(references: readonly Reference[]): Promise<Type[]> {
    const keyOf = ({ typeOid, typmod }: Reference): string => `${typeOid}:${typmod}`;
    const missing = references.filter((reference) => {
      const type = this.#known.get(keyOf(reference)) ?? builtIn.get(keyOf(reference));
      if (type) this.#known.set(keyOf(reference), type);
      return !type;
    });
    if (missing.length > 0) {
      const rows = await this.#host.trusted(DESCRIBE, [
        missing.map(({ typeOid }) => typeOid),
        missing.map(({ typmod }) => typmod),
      ]);
      for (const [at, [sql, baseOid, isComposite]] of rows.entries()) {
        const type = {
          oid: missing[at].typeOid,
          baseOid: Number(baseOid),
          isComposite: isComposite === "t",
          sql: deparsed(sql!),
        };
        this.#known.set(keyOf(missing[at]), type);
        if (type.oid < FIRST_USER_OID) builtIn.set(keyOf(missing[at]), type);
      }
    }
    return references.map((reference) => this.#known.get(keyOf(reference)) as Type);
  }

  async columns(fields: readonly (Reference & Pick<Field, "name">)[]): Promise<Column[]> {
    return (await this.all(fields)).map((type, at) => ({ name: fields[at].name, type }));
  }

  /** Undefined unless the type is composite. */
  async attributes({ baseOid, isComposite }: Type): Promise<Column[] | undefined> {
    if (!isComposite) return undefined;
    const rows = await this.#host.trusted(ATTRIBUTES, [baseOid]);
    const fields = rows.map(([name, oid, typmod]) => ({
      name: name as string,
      typeOid: Number(oid),
      typmod: Number(typmod),
    }));
    return this.columns(fields);
  }

  /** The type itself if it is no array. */
  async element(type: Type): Promise<Type> {
    const [[oid]] = await this.#host.trusted(pg`SELECT typelem FROM pg_type WHERE oid = $1::oid`, [type.baseOid]);
    return oid === "0" ? type : this.of(Number(oid));
  }

  forget(): void {
    this.#known.clear();
  }
}

export type Type = Readonly<{
  oid: number;
  /** Differs from `oid` for a domain. */
  baseOid: number;
  isComposite: boolean;
  /** Holds under any `search_path`. */
  sql: PgSql;
}>;

export type Column = Readonly<{ name: string; type: Type }>;

import { LRUCache } from "lru-cache";
import type { PgSql } from "../../../proto/sql.ts";
import { FIRST_USER_OID } from "../../base/plan/type.ts";
import type { WithHost } from "../../context/host/host.ts";

export { FIRST_USER_OID };

export type Lookup<Entry> = (
  session: WithHost,
  oids: Iterable<number>,
  version?: string,
) => Promise<Map<number, Entry>>;

/**
 * Looks up catalog objects with `sql`, which takes an array of oids and returns an oid and a JSON object for each.
 * Built-in objects are kept. Users' objects are read again, unless a `version` of the catalog is given that they were
 * read at.
 */
export function catalogLookup<Entry>(sql: PgSql, isPermanent = (oid: number) => oid < FIRST_USER_OID): Lookup<Entry> {
  const permanent = new Map<number, Entry>();
  const recent = new LRUCache<string, Entry & {}>({ maxSize: 2 ** 22 });
  return async (session, oids, version) => {
    const found = new Map<number, Entry>();
    const missing = [];
    for (const oid of oids) {
      const known = permanent.get(oid) ?? (version && recent.get(`${oid} ${version}`));
      if (known) found.set(oid, known);
      else if (oid !== 0) missing.push(oid);
    }
    for (const [id, json] of missing.length > 0 ? await session.host.trusted(sql, [missing]) : []) {
      if (json === null) continue;
      const [oid, entry] = [Number(id), JSON.parse(json) as Entry & {}];
      found.set(oid, entry);
      if (isPermanent(oid)) permanent.set(oid, entry);
      else if (version) recent.set(`${oid} ${version}`, entry, { size: json.length });
    }
    return found;
  };
}

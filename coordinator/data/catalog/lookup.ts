import { FIRST_USER_OID } from "../../base/plan/type.ts";
import type { WithHost } from "../../context/host/host.ts";

export { FIRST_USER_OID };

export type Lookup<Entry> = (session: WithHost, oids: Iterable<number>) => Promise<Map<number, Entry>>;

/**
 * Looks up catalog objects with `sql`, which takes an array of oids and returns an oid and a JSON object for each.
 * Built-in objects are kept. Users' objects can change at any time, so they are read again for each statement.
 */
export function catalogLookup<Entry>(sql: string, isPermanent = (oid: number) => oid < FIRST_USER_OID): Lookup<Entry> {
  const permanent = new Map<number, Entry>();
  return async (session, oids) => {
    const found = new Map<number, Entry>();
    const missing = [];
    for (const oid of oids) {
      const known = permanent.get(oid);
      if (known) found.set(oid, known);
      else if (oid !== 0) missing.push(oid);
    }
    for (const [id, json] of missing.length > 0 ? await session.host.trusted(sql, [missing]) : []) {
      if (json === null) continue;
      const [oid, entry] = [Number(id), JSON.parse(json) as Entry];
      found.set(oid, entry);
      if (isPermanent(oid)) permanent.set(oid, entry);
    }
    return found;
  };
}

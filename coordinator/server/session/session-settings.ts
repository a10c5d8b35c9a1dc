import { LRUCache } from "lru-cache";
import { pg } from "../../../proto/sql.ts";
import type { Backend } from "../../../postgres/backend.ts";
import type { Host } from "../../context/host/host.ts";
import { hostName, SETTINGS } from "../../context/settings/definitions.ts";
import { canonicalValue } from "../../context/settings/values.ts";

/** The host sends these whenever they change. */
const REPORTED = ["TimeZone", "DateStyle", "IntervalStyle", "client_encoding", "standard_conforming_strings"];
const ASKED = ["extra_float_digits", "bytea_output"];
const OWN = Object.keys(SETTINGS);

const NAMES = pg.literal(`{${[...ASKED, ...OWN.map(hostName)].join(",")}}`);
const QUERY = pg`SELECT pg_catalog.to_json(ARRAY(SELECT pg_catalog.pg_current_setting(pg_catalog.unnest(${NAMES}::pg_catalog.text[]))))`;

/** Equal settings are one object, so that plans can be kept by it. */
const known = new LRUCache<string, Record<string, string>>({
  maxSize: 2 ** 20,
  sizeCalculation: (_, key) => key.length,
});

export async function readSettings(host: Host, backend: Backend): Promise<Record<string, string>> {
  const [[json]] = (await host.query(QUERY)).rows;
  const reported = REPORTED.map((name) => backend.reported.get(name)!);
  const key = JSON.stringify(reported) + json;
  const found = known.get(key);
  if (found) return found;
  const values = JSON.parse(json!) as string[];
  const settings = Object.fromEntries([
    ...REPORTED.map((name, index) => [name.toLowerCase(), reported[index]]),
    ...ASKED.map((name, index) => [name, values[index]]),
    ...OWN.map((name, index) => [name, canonicalValue(name, values[ASKED.length + index])]),
  ]);
  known.set(key, settings);
  return settings;
}

import { quoteHostLiteral } from "../../../proto/quote.ts";
import type { Backend } from "../../../postgres/backend.ts";
import type { Host } from "../../context/host/host.ts";
import { hostName, SETTINGS } from "../../context/settings/definitions.ts";
import { canonicalValue } from "../../context/settings/values.ts";

/** The host sends these whenever they change. */
const REPORTED = ["TimeZone", "DateStyle", "IntervalStyle", "client_encoding", "standard_conforming_strings"];
const ASKED = ["extra_float_digits", "bytea_output"];
const OWN = Object.keys(SETTINGS);

const NAMES = quoteHostLiteral(`{${[...ASKED, ...OWN.map(hostName)].join(",")}}`);
const QUERY = `SELECT pg_catalog.pg_current_setting(pg_catalog.unnest(${NAMES}::pg_catalog.text[]))`;

export async function readSettings(host: Host, backend: Backend): Promise<Record<string, string>> {
  const values = (await host.query(QUERY)).rows.map(([value]) => value as string);
  return Object.fromEntries([
    ...REPORTED.map((name) => [name.toLowerCase(), backend.reported.get(name)]),
    ...ASKED.map((name, index) => [name, values[index]]),
    ...OWN.map((name, index) => [name, canonicalValue(name, values[ASKED.length + index])]),
  ]);
}

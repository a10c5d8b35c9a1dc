import { hostName } from "./definitions.ts";
import { requireEffect } from "./refused.ts";
import { canonicalValue, ownSetting } from "./values.ts";

/** Settings of the coordinator itself, which are given at start and which no session can change. */
const DEFAULTS = {
  max_running_queries: 8,
  max_running_short_queries: 16,
  scrub_interval: 60,
  query_history_days: 7,
  query_history_megabytes: 256,
};

export type ServerSettings = Readonly<{
  coordinator: typeof DEFAULTS;
  /** Defaults for every session, under their names on the host. */
  host: Readonly<Record<string, string>>;
}>;

/** Checks and sorts the values of `--set`. The host checks its own when it starts. */
export function readServerSettings(given: Readonly<Record<string, string>> = {}): ServerSettings {
  const coordinator = { ...DEFAULTS };
  const host: Record<string, string> = {};
  for (const [name, value] of Object.entries(given)) {
    const own = ownSetting(name);
    requireEffect(name, value);
    if (Object.hasOwn(DEFAULTS, name)) {
      if (!/^[1-9]\d*$/.test(value)) throw new Error(`parameter "${name}" requires a positive integer, not "${value}"`);
      coordinator[name as keyof typeof DEFAULTS] = Number(value);
    } else if (own) host[hostName(own)] = canonicalValue(own, value);
    else if (/^[\w.]+$/.test(name)) host[name] = value;
    else throw new Error(`unrecognized configuration parameter "${name}"`);
  }
  return { coordinator, host };
}

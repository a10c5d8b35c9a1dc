import { duck, type DuckSql } from "../../../../proto/sql.ts";
import type { Settings } from "../form.ts";
import { choose, integer, literal, refuse, share } from "../sql.ts";

/** Seconds east of Greenwich, or SQL for a region's name. */
export type Zone = number | DuckSql;

const UTC_NAMES = /^(etc\/)?(utc|uct|gmt|zulu|universal|greenwich)$/i;
/** POSIX counts hours west. A name alone could be an abbreviation, which only PostgreSQL can resolve. */
const POSIX_OFFSET = /^(?:<[^>]*>|etc\/gmt|utc|gmt)([-+]?)(\d\d?)(?::(\d\d))?$/i;
const REGION = /^(Africa|America|Antarctica|Asia|Atlantic|Australia|Canada|Europe|Indian|Pacific|US)\/[\w/-]+$/;

/** Undefined for a zone that DuckDB might understand differently. */
export function parseZone(name: string): Zone | undefined {
  if (UTC_NAMES.test(name)) return 0;
  const [, sign, hours, minutes = "0"] = POSIX_OFFSET.exec(name) ?? [];
  if (hours) return (sign === "-" ? 1 : -1) * (Number(hours) * 3600 + Number(minutes) * 60) || 0;
  return REGION.test(name) && isKnownRegion(name) ? literal(name) : undefined;
}

/** For a name that varies by row. Any but a region's or UTC is declined. */
export function zoneNamed(name: DuckSql): Zone {
  return share([name], (x) => {
    const isRegion = duck`${x} = 'UTC' OR regexp_matches(${x}, ${literal(REGION.source)})`;
    return choose(duck`NOT (${isRegion})`, refuse("this time zone"), x);
  });
}

const knownRegions = new Set<string>();

function isKnownRegion(timeZone: string): boolean {
  if (knownRegions.has(timeZone)) return true;
  try {
    new Intl.DateTimeFormat("en", { timeZone });
  } catch {
    return false;
  }
  knownRegions.add(timeZone);
  return true;
}

export function sessionZone(settings: Settings): Zone | undefined {
  return parseZone(settings.timezone ?? "UTC");
}

/** What the zone's clocks show at an instant. */
export function toLocal(instant: DuckSql, zone: Zone): DuckSql {
  if (typeof zone !== "number") return duck`timezone(${zone}, timezone('UTC', ${instant}))`;
  return zone === 0 ? instant : duck`(${instant} + to_seconds(${integer(zone)}))`;
}

/** The instant at which the zone's clocks show a time. */
export function fromLocal(local: DuckSql, zone: Zone): DuckSql {
  if (typeof zone !== "number") return duck`timezone('UTC', timezone(${zone}, ${local}))`;
  return toLocal(local, -zone);
}

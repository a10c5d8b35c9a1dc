import { pg } from "../proto/sql.ts";

/**
 * A digest of what decides answers and is not in the data directory: the release, the collation libraries, the
 * extensions and the time zones. During a rollout a copy of the host may have other ones than the host.
 */
export const BUILD_SQL = pg`
  SELECT md5(concat_ws(' ', pg_current_setting('server_version_num'),
    (SELECT string_agg(DISTINCT pg_collation_actual_version(oid), ' ') FROM (
       SELECT min(oid) FROM pg_collation WHERE oid < 16384 AND collversion IS NOT NULL GROUP BY collprovider) first (oid)),
    (SELECT string_agg(name || default_version, ' ' ORDER BY name) FROM pg_available_extensions()),
    (SELECT sum(hashtext(name || extract(epoch FROM timezone(name, make_timestamptz(year, month, 15, 0, 0, 0, 'UTC')))))
     FROM pg_timezone_names(), unnest('{1960, 1990, 2010, 2020, 2025, 2035}'::int[]) year, unnest('{1, 7}'::int[]) month)))`;

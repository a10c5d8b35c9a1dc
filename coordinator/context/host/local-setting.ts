import { pg } from "../../../proto/sql.ts";
import type { WithHost } from "./host.ts";

/** Changes one of the host's settings for a part of a statement. After an error, the rollback restores it. */
export async function withSetting<T>(
  session: WithHost,
  name: string,
  value: string,
  work: () => Promise<T>,
): Promise<T> {
  const set = pg`SELECT pg_catalog.current_setting($1), pg_catalog.set_config($1, $2, true)`;
  const [[before]] = (await session.host.query(set, [name, value])).rows;
  const result = await work();
  await session.host.query(set, [name, before]);
  return result;
}

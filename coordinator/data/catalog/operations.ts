import { pg } from "../../../proto/sql.ts";
import type { WithHost } from "../../context/host/host.ts";

/** For `pg_stat_last_operation`, on each relation and its partitions. Triggers in the host note all other operations. */
export async function noteOperation(
  { host }: WithHost,
  relations: readonly number[],
  action: "ANALYZE" | "VACUUM" | "PRIVILEGE",
  subtype = "",
): Promise<void> {
  await host.trusted(
    pg`SELECT pg_damson.note_operation('pg_class'::regclass, member, $2::name, $3) FROM (
       SELECT unnest($1::oid[]) UNION SELECT relid FROM unnest($1::oid[]) root, pg_partition_tree(root)
       WHERE $2 <> 'PRIVILEGE') members (member)`,
    [relations, action, subtype],
  );
}

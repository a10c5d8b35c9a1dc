import { hostname } from "node:os";
import type { Request } from "../../../engine/foreign/wrapper.ts";
import type { NodeId } from "../../../proto/task.ts";
import type { WithServices, WithStatement } from "../../context/session.ts";

/** Linux starts no program with a variable of more than 128 KiB. */
const MAX_QUERY_CHARACTERS = 30_000;

/** Those of Greenplum's variables that only the coordinator knows, for each node. */
export function commandEnvironment(
  { services, current }: WithServices & WithStatement,
  nodes: readonly NodeId[],
): Request["environment"] {
  const segments = services.cluster.describe();
  const shared = {
    GP_MASTER_HOST: hostname(),
    GP_MASTER_PORT: String(services.port),
    GP_QUERY_STRING: current.text.slice(0, MAX_QUERY_CHARACTERS),
    GP_CID: Number(/\d+$/.exec(current.queryId)).toString(16),
    GP_SN: (current.commands++).toString(16),
    // A segment has no such file.
    GP_SEG_PG_CONF: "",
  };
  return nodes.map((node) => {
    const { port, dataDirectory } = segments.find(({ segment }) => segment === node) ?? services;
    return { variables: { ...shared, GP_SEG_PORT: String(port), GP_SEG_DATADIR: dataDirectory } };
  });
}

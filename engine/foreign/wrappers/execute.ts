// An external table whose rows are a shell command's output or input.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { readProgram, writeProgram, type Environment } from "../io/program.ts";
import type { Batch, PlannedSplit, Request, ScanRequest, WriteRequest } from "../wrapper.ts";

const PLACEMENT = /^(ALL_SEGMENTS|COORDINATOR_ONLY|MASTER_ONLY|PER_HOST|HOST:.+|(SEGMENT_ID|TOTAL_SEGS):\d+)$/s;

export function checkPlacement(placement: string, use: "read" | "write"): void {
  if (!PLACEMENT.test(placement)) throw new SqlError(SQLSTATE.syntaxError, `invalid execute_on "${placement}"`);
  if (use === "write" && placement !== "ALL_SEGMENTS") {
    throw new SqlError(SQLSTATE.syntaxError, "ON clause may not be used with a writable external table");
  }
}

/** Each split is a node's index. */
export function planCommand({ table, nodes }: ScanRequest): PlannedSplit<number>[] {
  const placement = table.options.execute_on ?? "ALL_SEGMENTS";
  const [kind, argument] = placement.split(/:(.*)/s);
  const chosen = [...nodes.keys()].filter((index) => {
    const { segment, host } = nodes[index];
    if (kind === "PER_HOST") return nodes.findIndex((node) => node.host === host) === index;
    if (kind === "HOST") return [host, host.split(".")[0], host === "127.0.0.1" && "localhost"].includes(argument);
    if (kind === "SEGMENT_ID") return segment === Number(argument);
    return kind !== "TOTAL_SEGS" || index < Number(argument);
  });
  if (chosen.length < (kind === "TOTAL_SEGS" ? Math.max(1, Number(argument)) : 1)) {
    const message = `the cluster's ${nodes.length} segments cannot run the command on ${placement}`;
    throw new SqlError(SQLSTATE.invalidTableDefinition, message);
  }
  return chosen.map((node) => ({ split: node, node }));
}

export function scanCommand(node: number, request: ScanRequest, signal: AbortSignal): Batch {
  const read = (): AsyncIterable<Buffer> =>
    readProgram(request.table.options.command!, signal, environment(request, node));
  return { file: "the command's output", read };
}

export function writeCommand(request: WriteRequest, signal: AbortSignal): Promise<void> {
  return writeProgram(request.table.options.command!, request.content(), signal, environment(request, request.node));
}

function environment({ table, id, sessionId, nodes, environment: given }: Request, node: number): Environment {
  const [date, time] = new Date().toISOString().replace(/[-:]/g, "").split(/[T.]/);
  return {
    ...given?.[node].variables,
    GP_SEGMENT_ID: String(nodes[node].segment),
    GP_SEGMENT_COUNT: String(nodes.length),
    GP_DATABASE: table.database,
    GP_USER: table.user.name,
    GP_SESSION_ID: String(sessionId),
    GP_XID: id,
    GP_DATE: date,
    GP_TIME: time,
  };
}

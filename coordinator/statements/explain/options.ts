import type { DefElem, Node } from "libpg-query";
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";

export type ExplainOptions = Readonly<{
  analyze: boolean;
  verbose: boolean;
  costs: boolean;
  timing: boolean;
  summary: boolean;
  format: "text" | "json";
}>;

/** They report on PostgreSQL's executor, so there is nothing to show for them. */
const IGNORED = ["buffers", "wal", "settings", "memory", "serialize"];
const FLAGS = ["analyze", "verbose", "costs", "timing", "summary", "generic_plan"];
const BOOLEANS: Readonly<Record<string, boolean>> = {
  true: true,
  on: true,
  1: true,
  false: false,
  off: false,
  0: false,
};

function valueOf({ arg }: DefElem): string {
  if (!arg) return "true";
  if ("Integer" in arg) return String(arg.Integer.ival ?? 0);
  if ("Boolean" in arg) return String(arg.Boolean.boolval ?? false);
  return "String" in arg ? (arg.String.sval ?? "").toLowerCase() : "";
}

export function readOptions(nodes: readonly Node[] = []): ExplainOptions {
  const flags = new Map<string, boolean>();
  let format = "text";
  for (const option of nodes.flatMap((node) => ("DefElem" in node ? [node.DefElem] : []))) {
    const [name, value] = [option.defname ?? "", valueOf(option)];
    if (name === "format") {
      format = value;
    } else if (FLAGS.includes(name)) {
      if (!Object.hasOwn(BOOLEANS, value)) throw new SqlError(SQLSTATE.syntaxError, `${name} requires a Boolean value`);
      flags.set(name, BOOLEANS[value]);
    } else if (!IGNORED.includes(name)) {
      throw new SqlError(SQLSTATE.syntaxError, `unrecognized EXPLAIN option "${name}"`);
    }
  }
  if (format === "xml" || format === "yaml") {
    throw unsupported(`EXPLAIN (FORMAT ${format.toUpperCase()}) of a distributed query`, { hint: "Use FORMAT JSON." });
  }
  if (format !== "text" && format !== "json") {
    throw new SqlError(SQLSTATE.invalidParameterValue, `unrecognized value for EXPLAIN option "format": "${format}"`);
  }
  if (flags.get("generic_plan")) {
    throw unsupported("EXPLAIN (GENERIC_PLAN) of a distributed query", {
      detail: "A distributed query is planned for the values of its parameters.",
    });
  }
  const analyze = flags.get("analyze") ?? false;
  if (flags.get("timing") && !analyze) {
    throw new SqlError(SQLSTATE.invalidParameterValue, "EXPLAIN option TIMING requires ANALYZE");
  }
  const [verbose, costs] = [flags.get("verbose") ?? false, flags.get("costs") ?? true];
  return {
    analyze,
    verbose,
    costs,
    timing: flags.get("timing") ?? analyze,
    summary: flags.get("summary") ?? analyze,
    format,
  };
}

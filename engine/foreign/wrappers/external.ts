import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import type { Access, ForeignDataWrapper, ForeignTable, PlannedSplit } from "../wrapper.ts";
import { checkPlacement, planCommand, scanCommand, writeCommand } from "./execute.ts";
import { fileProtocol } from "./locations/file.ts";
import { gpfdistProtocol } from "./locations/gpfdist.ts";
import { httpProtocol } from "./locations/http.ts";
import { badLocation, type Protocol } from "./locations/protocol.ts";
import { s3Protocol } from "./locations/s3.ts";
import { webHdfsProtocol } from "./locations/webhdfs.ts";
import { PXF_FORMATTERS, pxfPushdown, pxfProtocol } from "./pxf.ts";

const PROTOCOLS = new Map<string, Protocol>([
  ["file", fileProtocol],
  ["gpfdist", gpfdistProtocol],
  ["gpfdists", gpfdistProtocol],
  ["http", httpProtocol],
  ["https", httpProtocol],
  ["pxf", pxfProtocol],
  ["s3", s3Protocol],
  ["webhdfs", webHdfsProtocol],
  ["swebhdfs", webHdfsProtocol],
]);

/** A command's split has no location. */
type Split = Readonly<{ location?: string; part: unknown }>;

/** The wrapper behind CREATE EXTERNAL TABLE, under the name and with the options that it has in Greenplum. */
export const externalWrapper: ForeignDataWrapper<Split> = {
  name: "gp_exttable_fdw",
  options: [
    ...["location_uris", "location_prefix", "command", "execute_on", "formatter"],
    ...[...PROTOCOLS.values()].flatMap(({ options }) => options),
  ],

  validate(table, use) {
    const { command, execute_on: placement = "ALL_SEGMENTS" } = table.options;
    const locations = locationsOf(table);
    if ((command === undefined) === (locations.length === 0)) {
      throw new SqlError(SQLSTATE.syntaxError, "an external table needs either location_uris or a command");
    }
    checkPlacement(placement, use);
    const { format, formatter } = table.options;
    if (format?.toLowerCase() === "custom") checkFormatter(formatter, locations[0]);
    else if (formatter !== undefined) throw new SqlError(SQLSTATE.syntaxError, "a formatter needs FORMAT 'CUSTOM'");
    const runsOn = /^(COORDINATOR|MASTER)_ONLY$/.test(placement) ? "coordinator" : "all segments";
    if (command !== undefined) return { access: ["programs"], runsOn, writesFiles: true, label: "execute" };

    if (runsOn !== "coordinator" && placement !== "ALL_SEGMENTS")
      throw badLocation("only ON COORDINATOR may follow it");
    const protocol = protocolOf(locations[0]);
    if (locations.some((location) => protocolOf(location) !== protocol))
      throw badLocation("all must have one protocol");
    if (new Set(locations).size < locations.length) throw badLocation("it appears more than once");
    const label = schemeOf(locations[0]);
    if (use === "write" && !protocol.write) throw unsupported(`writing to ${label} locations`);
    const access = locations.flatMap((location): readonly Access[] => {
      checkPrefix(location, table);
      return protocol.validate(location, table, use);
    });
    const pushdown = protocol === pxfProtocol ? pxfPushdown(table) : undefined;
    return { access, runsOn, isParallel: protocol.isParallel, writesFiles: !formatter, label, pushdown };
  },

  async estimate(table, signal) {
    if (table.options.command !== undefined) return {};
    const listings = await Promise.all(
      locationsOf(table).map((location) => protocolOf(location).list?.(location, table, signal)),
    );
    if (listings.includes(undefined)) return { splits: listings.length };
    const files = listings.flatMap((listed) => listed!);
    return { splits: files.length, bytes: files.reduce((sum, { size }) => sum + size, 0) };
  },

  async plan(request, signal) {
    if (request.table.options.command !== undefined) {
      return planCommand(request).map(({ split, node }) => ({ split: { part: split }, node }));
    }
    const planned = locationsOf(request.table).map(async (location): Promise<PlannedSplit<Split>[]> => {
      const splits = await protocolOf(location).plan(location, request, signal);
      return splits.map(({ split, ...placement }) => ({ ...placement, split: { location, part: split } }));
    });
    return (await Promise.all(planned)).flat();
  },

  async *scan({ location, part }, request, signal) {
    if (location === undefined) yield scanCommand(part as number, request, signal);
    else yield* protocolOf(location).scan(location, part, request, signal);
  },

  write(request, signal) {
    if (request.table.options.command !== undefined) return writeCommand(request, signal);
    const locations = locationsOf(request.table);
    const location = locations[request.node % locations.length];
    return protocolOf(location).write!(location, request, signal);
  },

  importSchema: async (name) => [{ name, options: {} }],
};

export function checkFormatter(formatter = "", location = ""): void {
  if (PXF_FORMATTERS.includes(formatter) && schemeOf(location) === "pxf") return;
  throw unsupported(`FORMAT 'CUSTOM' with the formatter "${formatter}"`, {
    hint: "Use FORMAT 'TEXT', 'CSV', 'PARQUET' or 'JSONL', convert the data with EXECUTE, or write a foreign-data wrapper.",
  });
}

/** The value of `location_uris`. */
export function joinLocations(locations: readonly string[]): string {
  return locations.map((location) => location.replace(/[\\|]/g, "\\$&")).join("|");
}

export function locationsOf({ options }: ForeignTable): string[] {
  return (options.location_uris?.match(/(?:[^\\|]|\\.)+/gs) ?? []).map((location) =>
    location.replace(/\\([\\|])/g, "$1"),
  );
}

function schemeOf(location: string): string {
  return /^(\w+):\/\//.exec(location)?.[1].toLowerCase() ?? "";
}

export function protocolOf(location: string): Protocol {
  const scheme = schemeOf(location);
  const protocol = PROTOCOLS.get(scheme);
  if (protocol) return protocol;
  const known = `The protocols are: ${[...PROTOCOLS.keys()].join(", ")}.`;
  if (!scheme) throw badLocation("it names no protocol", `${known} A file is file://localhost/path.`);
  const hint = scheme.endsWith("hdfs") ? "Use webhdfs://namenode:9870/path, or pxf://." : known;
  throw unsupported(`the protocol "${scheme}"`, { hint });
}

export function checkPrefix(location: string, { serverOptions }: ForeignTable): void {
  const prefix = serverOptions.location_prefix;
  if (prefix === undefined) return;
  // Without its slash, a prefix that names a host would also match a longer host.
  const whole = /^\w+:\/\/[^/]*$/.test(prefix) ? `${prefix}/` : prefix;
  if (location.startsWith(whole) && !/[\\\t\r\n]|\/(\.|%2e){2}/i.test(location)) return;
  throw new SqlError(SQLSTATE.insufficientPrivilege, `this server's locations must start with "${whole}"`);
}

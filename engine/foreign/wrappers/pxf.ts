// A client of a PXF server, for pxf:// locations and for the wrappers of Greenplum's pxf_fdw.
import type { IncomingMessage } from "node:http";
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import { bodyOf, send, shortBody, statusError } from "../io/http.ts";
import type {
  Batch,
  ForeignDataWrapper,
  ForeignTable,
  PlannedSplit,
  ScanRequest,
  Traits,
  WriteRequest,
} from "../wrapper.ts";
import { badLocation, toHttpUrl, type Protocol } from "./locations/protocol.ts";
import { delimitedToCsv, parseDelimitedOptions } from "./pxf-delimited.ts";
import { LIST_TYPES, pxfHeaders, type PxfTarget, type VirtualSegment } from "./pxf-request.ts";
import { readWritables, writeWritables } from "./pxf-writable.ts";

const SERVICE_OPTIONS = ["pxf_host", "pxf_port", "pxf_protocol", "disable_ppd"];
const CONNECTORS = ["jdbc", "hdfs", "hive", "hbase", "s3", "gs", "abfss", "wasbs", "file"];
const FDW_OPTIONS = ["resource", "format", "config"];

const DELIMITED = "pxfdelimited_import";
export const PXF_FORMATTERS = ["pxfwritable_import", "pxfwritable_export", DELIMITED];

const ORDERED_TYPES = ["int2", "int4", "int8", "numeric", "date", "timestamp"];
/** The other system's collation is unknown, so text is only tested for equality. */
const EQUATED_TYPES = ["text", "varchar"];

export const pxfProtocol: Protocol<VirtualSegment> = {
  options: SERVICE_OPTIONS,
  isParallel: false,
  validate(location, table, use) {
    const { options, encoding, isBinary } = targetOfLocation(location, table);
    const { formatter } = table.options;
    refuseWrittenHeader(table, use);
    if (formatter !== undefined && formatter.endsWith("export") !== (use === "write"))
      throw new SqlError(SQLSTATE.syntaxError, `the formatter ${formatter} cannot ${use}`);
    if (isBinary && encoding !== "UTF8") throw unsupported(`${formatter} with an ENCODING other than UTF8`);
    if (formatter === DELIMITED) {
      if (!/:(text|csv)/.test(options.profile ?? "")) throw unsupported(`${formatter} with no *:text or *:csv profile`);
      parseDelimitedOptions(table.options, encoding);
    }
    return ["network"];
  },
  plan: async (_location, request) => virtualSegments(request),
  scan: (location, split, request, signal) => read(targetOfLocation(location, request.table), split, request, signal),
  write: (location, request, signal) => write(targetOfLocation(location, request.table), request, signal),
};

export const pxfWrappers: readonly ForeignDataWrapper<VirtualSegment>[] = CONNECTORS.map((connector) => ({
  name: `${connector}_pxf_fdw`,
  options: [...SERVICE_OPTIONS, ...FDW_OPTIONS],
  takesAnyOption: true,
  validate(table, use) {
    refuseWrittenHeader(table, use);
    targetOfTable(connector, table);
    return {
      access: ["network"],
      runsOn: "all segments",
      writesFiles: true,
      label: "pxf",
      pushdown: pxfPushdown(table),
    };
  },
  plan: async (request) => virtualSegments(request),
  scan: (split, request, signal) => read(targetOfTable(connector, request.table), split, request, signal),
  write: (request, signal) => write(targetOfTable(connector, request.table), request, signal),
}));

function refuseWrittenHeader({ format }: ForeignTable, use: string): void {
  if (use === "write" && format.kind === "delimited" && format.dialect.header !== "none") {
    throw unsupported("writing a header through PXF");
  }
}

export function pxfPushdown({ options, columns }: ForeignTable): Traits["pushdown"] {
  if (/^(true|on|t|1)$/i.test(options.disable_ppd ?? "")) return undefined;
  return {
    columns: true,
    filter({ column, op, values, typeOid }) {
      if (op === "isNull" || op === "isNotNull") return "inexact";
      if (op === "in" && !LIST_TYPES[typeOid]) return undefined;
      const { type } = columns[column];
      // PXF's parser counts a constant's length in characters, and knows neither infinity nor eras.
      const isPlain = values.every((value) => (EQUATED_TYPES.includes(type) ? /^[ -~]+$/ : /^[-\d .:]+$/).test(value));
      const isComparable =
        ORDERED_TYPES.includes(type) || (EQUATED_TYPES.includes(type) && (op === "=" || op === "in"));
      return isPlain && isComparable ? "inexact" : undefined;
    },
  };
}

/** Worker w of segment s announces itself as segment s + w * N of N * W, and the server deals out the fragments. */
function virtualSegments({ nodes, workers }: ScanRequest): PlannedSplit<VirtualSegment>[] {
  const of = nodes.length * workers;
  return Array.from({ length: of }, (_, index) => ({ split: { index, of }, node: index % nodes.length }));
}

async function* read(
  target: PxfTarget,
  segment: VirtualSegment,
  request: ScanRequest,
  signal: AbortSignal,
): AsyncGenerator<Batch> {
  const url = new URL("/pxf/read", target.url);
  const response = await checked(await send(url, { headers: pxfHeaders(target, request, segment), signal }), url);
  const { columns, options, format: own } = request.table;
  const body = bodyOf(response, url, signal);
  if (target.isBinary) {
    for await (const rows of readWritables(body, columns)) yield { rows };
    return;
  }
  const delimited = options.formatter === DELIMITED && parseDelimitedOptions(options, target.encoding);
  // Only the server knows where each file starts, so it is the one to skip headers.
  const format = own.kind === "delimited" ? { ...own, dialect: { ...own.dialect, header: "none" as const } } : own;
  yield { file: `pxf://${target.resource}`, format, read: () => (delimited ? delimitedToCsv(body, delimited) : body) };
}

async function write(target: PxfTarget, request: WriteRequest, signal: AbortSignal): Promise<void> {
  if (request.rowCount === 0) return;
  const url = new URL("/pxf/write", target.url);
  const segment = { index: request.node, of: request.nodes.length };
  const headers = { ...pxfHeaders(target, request, segment), "Content-Type": "application/octet-stream" };
  const body = target.isBinary ? writeWritables(request.rows(), request.table.columns) : request.content();
  (await checked(await send(url, { method: "POST", headers, body, signal }), url)).resume();
}

async function checked(response: IncomingMessage, url: URL): Promise<IncomingMessage> {
  if (response.statusCode === 200) return response;
  const body = await shortBody(response, 2 ** 20);
  const isJson = response.headers["content-type"]?.includes("json") && body.endsWith("}");
  const { message, hint } = (isJson ? JSON.parse(body) : {}) as { message?: string; hint?: string };
  throw statusError(response, url, message, hint);
}

/** `pxf://path?PROFILE=p&SERVER=s&OPTION=v` */
function targetOfLocation(location: string, table: ForeignTable): PxfTarget {
  const [, resource, query] = /^pxf:\/\/([^?]*)\?(.*)$/is.exec(location) ?? [];
  const pairs = (query ?? "").split("&").map((pair) => pair.split(/=(.*)/s, 2));
  const options = Object.fromEntries(pairs.map(([name, value]) => [name.toLowerCase(), value])) as Record<
    string,
    string
  >;
  if (!(options.profile ?? options.accessor) || pairs.some(([, value]) => !value)) {
    throw badLocation("PXF's is pxf://path?PROFILE=name[&OPTION=value...]");
  }
  return target(table, resource, options);
}

function targetOfTable(connector: string, table: ForeignTable): PxfTarget {
  const { resource, format, config } = table.options;
  if (resource === undefined)
    throw new SqlError(SQLSTATE.fdwError, "the resource option must be defined at the foreign table level");
  const profile = format === undefined ? connector : `${connector}:${format}`;
  // A table must not point the server's credentials at another database.
  const pinned = Object.entries(table.serverOptions).filter(([name]) => name in table.otherOptions);
  const passed = { ...table.otherOptions, ...Object.fromEntries(pinned), ...table.userOptions } as Record<
    string,
    string
  >;
  if (
    Object.keys(table.userOptions).length > 0 &&
    Object.keys(table.otherOptions).some((name) => /url|endpoint/i.test(name) && !(name in table.serverOptions))
  ) {
    throw new SqlError(
      SQLSTATE.insufficientPrivilege,
      "with a user mapping, a URL or endpoint must be an option of the server",
    );
  }
  return target(table, resource, { ...passed, profile, server: table.serverName, ...(config && { config }) });
}

function target(table: ForeignTable, resource: string, options: Readonly<Record<string, string>>): PxfTarget {
  const { format } = table;
  if (format.kind !== "delimited")
    throw unsupported("this format with PXF", { hint: "The profile says what PXF reads." });
  const { delimiter, quote, escape, null: nullText, header, csv, newline, encoding } = format.dialect;
  if (header === "match") throw unsupported("HEADER MATCH with PXF");
  const badName = Object.keys(options).find((name) => !/^[\w.-]+$/.test(name));
  if (badName !== undefined) throw new SqlError(SQLSTATE.fdwInvalidOptionName, `invalid PXF option "${badName}"`);
  // Only the built-in server, which has no owner to choose, lets a table say where the service is.
  const service =
    table.wrapper === "gp_exttable_fdw" ? { ...table.options, ...table.serverOptions } : table.serverOptions;
  const { pxf_host: host = process.env.PXF_HOST ?? "localhost", pxf_port: port = process.env.PXF_PORT ?? "5888" } =
    service;
  const url = toHttpUrl(`pxf://${host}:${port}`, service.pxf_protocol === "https");
  // The server spells bytea by the format's name.
  const text = {
    ...{ format: csv ? "csv" : "text", delimiter: delimiter ?? "OFF", escape: escape ?? "OFF", null: nullText },
    ...(csv && { quote }),
    ...(newline && { newline }),
    ...(header === "skip" && { skip_header_count: "1" }),
  };
  const { formatter } = table.options;
  const isBinary = formatter?.startsWith("pxfwritable") ?? false;
  return { url, resource, encoding, isBinary, options: { ...(!formatter && text), ...options } };
}

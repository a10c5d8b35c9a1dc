// The headers of a request to a PXF server, which carry all of its parameters.
import type { OutgoingHttpHeaders } from "node:http";
import type { Filter, ForeignColumn, Request, ScanRequest } from "../wrapper.ts";

const API_VERSION = 16;
const TYPMOD_OFFSET = 4;

const OPERATORS: Readonly<Record<Filter["op"], number>> = {
  ...{ "<": 1, ">": 2, "<=": 3, ">=": 4, "=": 5, "<>": 6 },
  ...{ isNull: 8, isNotNull: 9, in: 10 },
};
/** The types whose lists PXF reads, and their array types. */
export const LIST_TYPES: Readonly<Record<number, number>> = { 20: 1016, 21: 1005, 23: 1007, 25: 1009 };

export type PxfTarget = Readonly<{
  url: URL;
  resource: string;
  encoding: string;
  isBinary: boolean;
  options: Readonly<Record<string, string>>;
}>;

/** The number that a reader or writer announces as its segment's, and how many there are. */
export type VirtualSegment = Readonly<{ index: number; of: number }>;

export function pxfHeaders(
  { url, resource, encoding, isBinary, options }: PxfTarget,
  request: Request & Partial<ScanRequest>,
  segment: VirtualSegment,
): OutgoingHttpHeaders {
  const { table, filters = [], columns } = request;
  const isProjected = columns !== undefined && columns.length < table.columns.length;
  // With no column at all, PXF would have no rows to count.
  const projection = columns?.length ? columns : [0];
  const values: Record<string, string | number | readonly number[]> = {
    "PXF-API-VERSION": API_VERSION,
    USER: table.user.name,
    XID: request.id,
    "SESSION-ID": request.sessionId,
    "COMMAND-COUNT": 0,
    "SEGMENT-ID": segment.index,
    "SEGMENT-COUNT": segment.of,
    "URL-HOST": url.hostname,
    "URL-PORT": url.port || (url.protocol === "https:" ? 443 : 80),
    "DATA-DIR": resource,
    "SCHEMA-NAME": table.schema,
    "TABLE-NAME": table.name,
    "DATA-ENCODING": encoding,
    "DATABASE-ENCODING": "UTF8",
    ALIGNMENT: 8,
    FORMAT: isBinary ? "GPDBWritable" : "TEXT",
    ATTRS: table.columns.length,
    ...Object.fromEntries(table.columns.flatMap(columnHeaders)),
    ...(isProjected && { "ATTRS-PROJ": projection.length, "ATTRS-PROJ-IDX": projection }),
    "HAS-FILTER": Number(filters.length > 0),
    ...(filters.length > 0 && {
      FILTER: filters.map((filter, index) => serialize(filter) + (index > 0 ? "l0" : "")).join(""),
    }),
    ...Object.fromEntries(Object.entries(options).map(([name, value]) => [`OPTIONS-${name.toUpperCase()}`, value])),
  };
  const encoded = Object.entries(values).map(([name, value]) => [
    `X-GP-${name}`,
    typeof value === "object" ? value.map(String) : encodeURIComponent(value),
  ]);
  return { "X-GP-ENCODED-HEADER-VALUES": "true", ...Object.fromEntries(encoded) };
}

function columnHeaders(column: ForeignColumn, index: number): [string, string | number][] {
  const modifiers = modifiersOf(column);
  return [
    [`ATTR-NAME${index}`, column.sourceName],
    [`ATTR-TYPECODE${index}`, column.typeOid],
    [`ATTR-TYPENAME${index}`, column.type],
    ...(modifiers.length > 0 ? [[`ATTR-TYPEMOD${index}-COUNT`, modifiers.length] as [string, number]] : []),
    ...modifiers.map((modifier, position): [string, number] => [`ATTR-TYPEMOD${index}-${position}`, modifier]),
  ];
}

function modifiersOf({ type, typmod }: ForeignColumn): number[] {
  if (typmod < 0 || type === "interval") return [];
  const declared = typmod - TYPMOD_OFFSET;
  if (/^_?numeric$/.test(type)) return [declared >> 16, declared & 0xffff];
  return [/^_?(varchar|bpchar)$/.test(type) ? declared : typmod];
}

/** In postfix: the column, its constants, the operator. */
function serialize({ column, op, values, typeOid }: Filter): string {
  const constants = values.map((value) => `s${Buffer.byteLength(value)}d${value}`).join("");
  const operand = op === "in" ? `m${LIST_TYPES[typeOid]}${constants}` : constants && `c${typeOid}${constants}`;
  return `a${column}${operand}o${OPERATORS[op]}`;
}

import { findWrapper, wrapperError } from "../../../engine/foreign/registry.ts";
import type {
  ForeignColumn,
  ForeignDataWrapper,
  ForeignTable,
  Request,
  Traits,
} from "../../../engine/foreign/wrapper.ts";
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import type { NodeId } from "../../../proto/task.ts";
import { describeTypes } from "../catalog/types.ts";
import type { ForeignRows } from "../../base/plan/relation.ts";
import type { WithServices, WithStatement } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import { checkOwnerAccess } from "./access.ts";
import { readServer, type ServerEntry, type TableEntry } from "./catalog.ts";
import { commandEnvironment } from "./command-environment.ts";
import { fileEncoding } from "../../base/syntax/encodings.ts";
import type { Direction, WrittenDialect } from "./format-options.ts";
import type { InputField } from "./scan.ts";
import { checkOptionNames, COLUMN_OPTIONS, COMMON_OPTIONS, parseCommonOptions, parseFormat } from "./table-options.ts";
import type { CommonOptions } from "./table-options.ts";

/** A table whose options are valid and whose owner may use them. It holds credentials, so keep it out of plans. */
export type OpenTable = Readonly<{
  entry: TableEntry;
  table: ForeignTable;
  fields: readonly InputField[];
  wrapper: ForeignDataWrapper;
  traits: Traits;
  common: CommonOptions;
  dialect?: WrittenDialect;
  runsOn: ForeignRows["runsOn"];
  /** As errors name it. */
  subject: string;
}>;

const RUNS_ON = { coordinator: "coordinator", any: "oneSegment", "all segments": "allSegments" } as const;

/** Without `use`, for whichever the table was declared. */
export async function openTable(
  session: WithHost & WithServices,
  entry: TableEntry,
  use?: Direction,
): Promise<OpenTable> {
  const server = (await readServer(session, entry.serverOid))!;
  const open = await defineTable(entry, server, use, {
    database: session.database,
    columnTypes: () => describeTypes(session, entry.columns),
  });
  await checkOwnerAccess(session, entry, server.name, open.traits.access ?? []);
  return open;
}

/** What a table's definition needs of a database. */
type Lookups = Readonly<{
  database: string;
  columnTypes(): Promise<readonly InputField["type"][]>;
}>;

/** Checks all of a definition but its owner's rights. */
export async function defineTable(
  entry: TableEntry,
  server: ServerEntry,
  use: Direction | undefined,
  lookups: Lookups,
): Promise<OpenTable> {
  const serverOptions = { ...server.wrapperOptions, ...server.options };
  const options = { ...serverOptions, ...entry.options };
  const wrapper = (await findWrapper(entry.wrapper, options))!;
  const known = [...new Set([...COMMON_OPTIONS, ...wrapper.options])];
  if (!wrapper.takesAnyOption) checkOptionNames(options, known);
  for (const column of entry.columns) checkOptionNames(column.options, COLUMN_OPTIONS);
  const common = parseCommonOptions(options, serverOptions);
  const direction = use ?? (common.isWritable ? "write" : "read");
  checkDirection(entry, common, direction, wrapper);
  if (direction === "write" && common.compression === "zstd" && options.format?.toLowerCase() !== "parquet") {
    throw unsupported("writing text compressed with zstd", { hint: "Use gzip, or the format parquet." });
  }

  const encoding = fileEncoding(options.encoding ?? "UTF8");
  const formatOptions = wrapper.options.includes("format")
    ? { ...options, format: wireFormat(options.format) }
    : options;
  const format = wrapper.format
    ? { ...wrapper.format, dialect: undefined }
    : parseFormat(formatOptions, entry.columns, direction, encoding);
  const types = await lookups.columnTypes();
  const table: ForeignTable = {
    schema: entry.schema,
    name: entry.name,
    columns: entry.columns.map(({ name, options }, index) => foreignColumn(name, types[index], options.column_name)),
    wrapper: wrapper.name,
    serverName: server.name,
    options,
    serverOptions,
    otherOptions: Object.fromEntries(Object.entries(options).filter(([name]) => !known.includes(name))),
    userOptions: server.userOptions,
    format,
    isServerOwnedBySuperuser: server.isOwnedBySuperuser,
    user: server.user,
    database: lookups.database,
  };
  const subject = `${server.name === "gp_exttable_server" ? "External" : "Foreign"} table ${entry.name}`;
  let traits: Traits;
  try {
    traits = wrapper.validate(table, direction) ?? {};
  } catch (error) {
    throw wrapperError(error, subject);
  }
  const fields = entry.columns.map(({ attnum, name }, index) => ({ attnum, name, type: types[index] }));
  const runsOn = RUNS_ON[common.runsOn ?? traits.runsOn ?? "coordinator"];
  return { entry, table, fields, wrapper, traits, common, dialect: format.dialect, runsOn, subject };
}

export function foreignColumn(
  name: string,
  { sqlName, oid, typmod }: InputField["type"],
  sourceName = name,
): ForeignColumn {
  return { name, sourceName, type: sqlName.replace(/^pg_catalog\./, ""), typeOid: oid, typmod };
}

export function requestFor(
  session: WithServices & WithStatement,
  { table }: OpenTable,
  nodes: readonly NodeId[],
): Request {
  const segments = session.services.cluster.describe();
  const hostOf = (node: NodeId): string => segments.find(({ segment }) => segment === node)?.host ?? "localhost";
  const described = nodes.map((segment) => ({ segment, host: hostOf(segment) }));
  const environment = table.options.command === undefined ? undefined : commandEnvironment(session, nodes);
  return { table, id: crypto.randomUUID(), sessionId: session.id, nodes: described, environment };
}

/** Where `format` says what a server reads on our behalf, as for PXF, the rows arrive as CSV unless it is text. */
function wireFormat(format: string | undefined): string {
  return format?.toLowerCase() === "text" ? "text" : "csv";
}

function checkDirection(
  { name }: TableEntry,
  { isWritable, rejects }: CommonOptions,
  direction: Direction,
  wrapper: ForeignDataWrapper,
): void {
  if (direction === "read" && isWritable) {
    const hint = "Create the table as READABLE instead.";
    throw new SqlError(SQLSTATE.wrongObjectType, `cannot read from WRITABLE external table "${name}"`, { hint });
  }
  if (direction === "write" && isWritable === false) {
    const hint = "Create the table as WRITABLE instead.";
    throw new SqlError(SQLSTATE.wrongObjectType, `cannot insert into READABLE external table "${name}"`, { hint });
  }
  if (direction === "write" && !wrapper.write) {
    throw new SqlError(SQLSTATE.featureNotSupported, `cannot insert into foreign table "${name}"`);
  }
  if (isWritable && rejects) {
    throw new SqlError(
      SQLSTATE.syntaxError,
      "single row error handling may not be used with a writable external table",
    );
  }
}

// Reads a table of another PostgreSQL on all segments at once, each a range of one column, under one snapshot.
import type { Client } from "pg";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { deparsed, pg, type PgSql } from "../../../proto/sql.ts";
import { onAbort } from "../../../runtime/abort.ts";
import { TEXT } from "../text/dialect.ts";
import type { Filter, ForeignDataWrapper, ForeignTable, ImportedTable, ScanRequest } from "../wrapper.ts";

/** The remote column's type may differ from the one declared here, but these compare alike in all their widths. */
const COMPARED_TYPES = ["bool", "int2", "int4", "int8", "date", "uuid"];
const CONSTANT_TYPES: Readonly<Record<number, string>> = {
  16: "bool",
  20: "int8",
  21: "int2",
  23: "int4",
  25: "text",
  1043: "text",
  1082: "date",
  1114: "timestamp",
  1184: "timestamptz",
  1700: "numeric",
  2950: "uuid",
};

const SPLITTABLE_TYPE = /^(smallint|integer|bigint|numeric|real|double precision|date|time.*|interval)$/;

type Split = Readonly<{ snapshot?: string; range: PgSql }>;

export const postgresWrapper: ForeignDataWrapper<Split> = {
  name: "postgres_mpp_fdw",
  options: ["host", "port", "dbname", "sslmode", "schema_name", "table_name", "partition_column"],

  validate({ options, serverOptions, columns }) {
    if (!serverOptions.host) throw new SqlError(SQLSTATE.fdwError, "the server needs a host option");
    if (!["disable", "require", "verify-full"].includes(serverOptions.sslmode ?? "disable")) {
      throw new SqlError(SQLSTATE.invalidParameterValue, "sslmode must be disable, require or verify-full");
    }
    const filter = ({ column, op, typeOid }: Filter): "exact" | undefined => {
      const { type, typmod } = columns[column];
      if (op === "isNull" || op === "isNotNull") return "exact";
      // A declared length or precision could change a value on its way in.
      const isAlike = COMPARED_TYPES.includes(type) || (typmod < 0 && Object.values(CONSTANT_TYPES).includes(type));
      return isAlike && CONSTANT_TYPES[typeOid] ? "exact" : undefined;
    };
    const runsOn = options.partition_column === undefined ? "any" : "all segments";
    return { access: ["network"], runsOn, pushdown: { columns: true, limit: true, filter } };
  },

  async plan({ table, nodes, workers }, signal) {
    const column = table.options.partition_column;
    if (column === undefined) return [{ split: { range: pg`true` } }];
    // This connection stays open until the scan has ended, since the snapshot goes with it.
    const client = await connect(table, signal);
    const [[snapshot]] = await query(client, pg`SELECT pg_catalog.pg_export_snapshot()`);
    const name = pg.identifier(column);
    const bounds = await findBounds(client, table, name, nodes.length * workers);
    const ranges = [...bounds, undefined].map((upper, index) => {
      const tests = [
        ...(index > 0 ? [pg`${name} >= ${bounds[index - 1]}`] : []),
        ...(upper ? [pg`${name} < ${upper}`] : []),
      ];
      return pg`${pg.join(tests, " AND ", pg`true`)}${index === 0 ? pg` OR ${name} IS NULL` : ""}`;
    });
    return ranges.map((range, index) => ({ split: { snapshot, range }, node: index % nodes.length }));
  },

  async *scan({ snapshot, range }, request, signal) {
    const client = await connect(request.table, signal);
    if (snapshot) await query(client, pg`SET TRANSACTION SNAPSHOT ${pg.literal(snapshot)}`);
    const { to } = (await import("pg-copy-streams")).default;
    async function* read(): AsyncGenerator<Buffer> {
      try {
        yield* client.query(to(pg`COPY (${selectSql(request, range)}) TO STDOUT`));
      } catch (error) {
        throw remoteError(error);
      }
      await client.end();
    }
    yield { file: remoteName(request.table), format: { kind: "delimited", dialect: TEXT }, read };
  },

  async importSchema(schema, template, signal) {
    const rows = await query(
      await connect(template, signal),
      pg`SELECT relname, attname, CASE WHEN typnamespace = 'pg_catalog'::regnamespace THEN format_type(atttypid, atttypmod) ELSE 'text' END
       FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_attribute ON attrelid = c.oid JOIN pg_type t ON t.oid = atttypid
       WHERE nspname = ${pg.literal(schema)} AND relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition
         AND attnum > 0 AND NOT attisdropped ORDER BY relname, attnum`,
    );
    const tables = new Map<string, ImportedTable & { columns: { name: string; type: string }[] }>();
    for (const [table, name, type] of rows) {
      if (!tables.has(table))
        tables.set(table, { name: table, columns: [], options: { schema_name: schema, table_name: table } });
      tables.get(table)!.columns.push({ name, type });
    }
    return [...tables.values()];
  },
};

function remoteName({ options, schema, name }: ForeignTable): PgSql {
  return pg`${pg.identifier(options.schema_name ?? schema)}.${pg.identifier(options.table_name ?? name)}`;
}

/** Literals that cut the column's values, which may be numbers, dates or times, into equally wide ranges. */
async function findBounds(client: Client, table: ForeignTable, column: PgSql, parts: number): Promise<PgSql[]> {
  const extremes = pg`SELECT min(${column}) AS low, max(${column}) AS high FROM ${remoteName(table)}`;
  const [[type]] = await query(
    client,
    pg`SELECT pg_catalog.pg_typeof(low)::text FROM (${extremes} WHERE false) AS none`,
  );
  if (!SPLITTABLE_TYPE.test(type)) {
    const message = `partition_column ${column} is of type ${type}, and not a number, a date or a time`;
    throw new SqlError(SQLSTATE.datatypeMismatch, message);
  }
  const whole = pg`(low + (high::numeric - low) * part / ${parts})::${deparsed(type)}`;
  const bound = /int|numeric/.test(type) && type !== "interval" ? whole : pg`low + (high - low) / ${parts} * part`;
  const rows = await query(
    client,
    pg`SELECT bound::text FROM (SELECT DISTINCT ${bound} AS bound FROM (${extremes}) AS extremes,
       pg_catalog.generate_series(1, ${parts - 1}) AS part WHERE low < high) AS bounds ORDER BY bounds.bound`,
  );
  return rows.map(([text]) => pg.literal(text));
}

function selectSql({ table, columns, filters, limit }: ScanRequest, range: PgSql): PgSql {
  const names = table.columns.map(({ sourceName }) => pg.identifier(sourceName));
  const tests = filters.map(({ column, op, values, typeOid }) => {
    if (op === "isNull" || op === "isNotNull")
      return pg`pg_catalog.num_nulls(${names[column]}) = ${Number(op === "isNull")}`;
    const type = CONSTANT_TYPES[typeOid];
    const constants = values.map((value) => pg`${pg.literal(value)}::pg_catalog.${pg.identifier(type)}`);
    const operand = type === "text" ? pg`${names[column]}::pg_catalog.text COLLATE "C"` : names[column];
    return pg`${operand} ${op} (${constants})`;
  });
  const values = names.map((name, index) => (columns.includes(index) ? name : pg`NULL`));
  const where = pg.join(
    [range, ...tests].map((test) => pg`(${test})`),
    " AND ",
  );
  return pg`SELECT ${values} FROM ${remoteName(table)} WHERE ${where} LIMIT ${limit ?? "ALL"}`;
}

async function connect({ serverOptions, userOptions, user }: ForeignTable, signal: AbortSignal): Promise<Client> {
  const { default: driver } = await import("pg");
  const { host, port = "5432", dbname, sslmode = "disable" } = serverOptions;
  const remoteUser = userOptions.user ?? user.name;
  let wasAskedForPassword = false;
  const client = new driver.Client({
    host,
    port: Number(port),
    database: dbname ?? remoteUser,
    user: remoteUser,
    // A function, so that no password is taken from this process's environment.
    password: () => ((wasAskedForPassword = true), userOptions.password ?? ""),
    ssl: sslmode !== "disable" && { rejectUnauthorized: sslmode === "verify-full" },
    application_name: "damson",
    keepAlive: true,
  });
  client.on("error", () => undefined);
  signal.throwIfAborted();
  onAbort(signal, () => client.connection.stream.destroy());
  await client.connect().catch((error) => Promise.reject(remoteError(error)));
  // As postgres_fdw does: otherwise anybody could be whoever the other server trusts this machine to be.
  if (!wasAskedForPassword && !user.isSuperuser) {
    const detail = "Non-superusers may only connect to a server that asks for the user mapping's password.";
    throw new SqlError("2F003", "password is required", { detail });
  }
  await query(
    client,
    pg`SET client_encoding = UTF8; SET DateStyle = ISO; SET IntervalStyle = postgres; SET extra_float_digits = 3;
     SET TimeZone = UTC; SET search_path = pg_catalog; BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`,
  );
  return client;
}

async function query(client: Client, text: PgSql): Promise<string[][]> {
  const result = await client.query({ text, rowMode: "array" }).catch((error) => Promise.reject(remoteError(error)));
  return result.rows;
}

function remoteError(error: unknown): SqlError {
  const { code = "", message, severity } = error as Error & { code?: string; severity?: string };
  return new SqlError(severity ? code : SQLSTATE.connectionFailure, `on the remote server: ${message || code}`);
}

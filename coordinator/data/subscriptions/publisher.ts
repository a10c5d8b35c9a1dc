// A replication connection to the PostgreSQL that publishes.
import { readFile } from "node:fs/promises";
import type { ConnectionOptions } from "node:tls";
import driver from "pg";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { PgSql } from "../../../proto/sql.ts";
import { abortable, onAbort } from "../../../runtime/abort.ts";
import type { Conninfo } from "./conninfo.ts";

/** Values must print in forms that read back exactly, and no setting of the publisher may hide rows or end a long copy. */
const SETTINGS = [
  ...["datestyle=ISO", "intervalstyle=postgres", "extra_float_digits=3", "search_path=pg_catalog", "row_security=off"],
  ...["statement_timeout=0", "idle_in_transaction_session_timeout=0"],
];
const CONNECT_SECONDS = 30;

/** `needsPassword` keeps an ordinary role from logging in by the coordinator's address, socket or files. */
export type Login = Readonly<{ name: string; conninfo: Conninfo; needsPassword: boolean }>;

export type Publisher = Readonly<{
  client: driver.Client;
  signal: AbortSignal;
  /** One simple query, since a replication connection takes no parameters. */
  query<Row extends object>(sql: PgSql): Promise<Row[]>;
}>;

/** The connection ends with the work, or as soon as the signal aborts. */
export async function withPublisher<T>(
  login: Login,
  signal: AbortSignal,
  work: (publisher: Publisher) => Promise<T>,
): Promise<T> {
  const client = await connect(login, signal).catch((error: unknown) => {
    signal.throwIfAborted();
    if (error instanceof SqlError) throw error;
    throw new SqlError(SQLSTATE.connectionFailure, `could not connect to the publisher: ${(error as Error).message}`);
  });
  const close = (): void => void client.connection.stream.destroy();
  const stopListening = onAbort(signal, close);
  const query = <Row extends object>(sql: PgSql): Promise<Row[]> =>
    client.query<Row>(sql).then(
      ({ rows }) => rows,
      (error: unknown) => Promise.reject(signal.reason ?? publisherError(error)),
    );
  try {
    return await work({ client, signal, query });
  } finally {
    stopListening();
    close();
  }
}

export function publisherError(error: unknown): SqlError {
  if (error instanceof SqlError) return error;
  if (!(error instanceof driver.DatabaseError)) {
    return new SqlError(SQLSTATE.connectionFailure, `lost the publisher: ${(error as Error).message}`);
  }
  return new SqlError(error.code!, `the publisher says: ${error.message}`, { detail: error.detail, hint: error.hint });
}

async function connect(login: Login, signal: AbortSignal): Promise<driver.Client> {
  const { sslmode = "prefer", sslrootcert, sslcert, sslkey, host = "" } = login.conninfo;
  if (login.needsPassword && (sslcert || sslkey || (sslrootcert ?? "system") !== "system" || /^[/@]/.test(host))) {
    throw new SqlError(SQLSTATE.insufficientPrivilege, "only a superuser's subscription may name a file or a socket");
  }
  if (sslmode === "disable") return logIn(login, false, signal);
  const read = async (path?: string): Promise<Buffer | undefined> => (path ? readFile(path) : undefined);
  const tls: ConnectionOptions = {
    ca: sslrootcert === "system" ? undefined : await read(sslrootcert),
    cert: await read(sslcert),
    key: await read(sslkey),
    rejectUnauthorized: sslmode.startsWith("verify") || sslrootcert !== undefined,
    ...(sslmode !== "verify-full" && sslrootcert !== "system" && { checkServerIdentity: () => undefined }),
  };
  return logIn(login, tls, signal).catch((error: Error) => {
    const mayBePlain = ["prefer", "allow"].includes(sslmode) && /does not support SSL/.test(error.message);
    return mayBePlain ? logIn(login, false, signal) : Promise.reject(error);
  });
}

async function logIn(login: Login, ssl: ConnectionOptions | false, signal: AbortSignal): Promise<driver.Client> {
  const { host = "localhost", hostaddr = host, port = "5432", user = "postgres", dbname = user } = login.conninfo;
  let wasAsked = false;
  // All of it is given, so that the library takes nothing from the coordinator's environment.
  const config: driver.ClientConfig & { replication: string } = {
    host: hostaddr,
    port: Number(port),
    user,
    database: dbname,
    password() {
      wasAsked = true;
      return login.conninfo.password ?? Promise.reject(new Error("it asks for a password, and none was given"));
    },
    ssl: ssl && { ...ssl, host },
    replication: "database",
    application_name: login.conninfo.application_name ?? login.name,
    options: SETTINGS.map((setting) => `-c ${setting}`).join(" "),
    connectionTimeoutMillis: 1000 * (Number(login.conninfo.connect_timeout) || CONNECT_SECONDS),
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  };
  // A lost connection also fails whatever uses it.
  const client = new driver.Client(config).on("error", () => undefined);
  try {
    await abortable(client.connect(), signal);
    if (wasAsked || !login.needsPassword) return client;
    throw new SqlError("2F003", "password is required", {
      detail: "Only a superuser's subscription may use a publisher that asks for no password.",
    });
  } catch (error) {
    client.connection.stream.destroy();
    throw error;
  }
}

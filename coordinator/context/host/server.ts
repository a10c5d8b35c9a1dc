import { resolve } from "node:path";
import { loadModule } from "libpg-query";
import type { Logger } from "pino";
import { Backend } from "../../../postgres/backend.ts";
import { findPostgres } from "../../../postgres/binaries.ts";
import { prepareDirectory, SYSTEM_ROLE } from "./directory.ts";
import { install, type Passwords } from "./install.ts";
import { Postmaster } from "../../../postgres/postmaster.ts";
import { SigningKey } from "./signing-key.ts";

export type HostOptions = Passwords &
  Readonly<{ directory: string; settings: Readonly<Record<string, string>>; log: Logger }>;

/** The coordinator's private PostgreSQL. */
export interface HostServer {
  readonly directory: string;
  readonly socketPath: string;
  readonly key: SigningKey;
  /** A connection that has yet to log in. */
  connect(): Backend;
  connectAsSystem(database: string): Promise<Backend>;
  stop(): Promise<void>;
}

/** These win over whatever a database's owner has set for it. */
const SYSTEM_SESSION = {
  user: SYSTEM_ROLE,
  application_name: "damson",
  client_encoding: "UTF8",
  search_path: "pg_catalog, pg_temp",
  role: "none",
  default_transaction_isolation: "read committed",
  default_transaction_read_only: "off",
  standard_conforming_strings: "on",
  statement_timeout: "0",
  lock_timeout: "0",
  transaction_timeout: "0",
  idle_session_timeout: "0",
  idle_in_transaction_session_timeout: "0",
};

export async function startHost(options: HostOptions): Promise<HostServer> {
  const directory = resolve(options.directory);
  const [binaries] = await Promise.all([findPostgres(options.log), loadModule()]);
  await prepareDirectory(binaries, directory, options);
  const key = new SigningKey();
  await key.shareWith(directory);
  const postmaster = new Postmaster(binaries, directory, options.log);
  const connect = (): Backend => new Backend(postmaster.socketPath);
  const connectAsSystem = async (database: string): Promise<Backend> => {
    const backend = connect();
    await backend.logIn(new Map(Object.entries({ ...SYSTEM_SESSION, database })));
    return backend;
  };
  try {
    await postmaster.start();
    await install(connectAsSystem, directory, options);
  } catch (error) {
    await postmaster.stop();
    throw error;
  }
  return { directory, socketPath: postmaster.socketPath, key, connect, connectAsSystem, stop: () => postmaster.stop() };
}

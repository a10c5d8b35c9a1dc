import { resolve } from "node:path";
import { loadModule } from "libpg-query";
import type { Logger } from "pino";
import { Backend } from "../../../postgres/backend.ts";
import { findPostgres } from "../../../postgres/binaries.ts";
import { prepareDirectory } from "./directory.ts";
import { install, type Passwords } from "./install.ts";
import { Postmaster } from "../../../postgres/postmaster.ts";
import { SigningKey } from "./signing-key.ts";
import { SystemSessions } from "./system-session.ts";

export type HostOptions = Passwords &
  Readonly<{ directory: string; settings: Readonly<Record<string, string>>; log: Logger }> &
  Partial<Pick<HostServer, "confirmCommits">>;

/** The coordinator's private PostgreSQL. */
export interface HostServer {
  readonly directory: string;
  readonly socketPath: string;
  readonly key: SigningKey;
  /** A connection that has yet to log in. */
  connect(): Backend;
  connectAsSystem(database: string): Promise<Backend>;
  /** Rejects if the database refuses connections, and a login that began at `since` got in all the same. */
  requireOpen(database: string, since: number): Promise<void>;
  /** Resolves once a user may alter the database, which the coordinator then leaves alone until that has `ended`. */
  pauseReopening(ended: Promise<void>): Promise<void>;
  /** Resolves once the standby, if there is one, has every commit so far. Nobody may hear of a commit before. */
  confirmCommits(): Promise<void>;
  stop(isAbrupt?: boolean): Promise<void>;
}

export async function startHost(options: HostOptions): Promise<HostServer> {
  const directory = resolve(options.directory);
  const [binaries] = await Promise.all([findPostgres(options.log), loadModule()]);
  await prepareDirectory(binaries, directory, options);
  const key = new SigningKey();
  await key.shareWith(directory);
  const postmaster = new Postmaster(binaries, directory, options.log);
  const connect = (): Backend => new Backend(postmaster.socketPath);
  const system = new SystemSessions(() => postmaster.socketPath);
  const connectAsSystem = (database: string): Promise<Backend> => system.connect(database);
  try {
    await postmaster.start();
    await system.closeReopened();
    await install(connectAsSystem, directory, options);
  } catch (error) {
    await postmaster.stop();
    throw error;
  }
  return {
    directory,
    socketPath: postmaster.socketPath,
    key,
    connect,
    connectAsSystem,
    confirmCommits: options.confirmCommits ?? (() => Promise.resolve()),
    requireOpen: (database, since) => system.requireOpen(database, since),
    pauseReopening: (ended) => system.pauseReopening(ended),
    stop: (isAbrupt) => postmaster.stop(isAbrupt),
  };
}

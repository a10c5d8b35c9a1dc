import { execFile } from "node:child_process";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream";
import { promisify } from "node:util";
import { createGzip } from "node:zlib";
import { create } from "tar";
import { findPostgres } from "../../../postgres/binaries.ts";
import { SYSTEM_ROLE } from "../../context/host/directory.ts";
import { keepingLog } from "../../context/host/keep-log.ts";
import type { HostServer } from "../../context/host/server.ts";

/**
 * The host's data directory as a compressed tar file, with the log that makes it consistent as of its end. The log is
 * streamed during the copy, since a checkpoint may remove it before the copy ends, and that needs a folder.
 */
export async function* dumpCatalog(host: HostServer, signal: AbortSignal): AsyncIterable<Buffer> {
  const copy = `${host.directory}.backup`;
  const flags = ["--host", dirname(host.socketPath), "--username", SYSTEM_ROLE, "--pgdata", copy];
  const manner = ["--wal-method=stream", "--checkpoint=fast", "--no-manifest", "--no-sync"];
  const env = { LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH };
  const clear = (): Promise<void> => rm(copy, { recursive: true, force: true, maxRetries: 5 });
  await clear();
  try {
    const program = join(await findPostgres(), "pg_basebackup");
    await keepingLog(host, () => promisify(execFile)(program, [...flags, ...manner], { env, signal })).catch(
      ({ stderr, message }) => {
        throw new Error(`could not copy the catalog: ${/error: .*/i.exec(stderr ?? "")?.[0] ?? message}`);
      },
    );
    // A failure of either stream reaches the reader of the last.
    yield* pipeline(create({ cwd: copy, portable: true, strict: true }, ["."]), createGzip({ level: 1 }), () => {});
  } finally {
    await clear();
  }
}

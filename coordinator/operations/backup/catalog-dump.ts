import { spawn } from "node:child_process";
import { once } from "node:events";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { findPostgres } from "../../../postgres/binaries.ts";
import { SYSTEM_ROLE } from "../../context/host/directory.ts";
import type { HostServer } from "../../context/host/server.ts";

/** The host's data directory as a compressed tar file, with the log that makes it consistent as of its end. */
export async function* dumpCatalog({ socketPath }: HostServer, signal: AbortSignal): AsyncIterable<Buffer> {
  const flags = ["--host", dirname(socketPath), "--username", SYSTEM_ROLE, "--pgdata=-", "--format=tar"];
  const manner = ["--wal-method=fetch", "--checkpoint=fast", "--compress=gzip:1", "--no-manifest"];
  const child = spawn(join(await findPostgres(), "pg_basebackup"), [...flags, ...manner], {
    env: { LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH },
    stdio: ["ignore", "pipe", "pipe"],
    signal,
  });
  const ending = Promise.all([once(child, "close"), text(child.stderr)]);
  // A reader that stops early does not wait for the end.
  ending.catch(() => undefined);
  try {
    yield* child.stdout;
    const [[status], messages] = await ending;
    if (status !== 0) throw new Error(`could not copy the catalog: ${/error: .*/i.exec(messages)?.[0] ?? messages}`);
  } finally {
    child.kill();
  }
}

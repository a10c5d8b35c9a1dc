// The folder of a local cluster: its lock, its stamp and its password.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { createServer, type Server } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { z } from "zod";
import { writeDurably } from "../runtime/durable.ts";

const FORMAT = 2;
const STAMP_FILE = "cluster.json";
const MIRRORS_FILE = "mirrors";
const DEFAULT_SEGMENTS = 3;

/** Relative to the data directory, whose own path may be too long for a socket's. */
export const CONTROL_SOCKET = "control.sock";

const Stamp = z.object({ format: z.number(), segments: z.number().int().positive() });

/**
 * Makes the directory the current one and takes it for this process. The lock is a listening socket, so one that was
 * left by a killed process is told from a live one by connecting.
 */
export async function lockDataDirectory(directory: string): Promise<Server> {
  await mkdir(directory, { recursive: true });
  process.chdir(directory);
  const probe = connect(CONTROL_SOCKET);
  const isInUse = await once(probe, "connect").then(
    () => true,
    () => false,
  );
  probe.destroy();
  if (isInUse) throw new Error(`another Damson is running in "${directory}": stop it, or choose another --data-dir`);
  await rm(CONTROL_SOCKET, { force: true });
  const server = createServer();
  await once(server.listen(CONTROL_SOCKET), "listening");
  return server;
}

/** The cluster's segment count. A new directory is stamped with the requested one. */
export async function storedSegments(directory: string, requested: number | undefined): Promise<number> {
  const path = join(directory, STAMP_FILE);
  if (!existsSync(path)) {
    const foreign = (await readdir(directory)).filter(
      (name) => !/^(control\.sock|cluster\.json\.new|lost\+found|\..*)$/.test(name),
    );
    if (foreign.length > 0) {
      throw new Error(`"${directory}" holds other files and no ${STAMP_FILE}: choose an empty --data-dir`);
    }
    await storeSegments(directory, requested ?? DEFAULT_SEGMENTS);
  }
  const { format, segments } = await readStamp(path);
  if (format > FORMAT) {
    throw new Error(`"${directory}" has format ${format}, and this release reads up to ${FORMAT}: upgrade Damson`);
  }
  // Before anything is upgraded, so that the older release refuses a folder that is half done too.
  if (format < FORMAT) await storeSegments(directory, segments);
  if (requested !== undefined && requested !== segments) {
    throw new Error(
      `the cluster in "${directory}" has ${segments} segments: start it without --segments, then run "damson scale --segments ${requested}"`,
    );
  }
  return segments;
}

/** Once asked for, mirrors stay until they are declined: a forgotten flag must not leave new rows with one copy. */
export async function storedMirrors(directory: string, requested: boolean | undefined): Promise<boolean> {
  const path = join(directory, MIRRORS_FILE);
  if (requested) await writeDurably(path, "");
  if (requested === false) await rm(path, { force: true });
  return existsSync(path);
}

export function storeSegments(directory: string, segments: number): Promise<void> {
  return writeDurably(join(directory, STAMP_FILE), `${JSON.stringify({ format: FORMAT, segments })}\n`);
}

async function readStamp(path: string): Promise<z.infer<typeof Stamp>> {
  const text = await readFile(path, "utf8");
  try {
    return Stamp.parse(JSON.parse(text));
  } catch {
    throw new Error(`"${path}" is damaged: it should read like {"format":${FORMAT},"segments":${DEFAULT_SEGMENTS}}`);
  }
}

/** The superuser's first password, made once. */
export async function storedPassword(directory: string): Promise<Readonly<{ path: string; password: string }>> {
  const path = join(directory, "password");
  if (!existsSync(path)) await writeDurably(path, `${randomBytes(18).toString("base64url")}\n`);
  return { path, password: (await readFile(path, "utf8")).trim() };
}

// A plain PostgreSQL 18, whose answers are the right ones.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { findPostgres } from "../../postgres/binaries.ts";
import { initdbUser } from "../../postgres/user.ts";
import { removeFolder, temporaryFolder } from "./cluster.ts";

export type Oracle = Readonly<{ port: number; pid: number; url(database?: string): string; stop(): Promise<void> }>;

export async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Its superuser is `damson` too, so that the same script prints the same names. */
export async function startOracle(settings: Readonly<Record<string, string>> = { fsync: "off" }): Promise<Oracle> {
  const bin = await findPostgres();
  const folder = temporaryFolder();
  const user = { ...initdbUser(), cwd: folder };
  if (user.uid !== undefined) chownSync(folder, user.uid, user.gid ?? user.uid);
  const data = join(folder, "data");
  const locale = ["--encoding=UTF8", "--locale=C", "--lc-ctype=C.UTF-8"];
  await promisify(execFile)(join(bin, "initdb"), ["-D", data, "-U", "damson", "-A", "trust", "-N", ...locale], user);

  const port = await freePort();
  const all = { port, listen_addresses: "127.0.0.1", unix_socket_directories: "", timezone: "UTC", ...settings };
  const flags = Object.entries(all).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
  const server = spawn(join(bin, "postgres"), ["-D", data, ...flags], { ...user, stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(server, "exit");
  const stopWithTests = () => server.kill("SIGQUIT");
  process.once("exit", stopWithTests);
  await new Promise<void>((resolve, reject) => {
    let log = "";
    server.stderr.on("data", function watch(text) {
      if (!(log += text).includes("ready to accept connections")) return;
      server.stderr.off("data", watch).resume();
      resolve();
    });
    void exited.then(() => reject(new Error(log)));
  });
  return {
    port,
    pid: server.pid!,
    url: (database = "postgres") => `postgresql://damson@127.0.0.1:${port}/${database}`,
    async stop() {
      process.off("exit", stopWithTests);
      server.kill("SIGQUIT");
      await exited;
      removeFolder(folder);
    },
  };
}

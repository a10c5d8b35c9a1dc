import { Socket } from "node:net";
import { setFlagsFromString } from "node:v8";
import type { Progress } from "../coordinator/operations/backup/copying.ts";
import { Door } from "../runtime/door.ts";
import type { Endpoint } from "./flags.ts";
import { resources, type Resources } from "./resources.ts";
import { runRole, tell, type RoleFlags } from "./role-process.ts";

type EngineFlags = RoleFlags & Partial<Resources> & Readonly<{ dataDir: string }>;

type CoordinatorFlags = EngineFlags &
  Readonly<{
    segments: readonly Endpoint[];
    anserWorkers: readonly Endpoint[];
    internalHost: string;
    set?: Readonly<Record<string, string>>;
    member?: number;
    successionPort: number;
    trust?: boolean;
    tlsCert?: string;
    tlsKey?: string;
    tlsClientCa?: string;
    hba?: string;
  }>;

export async function runCoordinator(flags: CoordinatorFlags): Promise<void> {
  const { startCoordinator } = await import("../coordinator/server/main.ts");
  const { forgetAppointment, startMember } = await import("../coordinator/server/pair/member.ts");
  const { tlsCert, tlsKey } = flags;
  if (!tlsCert !== !tlsKey) throw new Error("give both --tls-cert and --tls-key, or neither");
  if (flags.tlsClientCa && !tlsCert) throw new Error("--tls-client-ca needs --tls-cert and --tls-key");
  const password = process.env.DAMSON_PASSWORD;
  delete process.env.DAMSON_PASSWORD;
  const { member, port, successionPort } = flags;
  await runRole({ role: "coordinator", ...(member !== undefined && { member }) }, flags, async (context) => {
    const { log } = context;
    const door = new Door();
    const options = {
      ...flags,
      ...context,
      ...resources(flags),
      door,
      dataDirectory: flags.dataDir,
      requirePassword: !flags.trust,
      password,
      settings: flags.set,
      onRestoreProgress: (progress: Progress) => tell({ progress }),
      tls: tlsCert && tlsKey ? { certFile: tlsCert, keyFile: tlsKey, clientCaFile: flags.tlsClientCa } : undefined,
    };
    if (member === undefined) {
      const { stop } = await startCoordinator(options);
      const closeAndThrow = (error: unknown): Promise<never> => stop().then(() => Promise.reject(error));
      await forgetAppointment(flags.dataDir).catch(closeAndThrow);
      return { port: (await door.listen(flags, log).catch(closeAndThrow)).port, stop };
    }
    // Under `damson start` the port is the supervisor's, which hands the clients over.
    process.on("message", (message: Readonly<{ client: number }>, socket) => {
      if (!(socket instanceof Socket)) return;
      tell({ hasClient: message.client });
      door.admit(socket);
    });
    if (port !== 0) await door.listen(flags, log);
    const onFatal = (reason: string): void => {
      log.warn(`${reason}; ending the process`);
      log.flush();
      // An ordinary exit would wait for the engine's threads.
      process.kill(process.pid, "SIGKILL");
    };
    return startMember({ ...options, member, successionPort, onFatal });
  });
}

export async function runSegment(flags: EngineFlags & Readonly<{ segment: number }>): Promise<void> {
  // Frames in transit count against a segment's small heap. Unless it may grow, every few of them cause a full collection.
  setFlagsFromString("--heap-growing-percent=300");
  const { startSegment } = await import("../segment/main.ts");
  await runRole({ role: "segment", segment: flags.segment }, flags, (context) =>
    startSegment({ ...flags, ...context, ...resources(flags), host: flags.listen, dataDirectory: flags.dataDir }),
  );
}

export async function runAnserWorker(flags: RoleFlags & Readonly<{ worker?: number }>): Promise<void> {
  const { startAnserWorker } = await import("../engine/anser/worker.ts");
  const labels = { role: "anser", ...(flags.worker !== undefined && { worker: flags.worker }) };
  await runRole(labels, flags, (context) => startAnserWorker({ ...context, host: flags.listen, port: flags.port }));
}

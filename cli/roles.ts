import { setFlagsFromString } from "node:v8";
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
    trust?: boolean;
    tlsCert?: string;
    tlsKey?: string;
    tlsClientCa?: string;
    hba?: string;
  }>;

export async function runCoordinator(flags: CoordinatorFlags): Promise<void> {
  const { startCoordinator } = await import("../coordinator/server/main.ts");
  const { tlsCert, tlsKey } = flags;
  if (!tlsCert !== !tlsKey) throw new Error("give both --tls-cert and --tls-key, or neither");
  if (flags.tlsClientCa && !tlsCert) throw new Error("--tls-client-ca needs --tls-cert and --tls-key");
  const password = process.env.DAMSON_PASSWORD;
  delete process.env.DAMSON_PASSWORD;
  await runRole({ role: "coordinator" }, flags, (context) =>
    startCoordinator({
      ...flags,
      ...context,
      ...resources(flags),
      dataDirectory: flags.dataDir,
      requirePassword: !flags.trust,
      password,
      settings: flags.set,
      onRestoreProgress: (progress) => tell({ progress }),
      tls: tlsCert && tlsKey ? { certFile: tlsCert, keyFile: tlsKey, clientCaFile: flags.tlsClientCa } : undefined,
    }),
  );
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

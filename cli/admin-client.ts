import type { ClientUnaryCall, requestCallback } from "@grpc/grpc-js";
import type { AdminClient } from "../proto/generated/damson/v1/Admin.ts";
import type { BackupReply__Output } from "../proto/generated/damson/v1/BackupReply.ts";
import type { ClusterStatus__Output } from "../proto/generated/damson/v1/ClusterStatus.ts";
import type { HealthReport__Output } from "../proto/generated/damson/v1/HealthReport.ts";
import { Admin } from "../proto/services.ts";
import { blame, dial, readPeerTls, request, type Credentials } from "../runtime/grpc.ts";

export type Status = ClusterStatus__Output;
export type Health = HealthReport__Output;
export type BackupOrder = Readonly<{ destination: string; keepCount?: number; keepMilliseconds?: number }>;
export type BackupSummary = BackupReply__Output;

/** Begins the message of a call that failed on its way. Another coordinator may soon answer it. */
export const COORDINATOR_LOST = "lost the connection to the coordinator at";
export const TAKEOVER_WAIT_MS = 60_000;

/** For a command's --coordinator. */
export async function remoteCredentials(tlsDir: string | undefined): Promise<Credentials> {
  const secret = process.env.DAMSON_SECRET;
  if (!secret) throw new Error("--coordinator needs the cluster's secret in DAMSON_SECRET");
  return { secret, peerTls: tlsDir ? await readPeerTls(tlsDir) : undefined };
}

/** Makes one call to a coordinator's Admin service. */
export async function askCoordinator<Reply extends Status | BackupSummary | Health>(
  address: string,
  credentials: Credentials,
  start: (client: AdminClient, done: requestCallback<Reply>) => ClientUnaryCall,
  signal?: AbortSignal,
): Promise<Reply> {
  const client = dial(Admin, address, credentials);
  try {
    return await request<Reply>((done) => start(client, done), signal);
  } catch (error) {
    const { message, fields } = blame(`the coordinator at ${address}`, error);
    throw new Error(fields.detail ? `${message} (${fields.detail})` : message, { cause: error });
  } finally {
    client.close();
  }
}

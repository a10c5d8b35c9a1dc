import { createHash, timingSafeEqual } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { Http2Server } from "node:http2";
import { isIPv6 } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import * as grpc from "@grpc/grpc-js";
import { SqlError, SQLSTATE, toSqlError, type ErrorData } from "../proto/errors.ts";
import { PROTOCOL } from "../proto/services.ts";
import { onAbort } from "./abort.ts";
import { afterAwake } from "./awake.ts";

/** A segment that sends no heartbeat, or a peer that accepts no connection, for this long counts as lost. */
export const PEER_TIMEOUT_MS = 7_500;
/**
 * When any other silent connection is dropped. gRPC's clock also runs while this process is paused, and a coordinator
 * that is only slow must not lose its segments, so this is much longer.
 */
const SILENT_CONNECTION_MS = 45_000;

/** The name in every peer's certificate. Peers are dialled by address, so that is what a client verifies. */
export const PEER_NAME = "damson-peer";

/** PEM text. */
export type PeerTls = Readonly<{ ca: string; cert: string; key: string }>;

/** What a process shows its peers, and demands of them. */
export type Credentials = Readonly<{ secret: string; peerTls?: PeerTls }>;

export type Endpoint = Readonly<{ host: string; port: number }>;

export const IDLE_CONNECTION_MS = 20_000;

/** What a peer may send before it hears back. HTTP/2's own 64 KB would allow 32 MB/s over a round trip of 2 ms. */
export const WINDOW_BYTES = 4 * 2 ** 20;

const SECRET_HEADER = "authorization";
const PROTOCOL_HEADER = "damson-protocol";
/** The operator, the `damson` command and the standby may be of any version. */
const UNVERSIONED_CALLS = /^\/damson\.v1\.(Admin|Succession|Replication)\//;

const CHANNEL_OPTIONS: grpc.ChannelOptions = {
  "grpc.keepalive_time_ms": 2_000,
  "grpc.keepalive_timeout_ms": SILENT_CONNECTION_MS,
  // Each segment may dial every other, so connections that no call uses must not stay.
  "grpc.client_idle_timeout_ms": IDLE_CONNECTION_MS,
  "grpc.max_receive_message_length": -1,
  "grpc.initial_reconnect_backoff_ms": 50,
  "grpc.max_reconnect_backoff_ms": 500,
  "grpc.enable_channelz": 0,
  "grpc.enable_retries": 0,
  "grpc.enable_http_proxy": 0,
  "grpc.service_config_disable_resolution": 1,
  // A new client must not inherit the back-off of one that knew the peer's previous life.
  "grpc.use_local_subchannel_pool": 1,
  "grpc-node.flow_control_window": WINDOW_BYTES,
};

export function formatAddress(host: string, port: number): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

export function parseAddress(address: string): Endpoint {
  const match = /^(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5})$/i.exec(address);
  const port = Number(match?.[3]);
  if (!match || port < 1 || port > 65_535) {
    throw new SqlError(SQLSTATE.invalidParameterValue, `"${address}" is not an address of the form host:port`);
  }
  return { host: match[1] ?? match[2], port };
}

/** Reads a folder that is laid out as a Kubernetes TLS Secret. */
export async function readPeerTls(directory: string): Promise<PeerTls> {
  const names = ["ca.crt", "tls.crt", "tls.key"];
  const [ca, cert, key] = await Promise.all(names.map((name) => readFile(join(directory, name), "utf8")));
  return { ca, cert, key };
}

function serverCredentials(tls: PeerTls | undefined): grpc.ServerCredentials {
  if (!tls) return grpc.ServerCredentials.createInsecure();
  const own = { cert_chain: Buffer.from(tls.cert), private_key: Buffer.from(tls.key) };
  return grpc.ServerCredentials.createSsl(Buffer.from(tls.ca), [own], true);
}

function clientCredentials(tls: PeerTls | undefined): grpc.ChannelCredentials {
  if (!tls) return grpc.credentials.createInsecure();
  return grpc.credentials.createSsl(Buffer.from(tls.ca), Buffer.from(tls.key), Buffer.from(tls.cert));
}

// A digest is a valid header whatever characters the secret has, and its fixed length suits timingSafeEqual.
function bearer(secret: string): string {
  return `Bearer ${createHash("sha256").update(secret).digest("hex")}`;
}

export function otherProtocol(caller: string, callee: string): string {
  const [from, to] = [caller || "1", callee || "1"];
  return `A process of protocol ${from} called one of protocol ${to}: all must run the same release of Damson.`;
}

function admitPeers(secret: string): grpc.ServerInterceptor {
  const expected = Buffer.from(bearer(secret));
  return ({ path }, call) =>
    new grpc.ServerInterceptingCall(call, {
      start: (next) =>
        next({
          onReceiveMetadata(metadata, proceed) {
            const given = Buffer.from(metadata.get(SECRET_HEADER)[0] ?? "");
            const protocol = String(metadata.get(PROTOCOL_HEADER)[0] ?? "");
            if (given.length !== expected.length || !timingSafeEqual(given, expected)) {
              call.sendStatus({ code: grpc.status.UNAUTHENTICATED, details: "the cluster secret does not match" });
            } else if (protocol !== PROTOCOL && !UNVERSIONED_CALLS.test(path)) {
              call.sendStatus({ code: grpc.status.FAILED_PRECONDITION, details: otherProtocol(protocol, PROTOCOL) });
            } else proceed(metadata);
          },
        }),
    });
}

export type Service = readonly [grpc.ServiceDefinition, grpc.UntypedServiceImplementation];
export type Listener = Readonly<{ port: number; stop(): void }>;

/** Serves callers that know the secret. Port 0 picks a free one. */
export async function listen(
  { host, port, secret, peerTls }: Endpoint & Credentials,
  services: readonly Service[],
): Promise<Listener> {
  const server = new grpc.Server({ ...CHANNEL_OPTIONS, interceptors: [admitPeers(secret)] });
  for (const [definition, handlers] of services) server.addService(definition, handlers);
  const bind = promisify(server.bindAsync.bind(server));
  const bound = await bind(formatAddress(host, port), serverCredentials(peerTls));
  widenWindows(server);
  return {
    port: bound,
    stop() {
      // With channelz off, forceShutdown alone leaves open connections open.
      server.drain(formatAddress(host, bound), 0);
      server.forceShutdown();
    },
  };
}

/** grpc-js sets the window of clients alone, and has no public way to a server's. */
function widenWindows(server: grpc.Server): void {
  for (const listening of server["http2Servers"].keys() as Iterable<Http2Server>) {
    listening.updateSettings({ initialWindowSize: WINDOW_BYTES });
    listening.on("session", (session) => session.setLocalWindowSize(WINDOW_BYTES));
  }
}

type ClientClass<C> = new (address: string, credentials: grpc.ChannelCredentials, options: grpc.ClientOptions) => C;

/** A client that sends the secret with every call. */
export function dial<C extends grpc.Client>(
  Client: ClientClass<C>,
  address: string,
  { secret, peerTls }: Credentials,
): C {
  const header = bearer(secret);
  return new Client(address, clientCredentials(peerTls), {
    ...CHANNEL_OPTIONS,
    ...(peerTls && { "grpc.ssl_target_name_override": PEER_NAME, "grpc.default_authority": PEER_NAME }),
    callInvocationTransformer(properties) {
      properties.metadata.set(SECRET_HEADER, header);
      properties.metadata.set(PROTOCOL_HEADER, PROTOCOL);
      return properties;
    },
  });
}

/** Bounds the wait for a connection: a frozen process accepts one and then says nothing. */
export async function connected(client: grpc.Client): Promise<void> {
  if (client.getChannel().getConnectivityState(true) === grpc.connectivityState.READY) return;
  await new Promise<void>((resolve, reject) => {
    const timer = afterAwake(PEER_TIMEOUT_MS, () => reject(new Error("It accepted no connection in time.")));
    client.waitForReady(Date.now() + SILENT_CONNECTION_MS, (error) => {
      timer.stop();
      if (error) reject(error);
      else resolve();
    });
  });
}

/**
 * Cancels the call unless its client connects in time. A name may still give the address of a pod that is gone, where
 * the kernel would keep trying for minutes; the next client looks the name up again.
 */
export function cancelUnlessConnected(client: grpc.Client, call: Pick<grpc.ClientUnaryCall, "cancel">): void {
  connected(client).catch(() => call.cancel());
}

export type Reply = Readonly<{ error?: ErrorData | null }>;

export function errorReply(error: unknown): Readonly<{ error: ErrorData }> {
  return { error: toSqlError(error).toData() };
}

/** Throws the error that a reply carries. */
export function checked<R extends Reply>(reply: R): R {
  if (reply.error) throw SqlError.fromData(reply.error);
  return reply;
}

/** A handler with one reply, which carries the `SqlError` if `handle` throws. */
export function replying<Call, R extends object>(
  handle: (call: Call) => Promise<R>,
): (call: Call, respond: grpc.sendUnaryData<R>) => void {
  return (call, respond) => {
    handle(call).then(
      (reply) => respond(null, reply),
      (error) => respond(null, errorReply(error) as R),
    );
  };
}

/** Awaits a call's one reply. The call is cancelled when `signal` aborts. */
export async function request<R extends Reply>(
  start: (done: grpc.requestCallback<R>) => Pick<grpc.ClientUnaryCall, "cancel">,
  signal?: AbortSignal,
): Promise<R> {
  signal?.throwIfAborted();
  let stopListening: (() => void) | undefined;
  try {
    const reply = await new Promise<R>((resolve, reject) => {
      const call = start((error, value) => (error ? reject(signal?.reason ?? error) : resolve(value!)));
      stopListening = signal && onAbort(signal, () => call.cancel());
    });
    return checked(reply);
  } finally {
    stopListening?.();
  }
}

/** Names the peer in a failure of the transport, and leaves a `SqlError` as it is. */
export function blame(peer: string, error: unknown): SqlError {
  if (error instanceof SqlError) return error;
  const detail = error instanceof Error ? error.message : String(error);
  return new SqlError(SQLSTATE.connectionFailure, `lost the connection to ${peer}`, { detail });
}

import { createHash, timingSafeEqual } from "node:crypto";
import { isIPv6 } from "node:net";
import { promisify } from "node:util";
import * as grpc from "@grpc/grpc-js";
import { SqlError, SQLSTATE, toSqlError, type ErrorData } from "../proto/errors.ts";
import { onAbort } from "./abort.ts";

/** A peer that does not answer a ping or accept a connection for this long counts as lost. */
export const PEER_TIMEOUT_MS = 10_000;

const SECRET_HEADER = "authorization";

const CHANNEL_OPTIONS: grpc.ChannelOptions = {
  "grpc.keepalive_time_ms": 2_000,
  "grpc.keepalive_timeout_ms": PEER_TIMEOUT_MS,
  "grpc.max_receive_message_length": -1,
  "grpc.initial_reconnect_backoff_ms": 50,
  "grpc.max_reconnect_backoff_ms": 500,
  "grpc.enable_channelz": 0,
  "grpc.enable_retries": 0,
  "grpc.enable_http_proxy": 0,
  "grpc.service_config_disable_resolution": 1,
  // A new client must not inherit the back-off of one that knew the peer's previous life.
  "grpc.use_local_subchannel_pool": 1,
  "grpc-node.flow_control_window": 4 * 2 ** 20,
};

export function formatAddress(host: string, port: number): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

// A digest is a valid header whatever characters the secret has, and its fixed length suits timingSafeEqual.
function bearer(secret: string): string {
  return `Bearer ${createHash("sha256").update(secret).digest("hex")}`;
}

function requireSecret(secret: string): grpc.ServerInterceptor {
  const expected = Buffer.from(bearer(secret));
  return (_method, call) =>
    new grpc.ServerInterceptingCall(call, {
      start: (next) =>
        next({
          onReceiveMetadata(metadata, proceed) {
            const given = Buffer.from(metadata.get(SECRET_HEADER)[0] ?? "");
            if (given.length === expected.length && timingSafeEqual(given, expected)) proceed(metadata);
            else call.sendStatus({ code: grpc.status.UNAUTHENTICATED, details: "the cluster secret does not match" });
          },
        }),
    });
}

export type Service = readonly [grpc.ServiceDefinition, grpc.UntypedServiceImplementation];
export type Listener = Readonly<{ port: number; stop(): void }>;

/** Serves callers that know the secret. Port 0 picks a free one. */
export async function listen(
  { host, port, secret }: Readonly<{ host: string; port: number; secret: string }>,
  services: readonly Service[],
): Promise<Listener> {
  const server = new grpc.Server({ ...CHANNEL_OPTIONS, interceptors: [requireSecret(secret)] });
  for (const [definition, handlers] of services) server.addService(definition, handlers);
  const bind = promisify(server.bindAsync.bind(server));
  return {
    port: await bind(formatAddress(host, port), grpc.ServerCredentials.createInsecure()),
    stop: () => server.forceShutdown(),
  };
}

type ClientClass<C> = new (address: string, credentials: grpc.ChannelCredentials, options: grpc.ClientOptions) => C;

/** A client that sends the secret with every call. */
export function dial<C extends grpc.Client>(Client: ClientClass<C>, address: string, secret: string): C {
  const header = bearer(secret);
  return new Client(address, grpc.credentials.createInsecure(), {
    ...CHANNEL_OPTIONS,
    callInvocationTransformer(properties) {
      properties.metadata.set(SECRET_HEADER, header);
      return properties;
    },
  });
}

/** Bounds the wait for a connection: a frozen process accepts one and then says nothing. */
export async function connected(client: grpc.Client): Promise<void> {
  if (client.getChannel().getConnectivityState(true) === grpc.connectivityState.READY) return;
  await promisify(client.waitForReady.bind(client))(Date.now() + PEER_TIMEOUT_MS);
}

type Reply = Readonly<{ error?: string }>;

export function errorReply(error: unknown): Readonly<{ error: string }> {
  return { error: JSON.stringify(toSqlError(error).toData()) };
}

/** Throws the error that a reply carries. */
export function checked<R extends Reply>(reply: R): R {
  if (reply.error) throw SqlError.fromData(JSON.parse(reply.error) as ErrorData);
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

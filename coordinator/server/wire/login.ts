import type { Socket } from "node:net";
import { SQLSTATE } from "../../../proto/errors.ts";
import type { Backend } from "../../../postgres/backend.ts";
import { SYSTEM_ROLE } from "../../context/host/directory.ts";
import { PROTOCOL_3_0 } from "../../../postgres/wire/requests.ts";
import { truncateName } from "../../base/syntax/token-cursor.ts";
import { hostParameters } from "../../context/settings/startup.ts";
import type { Channel } from "./channel.ts";
import { UTF8 } from "../../../postgres/wire/encoding.ts";
import { FieldReader } from "../../../postgres/wire/frames.ts";
import { negotiateProtocolVersion } from "./replies.ts";
import { fatal, reportMessage } from "../../../postgres/wire/reports.ts";

export type Login = Readonly<{ user: string; database: string; parameters: ReadonlyMap<string, string> }>;

/** Decides who may log in. */
export interface Doorkeeper {
  /** Undefined if TLS is not offered. The function takes over the socket once the client has been told so. */
  prepareTls(): Promise<((socket: Socket) => Promise<Socket>) | undefined>;
  /** Has the client prove who it is, and gives the name of the method. */
  check(channel: Channel, address: string, login: Login): Promise<string>;
}

const AUTHENTICATION_OK = 0;

/** Reads a StartupMessage, past its version. */
export function readLogin(channel: Channel, version: number, reader: FieldReader): Login {
  if (version >>> 16 !== 3) {
    const asked = `${version >>> 16}.${version & 0xffff}`;
    throw fatal(SQLSTATE.featureNotSupported, `unsupported frontend protocol ${asked}: server supports 3.0`);
  }
  const parameters = new Map<string, string>();
  for (let name = UTF8.decode(reader.cstring()); name !== ""; name = UTF8.decode(reader.cstring())) {
    parameters.set(name, reader.cstring().toString());
  }
  reader.end();
  const extensions = [...parameters.keys()].filter((name) => name.startsWith("_pq_."));
  for (const name of extensions) parameters.delete(name);
  if (version !== PROTOCOL_3_0 || extensions.length > 0) {
    void channel.write(negotiateProtocolVersion(PROTOCOL_3_0, extensions));
  }
  if (!/^(false|off|no|0)$/i.test(parameters.get("replication") ?? "false")) {
    throw fatal(SQLSTATE.featureNotSupported, "a replication connection is not supported");
  }
  // The rules must see the very names that the host does.
  const user = truncateName(parameters.get("user") ?? "");
  if (user === SYSTEM_ROLE) {
    throw fatal(SQLSTATE.invalidAuthorizationSpecification, `role "${user}" is not permitted to log in`);
  }
  const database = truncateName(parameters.get("database") || user);
  parameters.set("user", user).set("database", database);
  return { user, database, parameters: hostParameters(parameters) };
}

/** Starts the session's backend, once the client has proved who it is. */
export function startBackend(channel: Channel, backend: Backend, { parameters }: Login): Promise<void> {
  backend.events = {
    notice: (report) => channel.write(reportMessage("N", report, backend.encoding)),
    announce: (message) => channel.write(message),
    lost: () => undefined,
  };
  return backend.logIn(parameters, (message) => {
    // The host asks for a password only for the names that stand for no database.
    if (new FieldReader(message).int32() === AUTHENTICATION_OK) void channel.write(message);
    else backend.close();
  });
}

import { SQLSTATE, toSqlError } from "../../../proto/errors.ts";
import type { Backend } from "../../../postgres/backend.ts";
import { SYSTEM_ROLE } from "../../context/host/directory.ts";
import { PROTOCOL_3_0 } from "../../../postgres/wire/requests.ts";
import { LIMITS } from "../../base/limits.ts";
import { hostParameters } from "../../context/settings/startup.ts";
import type { Channel } from "./channel.ts";
import { UTF8 } from "../../../postgres/wire/encoding.ts";
import { FieldReader } from "../../../postgres/wire/frames.ts";
import { negotiateProtocolVersion } from "./replies.ts";
import { fatal, reportMessage } from "../../../postgres/wire/reports.ts";

export type Login = Readonly<{ user: string; database: string; parameters: ReadonlyMap<string, string> }>;

const AUTHENTICATION_OK = 0;
const SASL_FINAL = 12;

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
  const user = parameters.get("user") ?? "";
  if (user === SYSTEM_ROLE) {
    throw fatal(SQLSTATE.invalidAuthorizationSpecification, `role "${user}" is not permitted to log in`);
  }
  const database = parameters.get("database") || user;
  return { user, database, parameters: hostParameters(parameters) };
}

/** The host checks the password. The exchange only passes through, so the coordinator never learns a SCRAM secret. */
export function authenticate(channel: Channel, backend: Backend, { parameters }: Login): Promise<void> {
  return new Promise((resolve, reject) => {
    const relayResponse = async (): Promise<void> => {
      void channel.flush();
      const type = await channel.nextType(LIMITS.startupBytes);
      if (type !== "p") throw fatal(SQLSTATE.protocolViolation, "expected a password response");
      backend.write(channel.take());
    };
    backend.events = {
      notice: (report) => channel.write(reportMessage("N", report, backend.encoding)),
      announce: (message) => channel.write(message),
      lost: reject,
    };
    const relayChallenge = (message: Buffer): void => {
      void channel.write(message);
      const kind = new FieldReader(message).int32();
      if (kind !== AUTHENTICATION_OK && kind !== SASL_FINAL)
        relayResponse().catch((error) => reject(toSqlError(error)));
    };
    backend.logIn(parameters, relayChallenge).then(resolve, reject);
  });
}

// The two ways in which a client is asked for its password.
import { SQLSTATE, toSqlError } from "../../../proto/errors.ts";
import type { Backend } from "../../../postgres/backend.ts";
import { FieldReader, frame, int32 } from "../../../postgres/wire/frames.ts";
import { fatal } from "../../../postgres/wire/reports.ts";
import { LIMITS } from "../../base/limits.ts";
import { passwordDatabase, type PasswordMethod } from "../../context/host/directory.ts";
import type { Channel } from "../wire/channel.ts";

const AUTHENTICATION_OK = 0;
const CLEARTEXT_PASSWORD = 3;
const SASL_FINAL = 12;

async function readResponse(channel: Channel, challenge: Buffer): Promise<Buffer> {
  void channel.write(challenge);
  void channel.flush();
  const type = await channel.nextType(LIMITS.startupBytes);
  if (type !== "p") throw fatal(SQLSTATE.protocolViolation, "expected a password response");
  return channel.take();
}

export async function askForPassword(channel: Channel): Promise<string> {
  return new FieldReader(await readResponse(channel, frame("R", int32(CLEARTEXT_PASSWORD)))).cstring().toString();
}

/**
 * Has the host check the role's own password. The exchange only passes through, so the coordinator never learns a SCRAM
 * secret. Gives what is left to send to the client, which tells it that it has passed.
 */
export function checkWithHost(
  channel: Channel,
  backend: Backend,
  method: PasswordMethod,
  user: string,
): Promise<Buffer[]> {
  const passed = new Promise<Buffer[]>((resolve, reject) => {
    const last: Buffer[] = [];
    let wasAsked = false;
    const relay = (message: Buffer): void => {
      const kind = new FieldReader(message).int32();
      if (kind === SASL_FINAL) last.push(message);
      else if (kind === AUTHENTICATION_OK) {
        if (wasAsked) resolve(last);
        else reject(new Error("the host asked for no password"));
      } else {
        wasAsked = true;
        readResponse(channel, message).then(
          (response) => backend.write(response),
          (error) => reject(toSqlError(error)),
        );
      }
    };
    backend.logIn(new Map(Object.entries({ user, database: passwordDatabase(method) })), relay).catch(reject);
  });
  return passed.finally(() => backend.close());
}

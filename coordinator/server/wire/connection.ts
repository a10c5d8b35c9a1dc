import { randomBytes, timingSafeEqual } from "node:crypto";
import type { Socket } from "node:net";
import { SQLSTATE, toSqlError, type SqlError } from "../../../proto/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { userCancel } from "../../context/activity.ts";
import type { Client, LiveSession } from "../session/live-session.ts";
import type { Sessions } from "../session/sessions.ts";
import { Channel, connectionLost } from "./channel.ts";
import { converse } from "./conversation.ts";
import { copyChannel } from "./copy-channel.ts";
import { UTF8 } from "../../../postgres/wire/encoding.ts";
import { FieldReader } from "../../../postgres/wire/frames.ts";
import { readLogin, startBackend, type Doorkeeper, type Login } from "./login.ts";
import { backendKeyData, readyForQuery } from "./replies.ts";
import { fatal, reportMessage, reportOf } from "../../../postgres/wire/reports.ts";

const CANCEL_REQUEST = 80877102;
const SSL_REQUEST = 80877103;
const GSS_REQUEST = 80877104;
const SECRET_BYTES = 4;

/** One client's socket, from its first byte to its last. */
export class Connection {
  readonly #sessions: Sessions;
  readonly #doorkeeper: Doorkeeper;
  readonly #address?: string;
  readonly #port?: number;
  readonly #server: Client["server"];
  #channel: Channel;
  #session?: LiveSession;
  #hasEnded = false;

  constructor(socket: Socket, sessions: Sessions, doorkeeper: Doorkeeper) {
    this.#channel = new Channel(socket);
    this.#sessions = sessions;
    this.#doorkeeper = doorkeeper;
    this.#address = plainAddress(socket.remoteAddress);
    this.#port = socket.remotePort;
    this.#server = { address: plainAddress(socket.localAddress), port: socket.localPort };
  }

  /** Undefined until the client has logged in. */
  get session(): LiveSession | undefined {
    return this.#session;
  }

  async serve(): Promise<void> {
    const timeout = fatal(SQLSTATE.queryCanceled, "canceling authentication due to timeout");
    const loginTimer = setTimeout(() => this.end(timeout), LIMITS.loginMilliseconds);
    try {
      const login = await this.#negotiate();
      const session = login && (await this.#logIn(login));
      clearTimeout(loginTimer);
      if (session) await converse(session, this.#channel);
    } catch (thrown) {
      const error = toSqlError(thrown);
      if (error.code === SQLSTATE.internalError) this.#sessions.log.error({ err: thrown }, "a connection failed");
      if (error.code.startsWith("28")) {
        this.#sessions.log.warn({ address: this.#address, reason: (error.cause as Error)?.message }, error.message);
      }
      this.end(error);
    } finally {
      clearTimeout(loginTimer);
      this.end();
      await this.#session?.close();
    }
  }

  end(error?: SqlError): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    if (error) {
      const encoding = this.#session?.backend.encoding ?? UTF8;
      void this.#channel.write(reportMessage("E", { ...reportOf(error), severity: "FATAL" }, encoding));
      this.#session?.terminate(error);
    }
    this.#channel.close();
  }

  /** Undefined if the client came only to cancel another's statement. */
  async #negotiate(): Promise<Login | undefined> {
    const offered = new Set([SSL_REQUEST, GSS_REQUEST]);
    for (;;) {
      const reader = new FieldReader(await this.#channel.readStartup(), 4);
      const code = reader.oid();
      if (code === CANCEL_REQUEST) return void this.#cancel(reader.int32(), reader.bytes(SECRET_BYTES));
      if (!offered.delete(code)) return readLogin(this.#channel, code, reader);
      const { socket } = this.#channel;
      const encrypt = code === SSL_REQUEST ? await this.#doorkeeper.prepareTls() : undefined;
      if (encrypt) this.#channel.detach();
      socket.write(encrypt ? "S" : "N");
      if (encrypt) this.#channel = new Channel(await encrypt(socket));
    }
  }

  #cancel(pid: number, secret: Buffer): void {
    const session = this.#sessions.find(pid);
    if (session?.client && timingSafeEqual(session.client.secret, secret)) session.cancel(userCancel());
  }

  async #logIn(login: Login): Promise<LiveSession> {
    const channel = this.#channel;
    const method = await this.#doorkeeper.check(channel, this.#address ?? "", login);
    if (channel.isClosed) throw connectionLost();
    const backend = this.#sessions.host.connect();
    channel.onClose = () => (this.#session ? this.#session.terminate(connectionLost()) : backend.close());
    const since = performance.now();
    await startBackend(channel, backend, login);
    await this.#sessions.host.requireOpen(login.database, since);
    const sendNow = (message: Buffer): Promise<void> | undefined => channel.write(message) ?? channel.flush();
    const client: Client = {
      address: this.#address,
      port: this.#port,
      server: this.#server,
      secret: randomBytes(SECRET_BYTES),
      copy: copyChannel(channel, () => session.current.signal),
      isAwaited: () => channel.wait,
      notice: (report) => sendNow(reportMessage("N", report, backend.encoding)),
      announce: sendNow,
      terminate: (error) => this.end(error),
    };
    const session: LiveSession = (this.#session = this.#sessions.open(backend, login, client));
    await this.#sessions.observer.loggedIn(session, method);
    void channel.write(backendKeyData(session.id, client.secret));
    void sendNow(readyForQuery("I"));
    return session;
  }
}

function plainAddress(address?: string): string | undefined {
  return address?.replace(/^::ffff:(?=\d+\.)|%.*/, "");
}

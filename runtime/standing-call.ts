// Many requests travel on one call, since opening one costs both ends more than a small task does.
import type { ClientDuplexStream } from "@grpc/grpc-js";
import { checked, type Reply } from "./grpc.ts";

/** Pairs a request with its reply, which may come in any order. */
type Numbered = Readonly<{ number?: unknown }>;
type Waiter<Answer> = Readonly<{ resolve(reply: Answer): void; reject(error: unknown): void }>;

/** The call is opened when it is needed, and again after it has failed or been closed. */
export class StandingCall<Request extends Numbered, Answer extends Numbered & Reply> {
  readonly #start: () => ClientDuplexStream<Request, Answer>;
  readonly #waiting = new Map<unknown, Waiter<Answer>>();
  readonly #idleTimer?: NodeJS.Timeout;
  #call?: ClientDuplexStream<Request, Answer>;
  #sent = 0;

  /** With `idleMilliseconds`, a call that nothing has used for so long is closed, so that its connection can be. */
  constructor(start: () => ClientDuplexStream<Request, Answer>, idleMilliseconds?: number) {
    this.#start = start;
    const closeIfIdle = (): unknown => this.#waiting.size === 0 && this.close();
    if (idleMilliseconds) this.#idleTimer = setTimeout(closeIfIdle, idleMilliseconds).unref();
  }

  async run(request: Request): Promise<Answer> {
    const number = ++this.#sent;
    const reply = new Promise<Answer>((resolve, reject) => this.#waiting.set(number, { resolve, reject }));
    (this.#call ??= this.#open()).write({ ...request, number });
    return checked(await reply);
  }

  close(): void {
    this.#call?.cancel();
    if (this.#waiting.size === 0) this.#call = undefined;
  }

  #open(): ClientDuplexStream<Request, Answer> {
    const call = this.#start();
    const fail = (error: unknown): void => {
      if (this.#call !== call) return;
      this.#call = undefined;
      for (const { reject } of this.#waiting.values()) reject(error);
      this.#waiting.clear();
    };
    call.on("data", (reply: Answer) => {
      this.#waiting.get(reply.number)?.resolve(reply);
      this.#waiting.delete(reply.number);
      this.#idleTimer?.refresh();
    });
    return call.on("error", fail).on("end", () => fail(new Error("The peer ended the call.")));
  }
}

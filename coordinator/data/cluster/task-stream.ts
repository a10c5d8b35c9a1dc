// All of a lease's tasks travel on one call, since opening one costs both ends more than a small task does.
import type { RunReply__Output } from "../../../proto/generated/damson/v1/RunReply.ts";
import type { RunRequest } from "../../../proto/generated/damson/v1/RunRequest.ts";
import type { SegmentClient } from "../../../proto/generated/damson/v1/Segment.ts";
import { checked } from "../../../runtime/grpc.ts";

type Waiter = Readonly<{ resolve(reply: RunReply__Output): void; reject(error: unknown): void }>;

export class TaskStream {
  readonly #client: SegmentClient;
  readonly #waiting = new Map<number, Waiter>();
  #call?: ReturnType<SegmentClient["run"]>;
  #sent = 0;

  constructor(client: SegmentClient) {
    this.#client = client;
  }

  async run(request: Omit<RunRequest, "number">): Promise<RunReply__Output> {
    const number = ++this.#sent;
    const reply = new Promise<RunReply__Output>((resolve, reject) => this.#waiting.set(number, { resolve, reject }));
    (this.#call ??= this.#open()).write({ ...request, number });
    return checked(await reply);
  }

  close(): void {
    this.#call?.cancel();
  }

  #open(): ReturnType<SegmentClient["run"]> {
    const call = this.#client.run();
    const fail = (error: unknown): void => {
      if (this.#call !== call) return;
      this.#call = undefined;
      for (const { reject } of this.#waiting.values()) reject(error);
      this.#waiting.clear();
    };
    call.on("data", (reply: RunReply__Output) => {
      this.#waiting.get(reply.number)?.resolve(reply);
      this.#waiting.delete(reply.number);
    });
    return call.on("error", fail).on("end", () => fail(new Error("The segment ended the call.")));
  }
}

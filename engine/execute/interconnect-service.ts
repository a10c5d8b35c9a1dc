import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import type { Delivery__Output } from "../../proto/generated/damson/v1/Delivery.ts";
import type { FilePart__Output } from "../../proto/generated/damson/v1/FilePart.ts";
import type { InterconnectHandlers } from "../../proto/generated/damson/v1/Interconnect.ts";
import { ANSWER, QUESTION } from "../../proto/messages.ts";
import type { Answer, Question } from "../../proto/questions.ts";
import { Interconnect } from "../../proto/services.ts";
import type { NodeId } from "../../proto/task.ts";
import { errorReply, replying, type Service } from "../../runtime/grpc.ts";
import type { Engine } from "./engine.ts";
import type { LocalQuery } from "./local-query.ts";
import { append } from "../base/small-files.ts";

/** Receives frames and copies, whatever the plan is reading: receivers that wait for their readers deadlock. */
export function interconnectService(engine: Engine): Service {
  const handlers: InterconnectHandlers = {
    Push: replying(async (call) => {
      // The call must outlive an error, which is its reply.
      await receive(engine, call.iterator({ destroyOnReturn: false }));
      return {};
    }),
    Deliver(call) {
      const take = async ({ query, frames }: Delivery__Output): Promise<void> =>
        engine.query(query!).receiveFrames(frames);
      call.on("data", async (delivery: Delivery__Output) => {
        const failure = await take(delivery).catch(errorReply);
        if (!call.cancelled) call.write({ ...failure, number: delivery.number });
      });
    },
    Ask: replying(async ({ request: { query, from, topic, question } }) => ({
      answer: ANSWER.encode(await answerQuestion(engine.query(query!), topic, QUESTION.decode(question), from)),
    })),
  };
  return [Interconnect.service, handlers];
}

export async function answerQuestion(
  query: LocalQuery,
  topic: string,
  question: Question,
  from: NodeId,
): Promise<Answer> {
  const answer = (query.answerers.get(topic) ?? query.engine.answerers.get(topic))?.[question.ask];
  if (!answer) throw new SqlError(SQLSTATE.internalError, `nothing answers "${question.ask}" about "${topic}"`);
  return (await answer(question as never, from)) ?? {};
}

async function receive(engine: Engine, parts: AsyncIterable<FilePart__Output>): Promise<void> {
  let path: string | undefined;
  let hasStored = false;
  for await (const { query: ref, name, checksum, content, last, rows } of parts) {
    const query = engine.query(ref!);
    await query.track(async () => {
      path ??= query.scratch.newPath(checksum ? "stripe" : "frame");
      await append(path, content);
      if (!last) return;
      if (checksum) await engine.store.adopt(path, name, checksum);
      else query.addFrame(name, { path, rows });
      hasStored ||= checksum !== "";
      path = undefined;
    });
  }
  if (hasStored) await engine.store.sync();
}

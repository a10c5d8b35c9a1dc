import { Counter, Gauge, type Registry } from "prom-client";
import type { AnserHandlers } from "../../proto/generated/damson/v1/Anser.ts";
import { Anser } from "../../proto/services.ts";
import { errorReply, replying, type Service } from "../../runtime/grpc.ts";
import { Channels } from "./channels.ts";

/** Gathers the parts of filters and hands out the merged ones. It keeps nothing beyond its callers' calls. */
export function anserService(metrics: Registry): Service {
  const channels = new Channels();
  new Gauge({
    name: "damson_anser_channels_open",
    help: "Anser channels that this process serves now.",
    registers: [metrics],
    collect() {
      this.set(channels.size);
    },
  });
  const parts = new Counter({
    name: "damson_anser_parts_total",
    help: "Partial filters that this process merged.",
    registers: [metrics],
  });
  const handlers: AnserHandlers = {
    Watch: (call) => void call.write({}),
    Register(call) {
      if (call.cancelled) return;
      try {
        channels.register(call.request);
      } catch (error) {
        call.write(errorReply(error));
        call.end();
        return;
      }
      call.on("cancelled", () => channels.cancel(call.request.channel));
      call.write({});
    },
    Publish: replying(async ({ request: { channel, producer, content } }) => {
      channels.publish(channel, producer, content);
      parts.inc();
      return {};
    }),
    Subscribe: replying(async ({ request }) => ({ content: await channels.subscribe(request.channel) })),
  };
  return [Anser.service, handlers];
}

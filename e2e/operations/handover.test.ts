import { once } from "node:events";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { SupervisedProcess } from "../../cli/supervised-process.ts";
import { Door } from "../../runtime/door.ts";
import { DAMSON } from "../testing/cluster.ts";

test("clients that were being handed to a frozen process lose their connections when it dies", async () => {
  const [log, env] = [
    pino({ level: "silent" }),
    { ...process.env, DAMSON_SECRET: "a secret", DAMSON_LOG_LEVEL: "silent" },
  ];
  const frozen = new SupervisedProcess({
    ...{ name: "frozen", program: DAMSON, port: 0, cwd: tmpdir(), env, log, onReady() {} },
    command: () => ["anser"],
  });
  await frozen.start();
  const door = new Door();
  const { port, stop } = await door.listen({ listen: "127.0.0.1", port: 0 }, log);
  onTestFinished(() => stop().then(() => frozen.stop()));
  let handed = 0;
  door.open((socket) => (frozen.handOver(socket), handed++));

  process.kill(frozen.pid!, "SIGSTOP");
  let closed = 0;
  for (let client = 0; client < 3; client++)
    void once(connect(port, "127.0.0.1").resume(), "close").then(() => closed++);
  await expect.poll(() => handed).toBe(3);
  frozen.kill();
  await expect.poll(() => closed, { timeout: 20_000 }).toBe(3);
});

// A leader that the authority cannot reach, but that its clients, its segments and its standby can.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { SupervisedProcess } from "../../cli/supervised-process.ts";
import { within } from "../../runtime/abort.ts";
import { Authority } from "../../runtime/authority.ts";
import { connect, value, withClient } from "../testing/client.ts";
import { DAMSON, removeFolder, temporaryFolder } from "../testing/cluster.ts";
import { freePort } from "../testing/oracle.ts";

const SOON = { timeout: 90_000, interval: 50 };

test("a deposed leader that runs on can neither commit nor sweep, and returns as the standby", async () => {
  const [folder, secret, log] = [temporaryFolder(), "a secret", pino({ level: "silent" })];
  const env = { ...process.env, DAMSON_SECRET: secret, DAMSON_LOG_LEVEL: "silent" };
  const role = (name: string, portFlag: string, ...command: string[]) =>
    new SupervisedProcess({
      ...{ name, portFlag, program: DAMSON, port: 0, cwd: folder, env, log, onReady() {} },
      command: () => [...command, "--data-dir", join(folder, name), "--threads", "1", "--memory-limit", "512MB"],
    });
  const segment = role("segment", "--port", "segment", "--segment=0");
  await segment.start();
  const ports = [await freePort(), await freePort()];
  const flags = ["coordinator", "--trust", `--segments=127.0.0.1:${segment.port}`];
  const members = ports.map((port, at) =>
    role(`member-${at}`, "--succession-port", ...flags, `--member=${at}`, `--port=${port}`),
  );
  let isCutOff = false;
  await Promise.all(members.map((member) => member.start()));
  const authority = new Authority({
    roster: undefined,
    places: () =>
      members.map(({ port }, at) =>
        isCutOff && at === 0 ? { isGone: true } : { address: `127.0.0.1:${port}`, isGone: false },
      ),
    credentials: () => ({ secret }),
    record: async () => undefined,
    onChange() {},
    log,
  });
  onTestFinished(async () => {
    await authority.stop();
    await Promise.all([...members, segment].map((each) => each.stop()));
    removeFolder(folder);
  });
  const [oldUrl, newUrl] = ports.map((port) => `postgresql://damson@127.0.0.1:${port}/damson`);
  await expect.poll(() => authority.roster?.isStandbyReady, SOON).toBe(true);
  const [writer, sweeper] = [await connect(oldUrl), await connect(oldUrl)];
  await writer.query("CREATE TABLE kept (n int) DISTRIBUTED BY (n)");

  isCutOff = true;
  await expect.poll(() => authority.roster?.leader, SOON).toBe(1);
  await withClient(newUrl, (client) => client.query("INSERT INTO kept SELECT generate_series(1, 100000)"));
  const files = readdirSync(join(folder, "segment", "stripes"));
  await within(
    1_000,
    sweeper.query("VACUUM").catch(() => undefined),
  );
  const commit = writer.query("SET synchronous_commit = off; CREATE ROLE stray").then(
    () => "acknowledged",
    () => "failed",
  );
  expect(await within(1_000, commit)).toBeUndefined();

  isCutOff = false;
  expect(await commit).toBe("failed");
  await expect.poll(() => authority.roster, SOON).toMatchObject({ leader: 1, isStandbyReady: true });
  expect(readdirSync(join(folder, "segment", "stripes"))).toEqual(files);
  const sql = "SELECT sum(1) || ' ' || (to_regrole('stray') IS NULL) FROM kept";
  expect(await withClient(newUrl, (client) => value(client, sql))).toBe("100000 true");
});

// What the operator asks of a running coordinator during a rollout.
import { join } from "node:path";
import type pg from "pg";
import { pino } from "pino";
import { afterAll, beforeAll, expect, test } from "vitest";
import { askCoordinator, type Status } from "../../cli/admin-client.ts";
import { SupervisedProcess } from "../../cli/supervised-process.ts";
import { readServerSettings } from "../../coordinator/context/settings/server.ts";
import { NEED_RESTART } from "../../operator/manifests/settings.ts";
import { connect, rows, value } from "../testing/client.ts";
import { DAMSON, removeFolder, temporaryFolder } from "../testing/cluster.ts";
import { freePort } from "../testing/oracle.ts";
import { AUDIT, audited, createBank, underTraffic } from "../testing/traffic.ts";

const SOON = { timeout: 60_000, interval: 50 };

const [folder, secret, log] = [temporaryFolder(), "a secret", pino({ level: "silent" })];
const env = { ...process.env, DAMSON_SECRET: secret, DAMSON_LOG_LEVEL: "silent" };
const role = (name: string, command: () => string[]) =>
  new SupervisedProcess({
    ...{ name, program: DAMSON, port: 0, cwd: folder, env, log, onReady() {} },
    command: () => [...command(), "--data-dir", join(folder, name), "--threads=1", "--memory-limit=512MB"],
  });
const adminPort = await freePort();
const segments = [0, 1].map((at) => role(`segment-${at}`, () => ["segment", `--segment=${at}`]));
const addresses = () => segments.map(({ port }) => `127.0.0.1:${port}`);
const coordinator = role("coordinator", () => [
  ...["coordinator", "--trust", "--mirrors", `--segments=${addresses()}`, `--admin-port=${adminPort}`],
  ...["--set=temp_buffers=9MB", '--live-settings={"no_such_setting":"1","work_mem":"5MB"}'],
]);
const url = () => `postgresql://damson@127.0.0.1:${coordinator.port}/damson`;
const configure = (more: object) =>
  askCoordinator<Status>(`127.0.0.1:${adminPort}`, { secret }, (admin, done) =>
    admin.configure({ segments: addresses(), ...more }, done),
  );
let client: pg.Client;

beforeAll(async () => {
  await Promise.all(segments.map((segment) => segment.start()));
  await coordinator.start();
  client = await connect(url());
});

afterAll(async () => {
  await client?.end();
  for (const each of [coordinator, ...segments]) await each.stop();
  removeFolder(folder);
});

test("a segment that has been drained is stopped with no failed read or write", async () => {
  await createBank(client);
  await underTraffic(url(), async () => {
    await expect.poll(async () => (await configure({ draining: [1] })).drainedSegments, SOON).toEqual([1]);
    await segments[1].stop();
    expect(await rows(client, AUDIT)).toEqual(audited());
  });
});

test("settings change in open sessions, and a bad one changes nothing", async () => {
  const shown = async () => [await value(client, "SHOW work_mem"), await value(client, "SHOW optimizer")].join();
  expect(await shown()).toBe("5MB,on");
  expect(await configure({ settings: { values: { optimizer: "off" } } })).toMatchObject({ settingsError: "" });
  await expect.poll(shown, SOON).toBe("4MB,off");
  for (const name of ["work_mem", "optimizer", "no_such_setting"]) {
    const { settingsError } = await configure({ settings: { values: { [name]: "plenty" } } });
    expect(settingsError).toContain(`"${name}"`);
  }
  expect([await shown(), await value(client, "SHOW temp_buffers")]).toEqual(["4MB,off", "9MB"]);
});

test("the operator knows every setting that is read only at start", async () => {
  const ofHost = (await rows(client, "SELECT name FROM pg_settings WHERE context = 'postmaster'")).flat();
  expect(new Set([...ofHost, ...Object.keys(readServerSettings().coordinator)])).toEqual(NEED_RESTART);
});

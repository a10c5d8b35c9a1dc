import { createHash } from "node:crypto";
import { copyFileSync } from "node:fs";
import { open, readFile, rm, truncate } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import {
  columnsOf,
  startTestCluster,
  task,
  type TestCluster,
} from "../../coordinator/data/cluster/testing/test-cluster.ts";
import type { Sink, StripeRead, WrittenFile } from "../../proto/task.ts";
import { AttachedStripes } from "./attached-stripes.ts";
import { Database } from "./database.ts";
import { Store } from "./store.ts";

let cluster: TestCluster;
beforeAll(async () => void (cluster = await startTestCluster(2, { attachedStripes: 3 })));
afterAll(() => cluster.stop());

const pathOf = ({ file }: WrittenFile, segment = 0) => join(cluster.segments[segment].dataDirectory, "stripes", file);

async function write(sql: string, types: Record<string, string> = { a1: "BIGINT" }, options: Partial<Sink> = {}) {
  const sink = { kind: "stripes", filePrefix: "t", grouped: false, copyTo: [], ...options } as Sink;
  return (await cluster.query((query) => query.on(0).run(task(sql, types, sink)))).files!;
}

const deleteRows = (ids: string) =>
  write(`SELECT id, 7 AS file_group FROM (${ids}) AS t(id)`, { id: "BIGINT" }, { kind: "deleteSets" });

async function read(sql: string, files: readonly WrittenFile[], deleteSets: StripeRead["deleteSets"] = [], node = 0) {
  const stripes = files.map(({ file, checksum, rows }) => ({ file, checksum, rows, values: ["a1"], deleteSets }));
  const inputs = { t: { kind: "stripes", columns: columnsOf({ a: "BIGINT" }), stripes } as const };
  const { rows } = await cluster.query((query) => query.on(node).run(task(sql, { v: "" }, undefined, inputs)));
  return rows!.map(([value]) => value);
}

async function flipBit(path: string, position: number) {
  const file = await open(path, "r+");
  await file.write(Buffer.of((await readFile(path))[position] ^ 1), 0, 1, position);
  await file.close();
}

test("a stripe has its checksum, ranges, order and copies", async () => {
  const types = { a1: "BIGINT", a2: "DATE", a3: "INTEGER", a4: "VARCHAR" };
  const sql = "SELECT range AS a1, DATE '2020-01-01' + range::INTEGER AS a2, NULL AS a3, 'x' AS a4 FROM range(3)";
  const [stripe] = await write(sql, types, { copyTo: [0, 1], orderBy: "a1 DESC" });
  expect(stripe).toMatchObject({ rows: 3 });
  expect(stripe.ranges).toEqual({
    a1: ["0", "2"],
    a2: ["2020-01-01", "2020-01-03"],
    nulls: ["", ""],
    "a3 nulls": ["3", "3"],
  });
  for (const segment of [0, 1]) {
    const content = await readFile(pathOf(stripe, segment));
    expect(stripe.checksum).toBe(`sha256:${createHash("sha256").update(content).digest("hex")}`);
    expect(await cluster.cluster.listFiles(segment)).toContainEqual({ file: stripe.file, bytes: content.length });
    expect(await read("SELECT a AS v FROM t", [stripe], [], segment)).toEqual(["2", "1", "0"]);
  }
});

test("no rows and a failed statement leave no file", async () => {
  const before = await cluster.cluster.listFiles(0);
  expect(await write("SELECT 1 AS a1 WHERE false")).toEqual([]);
  expect(await deleteRows("FROM range(0)")).toEqual([]);
  await expect(write("SELECT 1 // (200000 - range) AS a1 FROM range(300000)")).rejects.toMatchObject({ code: "22012" });
  expect(await cluster.cluster.listFiles(0)).toEqual(before);
  expect(await read("SELECT count(*) AS v FROM t", [])).toEqual(["0"]);
});

test("one task reads more stripes than stay attached, each group's rows in its own", async () => {
  const files = await write("SELECT range AS a1, range % 8 AS file_group FROM range(80)", undefined, { grouped: true });
  expect(files.map(({ group, rows }) => [group, rows])).toEqual([0, 1, 2, 3, 4, 5, 6, 7].map((group) => [group, 10]));
  const sums = await Promise.all([1, 2, 3].map(() => read("SELECT sum(a) AS v FROM t", files)));
  expect(sums.flat()).toEqual(["3160", "3160", "3160"]);
  expect(await read("SELECT DISTINCT a % 8 AS v FROM t", [files[5]])).toEqual(["5"]);
  expect(await read("SELECT count(*) AS v FROM t", Array(1100).fill(files[0]))).toEqual(["11000"]);
});

test.each([1, 3, 50, 4000])("%i deleted rows are gone, and no filter fails on them", async (count) => {
  const stripes = await write("SELECT range AS a1 FROM range(10000)", undefined, { orderBy: "a1" });
  const sets = [...(await deleteRows("VALUES (0), (0)")), ...(await deleteRows(`FROM range(1, ${count})`))];
  expect(sets[0]).toMatchObject({ rows: 1, group: 7 });
  const remaining = [String(10000 - count)];
  expect(await read("SELECT count(*) AS v FROM t", stripes, sets)).toEqual(remaining);
  expect(await read("SELECT min(a) AS v FROM t", stripes, sets)).toEqual([String(count)]);
  for (const failsOnZero of [
    "1 // a >= 0",
    "(2147483648 - a)::INTEGER > 0",
    "9223372036854775807 - a + 1 > 0",
    "if(a = 0, error('zero'), true)",
  ]) {
    expect(await read(`SELECT count(*) AS v FROM t WHERE ${failsOnZero}`, stripes, sets)).toEqual(remaining);
  }
});

test("a missing or damaged file is named", async () => {
  const [missing, cut, flipped, whole] = await write(
    "SELECT hash(range) >> 2 AS a1, range % 4 AS file_group FROM range(36000)",
    undefined,
    { grouped: true },
  );
  const sets = await deleteRows("FROM range(20)");
  await rm(pathOf(missing));
  await truncate(pathOf(cut), 100);
  await flipBit(pathOf(flipped), 40000);
  await flipBit(pathOf(sets[0]), 40);
  const naming = (code: string, { file }: WrittenFile) => ({
    code,
    message: expect.stringMatching(`${file}.* on segment 0`),
  });
  const sum = "SELECT bit_xor(a) AS v FROM t";
  await expect(read(sum, [whole, missing])).rejects.toMatchObject(naming("58P01", missing));
  await expect(read(sum, [whole, cut])).rejects.toMatchObject(naming("XX001", cut));
  await expect(read(sum, [whole, flipped])).rejects.toMatchObject(naming("XX001", flipped));
  await expect(read(sum, [whole], sets)).rejects.toMatchObject(naming("XX001", sets[0]));
  expect(await read("SELECT count(*) AS v FROM t", [whole])).toEqual(["9000"]);
});

test("a removed stripe is no longer served, and only stored files can be removed", async () => {
  const stripes = await write("SELECT 1 AS a1");
  await read("SELECT a AS v FROM t", stripes);
  await cluster.cluster.removeFiles(0, [stripes[0].file]);
  await expect(read("SELECT a AS v FROM t", stripes)).rejects.toMatchObject({ code: "58P01" });
  await expect(cluster.cluster.removeFiles(0, ["../segment.json"])).rejects.toThrow("cannot name a stored file");
});

test("a stripe that arrives while it is asked for is missing to the first reader, and whole to the next", async () => {
  const [stripe] = await write("SELECT range AS a1 FROM range(3)");
  const store = new Store(join(cluster.segments[1].dataDirectory, "stripes"), "segment 1");
  const limits = { threads: 1, memoryLimit: 2 ** 27, spillDirectory: store.directory, spillLimit: 2 ** 20 };
  const database = await Database.open({ ...limits, where: "segment 1", directories: [store.directory] });
  onTestFinished(() => database.close());
  const stripes = new AttachedStripes(database, store, 1);
  const early = stripes.acquire(stripe.file);
  copyFileSync(pathOf(stripe), pathOf(stripe, 1));
  expect(await Promise.allSettled([early, stripes.acquire(stripe.file)])).toMatchObject([
    { reason: { code: "58P01" } },
    { value: { rows: 3 } },
  ]);
});

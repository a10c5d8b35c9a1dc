import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { rows, withClient } from "../testing/client.ts";
import { removeFolder, startCluster, temporaryFolder } from "../testing/cluster.ts";

it("the manual's example of a wrapper works as it is written", async () => {
  const manual = readFileSync(new URL("../../docs/foreign-data.md", import.meta.url), "utf8");
  const [, code, sql] = /## Writing a wrapper.*?```js\n(.*?)```.*?```sql\n(.*?)```/s.exec(manual)!;
  const folder = temporaryFolder();
  onTestFinished(() => removeFolder(folder));
  const module = join(folder, "squares.mjs");
  writeFileSync(module, code);
  const cluster = await startCluster({
    segments: 2,
    flags: ["--anser-workers", "0"],
    env: { DAMSON_WRAPPERS: module },
  });
  onTestFinished(cluster.stop);
  await withClient(cluster.url(), async (client) => {
    await client.query(sql);
    expect(await rows(client, "SELECT count(*), sum(square) FROM squares")).toEqual([["1000", "332833500"]]);
    await expect(client.query("ALTER FOREIGN TABLE squares OPTIONS (SET count 'many')")).rejects.toThrow(
      "must be a number",
    );
  });
});

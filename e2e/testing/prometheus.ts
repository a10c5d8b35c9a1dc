// A real Prometheus that scrapes one address every second.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { removeFolder, temporaryFolder } from "./cluster.ts";

export type Prometheus = Readonly<{
  /** Every value of every series over the last so many seconds. */
  values(query: string, seconds: number): Promise<number[]>;
  stop(): Promise<void>;
}>;

export const hasPrometheus = spawnSync("prometheus", ["--version"]).status === 0;

export async function startPrometheus(metricsUrl: string, labels: Record<string, string>): Promise<Prometheus> {
  const folder = temporaryFolder();
  const job = { job_name: "damson", static_configs: [{ targets: [new URL(metricsUrl).host], labels }] };
  const config = join(folder, "prometheus.yml");
  writeFileSync(config, JSON.stringify({ global: { scrape_interval: "1s" }, scrape_configs: [job] }));
  const flags = [`--config.file=${config}`, `--storage.tsdb.path=${folder}/data`, "--web.listen-address=127.0.0.1:0"];
  const server = spawn("prometheus", flags, { stdio: ["ignore", "ignore", "pipe"] });
  const closed = once(server, "close");
  const address = await new Promise<string>((resolve, reject) => {
    let log = "";
    server.stderr.on("data", (text) => {
      const ready = /Listening on.*?(127\.0\.0\.1:\d+)/.exec((log += text));
      if (ready && log.includes("Server is ready")) resolve(ready[1]);
    });
    void closed.then(() => reject(new Error(log)));
  });
  return {
    async values(query, seconds) {
      const end = Date.now() / 1000;
      const range = new URLSearchParams({ query, start: String(end - seconds), end: String(end), step: "1" });
      const { data, error } = await (await fetch(`http://${address}/api/v1/query_range?${range}`)).json();
      if (error) throw new Error(`${query}: ${error}`);
      return data.result.flatMap(({ values }: { values: string[][] }) => values.map(([, value]) => Number(value)));
    },
    async stop() {
      server.kill();
      await closed;
      removeFolder(folder);
    },
  };
}

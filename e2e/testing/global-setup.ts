// One cluster and one PostgreSQL for the whole run. Each test file takes a database of its own in both.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import type { TestProject } from "vitest/node";
import { startCluster, type ClusterAddress } from "./cluster.ts";
import { startOracle } from "./oracle.ts";

declare module "vitest" {
  export interface ProvidedContext {
    cluster: ClusterAddress;
    oraclePort: number;
  }
}

export default async function setUp(project: TestProject) {
  // Type errors are the type checker's to report: the compiler emits regardless.
  spawnSync(process.execPath, ["scripts/build.js", "--noCheck"], { stdio: "inherit" });
  const oracle = await startOracle();
  const cluster = await startCluster({ segments: 3 }).catch(async (error) => {
    await oracle.stop();
    throw error;
  });
  const { port, metricsUrl, dataDirectory } = cluster;
  project.provide("cluster", { port, metricsUrl, dataDirectory });
  project.provide("oraclePort", oracle.port);
  return async () => {
    await Promise.all([cluster.stop(), oracle.stop()]);
    if (process.env.DAMSON_TEST_LOG) writeFileSync(process.env.DAMSON_TEST_LOG, cluster.logs());
  };
}

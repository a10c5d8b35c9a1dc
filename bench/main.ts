// Every benchmark measures its subjects side by side in one run, and prints ratios.
import { Command } from "commander";
import { count } from "../cli/flags.ts";

const program = new Command("npm run bench --");

for (const benchmark of ["tpch", "tpcds"] as const) {
  program
    .command(benchmark)
    .description(`load and query ${benchmark === "tpch" ? "TPC-H" : "TPC-DS"}, beside DuckDB and PostgreSQL`)
    .option("--scale <factor>", "scale factor", "1")
    .option("--segments <count>", "segments", count(1), 2)
    .option("--memory-limit <size>", "memory of each segment")
    .option("--runs <count>", "timed runs of each query, after one that warms up", count(1), 3)
    .option("--queries <numbers>", "only these, with commas between")
    .option("--no-postgres", "leave PostgreSQL out, as TPC-DS always does")
    .action(async (flags) => (await import("./tpc.ts")).benchmarkTpc(benchmark, flags));
}

program
  .command("planning")
  .description(
    "time the planning of TPC-DS, of a wide join and of many partitions, and compare estimated with actual rows",
  )
  .option("--scale <factor>", "scale factor", "1")
  .option("--runs <count>", "timed runs of each statement", count(1), 3)
  .action(async (flags) => (await import("./planning.ts")).benchmarkPlanning(flags));

await program.parseAsync();

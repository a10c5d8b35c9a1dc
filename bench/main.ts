// Every benchmark measures its subjects side by side in one run, and prints ratios.
import { Command, Option } from "commander";
import { count, size } from "../cli/flags.ts";

const program = new Command("npm run bench --");

const LINK = new Option("--link <mbit>", "put each segment behind a link of this speed; needs Linux and root")
  .argParser(count(1, 1e5))
  .conflicts(["memoryLimit", "pinned"]);
const DELAY = new Option("--delay <ms>", "delay that link, each way; needs vde-switch and vde-wirefilter")
  .argParser(count(1, 1_000))
  .conflicts(["memoryLimit", "pinned"]);

for (const benchmark of ["tpch", "tpcds"] as const) {
  program
    .command(benchmark)
    .description(`load and query ${benchmark === "tpch" ? "TPC-H" : "TPC-DS"}, beside DuckDB and PostgreSQL`)
    .option("--scale <factor>", "scale factor", "1")
    .option("--segments <count>", "segments", count(1), 2)
    .option("--memory-limit <size>", "memory of each segment")
    .option("--runs <count>", "timed runs of each query, after one that warms up", count(1), 3)
    .option("--queries <numbers>", "only these, with commas between")
    .option("--pinned", "compare 1 segment with 2 instead, each pinned to a core")
    .addOption(LINK)
    .addOption(DELAY)
    .option("--chart <file>", "draw the times as SVG")
    .option("--no-postgres", "do not time PostgreSQL, which TPC-DS never does")
    .action(async (flags) => (await import("./tpc.ts")).benchmarkTpc(benchmark, flags));
}

program
  .command("dashboard")
  .description("forty queries on one wide table, beside DuckDB and ClickHouse")
  .option("--rows <count>", "rows of the table", count(10_000, 1e8), 5_000_000)
  .option("--runs <count>", "timed runs of each query, after the first", count(1), 3)
  .option("--chdb <folder>", "also time ClickHouse, from where `npm install --prefix FOLDER chdb` put it")
  .action(async (flags) => (await import("./dashboard.ts")).benchmarkDashboard(flags));

program
  .command("streaming")
  .description("the first rows of a large join, a median and a window over all rows, beside DuckDB")
  .option("--rows <count>", "rows of the larger table", count(1_000, 1e9), 20_000_000)
  .option("--runs <count>", "timed runs of each query", count(1), 3)
  .action(async (flags) => (await import("./streaming.ts")).benchmarkStreaming(flags));

program
  .command("growth")
  .description("the same small work on a table with many partitions and stripes, and on one with a tenth of them")
  .option("--partitions <count>", "partitions of the larger table", count(60, 10_000), 1_000)
  .option("--stripes <count>", "stripes of the larger table", count(40, 100_000), 10_000)
  .option("--runs <count>", "timed runs of each statement", count(1), 21)
  .action(async (flags) => (await import("./growth.ts")).benchmarkGrowth(flags));

program
  .command("everyday")
  .description("load and query events, users and money as analysts do, beside PostgreSQL and DuckDB")
  .option("--events <count>", "events, with half as many payments", count(1_000, 1e8), 2_000_000)
  .option("--segments <count>", "segments", count(1), 2)
  .option("--runs <count>", "timed runs of each query, after one that warms up", count(1), 3)
  .option("--queries <pattern>", "only those whose name matches")
  .action(async (flags) => (await import("./everyday.ts")).benchmarkEveryday(flags));

program
  .command("planning")
  .description(
    "time the planning of TPC-DS, of a wide join and of many partitions, and compare estimated with actual rows",
  )
  .option("--scale <factor>", "scale factor", "1")
  .option("--runs <count>", "timed runs of each statement", count(1), 3)
  .option("--queries <numbers>", "only these, with commas between")
  .action(async (flags) => (await import("./planning.ts")).benchmarkPlanning(flags));

program
  .command("anser")
  .description("runtime filters on against off: a few rows joined to many wide ones, or a TPC benchmark")
  .addOption(new Option("--tpc <benchmark>", "run these queries instead").choices(["tpch", "tpcds"]))
  .option("--scale <factor>", "scale factor", "1")
  .addOption(LINK)
  .addOption(DELAY)
  .option("--rows <count>", "wide rows", count(1_000, 1e8), 1_000_000)
  .option("--segments <count>", "segments", count(1), 3)
  .option("--runs <count>", "timed runs of each query", count(1), 5)
  .action(async (flags) => (await import("./anser.ts")).benchmarkAnser(flags));

program
  .command("cancel")
  .description("time cancellation on 3 and 8 segments, and look for what many cancels leave behind")
  .option("--runs <count>", "timed cancels", count(1), 15)
  .option("--cancels <count>", "cancels at seeded moments", count(4, 1e6), 1_000)
  .action(async (flags) => (await import("./cancel.ts")).benchmarkCancel(flags));

program
  .command("isolation")
  .description("run deeply nested and endless statements, and see what other sessions notice")
  .option("--rows <count>", "rows under the collated window", count(1, 1e8), 2_000_000)
  .option("--memory-limit <size>", "memory of each segment", size, 700 * 2 ** 20)
  .action(async (flags) => (await import("./isolation.ts")).benchmarkIsolation(flags));

program
  .command("load")
  .description("many sessions of mixed queries and loads against one session, with memory over time")
  .option("--sessions <count>", "sessions at once", count(1, 300), 100)
  .option("--seconds <count>", "how long they run", count(1, 1e6), 20)
  .option("--rows <count>", "rows of the table that is queried", count(1_000, 5e7), 1_000_000)
  .option("--segments <count>", "segments", count(1), 2)
  .action(async (flags) => (await import("./load.ts")).benchmarkLoad(flags));

program
  .command("load-file")
  .description("damson load beside psql's \\copy, with its peak memory")
  .option("--rows <count>", "rows", count(4, 1e8), 10_000_000)
  .option("--segments <count>", "segments", count(1), 2)
  .option("--runs <count>", "timed runs", count(1), 3)
  .action(async (flags) => (await import("./load-file.ts")).benchmarkLoadFile(flags));

program
  .command("iceberg")
  .description(
    "TPC-H over Iceberg on a local S3 store, beside DuckDB on the same files; needs .ci/install-iceberg and -s3",
  )
  .option("--scale <factor>", "TPC-H's scale factor", "1")
  .option("--segments <count>", "segments", count(1), 2)
  .option("--runs <count>", "timed runs", count(1), 3)
  .action(async (flags) => (await import("./iceberg.ts")).benchmarkIceberg(flags));

program
  .command("frames")
  .description(
    "a table into pandas through ADBC and connectorx, and back, beside PostgreSQL; needs .ci/install-clients",
  )
  .option("--rows <count>", "rows", count(1, 1e8), 5_000_000)
  .option("--segments <count>", "segments", count(1), 2)
  .option("--runs <count>", "timed runs", count(1), 3)
  .action(async (flags) => (await import("./frames.ts")).benchmarkFrames(flags));

program
  .command("fetch")
  .description("return a large result to psql, beside PostgreSQL, with the coordinator's peak memory")
  .option("--rows <count>", "rows", count(1, 1e8), 5_000_000)
  .option("--segments <count>", "segments", count(1), 2)
  .option("--runs <count>", "timed runs", count(1), 3)
  .action(async (flags) => (await import("./fetch.ts")).benchmarkFetch(flags));

program
  .command("storage")
  .description("single rows beside PostgreSQL, the bytes that an update writes, and a scan after many one-row inserts")
  .option("--rows <count>", "rows of the table that is searched and updated", count(100, 1e8), 5_000_000)
  .option("--inserts <count>", "one-row inserts", count(1, 1e6), 10_000)
  .option("--runs <count>", "timed runs of each statement", count(1), 51)
  .action(async (flags) => (await import("./storage.ts")).benchmarkStorage(flags));

program
  .command("resize")
  .description("go from 3 to 4 segments under reads and writes")
  .option("--rows <count>", "rows of the table", count(2, 2e7), 5_000_000)
  .action(async (flags) => (await import("./resize.ts")).benchmarkResize(flags));

program
  .command("failover")
  .description("time how soon a mirror answers for a segment that is killed or frozen")
  .option("--rows <count>", "rows of the table", count(2, 2e7), 1_000_000)
  .action(async (flags) => (await import("./resize.ts")).benchmarkFailover(flags));

program
  .command("scaling")
  .description("what grows with a cluster: dispatch time, frames, connections and idle memory")
  .option("--segments <counts...>", "cluster sizes", ["2", "8", "32"])
  .option("--runs <count>", "timed runs of each query", count(1), 9)
  .action(async (flags) => (await import("./scaling.ts")).benchmarkScaling(flags));

program
  .command("memory")
  .description("join, sort, group and move more rows than fit in memory, and compare each process with its limit")
  .option("--memory-limit <size>", "memory of each segment", size, 2 ** 29)
  .option("--rows <count>", "rows of the table", count(1_000, 1e9), 5_000_000)
  .action(async (flags) => (await import("./memory.ts")).benchmarkMemory(flags));

program
  .command("faults")
  .description("kill, freeze and disconnect processes under load, and check every answer and commit")
  .option("--faults <count>", "faults", count(1, 1e6), 200)
  .option("--sessions <count>", "sessions at once", count(10, 300), 100)
  .option("--seed <number>", "chooses the faults", count(0, 1e9), 1)
  .option("--mirrors", "run the cluster with mirrors, and also lose segments' volumes")
  .option("--standby", "run it with a standby, and also lose coordinators' volumes, switch over and cancel commits")
  .option("--partitions", "also cut machines off, each in a network namespace (needs Linux and root)")
  .action(async (flags) => (await import("./faults.ts")).benchmarkFaults(flags));

program
  .command("small")
  .description("time a key lookup and a one-row insert, beside PostgreSQL")
  .option("--rows <count>", "rows of the table", count(1, 1e8), 1_000_000)
  .option("--segments <count>", "segments", count(1), 3)
  .option("--runs <count>", "timed runs of each statement", count(1, 1e6), 200)
  .action(async (flags) => (await import("./small.ts")).benchmarkSmall(flags));

program
  .command("groups")
  .description("one resource group's reports, alone and beside another's endless queries")
  .option("--rows <count>", "rows of the table", count(1_000, 1e8), 3_000_000)
  .option("--endless <count>", "endless queries", count(1, 100), 20)
  .option("--runs <count>", "timed runs of each report", count(1), 5)
  .action(async (flags) => (await import("./groups.ts")).benchmarkGroups(flags));

program
  .command("subscription")
  .description("how fast a subscription catches up and how far it lags, beside PostgreSQL's own")
  .option("--rows <count>", "rows of the table", count(1_000, 1e8), 1_000_000)
  .option("--changes <count>", "changes to catch up with", count(10, 1e8), 200_000)
  .option("--seconds <count>", "how long changes then come steadily", count(1, 1e6), 15)
  .action(async (flags) => (await import("./subscription.ts")).benchmarkSubscription(flags));

program
  .command("writers")
  .description(
    "inserts, upserts and pgbench from several clients, beside PostgreSQL, and a report under steady upserts",
  )
  .option("--rows <count>", "rows of the table that takes upserts", count(1, 1e8), 1_000_000)
  .option("--clients <count>", "clients at once", count(1, 100), 4)
  .option("--segments <count>", "segments", count(1), 2)
  .option("--seconds <count>", "how long each kind of write runs", count(1, 1e6), 10)
  .option("--steady <seconds>", "how long the steady upserts run", count(0, 1e6), 600)
  .option("--rate <count>", "steady upserts a second", count(1, 1e6), 100)
  .action(async (flags) => (await import("./writers.ts")).benchmarkWriters(flags));

program
  .command("foreign")
  .description("foreign scans on one segment with two threads: workers against one worker, and beside DuckDB")
  .option("--rows <count>", "rows of the CSV and Parquet files", count(1_000, 1e9), 8_000_000)
  .option("--runs <count>", "timed runs of each query", count(1), 1)
  .action(async (flags) => (await import("./foreign.ts")).benchmarkForeign(flags));

program
  .command("procedures")
  .description("time a statement inside a function against the same alone, and a loop beside PostgreSQL")
  .option("--rows <count>", "rows of the table", count(1, 1e8), 2_000_000)
  .option("--steps <count>", "steps of the loop", count(1, 1e8), 100_000)
  .option("--runs <count>", "timed runs of each", count(1), 9)
  .action(async (flags) => (await import("./procedures.ts")).benchmarkProcedures(flags));

await program.parseAsync();

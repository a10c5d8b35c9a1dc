// Commands load their code when they run, so that each process holds only its own role.
import { readFileSync } from "node:fs";
import { Command, Option } from "commander";
import { MOST_SEGMENTS } from "../proto/admin.ts";
import { age, assignment, count, endpoints, port, setting, settings, size } from "./flags.ts";

const { version, description } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
const program = new Command("damson").description(description).version(version);

program
  .command("start")
  .description("run a cluster on this machine")
  .option("--segments <count>", "segments of a new cluster (default: 3)", count(1, MOST_SEGMENTS))
  .option("--anser-workers <count>", "processes that merge runtime filters", count(0), 1)
  .option("--port <port>", "port for PostgreSQL clients", port, 5433)
  .option("--metrics-port <port>", "port of /metrics for all processes", port, 9187)
  .option("--listen <address>", "address for clients and metrics; any but loopback needs passwords", "127.0.0.1")
  .option("--data-dir <folder>", "where the cluster keeps its data", ".damson")
  .option("--threads <count>", "threads of each segment (default: its share of the cores)", count(1))
  .option("--memory-limit <size>", "memory of each segment, such as 4GB (default: its share)", size)
  .option("--scratch-limit <size>", "scratch space of each segment (default: half of the free disk)", size)
  .option("--mirrors", "keep a second copy of every stripe on another segment, from now on")
  .option("--no-mirrors", "stop making second copies")
  .option("--standby", "run a standby coordinator, which takes over by itself, from now on")
  .option("--no-standby", "stop running it, and remove its folder")
  .option("--set <name=value>", "default of a setting; may be repeated", setting)
  .option("--tls-cert <file>", "certificate for clients' TLS")
  .option("--tls-key <file>", "key of that certificate")
  .option("--tls-client-ca <file>", "authorities that sign clients' certificates")
  .option("--hba <file>", "login rules in the form of pg_hba.conf, read again whenever they change")
  .action(async (flags) => (await import("./start.ts")).start(flags));

program
  .command("status")
  .description("print a running cluster's health, and exit with 1 if anything needs attention")
  .option("--data-dir <folder>", "the folder of a cluster on this machine", ".damson")
  .option(
    "--coordinator <addresses>",
    "host:port of another cluster's --admin-port, or of its two; needs DAMSON_SECRET",
  )
  .option("--tls-dir <folder>", "ca.crt, tls.crt and tls.key, if that cluster uses mutual TLS")
  .action(async (flags) => (await import("./status.ts")).status(flags));

program
  .command("scale")
  .description("resize a running cluster on this machine, while it serves")
  .requiredOption("--segments <count>", "the number of segments to have", count(1, MOST_SEGMENTS))
  .option("--data-dir <folder>", "the cluster's folder", ".damson")
  .action(async (flags) => (await import("./scale.ts")).scale(flags));

program
  .command("switchover")
  .description("have the standby of a cluster on this machine take over, and the coordinator stand by")
  .option("--data-dir <folder>", "the cluster's folder", ".damson")
  .action(async (flags) => (await import("./switchover.ts")).switchOver(flags));

const backup = program
  .command("backup")
  .description("copy a running cluster's catalog, and the files that are new since the last backup")
  .option("--to <location>", "a folder, or s3://bucket/prefix")
  .option("--keep <count>", "then remove all but the latest so many backups", count(1, 1_000_000))
  .option(
    "--keep-for <age>",
    "then remove backups older than this, such as 30d; with --keep, only those past both",
    age,
  )
  .option("--data-dir <folder>", "the folder of a cluster on this machine", ".damson")
  .option(
    "--coordinator <addresses>",
    "host:port of another cluster's --admin-port, or of its two; needs DAMSON_SECRET",
  )
  .option("--tls-dir <folder>", "ca.crt, tls.crt and tls.key, if that cluster uses mutual TLS")
  .action(async (flags) => (await import("./backup.ts")).backUp(flags));

backup
  .command("list")
  .description("list the backups in a destination")
  .requiredOption("--from <location>", "a folder, or s3://bucket/prefix")
  .action(async (flags) => (await import("./backup-inspection.ts")).list(flags));

backup
  .command("verify")
  .description("read the backups in a destination, and say whether each can be restored")
  .requiredOption("--from <location>", "a folder, or s3://bucket/prefix")
  .option("--backup <name>", "only this backup")
  .action(async (flags) => (await import("./backup-inspection.ts")).verify(flags));

program
  .command("restore")
  .description("make a cluster on this machine from a backup, or bring one table back into a running cluster")
  .requiredOption("--from <location>", "a folder, or s3://bucket/prefix")
  .option("--backup <name>", "which backup (default: the latest)")
  .option("--data-dir <folder>", "an empty folder for the cluster", ".damson")
  .option("--table <name>", "only this table, with its partitions, as SQL names it")
  .option("--into <url>", "with --table: the running cluster's database", "postgresql://damson@127.0.0.1:5433/damson")
  .option("--database <name>", "with --table: its database in the backup", "damson")
  .option("--schema <name>", "with --table: put it in this schema, and not in its own")
  .action(async (flags, command) => {
    if (flags.table) return (await import("./restore-table.ts")).restoreTable(flags);
    const stray = ["into", "database", "schema"].find((name) => command.getOptionValueSource(name) === "cli");
    if (stray) throw new Error(`--${stray} needs --table`);
    await (await import("./backup.ts")).restore(flags);
  });

program
  .command("load")
  .description("load CSV, TSV, JSON or Parquet files into a table, which is created if it is missing")
  .argument("<file...>", "files on this machine, which may be compressed with gzip or zstd")
  .requiredOption("--table <name>", "the table, as SQL names it")
  .option("--url <url>", "the cluster; PGPASSWORD may hold the password", "postgresql://damson@127.0.0.1:5433/damson")
  .option("--dry-run", "print the definition and the options, and load nothing")
  .option("--type <column=type>", "a new column's type; may be repeated", assignment)
  .option("--distributed-by <columns>", "a new table's key, with commas between, or randomly, or replicated")
  .addOption(
    new Option("--format <format>", "the files' format; jsonl takes an array too").choices(["csv", "jsonl", "parquet"]),
  )
  .option("--encoding <name>", "such as windows-1252 or utf-16le (default: UTF-8)")
  .option("--delimiter <character>", "what separates fields; \\t is a tab")
  .option("--quote <character>", "what encloses a field; '' for nothing")
  .option("--escape <character>", "what stands before a quote inside a field")
  .option("--null <text>", "what stands for NULL (default: an empty field)")
  .option("--header", "the first row names the columns")
  .option("--no-header", "the first row is data")
  .option("--skip-lines <count>", "the lines above the table, such as a title", count(0, 2 ** 20))
  .option("--trim-fields", "drop the blanks around each value")
  .option("--no-trim-fields", "keep them")
  .addOption(new Option("--date-order <order>", "of dates such as 01/02/2024").choices(["dmy", "mdy", "ymd"]))
  .addOption(new Option("--decimal-mark <mark>", "of numbers such as 1,234").choices([".", ","]))
  .action(async (files, flags) => (await import("./load/load.ts")).load(files, flags));

program
  .command("demo")
  .description("fill a running cluster with a small star schema, and query it")
  .argument("[url]", "the cluster", "postgresql://damson@127.0.0.1:5433/damson")
  .action(async (url) => (await import("./demo.ts")).demo(url));

program
  .command("check")
  .description("list what Damson refuses or does otherwise in a Greenplum dump, with no cluster")
  .argument("<dump>", "a plain SQL file from pg_dump or pg_dumpall")
  .action(async (dump) => (await import("./check.ts")).check(dump));

program
  .command("gpfdist")
  .description("serve a folder's files to external tables")
  .option("-d, --directory <folder>", "the folder", ".")
  .option("-p, --port <port>", "port to listen on", port, 8080)
  .option("--listen <address>", "address to listen on; whoever reaches it can read and append", "127.0.0.1")
  .option("--ssl <folder>", "server.crt, server.key and the root.crt of clients' certificates, for gpfdists://")
  .action(async (flags) => (await import("./gpfdist.ts")).serveFiles(flags));

program
  .command("replay")
  .description("print the plan of a minidump, with no cluster")
  .argument("<file>", "a file that optimizer_minidump wrote")
  .option("--set <name=value>", "change one of its settings; may be repeated", setting)
  .action(async (file, flags) => (await import("./replay.ts")).replay(file, flags));

/** A command for one process of a cluster. All of them read the cluster's shared secret from DAMSON_SECRET. */
function role(name: string, defaultPort: number): Command {
  return program
    .command(name)
    .description(`run one ${name} process, as a pod does`)
    .option("--listen <address>", "address to listen on", "127.0.0.1")
    .option("--port <port>", "port to listen on", port, defaultPort)
    .option("--metrics-port <port>", "port of /metrics", port)
    .option("--tls-dir <folder>", "ca.crt, tls.crt and tls.key, for mutual TLS between the processes");
}

function roleWithEngine(name: string, defaultPort: number): Command {
  return role(name, defaultPort)
    .requiredOption("--data-dir <folder>", "where the process keeps its data")
    .option("--threads <count>", "threads (default: the cores it may use)", count(1))
    .option("--memory-limit <size>", "memory, such as 4GB (default: a share of what it may use)", size)
    .option("--scratch-limit <size>", "scratch space, such as 100GB (default: half of the free disk)", size);
}

roleWithEngine("coordinator", 5433)
  .requiredOption("--segments <addresses>", "host:port of each segment in order, with commas between", endpoints)
  .option("--anser-workers <addresses>", "host:port of each Anser worker", endpoints, [])
  .option("--internal-host <address>", "where segments reach the coordinator", "127.0.0.1")
  .option("--admin-port <port>", "port on the internal host for segments, the operator and backups", port)
  .option("--mirrors", "keep a second copy of every stripe on another segment")
  .option(
    "--member <number>",
    "be one of two coordinators, 0 or 1, and lead or stand by as the operator says",
    count(0, 1),
  )
  .option("--succession-port <port>", "port on the internal host for the operator and the other of the two", port, 7001)
  .option("--restore-from <location>", "fill a new cluster from the backups in this folder or s3:// URL")
  .option(
    "--restore-peek",
    "only open that backup to be read: fetch its files as they are needed, and follow no publisher",
  )
  .option("--restore-backup <name>", "which of those backups (default: the latest)")
  .option("--set <name=value>", "default of a setting; may be repeated", setting)
  .option("--live-settings <json>", "more defaults, as an object, which the operator may replace later", settings)
  .option("--reset-password", "make DAMSON_PASSWORD the superuser's password at every start")
  .option("--trust", "let clients in without a password; otherwise DAMSON_PASSWORD is the superuser's first")
  .option("--tls-cert <file>", "certificate for clients' TLS")
  .option("--tls-key <file>", "key of that certificate")
  .option("--tls-client-ca <file>", "authorities that sign clients' certificates")
  .option("--hba <file>", "login rules in the form of pg_hba.conf, read again whenever they change")
  .action(async (flags) => (await import("./roles.ts")).runCoordinator(flags));

roleWithEngine("segment", 7000)
  .requiredOption("--segment <number>", "the segment's number, from 0", count(0))
  .option("--zone <name>", "what fails together, such as a machine; mirrors prefer another zone")
  .action(async (flags) => (await import("./roles.ts")).runSegment(flags));

role("anser", 7000)
  .option("--worker <number>", "the worker's number in its metrics", count(0))
  .action(async (flags) => (await import("./roles.ts")).runAnserWorker(flags));

program
  .command("operator")
  .description("run the DamsonClusters and AnserPools of a Kubernetes namespace")
  .requiredOption("--namespace <name>", "the namespace")
  .option("--listen <address>", "address of /metrics", "127.0.0.1")
  .option("--metrics-port <port>", "port of /metrics", port)
  .action(async (flags) => (await import("./operator.ts")).runOperator(flags));

await program.parseAsync().catch((error: Error) => {
  // A supervisor prints its child's reason itself.
  if (process.connected) process.send!({ failed: error.message }, () => process.exit(1));
  else program.error(`damson: ${error.message}`);
});

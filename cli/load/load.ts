// `damson load`: surveys files, creates their table if it is missing, and copies them into it in one transaction.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import pg from "pg";
import { from as copyFrom } from "pg-copy-streams";
import { Tail } from "../../engine/foreign/sniff/last-row.ts";
import { NO_QUOTE } from "../../engine/foreign/sniff/punctuation.ts";
import { Ambiguity } from "../../engine/foreign/sniff/sniffer.ts";
import type { Dialect } from "../../engine/foreign/text/dialect.ts";
import { SqlError } from "../../proto/errors.ts";
import { quoteIdentifier } from "../../proto/quote.ts";
import { ProgressLine } from "../progress.ts";
import { openInput, type Format, type Input } from "./input.ts";
import { copySql, createTableSql, mergeTypes, type Target } from "./statements.ts";
import { surveyFile, type FileSurvey, type Surveying } from "./survey.ts";
import { flagOf, localWorkbench } from "./workbench.ts";

export type LoadFlags = Pick<
  Partial<Dialect>,
  "delimiter" | "quote" | "escape" | "null" | "skipLines" | "dateOrder" | "decimalMark"
> &
  Readonly<{
    table: string;
    url: string;
    format?: Format;
    encoding?: string;
    header?: boolean;
    trimFields?: boolean;
    type?: Readonly<Record<string, string>>;
    distributedBy?: string;
    dryRun?: boolean;
  }>;

type Destination = Target & Readonly<{ tableColumns?: readonly string[] }>;
type Plan = Readonly<{
  notes: readonly string[];
  create?: string;
  copies: readonly (FileSurvey & Readonly<{ sql: string }>)[];
}>;

export async function load(files: readonly string[], flags: LoadFlags): Promise<void> {
  const inputs = await Promise.all(files.map((file) => openInput(file, flags)));
  const client = new pg.Client({ connectionString: flags.url, application_name: "damson load" });
  // The statement that is running gets the error too.
  client.on("error", () => undefined);
  await client.connect().catch((error: NodeJS.ErrnoException) => {
    throw error.code === "ECONNREFUSED"
      ? new Error(`no cluster answered: run "damson start" first, or give its --url`)
      : error;
  });
  const folder = await mkdtemp(join(tmpdir(), "damson-load-"));
  try {
    const [destination, bench] = await Promise.all([describeTable(client, flags), localWorkbench(folder)]);
    const surveying = { ...destination, bench, folder, given: givenDialect(flags) };
    const planFrom = (readsAll: boolean): Promise<Plan> =>
      withProgress(inputs, readsAll, (onRead) => makePlan(inputs, destination, { ...surveying, readsAll, onRead }));
    let plan = await planFrom(false).catch((error) =>
      error instanceof Ambiguity ? planFrom(true) : Promise.reject(error),
    );
    console.log(describePlan(plan));
    if (flags.dryRun) return;
    const rows = await runPlan(client, plan).catch(async (error) => {
      // A value that its column refuses may only show that the first rows were not typical.
      if (!(error instanceof pg.DatabaseError) || !/^22(?!P04|021)/.test(error.code ?? "")) throw error;
      const [first, revised] = [plan, (plan = await planFrom(true))];
      if (describePlan(revised) === describePlan(first)) throw error;
      console.log(`-- The first rows did not show all of the data. Starting again:\n${describePlan(revised)}`);
      return runPlan(client, revised);
    });
    console.log(`Loaded ${rows} ${rows === 1 ? "row" : "rows"} into ${destination.name}.`);
  } catch (error) {
    throw explained(error as Error);
  } finally {
    await Promise.all([client.end(), rm(folder, { recursive: true, force: true })]);
  }
}

function givenDialect({
  delimiter,
  quote,
  escape,
  skipLines,
  dateOrder,
  decimalMark,
  header,
  trimFields,
  ...rest
}: LoadFlags): Partial<Dialect> {
  const given = {
    ...{ escape, skipLines, dateOrder, decimalMark, null: rest.null, trims: trimFields },
    quote: quote === "" ? NO_QUOTE : quote,
    delimiter: delimiter === "\\t" ? "\t" : delimiter,
    header: header === undefined ? undefined : header ? "skip" : "none",
  };
  return Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
}

/** The table's name and the types are read as SQL reads them, by the server. */
async function describeTable(client: pg.Client, { table, type = {}, distributedBy }: LoadFlags): Promise<Destination> {
  const rowsOf = async (text: string, value: string): Promise<string[][]> =>
    (await client.query({ text, values: [value], rowMode: "array" })).rows;
  const name = (await rowsOf("SELECT unnest(parse_ident($1))", table)).flat().map(quoteIdentifier).join(".");
  const [[oid]] = await rowsOf("SELECT to_regclass($1)::oid", name);
  if (oid === null) {
    const declared = new Map<string, string>();
    for (const [column, spelled] of Object.entries(type)) {
      const [[known]] = await rowsOf("SELECT format_type(to_regtype($1), to_regtypemod($1))", spelled);
      if (known === null) throw new Error(`--type names "${spelled}", which is no type`);
      declared.set(column, known);
    }
    return { name, declared, distribution: distributedBy };
  }
  if (distributedBy !== undefined || Object.keys(type).length > 0)
    throw new Error(`${name} exists, so --type and --distributed-by do not apply`);
  const columns = await rowsOf(
    `SELECT attname, format_type(pg_basetype(atttypid), NULL) FROM pg_attribute
     WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum`,
    oid,
  );
  return { name, declared: new Map(columns as [string, string][]), tableColumns: columns.map(([column]) => column) };
}

async function makePlan(inputs: readonly Input[], destination: Destination, surveying: Surveying): Promise<Plan> {
  const surveys = [];
  for (const input of inputs) surveys.push(await surveyFile(input, surveying));
  const files = surveys.filter(({ columns }) => columns.length > 0);
  const types = mergeTypes(files, destination.declared);
  if (types.size === 0) throw new Error(`${inputs.map(({ file }) => file).join(", ")}: there is nothing to load`);
  const unknown = destination.tableColumns
    ? undefined
    : [...destination.declared.keys()].find((name) => !types.has(name));
  if (unknown !== undefined)
    throw new Error(`--type names "${unknown}", but the columns are: ${[...types.keys()].join(", ")}`);
  return {
    notes: surveys.flatMap(({ input, columns, notes }) => (columns.length > 0 ? notes : [`${input.file} is empty`])),
    create: destination.tableColumns ? undefined : createTableSql(destination, types, files),
    copies: files.map((file) => ({ ...file, sql: copySql(destination.name, types, file) })),
  };
}

function describePlan({ notes, create, copies }: Plan): string {
  const comment = (text: string): string => `-- ${text.replace(/\p{Cc}/gu, " ")}`;
  const statements = copies.flatMap(({ input, sql }) => [comment(input.file), `${sql};`]);
  return [...notes.map(comment), ...(create ? [`${create};`] : []), ...statements].join("\n");
}

async function runPlan(client: pg.Client, { create, copies }: Plan): Promise<number> {
  await client.query("BEGIN");
  try {
    if (create) await client.query(create);
    let rows = 0;
    await withProgress(
      copies.map(({ input }) => input),
      true,
      async (onRead) => {
        for (const { input, sql, checkEnd } of copies) {
          const [copy, tail] = [client.query(copyFrom(sql)), new Tail()];
          await pipeline(tail.follow(input.read(onRead)), copy).catch((error) =>
            Promise.reject(Object.assign(error, { input: input.file })),
          );
          await checkEnd?.(tail.bytes);
          rows += copy.rowCount;
        }
      },
    );
    await client.query("COMMIT");
    return rows;
  } catch (error) {
    await client.query("ROLLBACK").catch(() => undefined);
    throw error;
  }
}

async function withProgress<Result>(
  inputs: readonly Input[],
  isShown: boolean,
  work: (onRead: (bytes: number) => void) => Promise<Result>,
): Promise<Result> {
  const line = new ProgressLine(process.stderr);
  const progress = { bytesDone: 0, bytesTotal: inputs.reduce((sum, { size }) => sum + size, 0) };
  const onRead = (bytes: number): void => {
    progress.bytesDone += bytes;
    if (isShown || process.stderr.isTTY) line.showBytes(progress);
  };
  return work(onRead).finally(() => line.end());
}

/** One message with all that the server or the survey said, and with flags in place of COPY's options. */
function explained(
  error: Error & Partial<Pick<pg.DatabaseError, "detail" | "hint" | "where">> & Readonly<{ input?: string }>,
): Error {
  const { detail, hint, context } = error instanceof SqlError ? error.fields : { ...error, context: error.where };
  const advice = hint
    ?.replace(/the ENCODING option.*/, "--encoding, such as --encoding windows-1252.")
    .replace(/^Dates are read in the order that DateStyle.*/, "")
    .replace("set another QUOTE", "give --quote ''")
    .replace("E'\\t'", "'\\t'")
    .replace(/\b(DELIMITER|QUOTE|SKIP_LINES|DATE_ORDER|DECIMAL_MARK)\b/g, (option) => flagOf(option.toLowerCase()));
  const place = [error.input, context].filter(Boolean).join(": ");
  return new Error([error.message, detail, place && `In ${place}`, advice].filter(Boolean).join("\n  "));
}

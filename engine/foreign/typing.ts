import { rm, writeFile } from "node:fs/promises";
import type { ErrorData } from "../../proto/errors.ts";
import type { BadRow, Conversion } from "../../proto/questions.ts";
import type { Connection } from "../base/context.ts";
import { writeFrameSql } from "../interconnect/frame.ts";
import { HeldChunks } from "./held-chunks.ts";
import type { ScanState } from "./scan-state.ts";
import { convertedName, type FieldSpec } from "./spec.ts";
import { fieldName, NormalRows, ORDINAL, readNormalSql, type ParsedRows } from "./text/normal-rows.ts";

const TEXTS_PER_QUESTION = 20_000;
/** Keeps a query's conditions from moving below the checks, where they would hide bad rows or trip on them. */
const BARRIER = "LIMIT 9223372036854775807";

/** Rows whose fields are text, in columns named by `fieldName`. */
export type TextRelation = Readonly<{
  sql: string;
  /** Fields that are of their stored type already, or that nothing reads. */
  typed?: ReadonlySet<number>;
  /** Fields whose values are known to be ones that a segment may cast. */
  usual?: ReadonlySet<number>;
}>;

type Converted = Readonly<{ field: number; join: string; texts: readonly string[]; results: readonly Conversion[] }>;
type ValueFault = Readonly<{ error: ErrorData; column: string; value?: string }>;

/** Turns one worker's text into frames of typed values, on one thread. */
export class Typist {
  readonly #scan: ScanState;
  readonly connection: Connection;
  readonly held = new HeldChunks();
  #files: string[] = [];

  constructor(scan: ScanState, connection: Connection) {
    this.#scan = scan;
    this.connection = connection;
  }

  /** Stores bytes for SQL to read, until `tidy`. */
  async spool(bytes: Buffer): Promise<string> {
    const path = this.#scan.context.scratchPath("csv");
    this.#files.push(path);
    await writeFile(path, bytes);
    return path;
  }

  async tidy(): Promise<void> {
    await Promise.all(this.#files.splice(0).map((path) => rm(path, { force: true })));
  }

  /** One pass that gives up at the first value which a segment may not cast. Returns the number of rows kept. */
  async tryQuickly({ sql, typed, usual }: TextRelation): Promise<number | undefined> {
    const { fields } = this.#scan.spec;
    const tests = fields.flatMap((field, index) =>
      typed?.has(index) || usual?.has(index) ? [] : [`(${isUsual(field, index)})`],
    );
    const check = `CASE WHEN ${["true", ...tests].join(" AND ")} THEN true ELSE error('odd value') END`;
    const valueOf = (index: number): string =>
      typed?.has(index) ? fieldName(index) : (fields[index].fast?.value ?? "NULL");
    try {
      return await this.#writeFrame(valueOf, `${sql} WHERE ${check}`);
    } catch {
      // Whatever else may have failed will fail again in `readCarefully`.
      this.#scan.signal.throwIfAborted();
      return undefined;
    }
  }

  /** Has the host convert the odd values, and rejects the bad rows. The relation needs an `ORDINAL`. */
  async readCarefully(relation: TextRelation, rows: Omit<ParsedRows, "bytes">, file?: string): Promise<void> {
    const scan = this.#scan;
    const { fields } = scan.spec;
    await this.connection.run(`CREATE OR REPLACE TEMP TABLE texts AS SELECT * FROM ${relation.sql}`);
    const converted = await this.#convertOddValues(relation);
    scan.expectsOddValues = converted.length > 0;
    const joined = `texts ${converted.map(({ join }) => join).join(" ")}`;
    const refusing = converted.filter(({ results }) => results.some((result) => typeof result !== "string"));
    const valueFaults = await this.#findValueFaults(joined, refusing);

    const before = scan.countRows(rows.count);
    const ordinals = [...new Set([...rows.faults.keys(), ...valueFaults.keys()])].sort((a, b) => a - b);
    await scan.reject(ordinals, (ordinal) => ({
      file,
      rowsRead: before + ordinal,
      ...rows.locate(ordinal),
      ...faultOf(valueFaults.get(ordinal), rows.faults.get(ordinal)),
    }));

    const valueOf = (index: number): string => {
      const { fast, converted: fromHost } = fields[index];
      if (relation.typed?.has(index)) return fieldName(index);
      if (!converted.some(({ field }) => field === index)) return fast?.value ?? "NULL";
      return fast ? `CASE WHEN odd${index} IS NULL THEN ${fast.value} ELSE ${fromHost} END` : fromHost;
    };
    const good = [`${ORDINAL} > 0`, ...refusing.map(({ field }) => `NOT (${isRefused(field)})`)].join(" AND ");
    await this.#writeFrame(valueOf, `(SELECT * FROM ${joined} WHERE ${good} ORDER BY ${ORDINAL} ${BARRIER})`);
    await this.connection.run("DROP TABLE texts");
  }

  async #convertOddValues({ typed }: TextRelation): Promise<Converted[]> {
    const checked = [...this.#scan.spec.fields.entries()].filter(([index]) => !typed?.has(index));
    if (checked.length === 0) return [];
    const lists = checked.map(
      ([index, field]) => `list(DISTINCT ${fieldName(index)}) FILTER (WHERE NOT (${isUsual(field, index)}))`,
    );
    const [odd] = (await this.connection.run(`SELECT ${lists.join(", ")} FROM texts`)) as (
      (string | null)[] | null
    )[][];
    const converted: Converted[] = [];
    for (const [position, [field]] of checked.entries()) {
      if (odd[position]?.length) converted.push(await this.#convert(field, odd[position]));
    }
    return converted;
  }

  async #convert(field: number, odd: readonly (string | null)[]): Promise<Converted> {
    const texts = odd.filter((text) => text !== null);
    const results: Conversion[] = [];
    for (let start = 0; start < texts.length; start += TEXTS_PER_QUESTION) {
      const batch = texts.slice(start, start + TEXTS_PER_QUESTION);
      const { conversions } = await this.#scan.ask({ ask: "convert", field, texts: batch });
      results.push(...conversions!);
    }
    if (texts.length < odd.length) results.push(this.#scan.spec.fields[field].nullFault!);
    const table = new NormalRows();
    results.forEach((result, index) =>
      table.addRow(index, [texts[index] ?? null, typeof result === "string" ? result : null]),
    );
    const read = readNormalSql(await this.spool(table.bytes), table.length, ["original", "canonical"]);
    const columns = `odd${field}, original${field}, ${convertedName(field)}`;
    const join = `LEFT JOIN (SELECT * FROM ${read}) AS host${field}(${columns}) ON ${fieldName(field)} IS NOT DISTINCT FROM original${field}`;
    return { field, join, texts, results };
  }

  /** The first refused value of each row, by ordinal. */
  async #findValueFaults(joined: string, refusing: readonly Converted[]): Promise<Map<number, ValueFault>> {
    const faults = new Map<number, ValueFault>();
    if (refusing.length === 0) return faults;
    const first = (result: (field: number, position: number) => string | number): string =>
      `CASE ${refusing.map(({ field }, position) => `WHEN ${isRefused(field)} THEN ${result(field, position)}`).join(" ")} END`;
    const found = await this.connection.run(`
      SELECT abs(${ORDINAL}), ${first((_, position) => position)} AS culprit, ${first((field) => `odd${field}`)}
      FROM ${joined} WHERE culprit IS NOT NULL`);
    for (const [ordinal, position, index] of found as number[][]) {
      const { field, texts, results } = refusing[position];
      const column = this.#scan.spec.fields[field].name;
      faults.set(Number(ordinal), { error: results[index] as ErrorData, column, value: texts[index] });
    }
    return faults;
  }

  async #writeFrame(valueOf: (field: number) => string, from: string): Promise<number> {
    const { spec, columns, context } = this.#scan;
    let select = `SELECT ${this.#scan.selectList(valueOf)} FROM ${from}`;
    if (spec.conditions.length > 0) {
      select = `SELECT * FROM (${select} ${BARRIER}) WHERE ${spec.conditions.map(({ sql }) => `(${sql})`).join(" AND ")}`;
    }
    const path = context.scratchPath("parquet");
    const [[count]] = await this.connection.run(writeFrameSql(select, columns, path));
    this.#scan.keep({ path, rows: Number(count) });
    return Number(count);
  }
}

/** As in PostgreSQL, a bad value is reported before missing fields, which may still explain it. */
function faultOf(
  value: ValueFault | undefined,
  shape: ErrorData | undefined,
): Pick<BadRow, "error" | "column" | "value"> {
  return value ? { ...value, error: { ...value.error, hint: shape?.hint ?? value.error.hint } } : { error: shape! };
}

function isUsual({ fast, nullFault }: FieldSpec, index: number): string {
  if (nullFault) return "false";
  return `${fieldName(index)} IS NULL${fast ? ` OR (${fast.accepts}) IS TRUE` : ""}`;
}

function isRefused(field: number): string {
  return `odd${field} IS NOT NULL AND ${convertedName(field)} IS NULL`;
}

import { writeFileSync } from "node:fs";
import { unlink } from "node:fs/promises";
import type { ErrorData } from "../../proto/errors.ts";
import type { BadRow } from "../../proto/questions.ts";
import { duck, taskSql, type DuckSql } from "../../proto/sql.ts";
import type { Connection, Evaluated } from "../base/context.ts";
import { writeFrameSql } from "../interconnect/frame.ts";
import { errorOf } from "./conversions.ts";
import { HeldChunks } from "./held-chunks.ts";
import type { ScanState } from "./scan-state.ts";
import { allOf, convertedName, usualValue, type FieldSpec } from "./spec.ts";
import { fieldName, ORDINAL, type ParsedRows } from "./text/normal-rows.ts";

/** Keeps a query's conditions from moving below the checks, where they would hide bad rows or trip on them. */
const BARRIER = "LIMIT 9223372036854775807";

/** Rows whose fields are text, in columns named by `fieldName`. */
export type TextRelation = Readonly<{
  sql: DuckSql;
  /** Fields that are of their stored type already, or that nothing reads. */
  typed?: ReadonlySet<number>;
  /** Fields whose values are known to be ones that a segment may cast. */
  usual?: ReadonlySet<number>;
}>;

/** A field that has odd values, and what PostgreSQL said of those that are not canonical. */
type Converted = Readonly<{ field: number; results: Evaluated }>;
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

  /**
   * Stores bytes for SQL to read, until `tidy`. Workers check their chunks on one thread, so if this one paused here, its
   * statement would not start until another's check had ended, and the two would go on in step with a core idle.
   */
  spool(bytes: Buffer): string {
    const path = this.#scan.context.scratchPath("csv");
    this.#files.push(path);
    writeFileSync(path, bytes);
    return path;
  }

  /** The query's end removes any rest. */
  tidy(): void {
    for (const path of this.#files.splice(0)) unlink(path).catch(() => undefined);
  }

  /** One pass that gives up at the first value which a segment may not cast. Returns the number of rows kept. */
  async tryQuickly({ sql, typed, usual }: TextRelation): Promise<number | undefined> {
    const { fields } = this.#scan.spec;
    const tests = fields.flatMap((field, index) =>
      typed?.has(index) || usual?.has(index) ? [] : [duck`(${isUsual(field, index)})`],
    );
    const check = duck`CASE WHEN ${duck.join(tests, " AND ", duck`true`)} THEN true ELSE error('odd value') END`;
    const valueOf = (index: number): DuckSql =>
      typed?.has(index) ? fieldName(index) : usualValue(fields[index], index);
    try {
      return await this.#writeFrame(valueOf, duck`${sql} WHERE ${check}`);
    } catch {
      // Whatever else may have failed will fail again in `readCarefully`.
      this.#scan.signal.throwIfAborted();
      return undefined;
    }
  }

  /** Has PostgreSQL convert the odd values, and rejects the bad rows. The relation needs an `ORDINAL`. */
  async readCarefully(relation: TextRelation, rows: Omit<ParsedRows, "bytes">, file?: string): Promise<void> {
    const scan = this.#scan;
    const { fields } = scan.spec;
    await this.connection.run(duck`CREATE OR REPLACE TEMP TABLE texts AS SELECT * FROM ${relation.sql}`);
    const converted = await this.#convertOddValues(relation);
    scan.expectsOddValues = converted.length > 0;
    const joined = withConversions(converted, fields);
    const refusing = converted.filter(({ field, results }) => results.rows > 0 || fields[field].nullFault);
    const valueFaults = await this.#findValueFaults(joined, refusing);

    const before = scan.countRows(rows.count);
    const ordinals = [...new Set([...rows.faults.keys(), ...valueFaults.keys()])].sort((a, b) => a - b);
    await scan.reject(ordinals, (ordinal) => ({
      file,
      rowsRead: before + ordinal,
      ...rows.locate(ordinal),
      ...faultOf(valueFaults.get(ordinal), rows.faults.get(ordinal)),
    }));

    const valueOf = (index: number): DuckSql => {
      const [{ fast }, fromHost] = [fields[index], taskSql(fields[index].converted)];
      if (relation.typed?.has(index)) return fieldName(index);
      if (!converted.some(({ field }) => field === index)) return usualValue(fields[index], index);
      return fast
        ? duck`CASE WHEN ${isUsual(fields[index], index)} THEN ${taskSql(fast.value)} ELSE ${fromHost} END`
        : fromHost;
    };
    const good = duck.join([duck`${ORDINAL} > 0`, ...refusing.map(({ field }) => duck`NOT refused${field}`)], " AND ");
    await this.#writeFrame(valueOf, duck`(SELECT * FROM ${joined} WHERE ${good} ORDER BY ${ORDINAL} ${BARRIER})`);
    await this.connection.run(duck`DROP TABLE texts`);
    for (const { results } of converted) await results.free();
  }

  async #convertOddValues({ typed, usual }: TextRelation): Promise<Converted[]> {
    const checked = [...this.#scan.spec.fields.entries()].filter(([index]) => !typed?.has(index) && !usual?.has(index));
    if (checked.length === 0) return [];
    const tests = checked.map(([index, field]) => duck`bool_or(NOT (${isUsual(field, index)}))`);
    const [hasOdd] = await this.connection.run(duck`SELECT ${tests} FROM texts`);
    const converted: Converted[] = [];
    for (const [index, field] of checked.filter((_, position) => hasOdd[position])) {
      const text = fieldName(index);
      const odd = duck`SELECT min(abs(${ORDINAL})), ${text} FROM texts
        WHERE ${text} IS NOT NULL AND NOT (${isUsual(field, index)}) GROUP BY ${text}`;
      const { context, spec } = this.#scan;
      converted.push({
        field: index,
        results: await context.evaluate(spec.conversions[field.conversion], [odd], this.connection, 1),
      });
    }
    return converted;
  }

  /** The first refused value of each row, by ordinal. */
  async #findValueFaults(joined: DuckSql, refusing: readonly Converted[]): Promise<Map<number, ValueFault>> {
    const faults = new Map<number, ValueFault>();
    if (refusing.length === 0) return faults;
    const first = (result: (field: number) => DuckSql | number): DuckSql =>
      duck`CASE ${duck.join(
        refusing.map(({ field }) => duck`WHEN refused${field} THEN ${result(field)}`),
        " ",
      )} END`;
    const found = await this.connection.run(duck`
      SELECT abs(${ORDINAL}), ${first((field) => field)} AS culprit, ${first(fieldName)}, ${first((field) => duck`fault${field}`)}
      FROM ${joined} WHERE culprit IS NOT NULL`);
    for (const [ordinal, field, value, fault] of found as [number, number, string | null, string][]) {
      const { name, nullFault } = this.#scan.spec.fields[field];
      faults.set(Number(ordinal), {
        error: value === null ? nullFault! : errorOf(fault),
        column: name,
        value: value ?? undefined,
      });
    }
    return faults;
  }

  async #writeFrame(valueOf: (field: number) => DuckSql, from: DuckSql): Promise<number> {
    const { spec, columns, context } = this.#scan;
    let select = duck`SELECT ${this.#scan.selectList(valueOf)} FROM ${from}`;
    if (spec.conditions.length > 0) {
      select = duck`SELECT * FROM (${select} ${BARRIER}) WHERE ${allOf(spec.conditions)}`;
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

function isUsual({ fast, nullFault }: FieldSpec, index: number): DuckSql {
  if (nullFault) return duck`false`;
  return duck`${fieldName(index)} IS NULL${fast ? duck` OR (${taskSql(fast.accepts)}) IS TRUE` : ""}`;
}

/** The rows of `texts`, with each converted field's canonical text, and whether and why it is refused. */
function withConversions(converted: readonly Converted[], fields: readonly FieldSpec[]): DuckSql {
  const joins: DuckSql[] = [];
  const items = converted.flatMap(({ field, results }) => {
    const [text, host] = [duck`texts.${fieldName(field)}`, duck`host${field}`];
    if (results.rows > 0) {
      const originals = duck`SELECT ${text} AS original, r1, r2 FROM texts JOIN (${results.sql}) ON abs(${ORDINAL}) = r0::BIGINT`;
      joins.push(duck`LEFT JOIN (${originals}) AS ${host} ON ${text} = ${host}.original`);
    }
    const [canonical, fault] =
      results.rows > 0 ? [duck`coalesce(${host}.r1, ${text})`, duck`${host}.r2`] : [text, duck`NULL::VARCHAR`];
    const isRefused = duck`${fault} IS NOT NULL${fields[field].nullFault ? duck` OR ${text} IS NULL` : ""}`;
    return [
      duck`${canonical} AS ${convertedName(field)}`,
      duck`${fault} AS fault${field}`,
      duck`${isRefused} AS refused${field}`,
    ];
  });
  return duck`(SELECT ${[duck`texts.*`, ...items]} FROM texts ${duck.join(joins, " ")})`;
}

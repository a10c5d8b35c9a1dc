import { randomUUID } from "node:crypto";
import { convertedName, type FieldSpec } from "../../../engine/foreign/spec.ts";
import type { Condition, ScanSpec } from "../../../engine/foreign/spec.ts";
import { fieldName } from "../../../engine/foreign/text/normal-rows.ts";
import { familyOf } from "../../../engine/foreign/text/spellings.ts";
import type { Answerer, TextChunk } from "../../../proto/questions.ts";
import { duck } from "../../../proto/sql.ts";
import type { EngineColumn, NodeId, Source, TaskResult } from "../../../proto/task.ts";
import type { ClusterQuery } from "../../context/cluster.ts";
import type { NodeMeasurement } from "../../base/plan/physical.ts";
import type { CommonOperator } from "../../base/plan/relation.ts";
import { columnsIn, isVolatile, someScalar, type Scalar } from "../../base/plan/scalar.ts";
import { SYSTEM_ATTNUM, type TableColumn } from "../../base/plan/table.ts";
import type { Session, WithStatement } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import {
  compileScalar,
  engineType,
  fastInput,
  fromCanonicalText,
  segmentsCompute,
  storedForm,
} from "../../base/types/index.ts";
import type { Evaluations } from "../evaluation/evaluations.ts";
import { offerConversions } from "./conversions.ts";
import { linesToUtf8 } from "./convert.ts";
import { domainsOf, type Domain, type Domains } from "./domains.ts";
import { shapeOf } from "./field-shape.ts";
import { fieldIndexes, toFilter } from "./pushdown.ts";
import type { RejectPolicy } from "./rejects.ts";

export type ForeignScan = Extract<CommonOperator, { kind: "foreignScan" }>;
export type InputField = Pick<TableColumn, "attnum" | "name" | "type">;
type Settings = Awaited<ReturnType<Session["settings"]>>;

export type ScanOptions = Readonly<{
  nodes: readonly NodeId[];
  /** One for each of the scan's columns. */
  columns: readonly EngineColumn[];
  conditions: readonly Scalar[];
  /** How many rows that pass the conditions each node needs at most. */
  limit?: number;
}>;

/** One execution's input, as COPY or a foreign table supplies it. */
export type ScanInput = Readonly<{
  tableOid: number;
  fields: readonly InputField[];
  rejects: RejectPolicy;
  spec(
    node: NodeId,
  ): Omit<ScanSpec, "topic" | "fields" | "conversions" | "values" | "conditions" | "limit" | "countsRejects">;
  /** For input that the coordinator itself reads. */
  nextChunk?(): Promise<TextChunk | undefined>;
  /** For a file that the coordinator holds. */
  range?(start: number, end: number): Promise<Buffer>;
  /** For input in binary format. */
  decode?: Answerer["decode"];
  /** For input that is files with columns of their own. */
  anyFileHas?(field: number): Promise<boolean>;
  /** With the number of rows that were read, bad ones included. */
  end?(rows: number): void;
}>;

/** The `source` of every `ForeignRows` that is scanned. Being a function, it puts no credentials in a minidump. */
export type RowSource = Readonly<{
  open(scan: ForeignScan, options: ScanOptions): Promise<ScanInput>;
  explain?(scan: ForeignScan, conditions: readonly Scalar[], limit?: number): NodeMeasurement["details"];
}>;

/** EXPLAIN's lines about workers and pushdown, for the conditions and limit that the scan would be opened with. */
export function explainForeignScan(
  scan: ForeignScan,
  conditions: readonly Scalar[],
  limit?: number,
): NodeMeasurement["details"] {
  return (scan.foreign.source as RowSource | undefined)?.explain?.(scan, conditions, limit);
}

export type OpenScan = Readonly<{
  source(node: NodeId): Source;
  finish(results: readonly TaskResult[]): Promise<NodeMeasurement["details"]>;
}>;

export async function openForeignScan(
  session: WithHost & WithStatement,
  query: ClusterQuery,
  evaluations: Evaluations,
  scan: ForeignScan,
  options: ScanOptions,
): Promise<OpenScan> {
  const input = await (scan.foreign.source as RowSource).open(scan, options);
  const settings = await session.settings();
  const topic = `scan ${randomUUID()}`;
  // A row can be skipped only while it is read, so then a domain is checked there, and not after the scan.
  const domains: Domains = input.rejects.isTolerant ? await domainsOf(session, input.tableOid) : new Map();
  query.answer(topic, answererFor(session, input));
  const targets = input.fields.map(({ type, attnum }) => ({ type, domain: domains.get(attnum) }));
  const { offers, indexes } = await offerConversions(session, evaluations, targets);
  const conversions = offers.map(({ evaluation }) => evaluation);
  const fields = input.fields.map((field, index) => ({
    ...fieldSpec(field, index, settings, targets[index].domain),
    conversion: indexes[index],
  }));
  const conditions = compileConditions(scan, options, input.fields, settings);
  const limit = conditions.length === options.conditions.length ? options.limit : undefined;
  const countsRejects = input.rejects.isTolerant;
  const valueOf = (attnum: number, node: NodeId): number | string => {
    if (attnum === SYSTEM_ATTNUM.segment) return String(node);
    if (attnum === SYSTEM_ATTNUM.tableOid) return String(input.tableOid);
    return input.fields.findIndex((field) => field.attnum === attnum);
  };
  return {
    source(node) {
      const values = scan.columns.map(({ attnum }) => valueOf(attnum, node));
      const spec: ScanSpec = {
        ...input.spec(node),
        topic,
        fields,
        conversions,
        values,
        conditions,
        limit,
        countsRejects,
      };
      return { kind: "foreign", columns: options.columns, scan: spec };
    },
    async finish(results) {
      const reports = results.map((result) => result.reports?.[topic]).filter((report) => report?.kind === "scan");
      const rowsRead = reports.reduce((sum, { rows }) => sum + rows, 0);
      input.end?.(rowsRead);
      input.rejects.finish();
      for (const offer of offers) evaluations.finish(offer, results);
      return {
        "Workers Launched": Math.max(0, ...reports.map(({ workers }) => workers)),
        "Rows Read": rowsRead,
        "Bytes Read": reports.reduce((sum, { bytes }) => sum + bytes, 0),
        ...(input.rejects.count > 0 && { "Rows Rejected": input.rejects.count }),
      };
    },
  };
}

function answererFor(session: WithHost, input: ScanInput): Answerer {
  return {
    chunk: async () => ({ chunk: await input.nextChunk!() }),
    decode: input.decode,
    transcode: async ({ encoding, lines }) => ({ lines: await linesToUtf8(session, encoding, lines) }),
    range: async ({ start, end }) => ({ bytes: await input.range!(start, end) }),
    find: async ({ field }) => ({ isFound: await input.anyFileHas!(field) }),
    reject: ({ rows }, node) => input.rejects.reject(rows, node),
  };
}

function fieldSpec(
  { name, type }: InputField,
  index: number,
  settings: Settings,
  domain?: Domain,
): Omit<FieldSpec, "conversion"> {
  const fast = domain ? undefined : fastInput(fieldName(index), type, settings);
  return {
    name,
    family: familyOf(type.kind),
    stored: engineType(storedForm(type)),
    fast: fast && { accepts: fast.accepts.text, value: fast.value.text },
    shape: domain ? undefined : shapeOf(type, fast !== undefined),
    converted: fromCanonicalText(convertedName(index), type).sql.text,
    nullFault: domain?.nullFault,
  };
}

/** The conditions that workers can apply as they read, which keeps their frames small. */
function compileConditions(
  scan: ForeignScan,
  { columns, conditions }: ScanOptions,
  fields: readonly InputField[],
  settings: Settings,
): Condition[] {
  const values = new Map(
    scan.columns.map(({ column }, index) => [
      column.id,
      { sql: duck.identifier(columns[index].name), form: storedForm(column.type) },
    ]),
  );
  return conditions
    .filter((condition) => !isVolatile(condition) && !someScalar(condition, (part) => !segmentsCompute(part, settings)))
    .filter((condition) => [...columnsIn(condition).keys()].every((id) => values.has(id)))
    .map((condition) => ({
      sql: compileScalar(condition, { column: (id) => values.get(id)!, settings }).sql.text,
      columns: [...columnsIn(condition).keys()].map((id) => scan.columns.findIndex(({ column }) => column.id === id)),
      filter: toFilter(condition, fieldIndexes(scan, fields)),
    }));
}

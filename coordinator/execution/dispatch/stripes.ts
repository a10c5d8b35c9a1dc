// Which stripes a scan reads on a segment, and how their columns become the scan's.
import { duck, type DuckSql } from "../../../proto/sql.ts";
import { randomInt } from "node:crypto";
import type { EngineColumn, NodeId, Source } from "../../../proto/task.ts";
import type { PhysicalOperator } from "../../base/plan/physical.ts";
import { conjunctsOf, type Comparison, type Scalar } from "../../base/plan/scalar.ts";
import { SYSTEM_ATTNUM, type Table } from "../../base/plan/table.ts";
import type { PgType } from "../../base/plan/type.ts";
import type { Stripe } from "../../context/storage.ts";
import { ID_COLUMN, idsIn } from "../../data/storage/row-ids.ts";
import {
  engineType,
  fromCanonicalText,
  storedForm,
  stripeMayMatch,
  valueToNumber,
  type Form,
} from "../../base/types/index.ts";

export type Scan = Extract<PhysicalOperator, { kind: "scan" }>;

/** A column of the table, or a system column, under the name that a task's SQL uses. */
export type ScannedColumn = Readonly<{ name: string; attnum: number; type: PgType; derived?: Derivation }>;

/** Gives a value in another form, or a part of it: from a stripe's side column, or else from the stored text. */
export type Derivation = Readonly<{
  form: Form;
  fromSide(stored: string, ranges: Stripe["ranges"]): DuckSql | undefined;
  fromText(text: DuckSql): DuckSql;
}>;

/** Takes a place in the list of stripes that it was made for. */
type StripeTest = (at: number) => boolean;

/** The column of a sampled scan's source that says whether a row is in the sample. */
export const SAMPLED = "sampled";
const SAMPLE_STEPS = 100_000_000;

export const MIRRORED: Readonly<Partial<Record<Comparison, Comparison>>> = {
  "<": ">",
  "<=": ">=",
  ">": "<",
  ">=": "<=",
};

export function stripesOn(segment: NodeId, stripes: readonly Stripe[]): readonly Stripe[] {
  return stripes.filter((stripe) => (stripe.segment ?? segment) === segment);
}

/** A table's columns, under their names in a new stripe. */
export function storedColumns({ columns }: Table): ScannedColumn[] {
  return columns.map(({ attnum, type }) => ({ name: `a${attnum}`, attnum, type }));
}

export function engineColumnsOf(columns: readonly ScannedColumn[]): EngineColumn[] {
  return columns.map(({ name, type, derived }) => engineColumn(name, derived?.form ?? storedForm(type)));
}

export function engineColumn(name: string, form: Form): EngineColumn {
  const hasSide = form.type.kind === "jsonb" || (form.kind === "digits" && form.type.typmod < 0);
  return { name, type: engineType(form), holds: hasSide ? form.type.kind : undefined };
}

/** Goes by the row's id, so that a repeatable sample stays the same through flushes and merges. */
export function isSampled({ seed, percent }: NonNullable<Scan["sample"]>, id: DuckSql): DuckSql {
  const salt = duck.literal(String(seed ?? randomInt(2 ** 47)));
  return duck`hash(concat_ws(' ', ${salt}, ${id})) % ${SAMPLE_STEPS} < ${Math.round((percent / 100) * SAMPLE_STEPS)}`;
}

function idOf(stripe: Stripe): DuckSql {
  return ID_COLUMN in stripe.ranges ? duck`${ID_COLUMN}` : duck`(rowid + ${idsIn(stripe)[0]}::BIGINT)`;
}

/** Reads files alone, whatever the buffer says of their rows. */
export function stripesSource(
  table: Table,
  columns: readonly ScannedColumn[],
  stripes: readonly Stripe[],
  segment: NodeId,
  sample?: Scan["sample"],
): Extract<Source, { kind: "stripes" }> {
  return {
    kind: "stripes",
    columns: [...engineColumnsOf(columns), ...(sample ? [{ name: SAMPLED, type: "BOOLEAN" }] : [])],
    stripes: stripes.map((stripe) => ({
      file: stripe.file,
      checksum: stripe.checksum,
      rows: stripe.rows,
      deleteSets: stripe.deleteSets,
      part: stripe.part,
      values: [
        ...columns.map((column) => valueIn(stripe, table, column, segment)),
        ...(sample ? [isSampled(sample, idOf(stripe))] : []),
      ].map(({ text }) => text),
    })),
  };
}

function valueIn(stripe: Stripe, table: Table, column: ScannedColumn, segment: NodeId): DuckSql {
  const value = storedIn(stripe, table, column, segment);
  if (!column.derived) return value;
  const stored = stripe.columns.get(column.attnum);
  return (stored && column.derived.fromSide(stored, stripe.ranges)) || column.derived.fromText(duck`${value}::VARCHAR`);
}

function storedIn(stripe: Stripe, table: Table, { attnum, type }: ScannedColumn, segment: NodeId): DuckSql {
  const stored = stripe.columns.get(attnum);
  if (stored) return duck.identifier(stored);
  const fixed = (text: string | number): DuckSql => fromCanonicalText(duck.literal(String(text)), type).sql;
  switch (attnum) {
    case SYSTEM_ATTNUM.row:
      return duck`rowid`;
    case SYSTEM_ATTNUM.id:
      return idOf(stripe);
    case SYSTEM_ATTNUM.stripe:
      return fixed(stripe.id);
    case SYSTEM_ATTNUM.segment:
      return fixed(segment);
    case SYSTEM_ATTNUM.tableOid:
      return fixed(stripe.relation);
  }
  const { missingValue } = table.columns.find((column) => column.attnum === attnum)!;
  return missingValue === undefined ? duck`NULL` : fixed(missingValue);
}

/** Leaves out the stripes whose minimum and maximum rule out a condition. */
export function matchingStripes(
  scan: Scan,
  conditions: readonly Scalar[],
  stripes: readonly Stripe[],
): readonly Stripe[] {
  const attnums = new Map(scan.columns.map(({ column, attnum }) => [column.id, attnum]));
  const mayHold = (subject: Scalar, op: Comparison, bound: Scalar): StripeTest[] =>
    subject.kind === "column" && bound.kind === "constant" && bound.value !== null
      ? [rangeTest(stripes, attnums.get(subject.column.id)!, subject.type, op, bound.value)]
      : [];
  const testsOf = (condition: Scalar): StripeTest[] => {
    const [first, ...others] = condition.args;
    if (condition.kind === "in") {
      const choices = others.flatMap((value) => mayHold(first, "=", value));
      return choices.length < others.length ? [] : [(at) => choices.some((test) => test(at))];
    }
    if (condition.kind !== "compare") return [];
    const { op } = condition;
    return [...mayHold(first, op, others[0]), ...mayHold(others[0], MIRRORED[op] ?? op, first)];
  };
  const tests = conditions.flatMap(conjunctsOf).flatMap(testsOf);
  return tests.length === 0 ? stripes : stripes.filter((_, at) => tests.every((test) => test(at)));
}

/** Gives a test that is false only if no row of a stripe can satisfy `column op value`. */
export function rangeTest(
  stripes: readonly Stripe[],
  attnum: number,
  type: PgType,
  op: Comparison,
  value: string,
): StripeTest {
  const limits = roundedLimits(stripes, attnum, type);
  const place = valueToNumber(type, value) ?? NaN;
  const [takesGreater, takesLess] = [/^(<>|>=?)$/.test(op), op.startsWith("<")];
  return (at) => {
    // Rounding keeps the order, so only a value near or in the range needs the exact and slower comparison.
    if (place < limits[2 * at]) return takesGreater;
    if (place > limits[2 * at + 1]) return takesLess;
    const stored = stripes[at].columns.get(attnum);
    return !stored || stripeMayMatch(stripes[at].ranges, stored, type, op, value);
  };
}

/** A table's list of stripes is the same object for as long as it does not change. */
const knownLimits = new WeakMap<readonly Stripe[], Map<number, Float64Array>>();

/** Each stripe's minimum and maximum in turn, or NaN. */
function roundedLimits(stripes: readonly Stripe[], attnum: number, type: PgType): Float64Array {
  const known = knownLimits.get(stripes) ?? knownLimits.set(stripes, new Map()).get(stripes)!;
  if (known.has(attnum)) return known.get(attnum)!;
  const limits = new Float64Array(2 * stripes.length).fill(NaN);
  for (const [at, { columns, ranges }] of stripes.entries()) {
    const range = ranges[columns.get(attnum) ?? ""];
    if (range)
      limits.set(
        range.map((limit) => valueToNumber(type, limit) ?? NaN),
        2 * at,
      );
  }
  known.set(attnum, limits);
  return limits;
}

/** How far from zero a number in the column can be. */
export function magnitudeIn(stripes: readonly Stripe[], attnum: number): number {
  const limits = stripes.flatMap(({ columns, ranges, buffered }) => {
    const stored = columns.get(attnum);
    return (stored && (buffered?.map(({ cells }) => cells[Number(stored) - 1]) ?? ranges[stored])) || ["Infinity"];
  });
  return limits.reduce((most, limit) => Math.max(most, Math.abs(Number(limit?.replace("NaN", "Infinity") ?? 0))), 0);
}

/** Of a part, as if deleted rows were spread evenly. */
export function liveRows({ rows, deleteSets, part }: Stripe): number {
  const live = deleteSets.reduce((left, set) => left - set.rows, rows);
  return part ? Math.round((live * (part.to - part.from)) / rows) : live;
}

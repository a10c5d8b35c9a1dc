import type { Filter, ScanRequest } from "../../../engine/foreign/wrapper.ts";
import type { Scalar } from "../../base/plan/scalar.ts";
import type { OpenTable } from "./open-table.ts";
import type { ForeignScan, InputField } from "./scan.ts";

const MIRRORED = { "=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<=" } as const;

export type Pushdown = Pick<ScanRequest, "columns" | "filters" | "limit">;

/** What the wrapper is asked to leave out. */
export function choosePushdown(
  { fields, traits, common }: OpenTable,
  scan: ForeignScan,
  conditions: readonly Scalar[],
  limit: number | undefined,
): Pushdown {
  // Which rows are rejected must not depend on the query.
  const pushdown = (common.rejects ? undefined : traits.pushdown) ?? {};
  const indexes = fieldIndexes(scan, fields);
  const graded = conditions.map((condition) => {
    const filter = toFilter(condition, indexes);
    return { filter, grade: filter && pushdown.filter?.(filter) };
  });
  const needed = new Set(indexes.values());
  return {
    columns: [...fields.keys()].filter((index) => !pushdown.columns || needed.has(index)),
    filters: graded.flatMap(({ filter, grade }) => (grade ? [filter!] : [])),
    limit: pushdown.limit && graded.every(({ grade }) => grade === "exact") ? limit : undefined,
  };
}

/** Lines for EXPLAIN. */
export function describePushdown({ fields }: OpenTable, { columns, filters, limit }: Pushdown): Record<string, string> {
  const spell = ({ column, op, values }: Filter): string => {
    const quoted = values.map((value) => `'${value.replaceAll("'", "''")}'`).join(", ");
    const test = { isNull: "IS NULL", isNotNull: "IS NOT NULL", in: `IN (${quoted})` }[op as string];
    return `(${fields[column].name} ${test ?? `${op} ${quoted}`})`;
  };
  return {
    ...(columns.length < fields.length && {
      "Pushed Columns": columns.map((index) => fields[index].name).join(", ") || "none",
    }),
    ...(filters.length > 0 && { "Pushed Filter": filters.map(spell).join(" AND ") }),
    ...(limit !== undefined && { "Pushed Limit": String(limit) }),
  };
}

/** The index of each scanned column's field, by the column's id. */
export function fieldIndexes(scan: ForeignScan, fields: readonly InputField[]): Map<number, number> {
  return new Map(
    scan.columns.map(({ column, attnum }) => [column.id, fields.findIndex((field) => field.attnum === attnum)]),
  );
}

export function toFilter(condition: Scalar, indexes: ReadonlyMap<number, number>): Filter | undefined {
  const build = (operand: Scalar, op: Filter["op"], constants: readonly Scalar[]): Filter | undefined => {
    const bare = isVarcharAsText(operand) ? operand.args[0] : operand;
    const column = bare.kind === "column" ? (indexes.get(bare.column.id) ?? -1) : -1;
    const values = constants.flatMap((value) => (value.kind === "constant" && value.value !== null ? value.value : []));
    if (column < 0 || values.length < constants.length) return undefined;
    if ([operand, ...constants].some(({ type }) => type.collation)) return undefined;
    const typeOid = (constants[0] ?? operand).type.oid;
    return constants.every(({ type }) => type.oid === typeOid) ? { column, op, values, typeOid } : undefined;
  };
  const [first, ...rest] = condition.args;
  if (condition.kind === "isNull") return build(first, "isNull", []);
  if (condition.kind === "not" && first.kind === "isNull") return build(first.args[0], "isNotNull", []);
  if (condition.kind === "in" && rest.length > 0) return build(first, "in", rest);
  if (condition.kind !== "compare" || condition.op === "notDistinct") return undefined;
  return build(first, condition.op, rest) ?? build(rest[0], MIRRORED[condition.op], [first]);
}

function isVarcharAsText(scalar: Scalar): boolean {
  return scalar.kind === "convert" && scalar.type.kind === "text" && scalar.args[0].type.kind === "varchar";
}

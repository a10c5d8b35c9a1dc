// Expressions over a few rows of canonical text. The plainest are computed here, and all others by the host.
import { ReportedError, reportOf } from "../../../postgres/wire/reports.ts";
import { SqlError } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import { canonicalSql, columnName, fromTextSql, scalarSql } from "../../base/host-sql/scalar-sql.ts";
import { constant, type ColumnId, type Comparison, type Scalar } from "../../base/plan/scalar.ts";
import { chooseByRange } from "../../base/types/functions/range-choice.ts";
import { compareValues } from "../../base/types/index.ts";
import type { WithHost } from "../../context/host/host.ts";
import { columnsOf } from "../../planning/optimizer/isolate/operators.ts";
import { foldLocally } from "../../planning/translate/fold-locally.ts";
import { spellAlike } from "../dispatch/lookups.ts";

export type Cell = string | null;
export type Tuple = ReadonlyMap<ColumnId, Cell>;

const HOLDS: Readonly<Partial<Record<Comparison, (order: number) => boolean>>> = {
  "=": (order) => order === 0,
  "<>": (order) => order !== 0,
  "<": (order) => order < 0,
  "<=": (order) => order <= 0,
  ">": (order) => order > 0,
  ">=": (order) => order >= 0,
};

/** For each row, the value of each scalar. */
export async function evaluate(
  { host }: WithHost,
  scalars: readonly Scalar[],
  rows: readonly Tuple[],
): Promise<Cell[][]> {
  const values = rows.map((row) => scalars.map((scalar) => evaluateHere(scalar, row)));
  const open = [...scalars.keys()].filter((at) => values.some((row) => row[at] === undefined));
  if (open.length === 0) return values as Cell[][];
  const columns = columnsOf(open.map((at) => scalars[at]));
  const inputs = columns.map(
    (column, at) =>
      pg`${fromTextSql(pg`(texts OPERATOR(pg_catalog.->>) ${at})`, column.type)} AS ${columnName(column)}`,
  );
  const { rows: computed } = await host
    .query(
      pg`SELECT ${open.map((at) => canonicalSql(scalarSql(scalars[at]), scalars[at].type))}
     FROM (SELECT ${inputs} FROM pg_catalog.json_array_elements($1::pg_catalog.json) given (texts) OFFSET 0) input`,
      [JSON.stringify(rows.map((row) => columns.map(({ id }) => row.get(id))))],
    )
    .catch(withoutOwnContext);
  values.forEach((row, index) => open.forEach((at, place) => (row[at] = computed[index][place])));
  return values as Cell[][];
}

/** A violated constraint is raised by a function of Damson's, which is no part of the user's error. */
function withoutOwnContext(error: unknown): never {
  const isOwn =
    error instanceof SqlError && error.fields.context?.startsWith("PL/pgSQL function pg_damson.raise_error(");
  throw isOwn ? new ReportedError({ ...reportOf(error), context: undefined }) : error;
}

function truth(holds: boolean): Cell {
  return holds ? "t" : "f";
}

/** Undefined leaves it to the host, as does anything that would fail. */
function evaluateHere(scalar: Scalar, row: Tuple): Cell | undefined {
  const operand = (at: number): Cell | undefined => evaluateHere(scalar.args.at(at)!, row);
  switch (scalar.kind) {
    case "constant":
      return scalar.value;
    case "column":
      return row.get(scalar.column.id);
    case "case":
      for (let at = 0; at + 1 < scalar.args.length; at += 2) {
        const condition = operand(at);
        if (condition === undefined || condition === "t") return condition && operand(at + 1);
      }
      return operand(-1);
  }
  const operands = scalar.args.map((_, at) => operand(at));
  if (operands.includes(undefined)) return undefined;
  const [left, right] = operands as Cell[];
  const isStrictNull = operands.includes(null);
  switch (scalar.kind) {
    case "isNull":
      return truth(left === null);
    case "not":
      return left && truth(left === "f");
    case "and":
    case "or": {
      const decisive = truth(scalar.kind === "or");
      return operands.includes(decisive) ? decisive : isStrictNull ? null : truth(scalar.kind === "and");
    }
    case "coalesce":
      return operands.find((value) => value !== null) ?? null;
    case "compare": {
      const [holds, [{ type }, { type: other }]] = [HOLDS[scalar.op], scalar.args];
      if (!holds || !spellAlike(type, other)) return undefined;
      const order = isStrictNull ? null : compareValues(type, left!, right!);
      return typeof order === "number" ? truth(holds(order)) : order;
    }
    case "call":
    case "convert": {
      if (scalar.kind === "call" && scalar.fn.schema === "damson" && scalar.fn.name === "range_choice")
        return left && chooseByRange(scalar.args[0].type, left, right!, operands[2]!);
      const args = scalar.args.map(({ type }, at) => constant(operands[at]!, type));
      const folded = args.length > 0 ? foldLocally({ ...scalar, args }) : undefined;
      return folded?.kind === "constant" ? folded.value : undefined;
    }
    default:
      return undefined;
  }
}

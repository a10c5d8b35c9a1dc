import { duck } from "../../../../proto/sql.ts";
import { expect, it } from "vitest";
import {
  builtInFunction,
  constant,
  reference,
  type FrameBound,
  type Scalar,
  type WindowCall,
} from "../../plan/scalar.ts";
import { TYPES, type PgType } from "../../plan/type.ts";
import { parseSignature } from "../functions/definition.ts";
import { canonicalText, compileWindow, segmentsWindow } from "../index.ts";
import { loadOperands, type Operands } from "../testing/check-aggregate.ts";
import { resultTypeOf } from "../testing/check-expression.ts";
import { hostLiteral, useEngines } from "../testing/engines.ts";
import { numeric, spell } from "../testing/sample-types.ts";
import { WINDOW_FUNCTIONS } from "./window.ts";

const engines = useEngines();

type Frame = WindowCall["frame"];

const BOUNDS = {
  unboundedPreceding: "UNBOUNDED PRECEDING",
  currentRow: "CURRENT ROW",
  unboundedFollowing: "UNBOUNDED FOLLOWING",
};
const scalarSql = (scalar: Scalar) =>
  scalar.kind === "column"
    ? scalar.column.name
    : hostLiteral(scalar.kind === "constant" ? scalar.value : null, scalar.type);
const boundSql = (bound: FrameBound) =>
  "offset" in bound ? `${scalarSql(bound.offset)} ${bound.kind}` : BOUNDS[bound.kind];

async function check(
  { flag, scope }: Operands,
  name: string,
  args: Scalar[],
  key: Operands["id"],
  descending: boolean,
  frame: Frame,
) {
  const exclusion = frame.exclude ? `EXCLUDE ${frame.exclude.replace("Row", " ROW")}` : "";
  const hostSql = `${name}(${args.map(scalarSql).join()}) OVER (PARTITION BY ${flag.name} ORDER BY ${key.name} ${descending ? "DESC" : ""}
    ${frame.unit} BETWEEN ${boundSql(frame.start)} AND ${boundSql(frame.end)} ${exclusion})`;
  const column = { id: 100, name, type: await resultTypeOf(engines, hostSql, "FROM operands") };
  const call: WindowCall = { column, fn: builtInFunction(name), args, frame };
  const order = [{ column: key, descending, nullsFirst: descending }];
  expect(segmentsWindow(call, order, scope.settings)).toBe(true);
  const value = compileWindow(call, { partition: [flag], order }, scope);
  const actual = await engines.duckdb(
    `SELECT ${canonicalText({ ...value, sql: duck`r` }).text} FROM (SELECT c0, ${value.sql.text} AS r FROM operands) ORDER BY c0`,
  );
  expect(actual, hostSql).toEqual(await engines.postgres(`SELECT ${hostSql} FROM operands ORDER BY c0`));
}

const around = (unit: Frame["unit"], offset: Scalar, exclude?: Frame["exclude"]): Frame => ({
  unit,
  start: { kind: "preceding", offset },
  end: { kind: "following", offset },
  exclude,
});
const TWO = constant("2", TYPES.int8);

it.each(Object.keys(WINDOW_FUNCTIONS))("%s", async (signature) => {
  const { name, parameters } = parseSignature(signature);
  const operands = await loadOperands(engines, [numeric(9, 2), numeric(5, 0)], name);
  const args = parameters.map((kind, index) =>
    kind === "int4" ? constant("3", TYPES.int4) : reference(operands.columns[index >> 1]),
  );
  await check(operands, name, args, /rank|dist/.test(name) ? operands.group : operands.id, true, around("rows", TWO));
});

it.each(["rows", "groups", "range"] as const)("aggregates over %s, with every exclusion", async (unit) => {
  const operands = await loadOperands(engines, [TYPES.numeric, TYPES.int4], unit);
  const offset = unit === "range" ? constant("2", TYPES.int4) : TWO;
  const key = unit === "rows" ? operands.id : operands.group;
  const [amount, count] = operands.columns.map(reference);
  for (const exclude of [undefined, "currentRow", "group", "ties"] as const) {
    await check(operands, "avg", [count], key, false, around(unit, offset, exclude));
    const ahead: Frame = { unit, start: { kind: "following", offset }, end: { kind: "unboundedFollowing" }, exclude };
    await check(operands, "sum", [amount], key, true, ahead);
  }
});

it.each<[PgType, string, PgType]>([
  [TYPES.int8, "100", TYPES.int4],
  [numeric(7, 2), "10.505", TYPES.numeric],
  [TYPES.numeric, "10.5", TYPES.numeric],
  [TYPES.float4, "2.5", TYPES.float8],
  [TYPES.float8, "2.5", TYPES.float8],
  [TYPES.time, "03:00:00", TYPES.interval],
  [TYPES.interval, "1 year", TYPES.interval],
  [TYPES.timestamp, "2 years 1 mon", TYPES.interval],
  [TYPES.timestamptz, "400 days", TYPES.interval],
  [TYPES.date, "400 days", TYPES.interval],
])("measures a range along %j", async (type, offset, offsetType) => {
  const operands = await loadOperands(engines, [type], spell(type));
  // At the calendar's ends PostgreSQL raises an error, and segments take only numerics that a DECIMAL holds.
  const outliers = {
    date: "c3 > '9999-01-01' OR c3 < '0001-01-01'",
    numeric: "NOT abs(c3::float8) < 1e15 OR length(c3::text) > 18",
    interval: "c3 > '999 years' OR c3 < '-999 years'",
  };
  const isOutlier = outliers[type.kind.replace(/timestamp.*/, "date") as keyof typeof outliers] ?? "false";
  const removed = await engines.postgres(`DELETE FROM operands WHERE ${isOutlier} RETURNING c0`);
  await engines.duckdb(`DELETE FROM operands WHERE c0 IN (${[-1, ...removed].join()})`);
  for (const descending of [false, true]) {
    await check(
      operands,
      "sum",
      [reference(operands.id)],
      operands.columns[0],
      descending,
      around("range", constant(offset, offsetType)),
    );
  }
});

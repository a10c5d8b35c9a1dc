import { SQLSTATE } from "../../../../proto/errors.ts";
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { call, cases, cast, choose, DIVISION_BY_ZERO, outOfRange, raise, share, type Branch } from "../sql.ts";
import { COMPARISONS, direct, forEach, strict, type Functions, type Implementation } from "./definition.ts";
import { castToResult, INTEGERS } from "./integers.ts";

const FLOATS = ["float4", "float8"] as const;
const PI = duck`3.141592653589793::DOUBLE`;
const RADIANS_PER_DEGREE = duck`0.017453292519943295::DOUBLE`;

export const OVERFLOW: DuckSql = outOfRange("value out of range: overflow");
const UNDERFLOW = outOfRange("value out of range: underflow");
const BAD_INPUT = outOfRange("input is out of range");
const powerError = (message: string): DuckSql => raise(SQLSTATE.invalidArgumentForPowerFunction, message);
const logarithmError = (what: string): DuckSql =>
  raise(SQLSTATE.invalidArgumentForLogarithm, `cannot take logarithm of ${what}`);

const allFinite = (operands: readonly DuckSql[]): DuckSql =>
  duck.join(
    operands.map((x) => duck`isfinite(${x})`),
    " AND ",
  );

/** PostgreSQL raises an error where finite operands give infinity, or where a result that `isNonZero` is zero. */
function checked(result: DuckSql, operands: readonly DuckSql[], isNonZero?: DuckSql): DuckSql {
  return share([result], (x) =>
    cases(
      [
        [duck`isinf(${x}) AND ${allFinite(operands)}`, OVERFLOW],
        isNonZero !== undefined && [duck`${x} = 0 AND ${isNonZero}`, UNDERFLOW],
      ],
      x,
    ),
  );
}

const product = (a: DuckSql, b: DuckSql): DuckSql => checked(duck`${a} * ${b}`, [a, b], duck`${a} <> 0 AND ${b} <> 0`);
const quotient = (a: DuckSql, b: DuckSql): DuckSql =>
  checked(duck`${a} / ${b}`, [a, b], duck`${a} <> 0 AND isfinite(${b})`);

const OPERATORS: Readonly<Record<string, (a: DuckSql, b: DuckSql) => DuckSql>> = {
  pl: (a, b) => checked(duck`${a} + ${b}`, [a, b]),
  mi: (a, b) => checked(duck`${a} - ${b}`, [a, b]),
  mul: product,
  div: (a, b) => choose(duck`${b} = 0 AND NOT isnan(${a})`, DIVISION_BY_ZERO, quotient(a, b)),
};

const shared =
  (build: (...operands: DuckSql[]) => DuckSql): Implementation =>
  (args) =>
    share(
      args.map(({ sql }) => sql),
      build,
    );

const operators = forEach(FLOATS, (left) =>
  forEach(FLOATS, (right) => {
    const prefix = left === right ? left : left + right.slice(-1);
    return {
      ...forEach(Object.entries(OPERATORS), ([name, build]) => ({
        [`${prefix}${name}(${left},${right})`]: shared(build),
      })),
      ...forEach(COMPARISONS, ([name, operator]) => ({
        [`${prefix}${name}(${left},${right})`]: direct((a, b) => duck`(${a} ${operator} ${b})`),
      })),
    };
  }),
);

const perType = forEach(FLOATS, (kind) => ({
  [`${kind}um(${kind})`]: direct((x) => duck`(-${x})`),
  [`${kind}up(${kind})`]: direct((x) => x),
  [`${kind}abs(${kind})`]: direct((x) => duck`abs(${x})`),
  [`abs(${kind})`]: direct((x) => duck`abs(${x})`),
  ...forEach(INTEGERS, (integer) => ({
    [`${kind}(${integer.kind})`]: castToResult,
    [`${integer.kind}(${kind})`]: direct((x) => cast(roundToEven(duck`${x}::DOUBLE`), integer.engine)),
  })),
}));

function roundToEven(double: DuckSql): DuckSql {
  return share([double], (x) =>
    choose(duck`abs(${x} - trunc(${x})) = 0.5`, duck`2 * round(${x} / 2)`, duck`round(${x})`),
  );
}

/** NaN passes through without reaching the checks, which would take it for the largest value. */
function partial(name: string, checks: (x: DuckSql) => Branch[]): Implementation {
  return shared((x) => cases([[duck`isnan(${x})`, x], ...checks(x)], call(name, x)));
}

const squareRoot = partial("sqrt", (x) => [
  [duck`${x} < 0`, powerError("cannot take square root of a negative number")],
]);
const logarithm = (name: string): Implementation =>
  partial(name, (x) => [
    [duck`${x} = 0`, logarithmError("zero")],
    [duck`${x} < 0`, logarithmError("a negative number")],
  ]);

const power = strict((base, exponent) =>
  cases(
    [
      [duck`isnan(${base}) OR isnan(${exponent})`, duck`pow(${base}, ${exponent})`],
      [duck`${base} = 0 AND ${exponent} < 0`, powerError("zero raised to a negative power is undefined")],
      [
        duck`${base} < 0 AND floor(${exponent}) <> ${exponent}`,
        powerError("a negative number raised to a non-integer power yields a complex result"),
      ],
    ],
    checked(duck`pow(${base}, ${exponent})`, [base, exponent], duck`${base} <> 0 AND ${allFinite([base, exponent])}`),
  ),
);

const widthBucket = strict((x, from, to, count) => {
  const invalid = (message: string): DuckSql => raise(SQLSTATE.invalidArgumentForWidthBucketFunction, message);
  const fraction = choose(
    duck`isinf(${to} - ${from})`,
    duck`(${x} / 2 - ${from} / 2) / (${to} / 2 - ${from} / 2)`,
    duck`(${x} - ${from}) / (${to} - ${from})`,
  );
  return cases(
    [
      [duck`${count} <= 0`, invalid("count must be greater than zero")],
      [
        duck`isnan(${x}) OR isnan(${from}) OR isnan(${to})`,
        invalid("operand, lower bound, and upper bound cannot be NaN"),
      ],
      [duck`isinf(${from}) OR isinf(${to})`, invalid("lower and upper bounds must be finite")],
      [duck`${from} = ${to}`, invalid("lower bound cannot equal upper bound")],
      [choose(duck`${from} < ${to}`, duck`${x} < ${from}`, duck`${x} > ${from}`), duck`0`],
      [choose(duck`${from} < ${to}`, duck`${x} >= ${to}`, duck`${x} <= ${to}`), duck`${count} + 1`],
    ],
    duck`least(trunc(${count} * (${fraction}))::INTEGER, ${count} - 1) + 1`,
  );
});

export const FLOAT_FUNCTIONS: Functions = {
  ...operators,
  ...perType,
  "float8(float4)": castToResult,
  "float4(float8)": shared((x) => checked(cast(x, "FLOAT"), [x], duck`${x} <> 0`)),
  "round(float8)": direct(roundToEven),
  "ceiling(float8)": direct((x) => duck`ceil(${x})`),
  ...forEach(["ceil", "floor", "trunc", "cbrt", "atan", "sinh", "tanh", "asinh"], (name) => ({
    [`${name}(float8)`]: direct((x) => call(name, x)),
  })),
  "sign(float8)": direct((x) => cast(duck`sign(${x})`, "DOUBLE")),
  "sqrt(float8)": squareRoot,
  "dsqrt(float8)": squareRoot,
  "ln(float8)": logarithm("ln"),
  "log(float8)": logarithm("log10"),
  "log10(float8)": logarithm("log10"),
  "exp(float8)": shared((x) => checked(duck`exp(${x})`, [x], duck`isfinite(${x})`)),
  ...forEach(["power", "pow", "dpow"], (name) => ({ [`${name}(float8,float8)`]: power })),
  ...forEach(["sin", "cos", "tan"], (name) => ({
    [`${name}(float8)`]: partial(name, (x) => [[duck`isinf(${x})`, BAD_INPUT]]),
  })),
  ...forEach(["asin", "acos"], (name) => ({
    [`${name}(float8)`]: partial(name, (x) => [[duck`abs(${x}) > 1`, BAD_INPUT]]),
  })),
  "atan2(float8,float8)": direct((y, x) => duck`atan2(${y}, ${x})`),
  "cosh(float8)": direct((x) => duck`cosh(${x})`),
  "degrees(float8)": shared((x) => quotient(x, RADIANS_PER_DEGREE)),
  "radians(float8)": shared((x) => product(x, RADIANS_PER_DEGREE)),
  "pi()": () => PI,
  "width_bucket(float8,float8,float8,int4)": widthBucket,
  "random()": () => duck`random()`,
};

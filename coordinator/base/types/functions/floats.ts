import { SQLSTATE } from "../../../../proto/errors.ts";
import { cases, cast, choose, DIVISION_BY_ZERO, outOfRange, raise, share, type Branch } from "../sql.ts";
import { COMPARISONS, direct, forEach, strict, type Functions, type Implementation } from "./definition.ts";
import { castToResult, INTEGERS } from "./integers.ts";

const FLOATS = ["float4", "float8"] as const;
const PI = "3.141592653589793::DOUBLE";
const RADIANS_PER_DEGREE = "0.017453292519943295::DOUBLE";

export const OVERFLOW: string = outOfRange("value out of range: overflow");
const UNDERFLOW = outOfRange("value out of range: underflow");
const BAD_INPUT = outOfRange("input is out of range");
const powerError = (message: string): string => raise(SQLSTATE.invalidArgumentForPowerFunction, message);
const logarithmError = (what: string): string =>
  raise(SQLSTATE.invalidArgumentForLogarithm, `cannot take logarithm of ${what}`);

const allFinite = (operands: readonly string[]): string => operands.map((x) => `isfinite(${x})`).join(" AND ");

/** PostgreSQL raises an error where finite operands give infinity, or where a result that `isNonZero` is zero. */
function checked(result: string, operands: readonly string[], isNonZero?: string): string {
  return share([result], (x) =>
    cases(
      [
        [`isinf(${x}) AND ${allFinite(operands)}`, OVERFLOW],
        isNonZero !== undefined && [`${x} = 0 AND ${isNonZero}`, UNDERFLOW],
      ],
      x,
    ),
  );
}

const product = (a: string, b: string): string => checked(`${a} * ${b}`, [a, b], `${a} <> 0 AND ${b} <> 0`);
const quotient = (a: string, b: string): string => checked(`${a} / ${b}`, [a, b], `${a} <> 0 AND isfinite(${b})`);

const OPERATORS: Readonly<Record<string, (a: string, b: string) => string>> = {
  pl: (a, b) => checked(`${a} + ${b}`, [a, b]),
  mi: (a, b) => checked(`${a} - ${b}`, [a, b]),
  mul: product,
  div: (a, b) => choose(`${b} = 0 AND NOT isnan(${a})`, DIVISION_BY_ZERO, quotient(a, b)),
};

const shared =
  (build: (...operands: string[]) => string): Implementation =>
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
        [`${prefix}${name}(${left},${right})`]: direct((a, b) => `(${a} ${operator} ${b})`),
      })),
    };
  }),
);

const perType = forEach(FLOATS, (kind) => ({
  [`${kind}um(${kind})`]: direct((x) => `(-${x})`),
  [`${kind}up(${kind})`]: direct((x) => x),
  [`${kind}abs(${kind})`]: direct((x) => `abs(${x})`),
  [`abs(${kind})`]: direct((x) => `abs(${x})`),
  ...forEach(INTEGERS, (integer) => ({
    [`${kind}(${integer.kind})`]: castToResult,
    [`${integer.kind}(${kind})`]: direct((x) => cast(roundToEven(`${x}::DOUBLE`), integer.engine)),
  })),
}));

function roundToEven(double: string): string {
  return share([double], (x) => choose(`abs(${x} - trunc(${x})) = 0.5`, `2 * round(${x} / 2)`, `round(${x})`));
}

/** NaN passes through without reaching the checks, which would take it for the largest value. */
function partial(name: string, checks: (x: string) => Branch[]): Implementation {
  return shared((x) => cases([[`isnan(${x})`, x], ...checks(x)], `${name}(${x})`));
}

const squareRoot = partial("sqrt", (x) => [[`${x} < 0`, powerError("cannot take square root of a negative number")]]);
const logarithm = (name: string): Implementation =>
  partial(name, (x) => [
    [`${x} = 0`, logarithmError("zero")],
    [`${x} < 0`, logarithmError("a negative number")],
  ]);

const power = strict((base, exponent) =>
  cases(
    [
      [`isnan(${base}) OR isnan(${exponent})`, `pow(${base}, ${exponent})`],
      [`${base} = 0 AND ${exponent} < 0`, powerError("zero raised to a negative power is undefined")],
      [
        `${base} < 0 AND floor(${exponent}) <> ${exponent}`,
        powerError("a negative number raised to a non-integer power yields a complex result"),
      ],
    ],
    checked(`pow(${base}, ${exponent})`, [base, exponent], `${base} <> 0 AND ${allFinite([base, exponent])}`),
  ),
);

const widthBucket = strict((x, from, to, count) => {
  const invalid = (message: string): string => raise(SQLSTATE.invalidArgumentForWidthBucketFunction, message);
  const fraction = choose(
    `isinf(${to} - ${from})`,
    `(${x} / 2 - ${from} / 2) / (${to} / 2 - ${from} / 2)`,
    `(${x} - ${from}) / (${to} - ${from})`,
  );
  return cases(
    [
      [`${count} <= 0`, invalid("count must be greater than zero")],
      [`isnan(${x}) OR isnan(${from}) OR isnan(${to})`, invalid("operand, lower bound, and upper bound cannot be NaN")],
      [`isinf(${from}) OR isinf(${to})`, invalid("lower and upper bounds must be finite")],
      [`${from} = ${to}`, invalid("lower bound cannot equal upper bound")],
      [choose(`${from} < ${to}`, `${x} < ${from}`, `${x} > ${from}`), "0"],
      [choose(`${from} < ${to}`, `${x} >= ${to}`, `${x} <= ${to}`), `${count} + 1`],
    ],
    `least(trunc(${count} * (${fraction}))::INTEGER, ${count} - 1) + 1`,
  );
});

export const FLOAT_FUNCTIONS: Functions = {
  ...operators,
  ...perType,
  "float8(float4)": castToResult,
  "float4(float8)": shared((x) => checked(cast(x, "FLOAT"), [x], `${x} <> 0`)),
  "round(float8)": direct(roundToEven),
  "ceiling(float8)": direct((x) => `ceil(${x})`),
  ...forEach(["ceil", "floor", "trunc", "cbrt", "atan", "sinh", "tanh", "asinh"], (name) => ({
    [`${name}(float8)`]: direct((x) => `${name}(${x})`),
  })),
  "sign(float8)": direct((x) => cast(`sign(${x})`, "DOUBLE")),
  "sqrt(float8)": squareRoot,
  "dsqrt(float8)": squareRoot,
  "ln(float8)": logarithm("ln"),
  "log(float8)": logarithm("log10"),
  "log10(float8)": logarithm("log10"),
  "exp(float8)": shared((x) => checked(`exp(${x})`, [x], `isfinite(${x})`)),
  ...forEach(["power", "pow", "dpow"], (name) => ({ [`${name}(float8,float8)`]: power })),
  ...forEach(["sin", "cos", "tan"], (name) => ({
    [`${name}(float8)`]: partial(name, (x) => [[`isinf(${x})`, BAD_INPUT]]),
  })),
  ...forEach(["asin", "acos"], (name) => ({
    [`${name}(float8)`]: partial(name, (x) => [[`abs(${x}) > 1`, BAD_INPUT]]),
  })),
  "atan2(float8,float8)": direct((y, x) => `atan2(${y}, ${x})`),
  "cosh(float8)": direct((x) => `cosh(${x})`),
  "degrees(float8)": shared((x) => quotient(x, RADIANS_PER_DEGREE)),
  "radians(float8)": shared((x) => product(x, RADIANS_PER_DEGREE)),
  "pi()": () => PI,
  "width_bucket(float8,float8,float8,int4)": widthBucket,
  "random()": () => "random()",
};

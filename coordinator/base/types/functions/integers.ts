import { duck, type DuckSql, type EngineType } from "../../../../proto/sql.ts";
import { engineType, storedForm } from "../form.ts";
import { cast, choose, outOfRange, share } from "../sql.ts";
import { direct, forEach, type Functions, type Implementation } from "./definition.ts";

export const INTEGERS = [
  { kind: "int2", bits: 16, engine: "SMALLINT", name: "smallint" },
  { kind: "int4", bits: 32, engine: "INTEGER", name: "integer" },
  { kind: "int8", bits: 64, engine: "BIGINT", name: "bigint" },
] as const;

/**
 * DuckDB widens the narrower operand and checks for overflow, as PostgreSQL does. Spelled as operators, it would
 * rewrite `sum(x + 1)` and `x + 1 > 3` so that they no longer overflow.
 */
const OPERATORS = { pl: "add", mi: "subtract", mul: "multiply", div: "divide" } as const;

export const castToResult: Implementation = ([x], { type }) => cast(x.sql, engineType(storedForm(type)));

const arithmetic = forEach(INTEGERS, (left) =>
  forEach(INTEGERS, (right) => {
    const prefix = left === right ? left.kind : left.kind + right.kind.slice(-1);
    return {
      ...forEach(Object.entries(OPERATORS), ([name, operator]) => ({
        [`${prefix}${name}(${left.kind},${right.kind})`]: direct((a, b) => duck`${operator}(${a}, ${b})`),
      })),
      ...(left === right ? {} : { [`${left.kind}(${right.kind})`]: castToResult }),
    };
  }),
);

/** DuckDB overflows on the smallest integer modulo -1. */
function modulo(engine: EngineType): Implementation {
  return ([a, b]) => {
    if (b.constant && b.constant !== "-1") return duck`(${a.sql} % ${b.sql})`;
    return duck`(${a.sql} % ${share([b.sql], (divisor) => choose(duck`${divisor} = -1`, duck`1::${engine}`, divisor))})`;
  };
}

const sameWidth = forEach(INTEGERS, ({ kind, bits, engine, name }) => {
  const overflow = outOfRange(`${name} out of range`);
  const negate: Implementation = ([x]) =>
    share([x.sql], (value) =>
      choose(duck`${value} = '${-(2n ** BigInt(bits - 1))}'::${engine}`, overflow, duck`-${value}`),
    );
  // A smallint is shifted as an integer. Like the processor, PostgreSQL uses only the low bits of the distance.
  const distance = (count: DuckSql): DuckSql => duck`(${count} & ${Math.max(bits, 32) - 1})`;
  const wrap = (wide: DuckSql): DuckSql => {
    const half = duck`${2n ** BigInt(bits - 1)}::HUGEINT`;
    return cast(duck`((${wide} + ${half}) & ${2n ** BigInt(bits) - 1n}::HUGEINT) - ${half}`, engine);
  };
  return {
    [`${kind}mod(${kind},${kind})`]: modulo(engine),
    [`mod(${kind},${kind})`]: modulo(engine),
    [`${kind}um(${kind})`]: negate,
    [`${kind}up(${kind})`]: direct((x) => x),
    [`${kind}abs(${kind})`]: direct((x) => duck`abs(${x})`),
    [`abs(${kind})`]: direct((x) => duck`abs(${x})`),
    [`${kind}and(${kind},${kind})`]: direct((a, b) => duck`(${a} & ${b})`),
    [`${kind}or(${kind},${kind})`]: direct((a, b) => duck`(${a} | ${b})`),
    [`${kind}xor(${kind},${kind})`]: direct((a, b) => duck`xor(${a}, ${b})`),
    [`${kind}not(${kind})`]: direct((x) => duck`(~${x})`),
    [`${kind}shl(${kind},int4)`]: direct((x, count) => wrap(duck`${x}::HUGEINT * (1::HUGEINT << ${distance(count)})`)),
    [`${kind}shr(${kind},int4)`]: direct((x, count) => cast(duck`${x}::BIGINT >> ${distance(count)}`, engine)),
    ...(kind === "int2"
      ? {}
      : {
          [`gcd(${kind},${kind})`]: direct((a, b) => cast(duck`gcd(${a}::HUGEINT, ${b}::HUGEINT)`, engine)),
          [`lcm(${kind},${kind})`]: direct((a, b) => cast(duck`lcm(${a}::HUGEINT, ${b}::HUGEINT)`, engine)),
          [`to_hex(${kind})`]: direct(
            (x) => duck`printf('%x', (${x}::HUGEINT & ${2n ** BigInt(bits) - 1n}::HUGEINT)::UBIGINT)`,
          ),
        }),
  };
});

export const INTEGER_FUNCTIONS: Functions = {
  ...arithmetic,
  ...sameWidth,
  "int4(bool)": castToResult,
  "bool(int4)": direct((x) => duck`(${x} <> 0)`),
  "text(bool)": castToResult,
};

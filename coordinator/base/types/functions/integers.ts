import { engineType, storedForm } from "../form.ts";
import { cast, choose, outOfRange, share } from "../sql.ts";
import { direct, forEach, type Functions, type Implementation } from "./definition.ts";

export const INTEGERS = [
  { kind: "int2", bits: 16, engine: "SMALLINT", name: "smallint" },
  { kind: "int4", bits: 32, engine: "INTEGER", name: "integer" },
  { kind: "int8", bits: 64, engine: "BIGINT", name: "bigint" },
] as const;

/** DuckDB widens the narrower operand and checks for overflow, as PostgreSQL does. */
const OPERATORS = { pl: "+", mi: "-", mul: "*", div: "//" };

export const castToResult: Implementation = ([x], { type }) => cast(x.sql, engineType(storedForm(type)));

const arithmetic = forEach(INTEGERS, (left) =>
  forEach(INTEGERS, (right) => {
    const prefix = left === right ? left.kind : left.kind + right.kind.slice(-1);
    return {
      ...forEach(Object.entries(OPERATORS), ([name, operator]) => ({
        [`${prefix}${name}(${left.kind},${right.kind})`]: direct((a, b) => `(${a} ${operator} ${b})`),
      })),
      ...(left === right ? {} : { [`${left.kind}(${right.kind})`]: castToResult }),
    };
  }),
);

/** DuckDB overflows on the smallest integer modulo -1. */
function modulo(engine: string): Implementation {
  return ([a, b]) => {
    if (b.constant && b.constant !== "-1") return `(${a.sql} % ${b.sql})`;
    return `(${a.sql} % ${share([b.sql], (divisor) => choose(`${divisor} = -1`, `1::${engine}`, divisor))})`;
  };
}

const sameWidth = forEach(INTEGERS, ({ kind, bits, engine, name }) => {
  const overflow = outOfRange(`${name} out of range`);
  const negate: Implementation = ([x]) =>
    share([x.sql], (value) => choose(`${value} = '${-(2n ** BigInt(bits - 1))}'::${engine}`, overflow, `-${value}`));
  // A smallint is shifted as an integer. Like the processor, PostgreSQL uses only the low bits of the distance.
  const distance = (count: string): string => `(${count} & ${Math.max(bits, 32) - 1})`;
  const wrap = (wide: string): string => {
    const half = `${2n ** BigInt(bits - 1)}::HUGEINT`;
    return cast(`((${wide} + ${half}) & ${2n ** BigInt(bits) - 1n}::HUGEINT) - ${half}`, engine);
  };
  return {
    [`${kind}mod(${kind},${kind})`]: modulo(engine),
    [`mod(${kind},${kind})`]: modulo(engine),
    [`${kind}um(${kind})`]: negate,
    [`${kind}up(${kind})`]: direct((x) => x),
    [`${kind}abs(${kind})`]: direct((x) => `abs(${x})`),
    [`abs(${kind})`]: direct((x) => `abs(${x})`),
    [`${kind}and(${kind},${kind})`]: direct((a, b) => `(${a} & ${b})`),
    [`${kind}or(${kind},${kind})`]: direct((a, b) => `(${a} | ${b})`),
    [`${kind}xor(${kind},${kind})`]: direct((a, b) => `xor(${a}, ${b})`),
    [`${kind}not(${kind})`]: direct((x) => `(~${x})`),
    [`${kind}shl(${kind},int4)`]: direct((x, count) => wrap(`${x}::HUGEINT * (1::HUGEINT << ${distance(count)})`)),
    [`${kind}shr(${kind},int4)`]: direct((x, count) => cast(`${x}::BIGINT >> ${distance(count)}`, engine)),
    ...(kind === "int2"
      ? {}
      : {
          [`gcd(${kind},${kind})`]: direct((a, b) => cast(`gcd(${a}::HUGEINT, ${b}::HUGEINT)`, engine)),
          [`lcm(${kind},${kind})`]: direct((a, b) => cast(`lcm(${a}::HUGEINT, ${b}::HUGEINT)`, engine)),
          [`to_hex(${kind})`]: direct(
            (x) => `printf('%x', (${x}::HUGEINT & ${2n ** BigInt(bits) - 1n}::HUGEINT)::UBIGINT)`,
          ),
        }),
  };
});

export const INTEGER_FUNCTIONS: Functions = {
  ...arithmetic,
  ...sameWidth,
  "int4(bool)": castToResult,
  "bool(int4)": direct((x) => `(${x} <> 0)`),
  "text(bool)": castToResult,
};

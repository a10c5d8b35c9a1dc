// `ctid`, which is a row's permanent id written as a `tid`.
import { builtInFunction, compare, constant, type Scalar } from "../../base/plan/scalar.ts";
import { TYPES, type PgType } from "../../base/plan/type.ts";
import { call, choose } from "../../base/plan/build.ts";
import { text } from "./build.ts";

const power = (bits: number): Scalar => constant(String(2n ** BigInt(bits)), TYPES.int8);

/** None of these can fail here. */
function total(name: string, ...args: Scalar[]): Scalar {
  return call({ ...builtInFunction(name), leakproof: true }, args[0].type, args);
}

/** `count` bits of `value`, from bit `from`, moved to bit `to`. */
function bits(value: Scalar, from: number, count: number, to: number): Scalar {
  return total("int8mul", total("int8mod", total("int8div", value, power(from)), power(count)), power(to));
}

function sum(...parts: Scalar[]): Scalar {
  return parts.reduce((left, right) => total("int8pl", left, right));
}

/**
 * A `tid` has 48 bits, and an id 64, of which the high ones of each half are almost always zero. Those go last, where
 * they keep ids apart on the segments, although the host would not read such a value.
 */
export function rowPointer(id: Scalar, tid: PgType): Scalar {
  const inStripe = sum(bits(id, 0, 25, 0), bits(id, 32, 22, 25), bits(id, 25, 7, 48), bits(id, 54, 8, 55));
  const counted = total("int8pl", id, power(62));
  const fromBuffer = sum(bits(counted, 0, 47, 0), power(47), bits(counted, 47, 15, 48));
  const number = choose(TYPES.int8, compare(">=", id, constant("0", TYPES.int8)), inStripe, fromBuffer);
  const digits = (name: string): Scalar => ({
    kind: "convert",
    via: "text",
    type: TYPES.text,
    args: [total(name, number, power(16))],
  });
  const written = [text("("), digits("int8div"), text(","), digits("int8mod"), text(")")];
  return {
    kind: "convert",
    via: "relabel",
    type: tid,
    args: [written.reduce((left, right) => total("textcat", left, right))],
  };
}

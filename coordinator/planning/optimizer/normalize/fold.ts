// Simplifies expressions. Anything that needs PostgreSQL to evaluate it was made a constant during translation.
import {
  and,
  compare,
  conjunctsOf,
  constant,
  FALSE,
  mapScalar,
  not,
  or,
  TRUE,
  type Comparison,
  type Scalar,
} from "../../../base/plan/scalar.ts";
import { UNKNOWN } from "../../../base/plan/build.ts";
import { distinctScalars, isConstant } from "./expressions.ts";
import type { Context } from "./rules.ts";
import { withOrder } from "./value-sets.ts";

const NEGATED: Partial<Record<Comparison, Comparison>> = {
  "=": "<>",
  "<>": "=",
  "<": ">=",
  "<=": ">",
  ">": "<=",
  ">=": "<",
};

const HOLDS: Record<Comparison, (order: number) => boolean> = {
  "=": (order) => order === 0,
  notDistinct: (order) => order === 0,
  "<>": (order) => order !== 0,
  "<": (order) => order < 0,
  "<=": (order) => order <= 0,
  ">": (order) => order > 0,
  ">=": (order) => order >= 0,
};

const INTEGER_BITS: Partial<Record<string, number>> = { int2: 16, int4: 32, int8: 64 };

export function foldScalar(scalar: Scalar, context: Context): Scalar {
  if (scalar.args.length === 0) return scalar;
  return mapScalar(scalar, (part) => {
    const folded = foldNode(part);
    return folded !== part && context.fire("FoldConstants") ? folded : part;
  });
}

/** The conjuncts of conditions, where NULL is as good as false. */
export function foldConditions(conditions: readonly Scalar[], context: Context): Scalar[] {
  const conjuncts = conditions.flatMap((condition) => conjunctsOf(foldScalar(condition, context)));
  if (conjuncts.some((conjunct) => isConstant(conjunct, "f") || isConstant(conjunct, null))) return [FALSE];
  return distinctScalars(conjuncts.filter((conjunct) => !isConstant(conjunct, "t")));
}

const truth = (holds: boolean): Scalar => (holds ? TRUE : FALSE);
const isNullConstant = (scalar: Scalar): boolean => isConstant(scalar, null);

function foldNode(scalar: Scalar): Scalar {
  const [first] = scalar.args;
  switch (scalar.kind) {
    case "and":
    case "or":
      return foldConnective(scalar, scalar.kind);
    case "not":
      return negate(first) ?? scalar;
    case "isNull":
      return first.kind === "constant" ? truth(first.value === null) : scalar;
    case "compare":
      return foldComparison(scalar.op, first, scalar.args[1]) ?? scalar;
    case "in": {
      if (first.kind !== "constant") return scalar;
      const tests = scalar.args.slice(1).map((item) => foldComparison("=", first, item));
      return tests.every((test) => test !== undefined) ? foldNode(or(tests)) : scalar;
    }
    case "case":
      return foldCase(scalar);
    case "coalesce": {
      const known = first.kind === "constant" && first.value !== null;
      return known ? constant(first.value, scalar.type) : scalar;
    }
    case "convert":
      return first.kind === "constant" && isText(first) && isText(scalar) ? constant(first.value, scalar.type) : scalar;
    case "call":
      if (scalar.fn.strict && scalar.args.some(isNullConstant)) return constant(null, scalar.type);
      return foldInteger(scalar) ?? scalar;
    default:
      return scalar;
  }
}

function isText({ type }: Scalar): boolean {
  return type.kind === "text" || (type.kind === "varchar" && type.typmod < 0);
}

function foldConnective(scalar: Scalar, kind: "and" | "or"): Scalar {
  const [deciding, neutral] = kind === "and" ? ["f", "t"] : ["t", "f"];
  if (!scalar.args.some((arg) => arg.kind === kind || isConstant(arg, deciding) || isConstant(arg, neutral))) {
    return scalar.args.every(isNullConstant) ? UNKNOWN : scalar;
  }
  const args = scalar.args.flatMap((arg) => (arg.kind === kind ? arg.args : [arg]));
  if (args.some((arg) => isConstant(arg, deciding))) return truth(kind === "or");
  return (kind === "and" ? and : or)(args.filter((arg) => !isConstant(arg, neutral)));
}

/** A form of `NOT operand` with the NOT further in, if there is one. */
function negate(operand: Scalar): Scalar | undefined {
  switch (operand.kind) {
    case "constant":
      return operand.value === null ? UNKNOWN : truth(operand.value === "f");
    case "not":
      return operand.args[0];
    case "compare": {
      const op = NEGATED[operand.op];
      return op && compare(op, operand.args[0], operand.args[1]);
    }
    case "and":
    case "or":
      return (operand.kind === "and" ? or : and)(operand.args.map((arg) => negate(arg) ?? not(arg)));
    default:
      return undefined;
  }
}

function foldComparison(op: Comparison, left: Scalar, right: Scalar): Scalar | undefined {
  if (op !== "notDistinct" && (isNullConstant(left) || isNullConstant(right))) return UNKNOWN;
  if (left.kind !== "constant" || right.kind !== "constant") return undefined;
  if (left.value === null || right.value === null) return truth(left.value === right.value);
  const [a, b] = [left.value, right.value];
  return right.type.collation ? undefined : withOrder(left.type, (order) => truth(HOLDS[op](order(a, b))));
}

function foldCase(scalar: Scalar): Scalar {
  const args: Scalar[] = [];
  let otherwise = scalar.args[scalar.args.length - 1];
  for (let index = 0; index + 1 < scalar.args.length; index += 2) {
    const [condition, result] = scalar.args.slice(index, index + 2);
    if (condition.kind !== "constant") {
      args.push(condition, result);
    } else if (condition.value === "t") {
      otherwise = result;
      break;
    }
  }
  if (args.length === 0 && otherwise.kind !== "raise") return otherwise;
  return args.length === 0 || args.length === scalar.args.length - 1
    ? scalar
    : { ...scalar, args: [...args, otherwise] };
}

/** A result out of range is left to fail when, and if, it is evaluated. */
function foldInteger({ fn, type, args }: Scalar & { kind: "call" }): Scalar | undefined {
  const bits = INTEGER_BITS[type.kind];
  const values = args.flatMap((arg) =>
    arg.kind === "constant" && arg.value !== null && INTEGER_BITS[arg.type.kind] ? [BigInt(arg.value)] : [],
  );
  if (!bits || fn.schema !== "pg_catalog" || values.length !== args.length) return undefined;
  const [a, b] = values;
  let result: bigint | undefined;
  if (values.length === 1 && fn.isCast) result = a;
  if (values.length === 2) result = { "+": a + b, "-": a - b, "*": a * b }[fn.operator ?? ""];
  return result !== undefined && BigInt.asIntN(bits, result) === result ? constant(String(result), type) : undefined;
}

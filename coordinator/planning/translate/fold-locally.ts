// The casts and sums that almost every statement has, where the result is plain and they cannot fail.
import { decimalText } from "../../../proto/decimal-text.ts";
import { constant, type Scalar } from "../../base/plan/scalar.ts";
import { TYPES, type PgType } from "../../base/plan/type.ts";

const INTEGER_BITS: Partial<Record<PgType["kind"], number>> = { int2: 16, int4: 32, int8: 64 };
const TYPMOD_OFFSET = 4;
const ARITHMETIC = /^(?:int[248]{1,2}(pl|mi|mul|div|mod)|numeric_(add|sub))$/;
const DECIMAL = /^(-?\d{1,100})(?:\.(\d{1,100}))?$/;

export function fitsInteger(text: string, type: PgType): boolean {
  const bits = INTEGER_BITS[type.kind];
  return bits !== undefined && /^(0|-?[1-9]\d{0,18})$/.test(text) && BigInt.asIntN(bits, BigInt(text)) === BigInt(text);
}

/** Undefined leaves the expression to the host. */
export function foldLocally(scalar: Scalar): Scalar | undefined {
  const [operand] = scalar.args;
  if (!scalar.args.every(({ kind }) => kind === "constant") || operand.kind !== "constant") return undefined;
  const isCast =
    scalar.kind === "convert" || (scalar.kind === "call" && scalar.fn.isCast && scalar.fn.schema === "pg_catalog");
  if (scalar.kind === "isNull") return constant(operand.value === null ? "t" : "f", TYPES.bool);
  if (!isCast) return foldArithmetic(scalar);
  const value = operand.value === null ? null : castText(operand.value, operand.type, scalar.type);
  return value === undefined ? undefined : constant(value, scalar.type);
}

function foldArithmetic(scalar: Scalar): Scalar | undefined {
  const match = scalar.kind === "call" && scalar.fn.schema === "pg_catalog" ? ARITHMETIC.exec(scalar.fn.name) : null;
  if (!match) return undefined;
  const [left, right] = scalar.args.map((arg) => (arg.kind === "constant" ? arg.value : null));
  if (left === null || right === null) return constant(null, scalar.type);
  const value = match[1] ? integerResult(match[1], BigInt(left), BigInt(right)) : decimalSum(left, right, match[2]);
  return value !== undefined && (!match[1] || fitsInteger(value, scalar.type))
    ? constant(value, scalar.type)
    : undefined;
}

function integerResult(operator: string, a: bigint, b: bigint): string | undefined {
  if (operator === "div" || operator === "mod")
    return b === 0n ? undefined : String(operator === "div" ? a / b : a % b);
  return String(operator === "pl" ? a + b : operator === "mi" ? a - b : a * b);
}

function decimalSum(left: string, right: string, operator: string): string | undefined {
  const operands = [left, right].map((text) => DECIMAL.exec(text));
  if (!operands.every((parts) => parts !== null)) return undefined;
  const scale = Math.max(...operands.map(([, , fraction = ""]) => fraction.length));
  const [a, b] = operands.map(([, whole, fraction = ""]) => BigInt(whole + fraction.padEnd(scale, "0")));
  return decimalText(operator === "add" ? a + b : a - b, scale);
}

function castText(value: string, from: PgType, to: PgType): string | undefined {
  if (from.kind in INTEGER_BITS && fitsInteger(value, to)) return value;
  if (to.kind === "numeric" && (from.kind === "numeric" || from.kind in INTEGER_BITS))
    return withScale(value, to.typmod);
  if (to.kind === "float8" && from.kind === "int4") return value;
  const keepsText = from.kind === "text" || from.kind === "varchar" || (from.kind === "bpchar" && to.kind === "bpchar");
  if (!keepsText) return undefined;
  if (to.oid === TYPES.text.oid) return value;
  if (to.kind !== "varchar" && to.kind !== "bpchar") return undefined;
  const room = to.typmod < 0 ? 0 : to.typmod - TYPMOD_OFFSET - [...value].length;
  if (room < 0) return undefined;
  return to.kind === "bpchar" ? value + " ".repeat(room) : value;
}

/** Pads, and never rounds. */
function withScale(value: string, typmod: number): string | undefined {
  if (typmod < 0) return value;
  const [precision, scale] = [(typmod - TYPMOD_OFFSET) >> 16, (typmod - TYPMOD_OFFSET) & 0xffff];
  const [, sign, whole, fraction = ""] = /^(-?)(\d+)(?:\.(\d+))?$/.exec(value) ?? [];
  if (!whole || scale > precision || fraction.length > scale || whole.length > precision - scale) return undefined;
  return scale > 0 ? `${sign}${whole}.${fraction.padEnd(scale, "0")}` : value;
}

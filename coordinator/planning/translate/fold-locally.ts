// The casts that almost every statement puts on its constants, where the result is plain and they cannot fail.
import { constant, type Scalar } from "../../base/plan/scalar.ts";
import { TYPES, type PgType } from "../../base/plan/type.ts";

const INTEGER_BITS: Partial<Record<PgType["kind"], number>> = { int2: 16, int4: 32, int8: 64 };
const TYPMOD_OFFSET = 4;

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
  if (!isCast) return undefined;
  const value = operand.value === null ? null : castText(operand.value, operand.type, scalar.type);
  return value === undefined ? undefined : constant(value, scalar.type);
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

import type { Shape } from "../../../engine/foreign/text/shapes.ts";
import type { PgType } from "../../base/plan/type.ts";
import { numericTypmod, TYPMOD_OFFSET } from "../../base/types/form.ts";

const NUMBER_DIGITS: Readonly<Record<string, readonly [whole: number, fraction: number]>> = {
  int2: [4, 0],
  int4: [9, 0],
  int8: [18, 0],
  float4: [18, 18],
  float8: [40, 40],
};

/** For a type that has a `fastInput`: a part of what that accepts. */
export function shapeOf({ kind, typmod }: PgType): Shape | undefined {
  if (kind === "text" || kind === "varchar" || kind === "bpchar") {
    return { kind: "text", maxBytes: typmod < 0 ? Number.MAX_SAFE_INTEGER : typmod - TYPMOD_OFFSET };
  }
  if (kind === "date") return { kind: "date" };
  if (kind === "timestamp") return { kind: "timestamp", fraction: typmod < 0 ? 6 : typmod };
  if (kind === "numeric" && typmod >= 0) {
    const { precision, scale } = numericTypmod(typmod);
    return { kind: "number", whole: precision - scale, fraction: scale };
  }
  const digits = NUMBER_DIGITS[kind];
  return digits && { kind: "number", whole: digits[0], fraction: digits[1] };
}

import type { Column } from "../../../base/plan/scalar.ts";
import { isHashable } from "../memo/equivalences.ts";
import type { OperatorOf } from "../memo/operators.ts";
import { computedOnce, hashed, PARTITIONED, SINGLETON, type Requirement } from "../cost/properties.ts";
import type { ImplementationRule } from "./rule.ts";

const WRITER: Requirement = { kind: "writer" };

export const implementWrite: ImplementationRule<"insert" | "delete" | "foreignInsert"> = {
  name: "ImplementWrite",
  description: "Sends each written row to the segment that stores it.",
  matches: ["insert", "delete", "foreignInsert"],
  level: "required",
  apply: ({ operator }, _group, _required, { memo }) => [
    { operator, requests: [destination(operator, memo.segments)], locate: ([locus]) => computedOnce(locus) },
  ],
};

function destination(write: OperatorOf<"insert" | "delete" | "foreignInsert">, segments: number): Requirement {
  if (write.kind === "foreignInsert") {
    if (write.foreign.runsOn !== "allSegments") return write.foreign.runsOn === "coordinator" ? SINGLETON : WRITER;
    return write.hashedBy.length > 0 ? hashed({ keys: write.hashedBy, segments }) : PARTITIONED;
  }
  const { placement, columns } = write.table;
  if (placement.kind === "replicated") return WRITER;
  if (write.kind === "delete") return { kind: "home", column: write.segment };
  if (placement.kind === "hashed") {
    const valueOf = (attnum: number): Column => write.values[columns.findIndex((column) => column.attnum === attnum)];
    return hashed({ keys: placement.attnums.map(valueOf), segments: placement.segments });
  }
  if (placement.segments === segments) return { kind: "even" };
  // During a resize the table is on fewer segments than a spread would use.
  const keys = write.values.filter(isHashable);
  return keys.length > 0 ? hashed({ keys, segments: placement.segments }) : WRITER;
}

import { isVolatile } from "../../../base/plan/scalar.ts";
import { SYSTEM_ATTNUM } from "../../../base/plan/table.ts";
import { scanHashing, type Group } from "../memo/memo.ts";
import type { OperatorOf } from "../memo/operators.ts";
import { ANYWHERE, ONE_SEGMENT, REPLICATED, SINGLETON, type Locus } from "../cost/properties.ts";
import type { Alternative, ImplementationContext, ImplementationRule } from "./rule.ts";

function leaf(operator: Alternative["operator"], locus: Locus): Alternative[] {
  return [{ operator, requests: [], locate: () => locus }];
}

export const implementScan: ImplementationRule<"scan"> = {
  name: "ImplementScan",
  description: "Reads a table where it is stored.",
  matches: ["scan"],
  level: "required",
  apply({ operator }, _group, _required, { memo, costs }) {
    const home = operator.columns.find(({ attnum }) => attnum === SYSTEM_ATTNUM.segment)?.column;
    const { placement } = operator.table;
    if (placement.kind !== "replicated") {
      const share = memo.segments / costs.segments / placement.segments;
      return leaf(operator, { kind: "partitioned", hashing: scanHashing(operator), home, share });
    }
    // Copies differ in their samples and their segment numbers, and during a resize some segments have none.
    const isSameEverywhere = placement.segments >= memo.segments && !operator.sample && !home;
    return leaf(operator, isSameEverywhere ? REPLICATED : ONE_SEGMENT);
  },
};

export const implementForeignScan: ImplementationRule<"foreignScan"> = {
  name: "ImplementForeignScan",
  description: "Reads outside rows on the nodes that their wrapper names.",
  matches: ["foreignScan"],
  level: "required",
  apply({ operator }, _group, _required, { costs }) {
    const { runsOn } = operator.foreign;
    if (runsOn === "allSegments") return leaf(operator, { kind: "partitioned", share: 1 / costs.segments });
    return leaf(operator, runsOn === "coordinator" ? SINGLETON : ONE_SEGMENT);
  },
};

export const implementValues: ImplementationRule<"values"> = {
  name: "ImplementValues",
  description: "Computes constant rows wherever they are needed, and volatile ones on the coordinator.",
  matches: ["values"],
  level: "required",
  apply: ({ operator }) => leaf(operator, operator.rows.some((row) => row.some(isVolatile)) ? SINGLETON : ANYWHERE),
};

/** A shared definition stays where its cheapest plan leaves it, if that is a place where scans can find it. */
export function definitionLocus(definition: Group, context: ImplementationContext): Locus {
  const locus = context.naturalLocus(definition);
  return locus.kind === "anywhere" || locus.kind === "oneSegment" ? SINGLETON : locus;
}

export const implementCteScan: ImplementationRule<"cteScan"> = {
  name: "ImplementCteScan",
  description: "Reads a shared common table expression where it was spooled.",
  matches: ["cteScan"],
  level: "required",
  apply({ operator }, _group, _required, context) {
    const definition = context.memo.definitions.get(operator.cte);
    if (!definition) throw new Error(`common table expression "${operator.name}" is read outside its scope`);
    if (definition.isSpread) return leaf(operator, { kind: "partitioned", share: 1 / context.costs.segments });
    const locus = definition.recursive ? SINGLETON : definitionLocus(definition.group, context);
    return leaf(operator, renamed(locus, operator, definition.group));
  },
};

function renamed(locus: Locus, { columns }: OperatorOf<"cteScan">, definition: Group): Locus {
  if (locus.kind !== "partitioned") return locus;
  const { hashing, home, share } = locus;
  const [ownHome, ...keys] = [home, ...(hashing?.keys ?? [])].map(
    (key) => key && columns.find(({ source }) => definition.equivalences.same(source, key))?.column,
  );
  const isKept = hashing && keys.every((key) => key !== undefined);
  return { kind: "partitioned", home: ownHome, share, hashing: isKept ? { ...hashing, keys } : undefined };
}

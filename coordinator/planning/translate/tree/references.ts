import type { TreeNode } from "./nodes.ts";

/** The catalog objects that a tree names, by oid. */
export type References = Readonly<
  Record<"types" | "collations" | "functions" | "operators" | "domains", Set<number>> &
    Record<"systemColumns" | "wholeRows" | "setOperations", boolean>
>;

type Kind = "types" | "collations" | "functions" | "operators";

const FIELDS: Readonly<Record<Kind, string>> = {
  types: `vartype consttype paramtype funcresulttype opresulttype aggtype wintype resulttype casetype typeId array_typeid
    row_typeid coalescetype minmaxtype refrestype typid coltypes colTypes funccoltypes`,
  collations: `varcollid constcollid paramcollid funccollid opcollid inputcollid inputcollids aggcollid wincollid
    resultcollid collOid casecollid array_collid coalescecollid minmaxcollid refcollid colCollations funccolcollations
    colcollations`,
  functions: "funcid aggfnoid winfnoid",
  operators: "opno opnos sortop",
};
const KIND_OF_FIELD = new Map(
  Object.entries(FIELDS).flatMap(([kind, fields]) =>
    fields.split(/\s+/).map((field) => [field, kind as Kind] as const),
  ),
);

export const XML_OID = 142;

export function referencesIn(nodes: readonly TreeNode[]): References {
  const found = {
    ...{ types: new Set<number>(), collations: new Set<number>(), domains: new Set<number>() },
    ...{ functions: new Set<number>(), operators: new Set<number>() },
    ...{ systemColumns: false, wholeRows: false, setOperations: false },
  };
  for (const node of nodes) {
    for (const field in node) {
      const kind = KIND_OF_FIELD.get(field);
      const value = kind && (node as unknown as Record<string, number | number[] | undefined>)[field];
      if (kind && value) for (const oid of typeof value === "number" ? [value] : value) found[kind].add(oid);
    }
    if (node.tag === "VAR" && node.varattno <= 0) found[node.varattno < 0 ? "systemColumns" : "wholeRows"] = true;
    else if (node.tag === "COERCETODOMAIN") found.domains.add(node.resulttype);
    else if (node.tag === "SQLVALUEFUNCTION") found.types.add(node.type);
    else if (node.tag === "XMLEXPR") found.types.add(XML_OID).add(node.type);
    else if (node.tag === "QUERY" && node.setOperations) found.setOperations = true;
  }
  return found;
}

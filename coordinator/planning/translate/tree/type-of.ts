import { TYPES } from "../../../base/plan/type.ts";
import type { Expr } from "./nodes.ts";

const TYPE_FIELDS = `vartype consttype paramtype funcresulttype opresulttype aggtype wintype resulttype casetype typeId
  array_typeid row_typeid coalescetype minmaxtype refrestype`.split(/\s+/);
const TESTS = new Set([
  "SCALARARRAYOPEXPR",
  "BOOLEXPR",
  "NULLTEST",
  "BOOLEANTEST",
  "ROWCOMPAREEXPR",
  "JSONISPREDICATE",
]);
const [SCALAR_SUBLINK, ARRAY_SUBLINK] = [4, 6];

/** The type as the host sees it, so perhaps a domain. Undefined for a few rare nodes. */
export function typeOidOf(node: Expr): number | undefined {
  if (node.tag === "COLLATEEXPR" || node.tag === "NAMEDARGEXPR") return typeOidOf(node.arg);
  if (node.tag === "SQLVALUEFUNCTION") return node.type;
  if (node.tag === "SUBLINK") {
    if (node.subLinkType === SCALAR_SUBLINK) return typeOidOf(node.subselect.targetList[0].expr);
    return node.subLinkType === ARRAY_SUBLINK ? undefined : TYPES.bool.oid;
  }
  const fields = node as unknown as Record<string, number | undefined>;
  return TESTS.has(node.tag) ? TYPES.bool.oid : TYPE_FIELDS.map((name) => fields[name]).find(Boolean);
}

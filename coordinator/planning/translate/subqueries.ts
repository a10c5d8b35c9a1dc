import { unsupported } from "../../../proto/errors.ts";
import { constant, not, reference, type Scalar } from "../../base/plan/scalar.ts";
import type { Relation } from "../../base/plan/relation.ts";
import { TYPES } from "../../base/plan/type.ts";
import { aggregate, aggregateCall, coalesce } from "../../base/plan/build.ts";
import { operandOf } from "./expression.ts";
import type { Rows, Scope } from "./scope.ts";
import { translateSelect } from "./select.ts";
import type { Expr, SubLink } from "./tree/nodes.ts";

export const SUBLINK = { exists: 0, all: 1, any: 2, rowCompare: 3, scalar: 4, assignment: 5, array: 6 } as const;

export function subLink(node: SubLink, scope: Scope): Scalar {
  const rows = translateSelect(node.subselect, scope);
  const query = rows.relation;
  const test = (): Scalar => {
    const subquery = rows.output.map(reference);
    return scope.translation.folder.fold(
      scope.withPlaceholders({ subquery }, () => operandOf(node.testexpr as Expr, scope)),
    );
  };
  switch (node.subLinkType) {
    case SUBLINK.exists:
      return { kind: "subquery", form: "exists", query, type: TYPES.bool, args: [] };
    case SUBLINK.any:
      return { kind: "subquery", form: "any", query, type: TYPES.bool, args: [test()] };
    case SUBLINK.all:
      return not({ kind: "subquery", form: "any", query, type: TYPES.bool, args: [not(test())] });
    case SUBLINK.rowCompare:
      return scalarSubquery(query, test());
    case SUBLINK.scalar:
      return scalarSubquery(query, reference(rows.output[0]));
    case SUBLINK.array:
      return arraySubquery(rows, scope);
    default:
      throw unsupported("this kind of subquery on distributed tables");
  }
}

export function scalarSubquery(query: Relation, value: Scalar): Scalar {
  return { kind: "subquery", form: "scalar", query, type: value.type, args: [value] };
}

function arraySubquery({ relation, output: [element], order }: Rows, scope: Scope): Scalar {
  const type = element.type.kind === "array" ? element.type : scope.catalog.types.arrayOf(element.type);
  const gathered = aggregateCall(scope.translation.ids, "array_agg", [reference(element)], type, "array");
  const query = aggregate(relation, [], [{ ...gathered, order }]);
  return coalesce(scalarSubquery(query, reference(gathered.column)), constant("{}", type));
}

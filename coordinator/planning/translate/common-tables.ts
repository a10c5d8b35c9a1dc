// WITH.
import { isDeepStrictEqual } from "node:util";
import { unsupported } from "../../../proto/errors.ts";
import type { Relation } from "../../base/plan/relation.ts";
import { uniqueColumns, type Column } from "../../base/plan/scalar.ts";
import { Scope, type CommonTable, type Rows } from "./scope.ts";
import { translateSelect } from "./select.ts";
import { operandRows, resultColumns, withRowFields } from "./set-operations.ts";
import { COMMAND, type CommonTableExpr, type SetOperation } from "./tree/nodes.ts";

/** Puts a body under the operators that it depends on. */
export type Enclosure = (body: Relation) => Relation;

/** `enclose` runs the writes before a body, which may read `returning`. `alone` is the writes with no body. */
export type Write = Readonly<{ enclose: Enclosure; alone(): Relation; returning?: Rows }>;

const MATERIALIZED = ["byCost", "always", "never"] as const;

/** Translates the WITH list of the scope's query, and makes its names visible. */
export function translateCommonTables(scope: Scope): Enclosure {
  const enclosures = (scope.query?.cteList ?? []).flatMap((node): Enclosure[] => {
    const write =
      node.ctequery.commandType === COMMAND.select
        ? undefined
        : scope.translation.translateWrite(node.ctequery, scope.translation, scope);
    if (node.cterefcount === 0) return write ? [write.enclose] : [];
    const rows = write
      ? write.returning
      : node.cterecursive
        ? recursiveRows(node, scope)
        : translateSelect(node.ctequery, scope);
    const { table, enclose } = defineCommonTable(node.ctename, rows as Rows, MATERIALIZED[node.ctematerialized], scope);
    scope.commonTables.set(node.ctename, table);
    return write ? [write.enclose, enclose] : [enclose];
  });
  return (body) => enclosures.reduceRight((inner, enclose) => enclose(inner), body);
}

export function defineCommonTable(
  name: string,
  { relation, output, order }: Rows,
  materialized: (typeof MATERIALIZED)[number],
  scope: Scope,
): { table: CommonTable; enclose: Enclosure } {
  const cte = scope.translation.ids.id();
  const columns = uniqueColumns([...output, ...order.map(({ column }) => column)]);
  return {
    table: { cte, name, output, order },
    enclose: (body) => ({ kind: "with", cte, name, columns, materialized, inputs: [relation, body] }),
  };
}

/** `copyOf` gives the scan's own column for one of the definition. */
export function readCommonTable(
  table: CommonTable | undefined,
  scope: Scope,
): Rows & { copyOf(source: Column): Column } {
  if (!table) throw new Error("a common table expression is read before its definition");
  const { cte, name, output, order } = table;
  const sources = uniqueColumns([...output, ...order.map(({ column }) => column)]);
  const columns = sources.map((source) => ({ column: scope.column(source.name, source.type), source }));
  const copies = new Map(columns.map(({ column, source }) => [source.id, column]));
  const copyOf = (source: Column): Column => copies.get(source.id) as Column;
  return {
    relation: { kind: "cteScan", cte, name, columns, inputs: [] },
    output: output.map(copyOf),
    order: order.map((key) => ({ ...key, column: copyOf(key.column) })),
    copyOf,
  };
}

function recursiveRows({ ctename, ctequery }: CommonTableExpr, owner: Scope): Rows {
  const scope = new Scope(owner.translation, ctequery, owner);
  const union = ctequery.setOperations as SetOperation;
  const declared = resultColumns(union, scope);
  const cte = scope.translation.ids.id();
  owner.commonTables.set(ctename, { cte, name: ctename, output: declared, order: [] });
  const enclose = translateCommonTables(scope);
  const first = operandRows(union.larg, declared, scope);
  const columns = withRowFields(declared, [first]);
  owner.commonTables.set(ctename, { cte, name: ctename, output: columns, order: [] });
  const step = operandRows(union.rarg, columns, scope);
  if (!isDeepStrictEqual(withRowFields(declared, [first, step]), columns)) {
    throw unsupported("a recursive query whose anonymous rows may change their fields");
  }
  const inputs = [first.relation, step.relation];
  const relation = enclose({
    kind: "recursiveUnion",
    cte,
    all: union.all,
    columns,
    inputColumns: [first.output, step.output],
    inputs,
  });
  return { relation, output: columns, order: [] };
}

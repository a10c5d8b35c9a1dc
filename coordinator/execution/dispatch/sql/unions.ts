import { duck, type DuckSql } from "../../../../proto/sql.ts";
import type { PhysicalOperator } from "../../../base/plan/physical.ts";
import type { Column } from "../../../base/plan/scalar.ts";
import { commonForm, convertForm, engineType, storedForm } from "../../../base/types/index.ts";
import { columnName, plain, render, selectFrom, valueOf, type Forms, type Select } from "./select.ts";

type UnionAll = Extract<PhysicalOperator, { kind: "unionAll" }>;

/** `sources[i]` of the input becomes `columns[i]`, for those columns that have a form. */
export function branchSql(rows: Select, sources: readonly Column[], columns: readonly Column[], forms: Forms): DuckSql {
  const input = plain(rows);
  const items = columns.flatMap(({ id }, at) => {
    const form = forms.get(id);
    if (!form) return [];
    return [
      duck`CAST(${convertForm(valueOf(input, sources[at].id), form).sql} AS ${engineType(form)}) AS ${columnName(id)}`,
    ];
  });
  return render(input, items);
}

export function unionAllSql({ columns, inputColumns }: UnionAll, inputs: readonly Select[]): Select {
  const forms = new Map(
    columns.map(({ id, type }, at) => {
      const own = inputs.map((input, index) => valueOf(input, inputColumns[index][at].id).form);
      return [id, commonForm(type, own)];
    }),
  );
  const branches = inputs.map((input, index) => branchSql(input, inputColumns[index], columns, forms));
  return selectFrom(duck`(${appended(branches)})`, forms);
}

/** A balanced tree, since a long chain would pass DuckDB's limit on nesting. */
function appended(branches: readonly DuckSql[]): DuckSql {
  if (branches.length <= 32) return duck.join(branches, " UNION ALL ");
  const middle = Math.floor(branches.length / 2);
  return duck`(${appended(branches.slice(0, middle))}) UNION ALL (${appended(branches.slice(middle))})`;
}

/** The forms that hold any value, for columns whose values are not known in advance. */
export function storedForms(columns: readonly Column[]): Forms {
  return new Map(columns.map(({ id, type }) => [id, storedForm(type)]));
}

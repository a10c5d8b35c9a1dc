import type { Relation } from "../../base/plan/relation.ts";
import { columnsIn, reference, someScalar, type ColumnId, type Computed, type Scalar } from "../../base/plan/scalar.ts";
import { TYPES } from "../../base/plan/type.ts";
import { freeColumns } from "../optimizer/normalize/traverse.ts";
import { join, oneRow } from "../../base/plan/build.ts";
import { Projection } from "./build.ts";
import { inStep, type CallRows } from "./routine-calls.ts";
import type { Scope } from "./scope.ts";

type Level = Readonly<{ calls: Computed[]; routines: CallRows[] }>;

/** Collects the set-returning calls of a select list. Calls at one depth of nesting advance in step. */
export class SetCalls {
  private readonly scope: Scope;
  private readonly levels: Level[] = [];
  private readonly levelOf = new Map<ColumnId, number>();

  constructor(scope: Scope) {
    this.scope = scope;
  }

  add(call: Scalar): Scalar {
    const value = { ...call, args: call.args.map((arg) => this.scope.translation.folder.fold(arg)) };
    const column = this.scope.column(call.kind === "call" ? call.fn.name : "?column?", call.type);
    this.levelFor(column.id, columnsIn(value).keys()).calls.push({ column, value });
    return reference(column);
  }

  addRows(rows: CallRows): Scalar {
    this.levelFor(rows.output[0].id, freeColumns(rows.relation).keys()).routines.push(rows);
    return reference(rows.output[0]);
  }

  areReadBy(value: Scalar): boolean {
    return someScalar(value, (part) => part.kind === "column" && this.levelOf.has(part.column.id));
  }

  apply(input: Relation): Relation {
    return this.levels.reduce<Relation>((relation, { calls, routines }) => {
      if (routines.length === 0) return this.expand(relation, calls);
      if (routines.length + calls.length === 1)
        return join("inner", relation, routines[0].relation, [], { lateral: true });
      const ordinality = this.scope.column("ordinality", TYPES.int8);
      const others =
        calls.length > 0 ? [{ relation: { ...this.expand(oneRow(), calls), ordinality }, ordinality }] : [];
      const all = inStep([...routines.map((rows) => rows.numbered()), ...others], this.scope);
      return join("inner", relation, all.relation, [], { lateral: true });
    }, input);
  }

  private levelFor(result: ColumnId, named: Iterable<ColumnId>): Level {
    const level = Math.max(-1, ...Array.from(named, (id) => this.levelOf.get(id) ?? -1)) + 1;
    this.levelOf.set(result, level);
    return (this.levels[level] ??= { calls: [], routines: [] });
  }

  private expand(input: Relation, level: readonly Computed[]): Extract<Relation, { kind: "expand" }> {
    const below = new Projection(input, this.scope.translation.ids);
    const plain = (arg: Scalar): Scalar =>
      someScalar(arg, ({ kind }) => kind === "subquery") ? reference(below.columnFor(arg)) : arg;
    const calls = level.map(({ column, value }) => ({ column, value: { ...value, args: value.args.map(plain) } }));
    return { kind: "expand", calls, inputs: [below.extended()] };
  }
}

import type { Relation } from "../../base/plan/relation.ts";
import { columnsIn, reference, someScalar, type ColumnId, type Computed, type Scalar } from "../../base/plan/scalar.ts";
import { Projection } from "./build.ts";
import type { Translation } from "./scope.ts";

/** Collects the set-returning calls of a select list. Calls at one depth of nesting advance in step. */
export class SetCalls {
  private readonly translation: Translation;
  private readonly levels: Computed[][] = [];
  private readonly levelOf = new Map<ColumnId, number>();

  constructor(translation: Translation) {
    this.translation = translation;
  }

  add(call: Scalar): Scalar {
    const value = { ...call, args: call.args.map((arg) => this.translation.folder.fold(arg)) };
    const level = Math.max(-1, ...Array.from(columnsIn(value).keys(), (id) => this.levelOf.get(id) ?? -1)) + 1;
    const column = this.translation.ids.column(call.kind === "call" ? call.fn.name : "?column?", call.type);
    (this.levels[level] ??= []).push({ column, value });
    this.levelOf.set(column.id, level);
    return reference(column);
  }

  areReadBy(value: Scalar): boolean {
    return someScalar(value, (part) => part.kind === "column" && this.levelOf.has(part.column.id));
  }

  apply(input: Relation): Relation {
    return this.levels.reduce<Relation>((relation, level) => {
      const below = new Projection(relation, this.translation.ids);
      const plain = (arg: Scalar): Scalar =>
        someScalar(arg, ({ kind }) => kind === "subquery") ? reference(below.columnFor(arg)) : arg;
      const calls = level.map(({ column, value }) => ({ column, value: { ...value, args: value.args.map(plain) } }));
      return { kind: "expand", calls, inputs: [below.extended()] };
    }, input);
  }
}

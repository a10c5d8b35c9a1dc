import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { isUserDefined, type FunctionRef } from "../../plan/scalar.ts";
import type { PgType } from "../../plan/type.ts";
import type { Settings, Value } from "../form.ts";
import { cases, share } from "../sql.ts";

export type CallContext = Readonly<{ type: PgType; settings: Settings }>;

/**
 * Gives a call's value, or SQL of the result type's plain form. Undefined leaves the call to the host, and may depend
 * only on the operands' types, on constants and on settings.
 */
export type Implementation = (args: readonly Value[], context: CallContext) => Value | DuckSql | undefined;

/**
 * Keyed by `pg_proc.proname` and the kinds of the operands, such as `substr(text,int4)`. `any` stands for every kind,
 * a built-in opaque type goes by its name, and a last `...` stands for any further operands.
 * Functions that exist only in plans start with `damson.`.
 */
export type Table<Entry> = Readonly<Record<string, Entry>>;
export type Functions = Table<Implementation>;

/** For SQL that names each operand once. */
export function direct(build: (...operands: DuckSql[]) => DuckSql): Implementation {
  return (args) => build(...args.map(({ sql }) => sql));
}

/** Lets `build` repeat the operands, and gives NULL without running its checks when one of them is NULL. */
export function strictly(args: readonly Value[], build: (...operands: DuckSql[]) => DuckSql): DuckSql {
  return share(
    args.map(({ sql }) => sql),
    (...names) => {
      const nullable = names.filter((_, index) => typeof args[index].constant !== "string");
      return cases(
        [
          nullable.length > 0 && [
            duck.join(
              nullable.map((name) => duck`${name} IS NULL`),
              " OR ",
            ),
            duck`NULL`,
          ],
        ],
        build(...names),
      );
    },
  );
}

export function strict(build: (...operands: DuckSql[]) => DuckSql): Implementation {
  return (args) => strictly(args, build);
}

export function forEach<Item, Entry = Implementation>(
  items: readonly Item[],
  define: (item: Item) => Table<Entry>,
): Table<Entry> {
  return Object.assign({}, ...items.map(define)) as Table<Entry>;
}

export const COMPARISONS = [
  ["eq", "="],
  ["ne", "<>"],
  ["lt", "<"],
  ["le", "<="],
  ["gt", ">"],
  ["ge", ">="],
] as const;

export function parseSignature(signature: string): Readonly<{ name: string; parameters: readonly string[] }> {
  const [name, list] = signature.slice(0, -1).split("(");
  return { name, parameters: list ? list.split(",") : [] };
}

/** Finds the entry for a call. */
export function indexOf<Entry>(table: Table<Entry>): (fn: FunctionRef, types: readonly PgType[]) => Entry | undefined {
  const overloads = new Map<string, { parameters: readonly string[]; entry: Entry }[]>();
  for (const [signature, entry] of Object.entries(table)) {
    const { name, parameters } = parseSignature(signature);
    overloads.set(name, [...(overloads.get(name) ?? []), { parameters, entry }]);
  }
  return (fn, types) => {
    if (isUserDefined(fn)) return undefined;
    const kinds = types.map(({ kind, sqlName }) =>
      kind === "varchar" ? "text" : kind === "opaque" ? /^pg_catalog\.(.*)/.exec(sqlName)?.[1] : kind,
    );
    return overloads.get(fn.schema === "damson" ? `damson.${fn.name}` : fn.name)?.find(({ parameters }) => {
      const fixed = parameters.filter((parameter) => parameter !== "...");
      const hasRightCount =
        fixed.length < parameters.length ? kinds.length >= fixed.length : kinds.length === fixed.length;
      return hasRightCount && fixed.every((parameter, index) => parameter === "any" || parameter === kinds[index]);
    })?.entry;
  };
}

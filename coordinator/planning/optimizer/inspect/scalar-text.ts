// Expressions as a reader of plans sees them. The text is never parsed.
import { quoteEngineLiteral } from "../../../../proto/quote.ts";
import type { AggregateCall, Column, ColumnId, Scalar, SortKey, WindowCall } from "../../../base/plan/scalar.ts";
import type { PgType } from "../../../base/plan/type.ts";

const MAX_LISTED = 50;
/** A longer computed column is shown by its name, since nested ones could double the text at each level. */
const MAX_INLINED_LENGTH = 160;

const TYPE_NAMES: Readonly<Record<string, string>> = {
  bool: "boolean",
  int2: "smallint",
  int4: "integer",
  int8: "bigint",
  float4: "real",
  float8: "double precision",
};

function typeText({ kind, sqlName }: PgType): string {
  return TYPE_NAMES[kind] ?? sqlName.replace(/^pg_catalog\./, "");
}

function listText(items: readonly string[]): string {
  const more = items.length > MAX_LISTED ? [`... ${items.length - MAX_LISTED} more`] : [];
  return [...items.slice(0, MAX_LISTED), ...more].join(", ");
}

export class ScalarText {
  private readonly names = new Map<ColumnId, string>();

  /** From now on the column is shown as `text`. */
  define(column: Column, text: string): void {
    if (text.length <= MAX_INLINED_LENGTH) this.names.set(column.id, text);
  }

  column(column: Column): string {
    return this.names.get(column.id) ?? column.name;
  }

  columns(columns: readonly Column[]): string[] {
    return columns.map((column) => this.column(column));
  }

  order(keys: readonly SortKey[]): string[] {
    return keys.map(({ column, descending, nullsFirst }) => {
      const nulls = nullsFirst === descending ? "" : ` NULLS ${nullsFirst ? "FIRST" : "LAST"}`;
      return `${this.column(column)}${descending ? " DESC" : ""}${nulls}`;
    });
  }

  conditions(conditions: readonly Scalar[]): string | undefined {
    const parts = conditions.map((condition) => this.scalar(condition));
    return parts.length > 1 ? `(${parts.join(" AND ")})` : parts[0];
  }

  call(call: AggregateCall | WindowCall): string {
    const args = call.args.map((arg) => this.scalar(arg)).join(", ") || (call.fn.name === "count" ? "*" : "");
    const filter = call.filter ? ` FILTER (WHERE ${this.scalar(call.filter)})` : "";
    if ("frame" in call) return `${call.fn.name}(${args})${filter} OVER (?)`;
    const order = call.order.length > 0 ? `ORDER BY ${this.order(call.order).join(", ")}` : "";
    if (call.withinGroup) return `${call.fn.name}(${args}) WITHIN GROUP (${order})${filter}`;
    return `${call.fn.name}(${call.distinct ? "DISTINCT " : ""}${args}${order && ` ${order}`})${filter}`;
  }

  scalar(scalar: Scalar): string {
    const args = scalar.args.map((arg) => this.scalar(arg));
    switch (scalar.kind) {
      case "column":
        return this.column(scalar.column);
      case "constant":
        return constantText(scalar.value, scalar.type);
      case "call": {
        const { operator, isCast, name } = scalar.fn;
        if (isCast) return `${args[0]}::${typeText(scalar.type)}`;
        if (!operator) return `${name}(${listText(args)})`;
        return args.length === 1 ? `(${operator} ${args[0]})` : `(${args.join(` ${operator} `)})`;
      }
      case "compare":
        return `(${args.join(scalar.op === "notDistinct" ? " IS NOT DISTINCT FROM " : ` ${scalar.op} `)})`;
      case "and":
      case "or":
        return `(${args.join(` ${scalar.kind.toUpperCase()} `)})`;
      case "not":
        return scalar.args[0].kind === "isNull" ? args[0].replace(/NULL\)$/, "NOT NULL)") : `(NOT ${args[0]})`;
      case "isNull":
        return `(${args[0]} IS NULL)`;
      case "coalesce":
      case "greatest":
      case "least":
        return `${scalar.kind.toUpperCase()}(${listText(args)})`;
      case "array":
        return `ARRAY[${listText(args)}]`;
      case "case": {
        const word = (at: number): string => (at === args.length - 1 ? "ELSE" : at % 2 === 0 ? "WHEN" : "THEN");
        return `CASE ${args.map((arg, at) => `${word(at)} ${arg}`).join(" ")} END`;
      }
      case "in":
        return `(${args[0]} IN (${listText(args.slice(1))}))`;
      case "convert":
        return scalar.via === "relabel" ? args[0] : `${args[0]}::${typeText(scalar.type)}`;
      case "raise":
        return `error(${scalar.code})`;
      case "parameter":
        return `$${scalar.index + 1}`;
      case "apply":
        return `(${this.scalar(scalar.body)} WITH ${scalar.parameters[0].name} = ${args[0]})`;
      case "hostSql":
        return scalar.parts.map((part, at) => part + (args[at] ?? "")).join("");
      case "subquery":
        return `${scalar.form.toUpperCase()} SUBQUERY(${args.join()})`;
    }
  }
}

function constantText(value: string | null, type: PgType): string {
  if (value === null) return "NULL";
  if (type.kind === "bool") return value === "t" ? "true" : "false";
  if (/^(int|float|numeric)/.test(type.kind) && /^-?\d/.test(value)) return value;
  const quoted = quoteEngineLiteral(value);
  return ["text", "varchar", "bpchar"].includes(type.kind) ? quoted : `${quoted}::${typeText(type)}`;
}

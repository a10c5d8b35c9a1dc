import type { PgSql } from "../../../proto/sql.ts";
import type { BoundCursor } from "./syntax/steps.ts";
import { RECORD, type Value } from "./values.ts";
import type { Type } from "../../data/catalog/type-names.ts";

export type Variable = {
  readonly name: string;
  readonly type: Type;
  readonly isNotNull?: boolean;
  /** A COLLATE clause. */
  readonly collation?: PgSql;
  readonly cursor?: BoundCursor & Readonly<{ scope: Namespace }>;
  readonly isConstant?: boolean;
  value: Value;
};

export function variableOf(name: string, value: Value): Variable {
  return { name, type: value.type, value };
}

export function nullVariable(name: string, type: Type): Variable {
  return variableOf(name, { type, text: null });
}

function hasFields({ type }: Variable): boolean {
  return type.isComposite || type.oid === RECORD.oid;
}

/** The names of one block or loop. A variable has several if it has aliases. */
export class Namespace {
  readonly parent?: Namespace;
  readonly label?: string;
  readonly names = new Map<string, Variable>();

  constructor(parent?: Namespace, label?: string, variables: readonly Variable[] = []) {
    this.parent = parent;
    this.label = label;
    for (const variable of variables) this.names.set(variable.name, variable);
  }

  with(...variables: readonly Variable[]): Namespace {
    return new Namespace(this, undefined, variables);
  }

  /** Outermost first. */
  chain(): Namespace[] {
    return [...(this.parent?.chain() ?? []), this];
  }

  /** The variable with which a dotted name starts, and the rest of the name. */
  find(parts: readonly string[]): Readonly<{ variable: Variable; fields: readonly string[] }> | undefined {
    const plain = this.names.get(parts[0]);
    if (plain && (parts.length === 1 || hasFields(plain))) return { variable: plain, fields: parts.slice(1) };
    const labelled = this.label === parts[0] ? this.names.get(parts[1]) : undefined;
    if (labelled && (parts.length === 2 || hasFields(labelled))) return { variable: labelled, fields: parts.slice(2) };
    return this.parent?.find(parts);
  }
}

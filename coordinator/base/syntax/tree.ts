// Ways through a parse tree.
import type { Node } from "libpg-query";

export const QUERY_KINDS = ["SelectStmt", "InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt"];

export function isQueryOrWrite({ ast }: Readonly<{ ast: Node }>): boolean {
  return QUERY_KINDS.some((kind) => kind in ast);
}

export function namesOf(parts: readonly Node[] | undefined): string[] {
  return (parts ?? []).map((part) => ("String" in part ? (part.String.sval ?? "") : "*"));
}

/** Every object in a parse tree. */
export function* partsOf(tree: unknown): Iterable<object> {
  for (const pending = [tree]; pending.length > 0;) {
    const part = pending.pop();
    if (typeof part !== "object" || part === null) continue;
    yield part;
    for (const inner of Object.values(part)) pending.push(inner);
  }
}

/** The nodes of one kind in a list of the parse tree. */
export function nodesOf<Kind extends string>(
  nodes: readonly Node[] | undefined,
  kind: Kind,
): Extract<Node, Record<Kind, unknown>>[Kind][] {
  return (nodes ?? []).flatMap((node) => (kind in node ? [(node as Extract<Node, Record<Kind, unknown>>)[kind]] : []));
}

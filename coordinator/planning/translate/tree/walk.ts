import type { TreeNode } from "./nodes.ts";

/** Visits nodes from the top down, and descends where `visit` returns true. */
export function walk(value: unknown, visit: (node: TreeNode) => boolean): void {
  if (Array.isArray(value)) {
    for (const item of value) walk(item, visit);
  } else if (typeof value === "object" && value !== null && "tag" in value && visit(value as TreeNode)) {
    walk(Object.values(value), visit);
  }
}

export function someNode(value: unknown, test: (node: TreeNode) => boolean): boolean {
  let found = false;
  walk(value, (node) => !(found ||= test(node)));
  return found;
}

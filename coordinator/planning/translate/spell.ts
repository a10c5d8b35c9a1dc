// Has the host write SQL for nodes that translation does not take apart.
import type { WithHost } from "../../context/host/host.ts";
import { deparsed, type PgSql } from "../../../proto/sql.ts";
import type { Const, Expr, TreeNode } from "./tree/nodes.ts";
import { walk } from "./tree/walk.ts";
import { deparse } from "../../data/catalog/functions.ts";

/** SQL with holes: `parts[0]`, `operands[0]`, `parts[1]` and so on. */
export type Spelling = Readonly<{ parts: readonly PgSql[]; operands: readonly Expr[]; functions: readonly number[] }>;

const SPELLED_TAGS = new Set([
  "SQLVALUEFUNCTION",
  "XMLEXPR",
  "JSONISPREDICATE",
  "JSONEXPR",
  "JSONCONSTRUCTOREXPR",
  "TABLEFUNC",
]);
/** What has a meaning only within its query. */
const OPERAND_TAGS = new Set([
  "VAR",
  "PARAM",
  "AGGREF",
  "GROUPINGFUNC",
  "WINDOWFUNC",
  "SUBLINK",
  "COERCETODOMAINVALUE",
]);
const QUOTED_OR_PARAMETER = /'(?:[^']|'')*'|"(?:[^"]|"")*"|(?<![\w$])\$(\d+)/g;

/** CURRENT_TIMESTAMP and its few kin, by their trees. They are spelled alike in every database. */
const keywords = new Map<string, string>();

/** What is part of another's SQL, such as a column of JSON_TABLE, may have none of its own. */
export function toSpell(nodes: readonly TreeNode[]): Expr[] {
  const all = nodes.filter(needsSpelling);
  const inner = new Set<TreeNode>();
  for (const node of all) walk(Object.values(node), (part) => inner.add(part) && !OPERAND_TAGS.has(part.tag));
  return all.filter((node) => !inner.has(node));
}

function needsSpelling(node: TreeNode): node is Expr {
  return SPELLED_TAGS.has(node.tag) && !(node.tag === "JSONCONSTRUCTOREXPR" && node.func);
}

/** The canonical text of constants. `text` is the tree that holds them. */
export async function spellConstants(session: WithHost, text: string, nodes: readonly Const[]): Promise<string[]> {
  const trees = nodes.map(({ start, end }) => text.slice(start, end));
  const distinct = [...new Set(trees)];
  const spelled = new Map((await deparse(session, distinct)).map((sql, index) => [distinct[index], literalValue(sql)]));
  return trees.map((tree) => spelled.get(tree) as string);
}

function literalValue(sql: string): string {
  const quoted = /^'((?:[^']+|'')*)'/.exec(sql);
  return quoted ? quoted[1].replaceAll("''", "'") : sql.replace(/::.*/s, "");
}

export async function spellExpressions(session: WithHost, text: string, nodes: readonly Expr[]): Promise<Spelling[]> {
  const templates = nodes.map((node) => withHoles(text, node));
  const trees = templates.map(({ tree }) => tree);
  const unknown = trees.filter((tree) => !keywords.has(withoutLocation(tree)));
  const spelled = new Map((await deparse(session, unknown)).map((sql, index) => [unknown[index], sql]));
  return trees.map((tree, index) => {
    const sql = spelled.get(tree) ?? keywords.get(withoutLocation(tree))!;
    if (nodes[index].tag === "SQLVALUEFUNCTION") keywords.set(withoutLocation(tree), sql);
    const parts = [];
    const operands = [];
    let from = 0;
    for (const match of sql.matchAll(QUOTED_OR_PARAMETER)) {
      if (!match[1]) continue;
      parts.push(sql.slice(from, match.index));
      operands.push(templates[index].holes[Number(match[1]) - 1]);
      from = match.index + match[0].length;
    }
    return { parts: [...parts, sql.slice(from)].map(deparsed), operands, functions: templates[index].functions };
  });
}

function withoutLocation(tree: string): string {
  return tree.replace(/\s+/g, " ").replace(/ :location -?\d+/, "");
}

function withHoles(text: string, node: Expr): { tree: string; holes: Expr[]; functions: number[] } {
  const holes: Expr[] = [];
  const functions: number[] = [];
  walk(node, (part) => {
    if (part.tag === "FUNCEXPR") functions.push(part.funcid);
    if (OPERAND_TAGS.has(part.tag)) holes.push(part as Expr);
    return !OPERAND_TAGS.has(part.tag);
  });
  let [tree, from] = ["", node.start];
  holes.forEach(({ start, end }, index) => {
    const parameter = `{PARAM :paramkind 0 :paramid ${index + 1} :paramtype 25 :paramtypmod -1 :paramcollid 0 :location -1}`;
    tree += text.slice(from, start) + parameter;
    from = end;
  });
  return { tree: tree + text.slice(from, node.end), holes, functions };
}

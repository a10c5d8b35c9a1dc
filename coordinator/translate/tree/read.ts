// Reads PostgreSQL's pg_node_tree text, as outfuncs.c writes it.
import { MAX_TREE_DEPTH, MAX_TREE_LENGTH, tooComplex } from "../limits.ts";
import type { TreeNode } from "./nodes.ts";

export type Tree<Root> = Readonly<{
  root: Root;
  /** The text that the nodes' `start` and `end` refer to. */
  text: string;
  /** Every node, each after the nodes inside it. */
  nodes: readonly TreeNode[];
}>;

/** `<>` is both a missing node and an empty list. In these fields it is the list. */
const LIST_FIELDS = new Set(
  `args aggdirectargs aggorder aggdistinct elements colnames refupperindexpr reflowerindexpr content partitionClause
  orderClause funccolnames funccoltypes funccoltypmods funccolcollations securityQuals joinaliasvars coltypes coltypmods
  groupexprs fromlist colTypes colTypmods colCollations arbiterElems onConflictSet targetList cteList rtable rteperminfos
  mergeActionList returningList groupClause groupingSets windowClause distinctClause sortClause rowMarks
  withCheckOptions`.split(/\s+/),
);
const NAME_FIELDS = new Set(["aliasname", "resname", "ctename", "name", "relname", "polname"]);
const NO_ITEMS: readonly unknown[] = [];

const [SPACE, QUOTE, OPEN_LIST, CLOSE_LIST, MINUS, ZERO, NINE, BACKSLASH, OPEN_NODE, CLOSE_NODE] = [
  ...' "()-09\\{}',
].map((character) => character.charCodeAt(0));

/** A log message is wrapped at 78 columns: in place of a space, or inside a longer token. */
export function unwrapLines(message: string): string {
  if (message.length > MAX_TREE_LENGTH) throw tooComplex("It holds more than about 900,000 values and operators.");
  return message.replace(/^([^ \n]{78})\n(?!:\w+\s)/gm, "$1").replaceAll("\n", " ");
}

export function readTree<Root>(text: string): Tree<Root> {
  const reader = new Reader(text);
  return { root: reader.value(0) as Root, text, nodes: reader.nodes };
}

class Reader {
  readonly nodes: TreeNode[] = [];
  private readonly text: string;
  private at = 0;

  constructor(text: string) {
    this.text = text;
  }

  value(depth: number): unknown {
    const first = this.peek();
    if (first === OPEN_NODE) return this.node(depth + 1);
    if (first === OPEN_LIST) return this.list(depth);
    const token = this.token();
    if (first === MINUS || (first >= ZERO && first <= NINE)) return Number(token);
    if (token === "<>") return undefined;
    if (token === "true" || token === "false") return token === "true";
    return unescaped(first === QUOTE ? token.slice(1, -1) : token);
  }

  private node(depth: number): TreeNode {
    if (depth > MAX_TREE_DEPTH) throw tooComplex(`It is nested more than ${MAX_TREE_DEPTH} levels deep.`);
    const start = this.at++;
    const node: Record<string, unknown> = { tag: this.token(), start, end: 0 };
    while (this.peek() !== CLOSE_NODE) {
      this.at++;
      const field = this.token();
      const value = field === "constvalue" ? this.datum() : this.value(depth);
      if (value === undefined) node[field] = LIST_FIELDS.has(field) ? NO_ITEMS : undefined;
      else node[field] = typeof value === "boolean" && NAME_FIELDS.has(field) ? String(value) : value;
    }
    node.end = ++this.at;
    this.nodes.push(node as TreeNode);
    return node as TreeNode;
  }

  private list(depth: number): unknown[] {
    this.at++;
    // A list of integers, oids or bits starts with a letter that says which.
    if ("iobx".includes(this.text[this.at])) this.at++;
    const items = [];
    while (this.peek() !== CLOSE_LIST) items.push(this.value(depth));
    this.at++;
    return items;
  }

  /** `4 [ 1 0 0 0 ]`: a length, then bytes that may be signed. */
  private datum(): Buffer | undefined {
    if (this.value(0) === undefined) return undefined;
    const end = this.text.indexOf("]", this.at);
    const bytes = this.text.slice(this.at + 3, end - 1).split(" ");
    this.at = end + 1;
    return Buffer.from(bytes.map(Number));
  }

  private peek(): number {
    while (this.text.charCodeAt(this.at) === SPACE) this.at++;
    if (this.at >= this.text.length) throw new Error("the host's query tree ends too early");
    return this.text.charCodeAt(this.at);
  }

  private token(): string {
    const { text, at: start } = this;
    let end = start;
    for (; end < text.length; end++) {
      const code = text.charCodeAt(end);
      if (code === SPACE || code === CLOSE_NODE || code === CLOSE_LIST) break;
      if (code === BACKSLASH) end++;
    }
    if (end === start) throw new Error(`the host's query tree is malformed at character ${start}`);
    this.at = end;
    return text.slice(start, end);
  }
}

function unescaped(token: string): string {
  return token.includes("\\") ? token.replace(/\\(.)/gs, "$1") : token;
}

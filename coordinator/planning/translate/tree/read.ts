// Reads PostgreSQL's pg_node_tree text, as outfuncs.c writes it.
import { unsupported } from "../../../../proto/errors.ts";
import { MAX_TREE_DEPTH, MAX_TREE_LENGTH, tooComplex } from "../limits.ts";
import type { TreeNode } from "./nodes.ts";

export type Tree<Root> = Readonly<{
  root: Root;
  /** The text that the nodes' `start` and `end` refer to. */
  text: string;
  /** Every node, each after the nodes inside it. */
  nodes: readonly TreeNode[];
}>;

type Fields = Record<string, unknown>;

/** `<>` is both a missing node and an empty list. In these fields it is the list. */
const LIST_FIELDS = new Set(
  `args aggdirectargs aggorder aggdistinct elements colnames refupperindexpr reflowerindexpr content partitionClause
  orderClause funccolnames funccoltypes funccoltypmods funccolcollations securityQuals joinaliasvars coltypes coltypmods
  groupexprs fromlist colTypes colTypmods colCollations arbiterElems onConflictSet targetList cteList rtable rteperminfos
  mergeActionList returningList groupClause groupingSets windowClause distinctClause sortClause rowMarks
  withCheckOptions`.split(/\s+/),
);
const NAME_FIELDS = new Set(["aliasname", "resname", "ctename", "name", "relname", "polname"]);
const CONSTANT = /\{CONST :consttype (\d+) :consttypmod (-?\d+) :constcollid (\d+) [^{}]*?:constvalue /y;
const NO_ITEMS: readonly unknown[] = [];

const [SPACE, QUOTE, OPEN_LIST, CLOSE_LIST, MINUS, ZERO, NINE, BACKSLASH, OPEN_NODE, CLOSE_NODE, CLOSE_DATUM] = [
  ...' "()-09\\{}]',
].map((character) => character.charCodeAt(0));

/** The host wraps the tree of a statement at this many bytes: in place of a space, or inside a longer token. */
const LINE_BYTES = 78;
/** A character has at most four bytes. */
const LONG_STRETCH = /(?<![^ \n])(?:[^ \n]|(?<=\\)\n){19,}/g;

/** Reads a statement's tree as the host logged it. */
export function readLoggedTree<Root>(message: string): Tree<Root> {
  if (message.length > MAX_TREE_LENGTH) throw tooComplex("It holds more than about 900,000 values and operators.");
  if (message.includes("\\")) refuseBrokenNames(message);
  return readTree(message.replaceAll("\n", " "));
}

/** Only its escapes can make a name longer than a line, and then a break in it cannot be told from its end. */
function refuseBrokenNames(message: string): void {
  for (const [stretch] of message.matchAll(LONG_STRETCH)) {
    if (stretch.includes("\\") && Buffer.byteLength(stretch.replace(/(?<!\\)[)}]+$/, "")) >= LINE_BYTES) {
      throw unsupported("a long name with this many brackets or backslashes, in a statement on distributed tables,");
    }
  }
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
    const node = this.constant(start) ?? this.fields(start, depth);
    node.end = ++this.at;
    this.nodes.push(node as TreeNode);
    return node as TreeNode;
  }

  /** A large tree is mostly constants, which this reads several times faster than `fields`. */
  private constant(start: number): Fields | undefined {
    CONSTANT.lastIndex = start;
    const match = CONSTANT.exec(this.text);
    if (!match) return undefined;
    this.at = CONSTANT.lastIndex;
    const [consttype, consttypmod, constcollid] = [Number(match[1]), Number(match[2]), Number(match[3])];
    const node = { tag: "CONST", start, end: 0, consttype, consttypmod, constcollid, constvalue: this.datum() };
    if (this.peek() !== CLOSE_NODE) throw this.malformed();
    return node;
  }

  private fields(start: number, depth: number): Fields {
    const node: Fields = { tag: this.token(), start, end: 0 };
    while (this.peek() !== CLOSE_NODE) {
      this.expect(":");
      const name = this.token();
      const value = NAME_FIELDS.has(name) ? this.name() : this.value(depth);
      if (name !== "location") node[name] = value ?? (LIST_FIELDS.has(name) ? NO_ITEMS : undefined);
    }
    return node;
  }

  /** A name may look like any other value, such as `true` or `-`. */
  private name(): string | undefined {
    this.peek();
    const token = this.token();
    return token === "<>" ? undefined : unescaped(token);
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
    this.expect("[");
    const bytes = [];
    while (this.peek() !== CLOSE_DATUM) bytes.push(this.byte());
    this.at++;
    return Buffer.from(bytes);
  }

  private byte(): number {
    const { text } = this;
    const sign = text.charCodeAt(this.at) === MINUS ? -1 : 1;
    const start = sign < 0 ? ++this.at : this.at;
    let value = 0;
    for (let code; (code = text.charCodeAt(this.at)) >= ZERO && code <= NINE; this.at++)
      value = value * 10 + code - ZERO;
    if (this.at === start) throw this.malformed();
    return sign * value;
  }

  private expect(character: string): void {
    if (this.peek() !== character.charCodeAt(0)) throw this.malformed();
    this.at++;
  }

  private malformed(): Error {
    return new Error(`the host's query tree is malformed at character ${this.at}`);
  }

  private peek(): number {
    while (this.text.charCodeAt(this.at) === SPACE) this.at++;
    if (this.at >= this.text.length) throw this.malformed();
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
    if (end === start) throw this.malformed();
    this.at = end;
    return text.slice(start, end);
  }
}

function unescaped(token: string): string {
  return token.includes("\\") ? token.replace(/\\(.)/gs, "$1") : token;
}

import { pg, type PgSql } from "../../../proto/sql.ts";
import { lookUpFunctions, lookUpImplicitCasts, lookUpOperators } from "../../data/catalog/functions.ts";
import type { FunctionEntry, OperatorEntry } from "../../data/catalog/functions.ts";
import { quoteName } from "../../data/catalog/names.ts";
import { lookUpRelations, type RelationEntry } from "../../data/catalog/relations.ts";
import { TYPE_OID, TypeCatalog } from "../../data/catalog/types.ts";
import { FIRST_USER_OID } from "../../data/catalog/lookup.ts";
import { recentTables } from "../../data/catalog/recent-tables.ts";
import { describeTables } from "../../data/catalog/tables.ts";
import { describeForeignTables, type MppForeignTable } from "../../data/foreign/describe.ts";
import { externalLeavesOf } from "../../data/storage/partition-tree.ts";
import type { Table } from "../../base/plan/table.ts";
import { TYPES } from "../../base/plan/type.ts";
import type { Cluster } from "../../context/cluster.ts";
import type { Session } from "../../context/session.ts";
import { cString, datumText } from "./datum.ts";
import { RoutineCatalog } from "./routine-catalog.ts";
import { spellConstants, spellExpressions, toSpell, type Spelling } from "./spell.ts";
import type { Const, Expr, QueryNode, TreeNode } from "./tree/nodes.ts";
import { readLoggedTree, readTree, type Tree } from "./tree/read.ts";
import { referencesIn } from "./tree/references.ts";

const STORED_RELATION = /:relid\s(\d+)\s:inh\s\w+\s:relkind\s([rpmf])\s/g;
const CALLED_FUNCTION = /:(?:op)?funcid\s(\d+)/g;
const COMMON_TYPES = [...Object.values(TYPES).map(({ oid }) => oid), TYPE_OID.tid, TYPE_OID.oid];

/** Everything that translating one statement needs from the host, fetched first so that translation does no I/O. */
export class StatementCatalog {
  readonly types = new TypeCatalog();
  readonly functions = new Map<number, FunctionEntry>();
  readonly operators = new Map<number, OperatorEntry>();
  readonly relations = new Map<number, RelationEntry>();
  readonly spellings = new Map<Expr, Spelling>();
  /** The functions whose privileges are checked. */
  readonly called = new Set<number>();
  readonly tables: Map<number, Table>;
  readonly foreignTables = new Map<number, MppForeignTable>();
  readonly routines: RoutineCatalog;
  readonly cluster: Pick<Cluster, "describe">;
  /** The target of each part of the statement that writes. */
  readonly written: number[] = [];
  usesSystemColumns = false;
  usesWholeRows = false;
  private readonly session: Session;
  private readonly casts = new Map<string, number>();
  private readonly spelledConstants = new Map<Const, string>();
  private readonly storedExpressions = new Map<string, Expr>();

  constructor(session: Session, tables: ReadonlyMap<number, Table> = new Map()) {
    this.session = session;
    this.cluster = session.services.cluster;
    this.tables = new Map(tables);
    this.routines = new RoutineCatalog(session, this);
  }

  /** Finds Damson's tables without reading the tree, which most catalog queries never need. `version` allows recent ones. */
  async loadTables(text: string, version?: string): Promise<void> {
    this.types.version = version;
    const [stored, foreign] = [new Set<number>(), new Set<number>()];
    for (const [, digits, kind] of text.matchAll(STORED_RELATION)) {
      const oid = Number(digits);
      if (oid >= FIRST_USER_OID && !this.tables.has(oid)) (kind === "f" ? foreign : stored).add(oid);
    }
    const describe = (oids: number[]): Promise<Map<number, Table>> =>
      version === undefined ? describeTables(this.session, oids) : recentTables(this.session, oids, version);
    for (const [oid, table] of stored.size > 0 ? await describe([...stored]) : []) {
      this.tables.set(oid, table);
      for (const leaf of externalLeavesOf(table)) foreign.add(leaf);
    }
    for (const [oid, table] of foreign.size > 0 ? await describeForeignTables(this.session, [...foreign]) : []) {
      this.foreignTables.set(oid, table);
    }
  }

  /** Whether the tree calls a function that may use distributed tables. */
  async callsStepped(text: string): Promise<boolean> {
    const oids = Array.from(text.matchAll(CALLED_FUNCTION), ([, oid]) => Number(oid)).filter(
      (oid) => oid >= FIRST_USER_OID,
    );
    if (oids.length > 0) await this.loadFunctions(oids);
    return oids.some((oid) => this.routines.routine(oid)?.isStepped);
  }

  async load({ nodes, text }: Tree<unknown>): Promise<void> {
    const { session } = this;
    const references = referencesIn(nodes);
    for (const node of nodes) {
      if (node.tag === "QUERY" && node.resultRelation) this.written.push(node.rtable[node.resultRelation - 1].relid);
    }
    this.usesSystemColumns ||= references.systemColumns;
    this.usesWholeRows ||= references.wholeRows;
    for (const [oid, entry] of await lookUpOperators(session, references.operators)) {
      this.operators.set(oid, entry);
      references.functions.add(entry.function);
    }
    for (const oid of references.functions) this.called.add(oid);
    await this.loadFunctions(references.functions);
    await this.types.load(session, references.types, references.collations);
    if (references.setOperations) await this.loadCasts();
    await this.spell(text, nodes);
    for (const oid of references.domains) await this.loadDomain(oid);
    await this.routines.loadBodies(nodes);
  }

  async loadRelations(oids: Iterable<number>): Promise<void> {
    const missing = [...new Set(oids)].filter((oid) => !this.relations.has(oid));
    // The row count of any other relation changes without a new version.
    const version = missing.every((oid) => this.tables.has(oid)) ? this.types.version : undefined;
    for (const [oid, entry] of await lookUpRelations(this.session, missing, version)) {
      this.relations.set(oid, entry);
      const types = entry.columns.map((column) => column.oid);
      const collations = entry.columns.map((column) => column.collation);
      await this.types.load(this.session, types, collations);
    }
  }

  /** Prepares a default or a constraint, given as the node tree that the catalog holds. */
  async loadStored(text: string): Promise<void> {
    if (this.storedExpressions.has(text)) return;
    const tree = readTree<Expr>(text);
    this.storedExpressions.set(text, tree.root);
    await this.load(tree);
  }

  /** Prepares an expression over a table's columns that the catalog gives only as SQL. */
  async loadSql(sql: PgSql, table: RelationEntry): Promise<void> {
    const select = selectOver(sql, table);
    const tree = readLoggedTree<QueryNode[]>((await this.session.host.analyze(select)).tree);
    this.storedExpressions.set(select, tree.root[0].targetList[0].expr);
    await this.load(tree);
  }

  async loadCommonTypes(): Promise<void> {
    await this.types.load(this.session, COMMON_TYPES, []);
  }

  async loadDomain(oid: number): Promise<void> {
    const { domain } = this.types.entry(oid);
    if (!domain) return;
    for (const { tree } of domain.checks) await this.loadStored(tree);
    await this.loadDomain(domain.base);
  }

  stored(text: string): Expr {
    return known(this.storedExpressions.get(text), "a stored expression");
  }

  sql(sql: PgSql, table: RelationEntry): Expr {
    return this.stored(selectOver(sql, table));
  }

  table(oid: number): Table {
    return known(this.tables.get(oid), `table ${oid}`);
  }

  function(oid: number): FunctionEntry {
    return known(this.functions.get(oid), `function ${oid}`);
  }

  operator(oid: number): OperatorEntry {
    return known(this.operators.get(oid), `operator ${oid}`);
  }

  relation(oid: number): RelationEntry {
    return known(this.relations.get(oid), `relation ${oid}`);
  }

  /** The cast's function, 0 if it needs none, or undefined if the catalog lists no such cast. */
  implicitCast(source: number, target: number): number | undefined {
    return this.casts.get(`${source} ${target}`);
  }

  constantText(node: Const): string | null {
    return this.decode(node) ?? this.spelledConstants.get(node) ?? null;
  }

  private decode({ consttype, constvalue }: Const): string | undefined {
    if (!constvalue) return undefined;
    return consttype === TYPE_OID.unknown ? cString(constvalue) : datumText(constvalue, this.types.type(consttype));
  }

  private async loadFunctions(oids: Iterable<number>): Promise<void> {
    const found = await lookUpFunctions(this.session, oids);
    for (const [oid, entry] of found) this.functions.set(oid, entry);
    await this.routines.describe(found.keys());
    const types = [...found.values()].flatMap(({ parameterTypes, outputs }) => [
      ...parameterTypes,
      ...outputs.map(({ oid }) => oid),
    ]);
    await this.types.load(this.session, types, []);
  }

  /** The branches of a set operation keep their own types in the tree. */
  private async loadCasts(): Promise<void> {
    for (const [source, casts] of await lookUpImplicitCasts(this.session, this.types.entries.keys())) {
      for (const cast of casts) {
        if (this.types.entries.has(cast.target)) this.casts.set(`${source} ${cast.target}`, cast.function);
      }
    }
    await this.loadFunctions(new Set(this.casts.values()));
  }

  private async spell(text: string, nodes: readonly TreeNode[]): Promise<void> {
    const constants = nodes.filter(
      (node): node is Const => node.tag === "CONST" && node.constvalue !== undefined && this.decode(node) === undefined,
    );
    const values = await spellConstants(this.session, text, constants);
    constants.forEach((node, index) => this.spelledConstants.set(node, values[index]));
    const expressions = toSpell(nodes);
    const spellings = await spellExpressions(this.session, text, expressions);
    expressions.forEach((node, index) => this.spellings.set(node, spellings[index]));
  }
}

function selectOver(sql: PgSql, table: RelationEntry): PgSql {
  return pg`SELECT ${sql} FROM ${quoteName(table)}`;
}

function known<Entry>(entry: Entry | undefined, what: string): Entry {
  if (entry === undefined) throw new Error(`${what} was not loaded before translation`);
  return entry;
}

import { setTimeout } from "node:timers/promises";
import { unsupported } from "../../../proto/errors.ts";
import { FIRST_USER_OID } from "../../data/catalog/lookup.ts";
import { readCatalogVersion, recentTables } from "../../data/catalog/recent-tables.ts";
import { describeTables, requirePopulated } from "../../data/catalog/tables.ts";
import { describeForeignTables, type MppForeignTable } from "../../data/foreign/describe.ts";
import type { Field, Parameter } from "../../base/wire/rows.ts";
import type { Query } from "../../base/plan/relation.ts";
import type { Table } from "../../base/plan/table.ts";
import type { Session } from "../../context/session.ts";
import { externalLeavesOf } from "../../data/storage/partition-tree.ts";
import { StatementCatalog } from "../../planning/translate/catalog.ts";
import { withinStack } from "../../planning/translate/limits.ts";
import { isHostView } from "../../planning/translate/scans.ts";
import type { ForeignAccess } from "../../planning/translate/scope.ts";
import { translateStatement } from "../../planning/translate/translate.ts";
import { COMMAND, RTE, type QueryNode, type TreeNode } from "../../planning/translate/tree/nodes.ts";
import { readLoggedTree, type Tree } from "../../planning/translate/tree/read.ts";
import { walk } from "../../planning/translate/tree/walk.ts";
import { loadTarget } from "../../planning/translate/write/target.ts";
import { loadOnce } from "./loaded.ts";
import { parameterConstants } from "./parameters.ts";
import { privilegeCheck } from "./privileges.ts";
import { translateWithLocks } from "./row-locks.ts";
import { withSegmentIds } from "./segment-id.ts";

export type BoundQuery = Readonly<{
  parameterTypes: readonly number[];
  /** Absent when the statement returns no rows to the client. */
  fields?: readonly Field[];
  tag(count: number): string;
  /** Checks privileges, takes the locks of FOR UPDATE and FOR SHARE, and gives the query for one execution. */
  instantiate(parameters: readonly Parameter[], options?: Readonly<{ willRun: boolean }>): Promise<Query>;
}>;

const COMMAND_NAMES = ["", "SELECT", "UPDATE", "INSERT", "DELETE", "MERGE"];
const LARGE_TREE_LENGTH = 1024 * 1024;
const PAUSE_MILLISECONDS = 10;
const STORED_RELATION = /:relid\s(\d+)\s:inh\s\w+\s:relkind\s([rpmf])\s/g;

/**
 * Undefined for a statement that touches nothing of Damson's, unless `always` asks for it to be translated too. With
 * `mayReuse`, its tables' row counts may be a little out of date.
 */
export async function bindQuery(
  session: Session,
  sql: string,
  declaredTypes: readonly number[] = [],
  { always = false, mayReuse = false } = {},
): Promise<BoundQuery | undefined> {
  const [analysis, version] = await withSegmentIds(session, sql, (text) =>
    Promise.all([session.host.analyze(text, declaredTypes), mayReuse ? readCatalogVersion(session) : undefined]),
  );
  const text = analysis.tree;
  const found = await catalogFor(session, text, version);
  if (found.tables.size + found.foreignTables.size === 0 && !always) return undefined;

  const { parameterTypes, fields } = analysis;
  const { tree, catalog } = await loadOnce(analysis, version, found, async () => {
    const read = withinStack(() => readLoggedTree<QueryNode[] | undefined>(text));
    if (read.root?.length !== 1) throw unsupported("a rule that adds statements, on distributed tables,");
    await pauseIfLarge(text);
    await load(session, found, read, parameterTypes);
    return { tree: read, catalog: found };
  });
  const [statement] = tree.root!;
  const command = COMMAND_NAMES[statement.commandType];
  if (!command) throw unsupported("this statement on distributed tables");
  const checkPrivileges = privilegeCheck(session, tree.nodes, catalog, command);
  const locks = locksRows(tree.nodes, catalog);
  return {
    parameterTypes,
    fields,
    tag: (count) => `${command}${command === "INSERT" ? " 0" : ""} ${count}`,
    async instantiate(given, { willRun } = { willRun: true }) {
      // Planning needs the settings next, and asking now lets the three requests share a round trip.
      const [parameters] = await Promise.all([
        parameterConstants(session, catalog.types, parameterTypes, given),
        checkPrivileges(),
        session.settings(),
      ]);
      requirePopulated(catalog.tables.values());
      const foreign = await planForeignAccess(tree.nodes, catalog);
      const query = await (willRun && locks ? translateWithLocks : translateStatement)(session, statement, {
        catalog,
        foreign,
        parameters,
      });
      await pauseIfLarge(text);
      return query;
    },
  };
}

/** Lets other sessions and the segments' heartbeats through between the long steps of a huge statement. */
async function pauseIfLarge(tree: string): Promise<void> {
  if (tree.length > LARGE_TREE_LENGTH) await setTimeout(PAUSE_MILLISECONDS);
}

/** Finds Damson's tables without reading the tree, which most catalog queries never need. */
async function catalogFor(session: Session, text: string, version?: string): Promise<StatementCatalog> {
  const [stored, foreign] = [new Set<number>(), new Set<number>()];
  for (const [, oid, kind] of text.matchAll(STORED_RELATION)) {
    if (Number(oid) >= FIRST_USER_OID) (kind === "f" ? foreign : stored).add(Number(oid));
  }
  const describe = (oids: number[]): Promise<Map<number, Table>> =>
    version === undefined ? describeTables(session, oids) : recentTables(session, oids, version);
  const tables = stored.size > 0 ? await describe([...stored]) : new Map<number, Table>();
  for (const leaf of [...tables.values()].flatMap(externalLeavesOf)) foreign.add(leaf);
  return new StatementCatalog(
    session,
    tables,
    foreign.size > 0 ? await describeForeignTables(session, [...foreign]) : undefined,
  );
}

async function load(
  session: Session,
  catalog: StatementCatalog,
  tree: Tree<unknown>,
  parameterTypes: readonly number[],
): Promise<void> {
  if (tree.nodes.some((node) => node.tag === "RANGETBLENTRY" && node.rtekind === RTE.tableFunction)) {
    throw unsupported("XMLTABLE or JSON_TABLE in a statement on distributed tables");
  }
  await catalog.loadCommonTypes();
  await catalog.types.load(session, parameterTypes, []);
  await catalog.load(tree);
  const others = [...catalog.tables.values()].flatMap(externalLeavesOf);
  if (tree.nodes.some((node) => node.tag === "RANGETBLENTRY" && node.relid && !catalog.tables.has(node.relid))) {
    walk(tree.root, (node) => {
      if (node.tag !== "RANGETBLENTRY") return true;
      const isScanned = node.rtekind === RTE.relation || isHostView(node, catalog);
      if (isScanned && !catalog.tables.has(node.relid)) others.push(node.relid);
      return !isScanned || node.rtekind === RTE.relation;
    });
  }
  await catalog.loadRelations(others);
  for (const table of others.filter((oid) => catalog.foreignTables.has(oid))) {
    for (const { oid } of catalog.relation(table).columns) await catalog.loadDomain(oid);
  }
  for (const { rtable, resultRelation } of queriesIn(tree.nodes)) {
    if (resultRelation) await loadTarget(rtable[resultRelation - 1].relid, catalog, false);
  }
}

function queriesIn(nodes: readonly TreeNode[]): QueryNode[] {
  return nodes.filter((node) => node.tag === "QUERY");
}

function locksRows(nodes: readonly TreeNode[], catalog: StatementCatalog): boolean {
  const marked = queriesIn(nodes).flatMap(({ rowMarks, rtable }) => rowMarks.map(({ rti }) => rtable[rti - 1]));
  const other = marked.find(({ rtekind, relid }) => rtekind === RTE.relation && !catalog.tables.has(relid));
  if (other) throw unsupported(`FOR UPDATE or FOR SHARE of "${other.eref.aliasname}" beside distributed tables`);
  return marked.length > 0;
}

async function planForeignAccess(
  nodes: readonly TreeNode[],
  { tables, foreignTables }: StatementCatalog,
): Promise<ForeignAccess> {
  const scans = new Map<number, Awaited<ReturnType<MppForeignTable["scan"]>>>();
  const inserts = new Map<number, Awaited<ReturnType<MppForeignTable["insert"]>>>();
  const planScan = async (oid: number): Promise<void> => {
    const table = foreignTables.get(oid);
    if (!table) throw unsupported("a partition whose wrapper is not one of Damson's");
    if (!scans.has(oid)) scans.set(oid, await table.scan());
  };
  for (const { rtable, resultRelation, commandType } of foreignTables.size > 0 ? queriesIn(nodes) : []) {
    for (const [at, { relid, rtekind }] of rtable.entries()) {
      if (rtekind !== RTE.relation) continue;
      const [stored, foreign] = [tables.get(relid), foreignTables.get(relid)];
      if (at + 1 === resultRelation && commandType === COMMAND.insert) {
        if (foreign) inserts.set(relid, await foreign.insert());
      } else if (stored) for (const leaf of externalLeavesOf(stored)) await planScan(leaf);
      else if (foreign && at + 1 !== resultRelation) await planScan(relid);
    }
  }
  return { scans, inserts };
}

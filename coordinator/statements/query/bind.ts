import { setTimeout } from "node:timers/promises";
import { unsupported } from "../../../proto/errors.ts";
import type { PgSql } from "../../../proto/sql.ts";
import { readCatalogVersion } from "../../data/catalog/recent-tables.ts";
import { requirePopulated } from "../../data/catalog/tables.ts";
import type { MppForeignTable } from "../../data/foreign/describe.ts";
import type { Field, Parameter } from "../../base/wire/rows.ts";
import type { Query } from "../../base/plan/relation.ts";
import type { Scalar } from "../../base/plan/scalar.ts";
import type { Session } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import { refuseOutOfTurn } from "../../execution/dispatch/routine-calls.ts";
import { externalLeavesOf } from "../../data/storage/partition-tree.ts";
import { StatementCatalog } from "../../planning/translate/catalog.ts";
import { withinStack } from "../../planning/translate/limits.ts";
import { isHostView } from "../../planning/translate/scans.ts";
import type { ForeignAccess } from "../../planning/translate/scope.ts";
import { pastTablesOf } from "../../planning/translate/system-time.ts";
import { translateStatement } from "../../planning/translate/translate.ts";
import { COMMAND, RTE, type QueryNode, type TreeNode } from "../../planning/translate/tree/nodes.ts";
import { readLoggedTree, type Tree } from "../../planning/translate/tree/read.ts";
import { walk } from "../../planning/translate/tree/walk.ts";
import { loadGeneration, loadTarget } from "../../planning/translate/write/target.ts";
import { loadOnce } from "./loaded.ts";
import { parameterConstants } from "./parameters.ts";
import { privilegeCheck } from "./privileges.ts";
import { translateWithLocks } from "./row-locks.ts";
import { withSegmentIds } from "./segment-id.ts";
import { noteUsedTables } from "./used-tables.ts";

export type BoundQuery = Readonly<{
  parameterTypes: readonly number[];
  /** Absent when the statement returns no rows to the client. */
  fields?: readonly Field[];
  tag(count: number): string;
  analysed: Readonly<{ statement: QueryNode; nodes: readonly TreeNode[]; catalog: StatementCatalog }>;
  /** As `instantiate`, for a statement that is made from this one. */
  translate(statement: QueryNode, parameters: readonly Scalar[]): Promise<Query>;
  /** Whether every call of the function has been replaced by its body. */
  inlines(oid: number): boolean;
  /** Checks privileges, takes the locks of FOR UPDATE and FOR SHARE, and gives the query for one execution. */
  instantiate(parameters: readonly Parameter[], options?: Readonly<{ willRun: boolean }>): Promise<Query>;
}>;

const COMMAND_NAMES = ["", "SELECT", "UPDATE", "INSERT", "DELETE", "MERGE"];
const IS_SELECT = /^\(\{QUERY\s:commandType\s1\s/;
const LARGE_TREE_LENGTH = 1024 * 1024;
const PAUSE_MILLISECONDS = 10;

/**
 * Undefined for a statement that touches nothing of Damson's, unless `always` asks for it to be translated too. With
 * `mayReuse`, its tables' row counts may be a little out of date.
 */
export async function bindQuery(
  session: Session,
  sql: PgSql,
  declaredTypes: readonly number[] = [],
  { always = false, mayReuse = false } = {},
): Promise<BoundQuery | undefined> {
  const [analysis, version] = await withSegmentIds(session, sql, (text) =>
    Promise.all([session.host.analyze(text, declaredTypes), mayReuse ? readCatalogVersion(session) : undefined]),
  );
  const text = analysis.tree;
  const found = new StatementCatalog(session);
  found.routines.mayInline = true;
  await found.loadTables(text, version);
  if (found.tables.size + found.foreignTables.size === 0 && !always) {
    // A write of one of the host's own tables is better off there, where all of its forms work.
    if (!IS_SELECT.test(text) || !(await found.callsStepped(text))) return undefined;
  }

  const { parameterTypes, fields } = analysis;
  const { tree, catalog, nodes } = await loadOnce(analysis, version, found, async () => {
    const read = withinStack(() => readLoggedTree<QueryNode[] | undefined>(text));
    if (read.root?.length !== 1) throw unsupported("a rule that adds statements, on distributed tables,");
    await pauseIfLarge(text);
    return { tree: read, catalog: found, nodes: await load(session, found, read, parameterTypes) };
  });
  const [statement] = tree.root!;
  const command = COMMAND_NAMES[statement.commandType];
  if (!command) throw unsupported("this statement on distributed tables");
  const checkPrivileges = privilegeCheck(session, nodes, catalog, command);
  const locks = locksRows(tree.nodes, catalog);
  return {
    parameterTypes,
    fields,
    inlines: (oid) =>
      tree.nodes.every((node) => node.tag !== "FUNCEXPR" || node.funcid !== oid || catalog.routines.bodyOf(node)),
    analysed: { statement, nodes, catalog },
    async translate(derived, parameters) {
      noteUsedTables(session, nodes, catalog);
      await checkPrivileges();
      return translateStatement(session, derived, { catalog, parameters });
    },
    tag: (count) => `${command}${command === "INSERT" ? " 0" : ""} ${count}`,
    async instantiate(given, { willRun } = { willRun: true }) {
      if (willRun) noteUsedTables(session, nodes, catalog);
      // Planning needs the settings next, and asking now lets the three requests share a round trip.
      const [parameters] = await Promise.all([
        parameterConstants(session, catalog.types, parameterTypes, given),
        checkPrivileges(),
        session.settings(),
      ]);
      requirePopulated(catalog.tables.values());
      await refuseOutOfTurn(session, [...catalog.tables.keys()], catalog.written.length > 0);
      const foreign = await planForeignAccess(nodes, catalog);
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

/** Gives the nodes of the statement, and of the functions' bodies that become part of it. */
async function load(
  session: WithHost,
  catalog: StatementCatalog,
  tree: Tree<unknown>,
  parameterTypes: readonly number[],
): Promise<readonly TreeNode[]> {
  await catalog.loadCommonTypes();
  await catalog.types.load(session, parameterTypes, []);
  await catalog.load(tree);
  for (const { rtable, resultRelation } of queriesIn(tree.nodes)) {
    if (resultRelation) await loadTarget(rtable[resultRelation - 1].relid, catalog, false);
  }
  const trees = [tree, ...catalog.routines.trees];
  const nodes = trees.length === 1 ? tree.nodes : trees.flatMap((each) => each.nodes);
  for (const oid of queriesIn(nodes).flatMap((query) => pastTablesOf(query, catalog)))
    await loadGeneration(oid, catalog);
  const others = [...catalog.tables.values()].flatMap(externalLeavesOf);
  if (nodes.some((node) => node.tag === "RANGETBLENTRY" && node.relid && !catalog.tables.has(node.relid))) {
    walk(
      trees.map(({ root }) => root),
      (node) => {
        if (node.tag !== "RANGETBLENTRY") return true;
        const isScanned = node.rtekind === RTE.relation || isHostView(node, catalog);
        if (isScanned && !catalog.tables.has(node.relid)) others.push(node.relid);
        return !isScanned || node.rtekind === RTE.relation;
      },
    );
  }
  await catalog.loadRelations(others);
  for (const table of others.filter((oid) => catalog.foreignTables.has(oid))) {
    for (const { oid } of catalog.relation(table).columns) await catalog.loadDomain(oid);
  }
  return nodes;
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

// The users' functions that a statement calls, and the bodies of those that can take the place of their calls.
import { pg, type PgSql } from "../../../proto/sql.ts";
import type { WithSql } from "../../context/session.ts";
import { FIRST_USER_OID } from "../../data/catalog/lookup.ts";
import { sharesRoot } from "../../data/catalog/partitions.ts";
import { isInput, type CalledRoutine } from "../../base/plan/routine.ts";
import { DEFAULT_COLLATION } from "../../data/catalog/types.ts";
import type { StatementCatalog } from "./catalog.ts";
import {
  RTE,
  type Expr,
  type ExprOf,
  type QueryNode,
  type RangeFunction,
  type SubLink,
  type TreeNode,
} from "./tree/nodes.ts";
import { readLoggedTree, type Tree } from "./tree/read.ts";
import { typeOidOf } from "./tree/type-of.ts";
import { bodyQuery } from "./routine-body-query.ts";
import { orElse } from "../../context/host/savepoint.ts";

export type Call = ExprOf<"FUNCEXPR" | "OPEXPR">;

/** `select` gives the result's columns, and names the `parameters` of `enclosing`, whose own parameters are the arguments. */
export type Body = Readonly<{ enclosing: QueryNode; parameters: readonly Expr[]; select: QueryNode }>;

type ResultColumn = Readonly<{ oid: number; typmod: number }>;

export class RoutineCatalog {
  /** Of every body, for what they read and need privileges on. */
  readonly trees: Tree<QueryNode[]>[] = [];
  readonly #session: WithSql;
  readonly #catalog: StatementCatalog;
  readonly #routines = new Map<number, CalledRoutine | undefined>();
  readonly #bodies = new Map<Call, Body>();
  readonly #analysed = new Map<string, Body | undefined>();
  /** A body reads tables as its caller, so only whoever checks the privileges in `trees` may allow this. */
  mayInline = false;
  /** The calls that could tell what another has written. */
  tableCalls = 0;

  constructor(session: WithSql, catalog: StatementCatalog) {
    this.#session = session;
    this.#catalog = catalog;
  }

  routine(oid: number): CalledRoutine | undefined {
    return this.#routines.get(oid);
  }

  routineOf(call: Call): CalledRoutine | undefined {
    return this.routine(call.tag === "FUNCEXPR" ? call.funcid : this.#catalog.operator(call.opno).function);
  }

  bodyOf(call: Call): Body | undefined {
    return this.#bodies.get(call);
  }

  /** The functions must be in the statement's catalog. */
  async describe(oids: Iterable<number>): Promise<void> {
    const missing = [...oids].filter((oid) => oid >= FIRST_USER_OID && !this.#routines.has(oid));
    if (missing.length === 0) return;
    const found = await this.#session.describeRoutines(missing.map((oid) => this.#catalog.function(oid).ref.name));
    for (const oid of missing)
      this.#routines.set(
        oid,
        found.find((routine) => routine.oid === oid),
      );
  }

  async loadBodies(nodes: readonly TreeNode[]): Promise<void> {
    const ranges = new Map<Expr, RangeFunction>();
    for (const node of nodes) {
      if (node.tag === "RANGETBLENTRY" && node.rtekind === RTE.function)
        for (const range of node.functions) ranges.set(range.funcexpr, range);
    }
    for (const node of this.#routines.size > 0 ? nodes : []) {
      if (node.tag !== "FUNCEXPR" && node.tag !== "OPEXPR") continue;
      const body = this.mayInline ? await this.#load(node, ranges.get(node)) : undefined;
      if (body) this.#bodies.set(node, body);
      const routine = this.routineOf(node);
      if (routine?.isStepped && (!body || routine.isVolatile)) this.tableCalls++;
    }
  }

  async #load(call: Call, range: RangeFunction | undefined): Promise<Body | undefined> {
    const routine = this.routineOf(call);
    if (routine?.language !== "sql" || routine.definer !== null || routine.settings.length > 0) return undefined;
    const results = this.#resultsOf(call, routine, range);
    const args = call.args.map((arg) => (arg.tag === "NAMEDARGEXPR" ? arg.arg : arg));
    const types = args.map(typeOidOf).filter((oid) => oid !== undefined);
    if (!results || types.length < args.length || ![0, DEFAULT_COLLATION].includes(call.inputcollid)) return undefined;
    const supply = routine.parameters.filter(isInput).map(({ typeOid }, place) => {
      const at = call.args.findIndex((arg, at) => (arg.tag === "NAMEDARGEXPR" ? arg.argnumber : at) === place);
      return at >= 0 ? at : { cast: pg`::${this.#catalog.types.entry(typeOid).sqlName}` };
    });
    // An explicit cast would cut a string that the function refuses, so such a column must fit as it is.
    const casts = results.map(({ oid, typmod }) => {
      const { sqlName, domain, element } = this.#catalog.types.entry(oid);
      return typmod >= 0 || domain || (element && this.#catalog.types.entry(element).domain) ? pg`` : pg`::${sqlName}`;
    });
    const sql = bodyQuery(routine, supply, casts);
    const key = JSON.stringify([routine.oid, sql, types, results]);
    if (sql && !this.#analysed.has(key)) {
      // A function that calls itself finds nothing here.
      this.#analysed.set(key, undefined);
      const tree = await this.#analyse(sql, types);
      const body = tree && bodyIn(tree.root[0]);
      const fits = ({ oid, typmod }: ResultColumn, at: number): boolean => {
        const { expr } = body!.select.targetList[at];
        return (
          casts[at] !== "" || (expr.tag === "VAR" && expr.vartype === oid && (typmod < 0 || expr.vartypmod === typmod))
        );
      };
      if (body && results.every(fits) && (await this.#adopt(routine, tree))) this.#analysed.set(key, body);
    }
    return this.#analysed.get(key);
  }

  /** Undefined for a result that a body's select list cannot stand for, such as a row as one value. */
  #resultsOf(
    call: Call,
    routine: CalledRoutine,
    range: RangeFunction | undefined,
  ): readonly ResultColumn[] | undefined {
    const oid = typeOidOf(call)!;
    const { fields, sqlName } = this.#catalog.types.entry(this.#catalog.types.type(oid).oid);
    if (!fields && sqlName !== "pg_catalog.record")
      return sqlName === "pg_catalog.void" ? undefined : [{ oid, typmod: -1 }];
    if (!range || !routine.returnsSet || this.#catalog.types.entry(oid).domain) return undefined;
    if (range.funccoltypes.length > 0)
      return range.funccoltypes.map((oid, at) => ({ oid, typmod: range.funccoltypmods[at] }));
    if (fields) return fields;
    const outputs = routine.parameters.filter(({ mode }) => mode !== "i" && mode !== "v");
    return outputs.some(({ isPolymorphic }) => isPolymorphic)
      ? undefined
      : outputs.map(({ typeOid }) => ({ oid: typeOid, typmod: -1 }));
  }

  /** A body that fails here is called after all, and raises its error if a row reaches it. */
  async #analyse(sql: PgSql, types: readonly number[]): Promise<Tree<QueryNode[]> | undefined> {
    const { host } = this.#session;
    const analysis = await orElse(
      host,
      () => host.analyze(sql, types),
      () => undefined,
    );
    return analysis ? readLoggedTree<QueryNode[]>(analysis.tree) : undefined;
  }

  async #adopt(routine: CalledRoutine, tree: Tree<QueryNode[]>): Promise<boolean> {
    const { nodes, root } = tree;
    // An aggregate of nothing but parameters has been taken for the enclosing query's.
    if (root[0].hasAggs) return false;
    const read = nodes.flatMap((node) => (node.tag === "RTEPERMISSIONINFO" ? [node.relid] : []));
    // A volatile function sees the rows that its statement has written so far.
    if (routine.isVolatile && (await sharesRoot(this.#session, read, this.#catalog.written))) return false;
    const subqueries = nodes.filter(({ tag }) => tag === "SUBLINK").length - 1;
    const isQuery = subqueries > 0 || !isExpression(bodyIn(root[0]));
    // A query whose arguments stay the same would run only once.
    if (routine.hasEffects && (isQuery || !routine.isVolatile)) return false;
    await this.#catalog.loadTables(tree.text);
    await this.#catalog.load(tree);
    this.trees.push(tree);
    return true;
  }
}

function bodyIn(enclosing: QueryNode): Body {
  const parameters = enclosing.rtable[0].subquery.targetList.map(({ expr }) => expr);
  return { enclosing, parameters, select: (enclosing.targetList[0].expr as SubLink).subselect };
}

/** Whether the body is `SELECT expression` and nothing more. */
export function isExpression({ select }: Body): boolean {
  const query = select.rtable[0].subquery;
  const lists = [
    query.rtable,
    query.cteList,
    query.windowClause,
    query.distinctClause,
    query.sortClause,
    query.groupingSets,
  ];
  const clauses = [query.jointree.quals, query.havingQual, query.limitCount, query.limitOffset, query.setOperations];
  return !query.hasAggs && !query.hasTargetSRFs && lists.every((list) => list.length === 0) && !clauses.some(Boolean);
}

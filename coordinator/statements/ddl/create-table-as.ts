import type { IntoClause, Node, SelectStmt } from "libpg-query";
import { unsupported } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { describeTable } from "../../data/catalog/tables.ts";
import type { PlanNode } from "../../base/plan/physical.ts";
import type { Query } from "../../base/plan/relation.ts";
import { bindQuery } from "../query/bind.ts";
import { planQuery } from "../../execution/query/run.ts";
import { withSegmentIds } from "../query/segment-id.ts";
import { command } from "../commands.ts";
import type { PreparedStatement, Session } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import type { Parameter } from "../../base/wire/rows.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { setPolicy, wantsRandomDefault } from "./distribution.ts";
import { fillTable } from "./fill.ts";
import type { Distribution } from "../../base/syntax/greenplum/clauses.ts";
import { Tokens } from "../../base/syntax/greenplum/tokens.ts";
import { markPopulated } from "../../data/catalog/overrides.ts";
import { findCreated, nameOf, quoteName } from "../../data/catalog/names.ts";
import { withoutOwnOptions } from "./options.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";
import { columnNames } from "../../data/catalog/columns.ts";
import { typeNames } from "../../data/catalog/types.ts";

/** CREATE TABLE AS, CREATE MATERIALIZED VIEW or SELECT INTO. */
export type TableFromQuery = Readonly<{
  into: IntoClause;
  /** The CREATE up to and including AS. */
  head: PgSql;
  /** With blanks in place of the rest of the statement, so that positions hold. */
  query: PgSql;
  isView: boolean;
  ifNotExists: boolean;
}>;

export function readTableFromQuery({ ast, hostText }: Statement): TableFromQuery | undefined {
  if ("SelectStmt" in ast) {
    const into = intoClauseOf(ast.SelectStmt);
    return into && readSelectInto(hostText, into);
  }
  if (!("CreateTableAsStmt" in ast)) return undefined;
  const { into, query, objtype, if_not_exists: ifNotExists = false } = ast.CreateTableAsStmt;
  if ("ExecuteStmt" in (query as Node)) throw unsupported("CREATE TABLE AS EXECUTE");
  const tokens = new Tokens(hostText);
  tokens.seek("as");
  const head = tokens.text(0, ++tokens.index);
  tokens.blank(0);
  if (tokens.seek("with", "no", "data") || seekFinal(tokens, "with", "data")) tokens.blank(tokens.index, tokens.length);
  return { into: into!, head, query: tokens.edited(), isView: objtype === "OBJECT_MATVIEW", ifNotExists };
}

function seekFinal(tokens: Tokens, ...words: string[]): boolean {
  tokens.index = tokens.length - words.length;
  return tokens.at(...words);
}

function intoClauseOf(select: SelectStmt): IntoClause | undefined {
  return select.larg ? intoClauseOf(select.larg) : select.intoClause;
}

function readSelectInto(text: PgSql, into: IntoClause): TableFromQuery {
  const tokens = new Tokens(text);
  const relation = into.rel!;
  tokens.moveTo(relation.location!);
  const nameStart = tokens.index;
  tokens.qualifiedName();
  const end = tokens.index;
  for (tokens.index = nameStart; !tokens.at("into");) tokens.index--;
  tokens.blank(tokens.index, end);
  const persistence = { t: pg`TEMP `, u: pg`UNLOGGED ` }[relation.relpersistence!] ?? "";
  const head = pg`CREATE ${persistence}TABLE ${quoteName(nameOf(relation))} AS`;
  return { into, head, query: tokens.edited(), isView: false, ifNotExists: false };
}

export async function prepareTableFromQuery(
  session: Session,
  statement: Statement,
  source: TableFromQuery,
  declaredTypes: readonly number[],
): Promise<PreparedStatement> {
  const { into, isView } = source;
  const bound = (await bindQuery(session, source.query, declaredTypes, { always: true }))!;
  const { parameterTypes } = bound;
  const options = into.options ? withoutOwnOptions(source.head, false) : { text: source.head };

  const run = async (parameters: readonly Parameter[]): Promise<string> => {
    const select = isView ? source.query : await withNullParameters(session, source.query, parameterTypes);
    const create = pg`${options.text} ${select}${"\n"}WITH NO DATA`;
    const createShadow = (): Promise<string> => runWithSegmentIds(session, create);
    if (source.ifNotExists && (await findCreated(session, into.rel!))) return createShadow();
    const query = into.skipData ? undefined : await bound.instantiate(parameters);
    const tag = await createShadow();
    const oid = (await findCreated(session, into.rel!))!;
    const clause = statement.greenplum.distribution;
    const distribution = clause ?? options.distribution ?? (await inheritedDistribution(session, oid, query));
    await setPolicy(session, oid, { distribution, isDeclared: clause !== undefined });
    if (into.onCommit === "ONCOMMIT_DELETE_ROWS") await manifestOf(session).tables.emptyOnCommit(oid);
    if (!query) return tag;
    if (isView) await markPopulated(session, oid);
    return `SELECT ${await fillTable(session, await describeTable(session, oid), query)}`;
  };
  return { parameterTypes, execute: (parameters, formats) => command(() => run(parameters)).execute([], formats) };
}

/** Runs a definition whose query may name `gp_segment_id`, and gives its tag. */
export async function runWithSegmentIds(session: WithHost, definition: PgSql): Promise<string> {
  return (await withSegmentIds(session, definition, (text) => session.host.query(text))).tag;
}

/** The host needs only the parameters' types to make the columns. */
async function withNullParameters(session: WithHost, query: PgSql, types: readonly number[]): Promise<PgSql> {
  if (types.length === 0) return query;
  const names = await typeNames(session, types);
  const tokens = new Tokens(query);
  for (; !tokens.atEnd; tokens.index++) {
    const number = /^\$(\d+)$/.exec(tokens.peek())?.[1];
    if (number)
      tokens.replace(tokens.index, tokens.index + 1, pg`(SELECT NULL::${names[Number(number) - 1]} AS "?column?")`);
  }
  return tokens.edited();
}

/** Keeps the rows where the query leaves them, if it leaves them hashed by columns that it returns. */
async function inheritedDistribution(session: Session, oid: number, query?: Query): Promise<Distribution> {
  if (!query || (await wantsRandomDefault(session))) return { kind: "random" };
  const { root, output } = await planQuery(session, { ...query, order: [] });
  const keys = hashKeysOf(root);
  const places = [...new Set(keys.map((key) => output.findIndex(({ id }) => id === key)))];
  if (places.length === 0 || places.includes(-1)) return { kind: "random" };
  const columns = await columnNames(
    session,
    oid,
    places.map((place) => place + 1),
  );
  return { kind: "hashed", columns };
}

function hashKeysOf(node: PlanNode): number[] {
  if (node.distribution.kind === "hashed") return node.distribution.keys.map(({ id }) => id);
  const keepsPlace = node.kind === "motion" || node.kind === "project" || node.kind === "with";
  return keepsPlace ? hashKeysOf(node.inputs.at(-1)!) : [];
}

// What looks like a call of a function, and is a part of Greenplum's grammar.
import type { FuncCall } from "libpg-query";
import type { WithHost } from "../../context/host/host.ts";
import { unsupported } from "../../../proto/errors.ts";
import { deparsed, pg, type PgSql } from "../../../proto/sql.ts";
import { ColumnNames } from "../../base/syntax/column-names.ts";
import { type Statement, parseStatements } from "../../base/syntax/parse.ts";
import { readSystemTime } from "../../base/syntax/greenplum/system-time.ts";
import { Tokens } from "../../base/syntax/greenplum/tokens.ts";
import { namesOf, partsOf } from "../../base/syntax/tree.ts";
import { userFunctionsAmong } from "../../data/catalog/routines.ts";

const MENTION = /gp_dist_random|median|decode/i;

export function isGreenplumCall({ funcname, args = [], agg_distinct, agg_order, agg_within_group }: FuncCall): boolean {
  const name = namesOf(funcname).join(".");
  if (name === "median") return args.length === 1 && !agg_distinct && !agg_order && !agg_within_group;
  return name === "decode" ? args.length > 2 : /^(pg_catalog\.)?gp_dist_random$/.test(name);
}

export function greenplumCallsIn(tree: unknown): FuncCall[] {
  return [...partsOf(tree)]
    .flatMap((part) => ("FuncCall" in part ? [part.FuncCall as FuncCall] : []))
    .filter(isGreenplumCall);
}

/** The statement as PostgreSQL spells its calls and its reads of the past, or undefined if it has neither. */
export async function respell(session: WithHost, written: Statement): Promise<Statement | undefined> {
  const marked = await withSystemTimeMarks(written);
  return (await withoutGreenplumCalls(session, marked ?? written)) ?? marked;
}

/** A mark is longer than its clause, so the tree's locations do not hold for the text as it was written. */
async function withSystemTimeMarks({ text, hostText, greenplum }: Statement): Promise<Statement | undefined> {
  if (hostText === text || greenplum.fromHistory) return undefined;
  const tokens = new Tokens(text);
  readSystemTime(tokens);
  const edited = tokens.edited();
  return edited === text ? undefined : (await parseStatements(edited))[0];
}

/** A user's function of the name comes first. */
async function withoutGreenplumCalls(session: WithHost, { ast, text }: Statement): Promise<Statement | undefined> {
  const calls = MENTION.test(text) ? greenplumCallsIn(ast) : [];
  if (calls.length === 0) return undefined;
  const nameOf = ({ funcname }: FuncCall): string => namesOf(funcname).at(-1)!;
  const own = await userFunctionsAmong(session, calls.map(nameOf));
  const names = new ColumnNames(ast);
  const tokens = new Tokens(text);
  for (const call of calls) {
    const name = nameOf(call);
    tokens.moveTo(call.location ?? 0);
    const start = tokens.index;
    tokens.accept("pg_catalog", ".");
    if (own.includes(name) || !tokens.accept(name) || !tokens.at("(")) continue;
    if (name === "median") respellMedian(tokens, start, names.isItem(call) && !call.agg_filter && !call.over);
    else if (name === "decode") respellDecode(tokens, start);
    else await respellDistRandom(session, tokens, start);
  }
  const edited = tokens.edited();
  return edited === text ? undefined : (await parseStatements(edited))[0];
}

function respellMedian(tokens: Tokens, start: number, namesColumn: boolean): void {
  tokens.replace(start, tokens.index + 1, pg`pg_catalog.percentile_cont(0.5) WITHIN GROUP (ORDER BY `);
  tokens.skip();
  if (namesColumn) tokens.replace(tokens.index - 1, tokens.index, pg`) AS median `);
}

/** `DECODE(value, search, result, ..., default)`. */
function respellDecode(tokens: Tokens, start: number): void {
  tokens.replace(start, tokens.index + 1, pg` CASE (`);
  const ends = tokens.list(() => (tokens.expression(), tokens.index));
  for (const [at, end] of ends.entries()) {
    const search = at === ends.length - 2 ? "ELSE" : "WHEN IS NOT DISTINCT FROM";
    tokens.replace(end, end + 1, at === ends.length - 1 ? pg`) END ` : pg`) ${at % 2 === 0 ? search : "THEN"} (`);
  }
}

/** It reads a relation on every segment: a hashed or random table as it is, or a row for each segment from `gp_id`. */
async function respellDistRandom(session: WithHost, tokens: Tokens, start: number): Promise<void> {
  tokens.expect("(");
  const name = tokens.string();
  tokens.expect(")");
  tokens.replace(start, tokens.index, await relationOnSegments(session, name));
}

async function relationOnSegments(session: WithHost, name: string): Promise<PgSql> {
  if (/^(pg_catalog\.)?gp_id$/i.test(name)) return pg`pg_damson.gp_id`;
  const { rows } = await session.host.query(
    pg`SELECT localoid::pg_catalog.regclass FROM pg_catalog.gp_distribution_policy
     WHERE localoid = $1::pg_catalog.regclass AND policytype = 'p'`,
    [name],
  );
  if (rows.length === 0) throw unsupported(`gp_dist_random on "${name}", which is not a hashed or random table,`);
  return deparsed(rows[0][0]!);
}

// The host checks the syntax of bodies, and knows no Greenplum clauses. So it checks a copy that has none.
import type { Node } from "libpg-query";
import { toSqlError } from "../../../proto/errors.ts";
import { asWritten, pg, type PgSql } from "../../../proto/sql.ts";
import { greenplumCallsIn } from "../dumps/greenplum-calls.ts";
import { withSetting } from "../../context/host/local-setting.ts";
import { nodesOf, namesOf } from "../../base/syntax/tree.ts";
import { parseStatements, type Statement } from "../../base/syntax/parse.ts";
import { command } from "../commands.ts";
import type { PreparedStatement } from "../../context/session.ts";
import { ReportedError, reportOf } from "../../../postgres/wire/reports.ts";
import { tryOut, type Run } from "./run.ts";
import { parseProgram } from "./syntax/parse.ts";
import { applyEdits, blanks, countLineEnds, partOf, TokenCursor, type Edit } from "../../base/syntax/token-cursor.ts";
import { withDescendants } from "./syntax/steps.ts";

export type Body = Readonly<{ language?: string; text?: PgSql; location: number }>;

/** From the options of CREATE FUNCTION or of DO. */
export function bodyOf(options: readonly Node[] | undefined): Body {
  const option = (name: string): ReturnType<typeof nodesOf<"DefElem">>[number] | undefined =>
    nodesOf(options as Node[], "DefElem").find(({ defname }) => defname === name);
  const textOf = (node: Node | undefined): PgSql | undefined =>
    node && asWritten(namesOf("List" in node ? node.List.items : [node])[0]);
  return {
    language: textOf(option("language")?.arg),
    text: textOf(option("as")?.arg),
    location: option("as")?.location ?? 0,
  };
}

/** Undefined if the host can check no copy. A body that cannot be read comes back as it is, for the host to say why. */
async function withoutGreenplum(language: string | undefined, body: PgSql): Promise<PgSql | undefined> {
  try {
    if (language === "sql") {
      // The host goes on to analyse SQL, so it would also stop at Greenplum's names and at tables that the body makes.
      const statements = await parseStatements(body);
      return statements.some((each) => isGreenplums(each, body)) ? undefined : body;
    }
    const edits: Edit[] = [];
    for (const step of language === "plpgsql" ? withDescendants(parseProgram(body).block) : []) {
      if (step.kind !== "sql" || (await parseStatements(step.sql))[0].hostText === step.sql) continue;
      edits.push({ ...step, text: pg`NULL;${blanks("\n", countLineEnds(body.slice(step.start, step.end)))}` });
    }
    return applyEdits(body, edits);
  } catch {
    return body;
  }
}

function isGreenplums({ ast, hostText }: Statement, body: string): boolean {
  return !body.includes(hostText) || greenplumCallsIn(ast).length > 0 || /gp_segment_id/i.test(hostText);
}

function withoutPosition(error: unknown): ReportedError {
  return new ReportedError({ ...reportOf(toSqlError(error)), position: undefined });
}

/** Has the host compile a DO block, and run none of it. */
export async function checkBlock({ session }: Run, body: PgSql): Promise<void> {
  const { text, options } = parseProgram((await withoutGreenplum("plpgsql", body))!);
  const block = partOf(text, { start: options.length, end: text.length });
  const ending = new TokenCursor(block).tokens.at(-1)?.word === ";" ? "" : ";";
  await session.host
    .query(pg`DO ${pg.literal(pg`${options} BEGIN RETURN; ${block}${"\n"}${ending} END`)}`)
    .catch((error) => Promise.reject(withoutPosition(error)));
}

export async function prepareDefinition(
  run: Run,
  statement: Statement,
  { language, text, location }: Body,
): Promise<PreparedStatement | undefined> {
  const { session } = run;
  const plain = text && (await withoutGreenplum(language, text));
  if (plain === text || (await session.host.query(pg`SHOW check_function_bodies`)).rows[0][0] === "off")
    return undefined;
  return command(async () => {
    if (plain !== undefined) await checkWithBody(run, statement, location, plain);
    return withSetting(session, "check_function_bodies", "off", async () => (await session.run(statement.text)).tag);
  });
}

async function checkWithBody(run: Run, { hostText }: Statement, location: number, body: string): Promise<void> {
  const source = new TokenCursor(hostText);
  source.moveTo(location);
  source.expect("as");
  const definition = applyEdits(hostText, [{ ...source.token, text: pg.literal(body) }]);
  const trial = await tryOut(run, () => run.session.host.query(definition));
  if (trial.status === "rejected") throw withoutPosition(trial.reason);
}

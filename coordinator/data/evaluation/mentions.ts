// What a piece of SQL or a function's definition names, found by parsing it.
import { parsePlPgSQLSync, parseSync, type CreateFunctionStmt, type Node, type SelectStmt } from "libpg-query";
import { LRUCache } from "lru-cache";
import { CLOCK_WORD } from "../../../proto/evaluation.ts";
import type { Portability } from "../../base/plan/portability.ts";
import { scanTokens } from "../../base/syntax/token-cursor.ts";
import { namesOf, nodesOf } from "../../base/syntax/tree.ts";

/** Names lack their schemas: which one is meant depends on `search_path`, so all of that name are examined. */
export type Mentions = Portability &
  Readonly<{
    functions: readonly string[];
    /** `row.name` calls a function of that name if the row has no such field. */
    fields: readonly string[];
    operators: readonly string[];
    types: readonly string[];
  }>;

type Found = { -readonly [Key in keyof Portability]: Portability[Key] } & Record<
  Exclude<keyof Mentions, keyof Portability>,
  string[]
>;

/** A part of a parse tree, and the names that WITH clauses give there. */
type Scoped = readonly [part: unknown, common: readonly string[]];

/** Parsing holds the coordinator's thread. */
const LONGEST_TEXT = 100_000;
const DATE_TYPE = /date|time|range/;
const OBJECT_TYPE = /^_?reg(class|collation|namespace|oper|operator|proc|procedure|role|type)$/;
const COMPARISONS = ["=", "<>", "<", "<=", ">", ">="];
const ERROR_LEVEL = 21;
const WHOLE_STATEMENT = 0;
const EXPRESSION = 2;
/** Leaves out those that run text, use cursors, end transactions or report on their callers. */
const PLAIN_STEP =
  /^PLpgSQL_stmt_(block|assign|if|case|loop|while|fori|fors|foreach_a|exit|return|return_next|return_query|raise|assert|execsql|perform|getdiag)$/;

const cache = new LRUCache<string, Mentions>({
  maxSize: 4 * 2 ** 20,
  sizeCalculation: (_mentions, text) => text.length + 1,
  memoMethod(text) {
    const found: Found = { functions: [], fields: [], operators: [], types: [] };
    try {
      if (text.length > LONGEST_TEXT) found.bound = "is too long to examine";
      else readSql(text, found);
    } catch {
      found.bound = "could not be parsed";
    }
    return found;
  },
});

/** `text` is a query or a CREATE FUNCTION. A reason in the result lacks its subject. */
export function mentionsOf(text: string): Mentions {
  return cache.memo(text);
}

function readSql(sql: string, found: Found): void {
  for (const { stmt } of sql.trim() === "" ? [] : (parseSync(sql).stmts ?? [])) {
    if ("CreateFunctionStmt" in stmt!) readDefinition(sql, stmt.CreateFunctionStmt, found);
    else if ("SelectStmt" in stmt!) readTree(stmt, found);
    else found.bound ??= "runs statements";
  }
}

function readDefinition(
  sql: string,
  { options, parameters, returnType, sql_body }: CreateFunctionStmt,
  found: Found,
): void {
  readTree([parameters, returnType, sql_body], found);
  const clauses = nodesOf(options, "DefElem");
  const option = (name: string): Node | undefined => clauses.find(({ defname }) => defname === name)?.arg;
  const [language] = namesOf([option("language")!]);
  const body = option("as");
  if (language === "plpgsql") readProgram(parsePlPgSQLSync(sql), found);
  else if (body && "List" in body) readSql(namesOf(body.List.items)[0], found);
}

function readTree(tree: unknown, found: Found): void {
  for (const pending: Scoped[] = [[tree, []]]; pending.length > 0;) {
    const [part, outer] = pending.pop()!;
    if (typeof part !== "object" || part === null) continue;
    readNode(part as Node, outer, found);
    if ("names" in part && "typemod" in part) readType(namesOf(part.names as Node[]).at(-1)!, found);
    const { ctes = [], recursive } = (part as SelectStmt).withClause ?? {};
    const names = nodesOf(ctes, "CommonTableExpr").map(({ ctename }) => ctename!);
    const common = names.length > 0 ? [...outer, ...names] : outer;
    for (const [key, inner] of Object.entries(part)) {
      if (/^(Insert|Update|Delete|Merge)Stmt$|^intoClause$/.test(key)) found.bound ??= "writes to a table";
      if (key !== "withClause") pending.push([inner, common]);
      else ctes.forEach((cte, at) => pending.push([cte, recursive ? common : [...outer, ...names.slice(0, at)]]));
    }
  }
}

function readNode(node: Node, common: readonly string[], found: Found): void {
  const last = (names?: Node[]): string[] => namesOf(names).slice(-1);
  if ("RangeVar" in node) {
    const { schemaname, relname = "" } = node.RangeVar;
    if (schemaname || !common.includes(relname)) found.bound ??= `reads ${relname}`;
  } else if ("FuncCall" in node) {
    const [name] = last(node.FuncCall.funcname);
    // `date(text)` is a cast, and no function need have the name.
    readType(name, found);
    if (name !== "age" || node.FuncCall.args?.length !== 2) found.functions.push(name);
  } else if ("SQLValueFunction" in node) found.bound ??= "reads the session";
  else if ("A_Const" in node && CLOCK_WORD.test(node.A_Const.sval?.sval ?? "")) found.namesClock = true;
  else if ("A_Expr" in node) {
    const isBetween = node.A_Expr.kind?.includes("BETWEEN");
    found.operators.push(...(isBetween ? COMPARISONS : last(node.A_Expr.name)));
  } else if ("SubLink" in node) found.operators.push("=", ...last(node.SubLink.operName));
  else if ("SortBy" in node) found.operators.push(...last(node.SortBy.useOp));
  else if ("CaseExpr" in node && node.CaseExpr.arg) found.operators.push("=");
  else if ("JoinExpr" in node) found.operators.push("=");
  else if ("CollateClause" in node) found.usesDefinitions = true;
  else if ("A_Indirection" in node) found.fields.push(...namesOf(node.A_Indirection.indirection));
  else if ("ColumnRef" in node) found.fields.push(...namesOf(node.ColumnRef.fields).slice(1));
}

function readType(name: string, found: Found): void {
  if (OBJECT_TYPE.test(name)) found.bound ??= "looks up the names of objects";
  if (DATE_TYPE.test(name)) found.readsDates = true;
  found.types.push(name);
}

/** The library gives PL/pgSQL as nodes under their names, with each piece of SQL as text. */
function readProgram(program: unknown, found: Found): void {
  for (const pending = [program]; pending.length > 0;) {
    for (const [key, node] of Object.entries(pending.pop() as object)) {
      if (typeof node !== "object" || node === null) continue;
      pending.push(node);
      if (key === "PLpgSQL_expr") readSql(statementOf(node.query, node.parseMode), found);
      else if (key === "PLpgSQL_type" && /%/.test(node.typname)) found.bound ??= "takes a type from a table";
      else if (key === "PLpgSQL_type") readSql(`SELECT NULL::${node.typname}`, found);
      else if (key === "dynquery" || (key.startsWith("PLpgSQL_stmt_") && !PLAIN_STEP.test(key))) {
        found.bound ??= "runs statements";
      } else if (key === "PLpgSQL_stmt_raise" && node.elog_level < ERROR_LEVEL) found.bound ??= "sends notices";
      else if (key === "PLpgSQL_diag_item" && /CONTEXT/.test(node.kind)) found.bound ??= "reads its callers";
    }
  }
}

/** An assignment's target and value become two items of a select list. */
function statementOf(text: string, mode = WHOLE_STATEMENT): string {
  if (mode === WHOLE_STATEMENT) return text;
  if (mode === EXPRESSION) return `SELECT ${text}`;
  const { start, end } = scanTokens(text).find((token) => token.text === ":=" || token.text === "=")!;
  const bytes = Buffer.from(text);
  return `SELECT ${bytes.toString("utf8", 0, start)}, ${bytes.toString("utf8", end)}`;
}

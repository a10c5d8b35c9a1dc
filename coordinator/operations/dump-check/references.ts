// The catalogs, functions and system columns of Greenplum's that a statement names, and that Damson lacks.
import type { ColumnRef, FuncCall, Node, RangeVar } from "libpg-query";
import { readScripts } from "../../context/host/scripts.ts";
import { isGreenplumCall } from "../../statements/dumps/greenplum-calls.ts";
import { namesOf, partsOf } from "../../base/syntax/tree.ts";

const GREENPLUMS =
  /^(gp_|pg_(appendonly|attribute_encoding|compression|ext(protocol|table)|partition(s|_columns|_encoding|_rule|_templates)?$|res(group|ource|queue)|stat_(last_|operations|partition_|resqueues)))/;
const SYSTEM_COLUMNS = ["xmin", "xmax", "cmin", "cmax"];

/** The views and functions that Damson's own scripts create. */
export async function builtInNames(): Promise<Set<string>> {
  const scripts = (await readScripts()).map(({ text }) => text).join("\n");
  return new Set(
    [...scripts.matchAll(/^CREATE (?:OR REPLACE )?(?:VIEW|FUNCTION) (?:\w+\.)?(\w+)/gm)].map(([, name]) => name),
  );
}

/** `known` gains the names that the statement defines. */
export function* missingReferences(ast: Node, known: Set<string>): Iterable<string> {
  const defined = definedName(ast);
  if (defined) known.add(defined);
  const isMissing = (schema: string | undefined, name: string): boolean =>
    !known.has(name) &&
    (schema === "gp_toolkit" || ((schema ?? "pg_catalog") === "pg_catalog" && GREENPLUMS.test(name)));
  for (const part of partsOf(ast)) {
    const { schemaname, relname } = part as RangeVar;
    if (relname && isMissing(schemaname, relname)) yield `there is no catalog "${relname}"`;
    if ("FuncCall" in part && !isGreenplumCall(part.FuncCall as FuncCall)) {
      const [name, schema] = namesOf((part.FuncCall as FuncCall).funcname).reverse();
      if (isMissing(schema, name)) yield `there is no function "${name}"`;
    }
    const column = "ColumnRef" in part ? namesOf((part.ColumnRef as ColumnRef).fields).at(-1)! : "";
    if (SYSTEM_COLUMNS.includes(column)) yield `a distributed table has no system column "${column}"`;
    if ("CurrentOfExpr" in part) yield "WHERE CURRENT OF is not supported";
  }
}

function definedName(ast: Node): string | undefined {
  if ("CreateStmt" in ast) return ast.CreateStmt.relation!.relname;
  if ("CreateForeignTableStmt" in ast) return ast.CreateForeignTableStmt.base!.relation!.relname;
  if ("CreateTableAsStmt" in ast) return ast.CreateTableAsStmt.into!.rel!.relname;
  if ("CreateSeqStmt" in ast) return ast.CreateSeqStmt.sequence!.relname;
  if ("ViewStmt" in ast) return ast.ViewStmt.view!.relname;
  return "CreateFunctionStmt" in ast ? namesOf(ast.CreateFunctionStmt.funcname).at(-1) : undefined;
}

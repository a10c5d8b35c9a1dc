// One call of a routine: its privilege, its parameters, its role and settings, and its body.
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { pg } from "../../../../proto/sql.ts";
import { Output } from "../output.ts";
import { isInput, type RoutineParameter } from "../../../base/plan/routine.ts";
import { withChanges, type Run } from "../run.ts";
import { nullVariable, Namespace, variableOf, type Variable } from "../scope.ts";
import type { Bound } from "../statements.ts";
import { RECORD } from "../values.ts";
import type { Column } from "../../../data/catalog/type-names.ts";
import { withEnvironment } from "./environment.ts";
import { evaluateArguments, type ResolvedCall } from "./resolve.ts";

const IDENTIFY = pg`SELECT $1::pg_catalog.oid::pg_catalog.regprocedure, pg_catalog.has_function_privilege($1, 'EXECUTE')`;

/** `expected` are the columns that the query defines, for a function that goes by them. */
export async function invoke(
  run: Run,
  call: ResolvedCall,
  bound: Bound,
  expected?: readonly Column[],
): Promise<Output> {
  const { routine } = call;
  const { oid, name, isProcedure, language, returnsSet } = routine;
  const [[signature, isAllowed]] = (await run.session.host.query(IDENTIFY, [oid])).rows;
  if (isAllowed !== "t") {
    throw new SqlError(
      SQLSTATE.insufficientPrivilege,
      `permission denied for ${isProcedure ? "procedure" : "function"} ${name}`,
    );
  }
  const given = await withChanges(run, { mayCommit: false }, () => evaluateArguments(run, call, bound));
  const outputParameters = routine.parameters.filter(({ mode }) => mode !== "i" && mode !== "v");
  const outputColumns = await columnsOf(run, call, outputParameters, bound);
  const type = await run.types.of(routine.isReturnPolymorphic ? call.fields![0].typeOid : routine.returnTypeOid);
  const output = new Output(
    type,
    expected ??
      (type.oid === RECORD.oid && outputColumns.length > 0 ? outputColumns : await run.types.attributes(type)),
  );
  if (routine.isStrict && [...given.values()].some(({ text }) => text === null)) {
    if (!returnsSet) output.add(null);
    return output;
  }

  const scope = new Namespace(undefined, name);
  const outputs: Variable[] = [];
  const visible = routine.parameters.filter((parameter) => language === "plpgsql" || isInput(parameter));
  for (const [at, parameter] of visible.entries()) {
    const value = given.get(parameter) ?? { type: outputColumns[outputParameters.indexOf(parameter)].type, text: null };
    const variable = variableOf(parameter.name || `$${at + 1}`, value);
    scope.names.set(variable.name, variable).set(`$${at + 1}`, variable);
    if (outputParameters.includes(parameter)) outputs.push(variable);
  }
  if (routine.isReturnPolymorphic && outputs.length === 0) scope.names.set("$0", nullVariable("$0", type));

  await withEnvironment(run, routine, () =>
    run.runBody(run, routine, scope, { signature: signature as string, outputs, output }),
  );
  return output;
}

async function columnsOf(
  run: Run,
  { routine, written, fields }: ResolvedCall,
  parameters: readonly RoutineParameter[],
  { types }: Bound,
): Promise<Column[]> {
  const isFixed = !parameters.some(({ isPolymorphic }) => isPolymorphic);
  const actual = isFixed
    ? parameters
    : routine.isProcedure || parameters.length === 1
      ? fields
      : (await run.session.host.describe(pg`SELECT * FROM ${written.sql}`, types)).fields;
  return run.types.columns(
    parameters.map(({ name }, at) => ({ name: name || `column${at + 1}`, typeOid: actual![at].typeOid, typmod: -1 })),
  );
}

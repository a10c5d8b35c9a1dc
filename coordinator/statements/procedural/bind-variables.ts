// Turns the variables that a statement names into parameters.
import type { ColumnRef, Node, ParamRef, SelectStmt } from "libpg-query";
import { SqlError, SQLSTATE, toSqlError } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { respell } from "../dumps/greenplum-calls.ts";
import { namesOf, partsOf, QUERY_KINDS } from "../../base/syntax/tree.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { Parameters } from "./parameters.ts";
import { tryOut, type Run } from "./run.ts";
import type { Namespace, Variable } from "./scope.ts";
import type { Bound } from "./statements.ts";
import { ColumnNames } from "../../base/syntax/column-names.ts";
import { applyEdits, TokenCursor, type Edit, type Span } from "../../base/syntax/token-cursor.ts";
import { cellsOf, RECORD } from "./values.ts";

/** What a name means that could be a variable or a column: PL/pgSQL's `variable_conflict`. */
export type Conflict = "error" | "use_variable" | "use_column";

type Reference = Span &
  Readonly<{
    node: object;
    parts: readonly string[];
    variable: Variable;
    fields: readonly string[];
    isParameter: boolean;
  }>;

const TAKES_VARIABLES = [...QUERY_KINDS, "CallStmt", "CreateTableAsStmt", "DeclareCursorStmt", "ExplainStmt"];
const UNKNOWN_NAME: readonly string[] = [SQLSTATE.undefinedColumn, SQLSTATE.undefinedTable];

/** Binds the statements of one call of a routine. */
export class VariableBinder {
  readonly #run: Run;
  readonly #conflict: Conflict;
  /** For each statement, where the names start that have turned out to be columns. */
  readonly #columns = new Map<string, readonly number[]>();

  constructor(run: Run, conflict: Conflict) {
    this.#run = run;
    this.#conflict = conflict;
  }

  async bind(written: Statement, scope: Namespace): Promise<Bound> {
    const statement = (await respell(this.#run.session, written)) ?? written;
    const references = TAKES_VARIABLES.some((kind) => kind in statement.ast) ? findReferences(statement, scope) : [];
    const key = `${references.map(({ start }) => start).join()} ${statement.text}`;
    const columns = this.#columns.get(key) ?? (await this.#findColumns(statement, references));
    this.#columns.set(key, columns);
    const parameters = new Parameters();
    const edits = editsFor(
      statement,
      references.filter(({ start }) => !columns.includes(start)),
      parameters,
    );
    return parameters.bind(applyEdits(statement.text, edits));
  }

  /** The host tells: each name that it fails to find is a variable, and those that are left are columns too. */
  async #findColumns(statement: Statement, references: readonly Reference[]): Promise<number[]> {
    if (this.#conflict === "use_variable") return [];
    const open = new Set(references.filter(({ isParameter }) => !isParameter));
    while (open.size > 0) {
      const parameters = new Parameters();
      const edits = editsFor(
        statement,
        references.filter((each) => !open.has(each)),
        parameters,
      );
      const { sql, types } = parameters.bind(applyEdits(statement.hostText, edits));
      const trial = await tryOut(this.#run, () => this.#run.session.host.describe(sql, types));
      if (trial.status === "fulfilled") break;
      const { code, fields } = toSqlError(trial.reason);
      const positionOf = ({ start }: Span): number =>
        [
          ...applyEdits(
            statement.hostText,
            edits.filter(({ end }) => end <= start),
            { start: 0, end: start },
          ),
        ].length + 1;
      const unknown = UNKNOWN_NAME.includes(code)
        ? [...open].find((each) => positionOf(each) === fields.position)
        : undefined;
      if (unknown) open.delete(unknown);
      // Only the coordinator knows gp_segment_id, so the host can say no more.
      else if (code === SQLSTATE.undefinedColumn && /gp_segment_id/i.test(sql)) return [];
      else throw trial.reason;
    }
    if (this.#conflict === "error") await this.#refuseAmbiguity(statement, [...open]);
    return [...open].map(({ start }) => start);
  }

  async #refuseAmbiguity({ ast, text }: Statement, columns: readonly Reference[]): Promise<void> {
    const outputNames = outputReferences(ast);
    for (const { node, parts, variable, fields, start } of columns) {
      const known = variable.value.columns ?? (await this.#run.types.attributes(variable.type));
      const lacksField = fields.length > 0 && fields[0] !== "*" && !known?.some(({ name }) => name === fields[0]);
      if (outputNames.has(node) || lacksField) continue;
      throw new SqlError(SQLSTATE.ambiguousColumn, `column reference "${parts.join(".")}" is ambiguous`, {
        detail: "It could refer to either a PL/pgSQL variable or a table column.",
        position: [...text.slice(0, start)].length + 1,
      });
    }
  }
}

function findReferences({ ast, hostText }: Statement, scope: Namespace): Reference[] {
  const references: Reference[] = [];
  let source: TokenCursor | undefined;
  for (const part of partsOf(ast)) {
    const isParameter = "ParamRef" in part;
    if (!isParameter && !("ColumnRef" in part)) continue;
    const node = Object.values(part)[0] as ColumnRef & ParamRef;
    const parts = isParameter ? [`$${node.number ?? 0}`] : namesOf(node.fields);
    const found = scope.find(parts);
    if (!found && isParameter)
      throw new SqlError(SQLSTATE.undefinedParameter, `there is no parameter ${parts[0]}`, { position: 1 });
    if (!found || found.fields.length > 1) continue;
    source ??= new TokenCursor(hostText);
    source.moveTo(node.location ?? 0);
    const { start } = source.token;
    source.index += 2 * parts.length - 1;
    references.push({ ...source.since(start), ...found, node, parts, isParameter });
  }
  return references;
}

/** The bare names in ORDER BY, GROUP BY and DISTINCT ON, which may mean a column of the result. */
function outputReferences(ast: Node): Set<object> {
  const items = [...partsOf(ast)].flatMap(({ sortClause = [], groupClause = [], distinctClause = [] }: SelectStmt) => [
    ...sortClause.map((item) => ("SortBy" in item ? item.SortBy.node : item)),
    ...groupClause,
    ...distinctClause,
  ]);
  return new Set(
    items.flatMap((item) =>
      item && "ColumnRef" in item && item.ColumnRef.fields?.length === 1 ? [item.ColumnRef] : [],
    ),
  );
}

function editsFor({ ast }: Statement, references: readonly Reference[], parameters: Parameters): Edit[] {
  const names = references.length > 0 ? new ColumnNames(ast) : undefined;
  return references.map((reference) => {
    const { start, end, node, parts, fields, isParameter } = reference;
    const sql = sqlFor(reference, parameters);
    return { start, end, text: isParameter || fields[0] === "*" ? sql : names!.keep(node, parts.at(-1)!, sql) };
  });
}

function sqlFor({ variable, fields: [field] }: Reference, parameters: Parameters): PgSql {
  const { name, type, value, collation } = variable;
  if (field === undefined) return collation ? pg`(${parameters.add(value)} ${collation})` : parameters.add(value);
  const { columns } = value;
  if (!columns && value.type.oid === RECORD.oid && type.oid === RECORD.oid) {
    throw new SqlError(SQLSTATE.objectNotInPrerequisiteState, `record "${name}" is not assigned yet`, {
      detail: "The tuple structure of a not-yet-assigned record is indeterminate.",
    });
  }
  if (!columns)
    return field === "*" ? pg`${parameters.add(value)}.*` : pg`(${parameters.add(value)}.${pg.identifier(field)})`;
  if (field === "*") throw new SqlError(SQLSTATE.wrongObjectType, "record type has not been registered");
  const at = columns.findIndex((column) => column.name === field);
  if (at < 0) throw new SqlError(SQLSTATE.undefinedColumn, `record "${name}" has no field "${field}"`);
  return parameters.add({ type: columns[at].type, text: cellsOf(value.text, columns)[at] });
}

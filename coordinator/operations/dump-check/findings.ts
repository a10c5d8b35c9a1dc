// What can be told about a dump's statement without running it.
import type { AlterTableStmt, Constraint, CreateStmt, IndexStmt, Node, RangeVar } from "libpg-query";
import type { Statement } from "../../base/syntax/parse.ts";
import { SETTINGS } from "../../context/settings/definitions.ts";
import { isProtocolFunction } from "../../statements/dumps/function-options.ts";
import { ignoredClauses } from "../../statements/dumps/greenplum-statements.ts";
import type { ClassicPartitions, Distribution } from "../../base/syntax/greenplum/clauses.ts";
import { changedSetting, hasNoEffect } from "../../context/settings/without-effect.ts";
import { findEncoding } from "../../base/syntax/encodings.ts";
import { namesOf, nodesOf } from "../../base/syntax/tree.ts";
import { isIgnoredOption } from "../../statements/ddl/options.ts";

export type Finding = Readonly<{ verdict: "refused" | "differs"; message: string }>;

const refused = (message: string): Finding => ({ verdict: "refused", message });
const differs = (message: string): Finding => ({ verdict: "differs", message });

const LANGUAGES = new Set(["sql", "plpgsql", "internal"]);
const WITH_OIDS = "tables with OIDs are not supported";
/** The types whose values have a next one, by the parser's names. */
const DISCRETE_TYPES = /^(int[248]|smallint|integer|bigint|(small|big)?serial|date|timestamp(tz)?)$/;
const MISSING_TYPES = new Set(["abstime", "reltime", "tinterval", "complex", "gp_hyperloglog_estimator"]);
const GREENPLUM_SETTING = /^(gp_|optimizer)\w*$/;

/** Remembers the tables of the statements that it has seen, by their names without schemas. */
export class DumpInspector {
  readonly #distributions = new Map<string, Distribution | undefined>();

  *inspect(statement: Statement): Iterable<Finding> {
    const { ast, greenplum } = statement;
    const ignored = ignoredClauses(statement);
    yield* ignored.map(differs);
    if ("CreateStmt" in ast && greenplum.partitions) yield* inspectBounds(ast.CreateStmt, greenplum.partitions);
    if ("CreateStmt" in ast) yield* this.#createTable(ast.CreateStmt, greenplum.distribution);
    else if ("AlterTableStmt" in ast) yield* this.#alterTable(ast.AlterTableStmt);
    else if ("IndexStmt" in ast) yield* this.#createIndex(ast.IndexStmt);
    else if ("CreateTrigStmt" in ast && this.#distributions.has(ast.CreateTrigStmt.relation!.relname!)) {
      yield refused("a trigger on a distributed table is not supported");
    } else if ("RuleStmt" in ast && this.#distributions.has(ast.RuleStmt.relation!.relname!)) {
      yield refused("a rule on a distributed table is not supported");
    } else if ("CreateExtensionStmt" in ast && ignored.length === 0 && ast.CreateExtensionStmt.extname !== "plpgsql") {
      yield differs(`extension "${ast.CreateExtensionStmt.extname}" must be one that the host's PostgreSQL has`);
    } else yield* inspectOther(ast);
  }

  *#createTable(create: CreateStmt, distribution?: Distribution): Iterable<Finding> {
    const { relation, tableElts, inhRelations, partbound, options, accessMethod = "" } = create;
    this.#distributions.set(relation!.relname!, distribution);
    if (
      nodesOf(options, "DefElem").some(
        ({ defname, arg }) => defname === "oids" && !/false|off/i.test(JSON.stringify(arg ?? "")),
      )
    ) {
      yield refused(WITH_OIDS);
    }
    if (inhRelations && !partbound) yield refused("table inheritance is not supported");
    if (
      accessMethod.startsWith("ao_") ||
      nodesOf(options, "DefElem").some(({ defname }) => isIgnoredOption(defname!))
    ) {
      yield differs("storage options have no effect: every table is stored in compressed columns");
    }
    for (const { colname, constraints, typeName } of nodesOf(tableElts, "ColumnDef")) {
      const type = nodesOf(typeName?.names, "String")
        .map(({ sval }) => sval)
        .join(".");
      if (MISSING_TYPES.has(type)) yield refused(`there is no type "${type}"`);
      const own = nodesOf(constraints, "Constraint");
      for (const [at, constraint] of own.entries()) {
        // After a column, DEFERRABLE and INITIALLY DEFERRED are parsed as constraints of their own.
        const initdeferred = own.slice(at + 1, at + 3).some(({ contype }) => contype === "CONSTR_ATTR_DEFERRED");
        yield* this.#constraint(relation!, { ...constraint, initdeferred }, colname);
      }
    }
    for (const constraint of nodesOf(tableElts, "Constraint")) yield* this.#constraint(relation!, constraint);
  }

  *#alterTable({ relation, cmds }: AlterTableStmt): Iterable<Finding> {
    for (const { subtype, def } of nodesOf(cmds, "AlterTableCmd")) {
      if (subtype === "AT_AddInherit") yield refused("table inheritance is not supported");
      if (def && "Constraint" in def) yield* this.#constraint(relation!, def.Constraint);
    }
  }

  *#constraint(
    relation: RangeVar,
    { contype, conname, is_enforced, keys, initdeferred }: Constraint,
    column?: string,
  ): Iterable<Finding> {
    if (contype === "CONSTR_FOREIGN" && is_enforced) {
      const key = `foreign key ${conname === undefined ? "" : `"${conname}" `}of "${relation.relname}"`;
      yield differs(`${key} is enforced here: add NOT ENFORCED for Greenplum's behaviour`);
    }
    if (contype === "CONSTR_EXCLUSION") yield refused("an exclusion constraint is not supported");
    if (contype !== "CONSTR_PRIMARY" && contype !== "CONSTR_UNIQUE") return;
    if (initdeferred) yield refused("a unique key that is INITIALLY DEFERRED is not supported");
    yield* this.#uniqueKey(relation, column ? [column] : nodesOf(keys, "String").map(({ sval }) => sval));
  }

  *#createIndex({ relation, unique, whereClause, indexParams }: IndexStmt): Iterable<Finding> {
    const columns = nodesOf(indexParams, "IndexElem").map(({ name }) => name);
    if (!unique) yield differs("an index is recorded, but not built: scans skip stripes by minimum and maximum");
    else if (!whereClause && !columns.includes(undefined)) yield* this.#uniqueKey(relation!, columns);
  }

  *#uniqueKey({ relname }: RangeVar, columns: readonly (string | undefined)[]): Iterable<Finding> {
    const distribution = this.#distributions.get(relname!);
    const misses = distribution?.kind === "hashed" && distribution.columns.some((name) => !columns.includes(name));
    if (misses || distribution?.kind === "random") yield refused("a unique key must include the distribution key");
    else yield differs("large inserts into a table with a unique key take turns");
  }
}

function* inspectBounds({ tableElts }: CreateStmt, { levels, items }: ClassicPartitions): Iterable<Finding> {
  for (const { strategy, columns, template = [] } of levels) {
    if (strategy === "list" && columns.length > 1)
      yield refused("list partitions by several columns are not supported");
    const key = nodesOf(tableElts, "ColumnDef").find(({ colname }) => colname === columns[0]);
    const type = nodesOf(key?.typeName?.names, "String").at(-1)?.sval ?? "";
    const needsNext = [...items, ...template].some(
      ({ bound }) => bound.kind === "range" && (bound.start?.inclusive === false || bound.end?.inclusive),
    );
    if (needsNext && (columns.length > 1 || !DISCRETE_TYPES.test(type))) {
      yield refused(`START ... EXCLUSIVE or END ... INCLUSIVE on a key of type ${type} is not supported`);
    }
    items = items.flatMap(({ children }) => children ?? []);
  }
}

function* inspectOther(ast: Node): Iterable<Finding> {
  if (
    "DefineStmt" in ast &&
    /"(array_append|array_cat)".*"anyarray"/.test(JSON.stringify(ast.DefineStmt.definition ?? ""))
  ) {
    yield refused("an aggregate over array_append or array_cat needs anycompatiblearray in place of anyarray");
  }
  if ("CreateTableSpaceStmt" in ast) yield differs("a tablespace holds no rows, and its LOCATION is not used");
  if ("CreateFunctionStmt" in ast && !isProtocolFunction(ast)) {
    const { arg } =
      nodesOf(ast.CreateFunctionStmt.options, "DefElem").find(({ defname }) => defname === "language") ?? {};
    const language = arg && "String" in arg ? arg.String.sval! : "sql";
    if (!LANGUAGES.has(language))
      yield refused(`functions in language "${language}" need code that Damson does not have`);
  }
  if ("CreatedbStmt" in ast) {
    const encoding = nodesOf(ast.CreatedbStmt.options, "DefElem").find(({ defname }) => defname === "encoding")?.arg;
    const [{ ival = 0 } = {}] = nodesOf(encoding && [encoding], "Integer");
    if (encoding && findEncoding(namesOf([encoding])[0] ?? String(ival)) !== "UTF8") {
      yield refused("tables need a database in UTF8: change ENCODING here, and leave client_encoding as it is");
    }
    const hasLocale = nodesOf(ast.CreatedbStmt.options, "DefElem").some(({ defname }) =>
      /^(lc_|locale)/.test(defname!),
    );
    yield differs(
      hasLocale
        ? "a database's locale must be installed where the coordinator runs"
        : "a database that names no locale sorts text by code point",
    );
  }
  const setting = changedSetting(ast)?.name ?? "";
  if (setting === "default_with_oids" && /"(true|on)"/.test(JSON.stringify(ast))) yield refused(WITH_OIDS);
  if (setting === "client_encoding" && "VariableSetStmt" in ast) {
    const name = nodesOf(ast.VariableSetStmt.args, "A_Const")[0]?.sval?.sval;
    if (name !== undefined && !findEncoding(name)) yield refused(`there is no encoding "${name}"`);
  }
  if (GREENPLUM_SETTING.test(setting) && !(setting in SETTINGS) && !hasNoEffect(setting)) {
    yield refused(`there is no setting "${setting}"`);
  }
}

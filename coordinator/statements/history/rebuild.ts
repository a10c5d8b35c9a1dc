// Makes tables from their definitions, with the user's own statements, and links stored rows into them.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { deparsed, pg, type PgSql } from "../../../proto/sql.ts";
import type { RelationName } from "../../base/plan/table.ts";
import { MOST_NAME_BYTES, truncateName } from "../../base/syntax/token-cursor.ts";
import { actAs } from "../../context/act-as.ts";
import type { Session, WithServices, WithSql, WithStatement } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import { findCreated, findRelation, fullName, quoteName } from "../../data/catalog/names.ts";
import { describeTable } from "../../data/catalog/tables.ts";
import { NOW, type ColumnDefinition, type TableDefinition } from "../../data/manifest/history.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";
import { pastPlacement } from "../../data/storage/placement.ts";
import { rewriteTable } from "../ddl/rewrite.ts";
import { Access, type Granted } from "./access.ts";
import { resumeSequence } from "./sequences.ts";
import { orElse } from "../../context/host/savepoint.ts";

/** A table and its partitions, the moment whose rows are wanted, and the new table's name. */
export type Original = Readonly<{ definitions: readonly TableDefinition[]; moment: string; name: RelationName }>;

type Made = Required<RelationName> &
  Readonly<{ source: TableDefinition; target: number; rename(name: string): string }>;

/** A clone is its maker's own, with no privileges of others and no foreign keys. */
export async function rebuild(
  session: Session,
  originals: readonly Original[],
  purpose: "clone" | "undrop",
): Promise<void> {
  const access = await Access.read(session);
  const families: Made[][] = [];
  const wereDropped = purpose === "undrop";
  // A definition holds its owner's code, which must not run with the rights of whoever brings it back.
  const asMaker = <T>({ definitions, name }: Original, work: () => Promise<T>): Promise<T> =>
    wereDropped ? asOwner(session, definitions[0].owner, name.schema!, work) : work();
  // The rows that the constraints were last known to hold for need no check.
  const isTrusted = ({ definitions, moment }: Original): boolean =>
    wereDropped ? !definitions.some(({ wasWritten }) => wasWritten) : moment === NOW;
  for (const original of originals) {
    await asMaker(original, async () => {
      families.push(await createTables(session, original));
      if (isTrusted(original)) for (const made of families.at(-1)!) await constrain(session, made);
    });
  }
  await linkRows(session, families, originals[0]?.moment ?? NOW, wereDropped);
  for (const [at, original] of originals.entries()) {
    if (isTrusted(original)) continue;
    await asMaker(original, async () => {
      for (const made of families[at]) await regenerate(session, made);
      for (const made of families[at]) await constrain(session, made);
    });
  }

  const unchecked = new Set(families.filter((_, at) => !isTrusted(originals[at])).flat());
  const granted: Granted[] = [];
  for (const made of families.flat()) {
    const { source } = made;
    const table = quoteName(made);
    const statements = [...comments(table, source), ...access.rowSecurity(table, source)];
    if (purpose === "undrop") {
      for (const key of source.constraints.filter(({ kind }) => kind === "f"))
        await addForeignKey(session, table, key, families.flat());
      statements.push(...access.ownership(pg`TABLE ${table}`, source.owner));
      granted.push({ ...source, kind: "TABLE", name: table });
    }
    for (const column of source.parent === null ? source.columns : []) {
      if (!column.sequence) continue;
      const own = await resumeSequence(session, table, column, unchecked.has(made));
      if (purpose === "undrop") granted.push({ ...column.sequence, kind: "SEQUENCE", name: own, owner: source.owner });
    }
    for (const sql of statements) await session.run(sql);
  }
  // Last, since an owner may have revoked from itself what the steps above need.
  for (const object of granted) await access.restorePrivileges(session, object);
}

async function createTables(session: WithSql & WithStatement, { definitions, name }: Original): Promise<Made[]> {
  const [top] = definitions;
  const rename = (old: string): string => (old.startsWith(top.name) ? name.name + old.slice(top.name.length) : old);
  const made = new Map<number, Made>();
  for (const source of definitions) {
    if (source.distribution === null) {
      session.notice({
        severity: "WARNING",
        code: "01000",
        message: `the external partition "${source.name}" is left out`,
      });
      continue;
    }
    const parent = made.get(source.parent!);
    const own = parent
      ? { schema: parent.schema, name: await freeName(session, parent.schema, rename(source.name)) }
      : name;
    const shape = parent
      ? pg`PARTITION OF ${quoteName(parent)} ${ownExpressions(source, parent.source)} ${source.bound!}`
      : pg`(${source.columns.map(defineColumn)})`;
    await session.run(
      pg`CREATE ${source.isUnlogged ? "UNLOGGED " : ""}TABLE ${quoteName(own)} ${shape}
       ${source.partitionKey === null ? "" : pg`PARTITION BY ${source.partitionKey}`} ${parent ? "" : source.distribution}`,
    );
    const target = (await findCreated(session, { schemaname: own.schema, relname: own.name }))!;
    made.set(source.oid, { ...(await fullName(session, target)), source, target, rename });
    if (parent) continue;
    await requireSameTypes(session, source, target);
    await createSequences(session, made.get(source.oid)!);
  }
  return [...made.values()];
}

/** The defaults and generation expressions in which a partition differs from its parent. */
function ownExpressions({ columns }: TableDefinition, parent: TableDefinition): PgSql {
  const inherited = new Map(parent.columns.map(({ name, expression }) => [name, expression]));
  const own = columns
    .filter(({ name, expression, sequence }) => expression !== null && !sequence && expression !== inherited.get(name))
    .map((column) => defineColumn({ ...column, type: pg`WITH OPTIONS` }));
  return own.length > 0 ? pg`(${own})` : pg``;
}

/** A type may have been altered since, or dropped too and another made under its name. */
async function requireSameTypes(session: WithHost, source: TableDefinition, target: number): Promise<void> {
  const [{ columns }] = await manifestOf(session).history.define(target);
  const changed = source.columns.find((old, at) =>
    old.typeOid === columns[at].typeOid
      ? old.typeParts?.some((part) => !columns[at].typeParts?.includes(part))
      : old.typeShape !== columns[at].typeShape,
  );
  if (!changed) return;
  throw new SqlError(SQLSTATE.datatypeMismatch, `type ${changed.type} of column "${changed.name}" is not what it was`, {
    detail: `It was ${changed.typeShape}.`,
  });
}

/** An owner who may not create in the schema is lent that right meanwhile, if the caller can give it. */
async function asOwner<T>(
  session: WithHost & WithServices,
  owner: number,
  schema: string,
  work: () => Promise<T>,
): Promise<T> {
  const { rows } = await session.host.query(
    pg`SELECT rolname, pg_catalog.has_schema_privilege(oid, $2, 'USAGE'), pg_catalog.has_schema_privilege(oid, $2, 'CREATE')
     FROM pg_catalog.pg_roles WHERE oid = $1 AND rolname <> current_user`,
    [owner, schema],
  );
  if (rows.length === 0) return work();
  const [[role, ...held]] = rows;
  const lent = pg`${[pg`USAGE`, pg`CREATE`].filter((_, at) => held[at] !== "t")} ON SCHEMA ${pg.identifier(schema)}`;
  const isLent = held.includes("f");
  if (isLent) await session.host.query(pg`GRANT ${lent} TO ${pg.identifier(role!)}`);
  const result = await actAs(session, role!, work);
  if (isLent) await session.host.query(pg`REVOKE ${lent} FROM ${pg.identifier(role!)}`);
  return result;
}

function defineColumn({ name, type, expression, generated, identity, sequence }: ColumnDefinition): PgSql {
  const column = pg`${pg.identifier(name)} ${type}`;
  if (identity)
    return pg`${column} GENERATED ${identity === "a" ? "ALWAYS" : "BY DEFAULT"} AS IDENTITY (${sequence!.options})`;
  if (generated) return pg`${column} GENERATED ALWAYS AS (${expression!}) ${generated === "s" ? "STORED" : "VIRTUAL"}`;
  return expression === null || sequence ? column : pg`${column} DEFAULT (${expression!})`;
}

async function createSequences(session: WithSql, made: Made): Promise<void> {
  for (const { name, sequence, identity, expression } of made.source.columns) {
    if (!sequence || identity) continue;
    const own = quoteName({
      schema: made.schema,
      name: await freeName(session, made.schema, made.rename(sequence.name)),
    });
    const [table, column] = [quoteName(made), pg.identifier(name)];
    await session.run(pg`CREATE SEQUENCE ${own} AS ${sequence.type} ${sequence.options} OWNED BY ${table}.${column}`);
    const drawn = expression?.replaceAll(sequence.call, () => `nextval(${pg.literal(own)}::regclass)`);
    if (drawn) await session.run(pg`ALTER TABLE ${table} ALTER ${column} SET DEFAULT (${deparsed(drawn)})`);
  }
}

/** Rows of the past may be older than a generated column, or than its expression. */
async function regenerate(session: WithSql, made: Made): Promise<void> {
  if (made.source.partitionKey !== null) return;
  const table = quoteName(made);
  for (const { name, type, expression } of made.source.columns.filter(({ generated }) => generated)) {
    const column = pg.identifier(name);
    const stale = await session.run(
      pg`SELECT 1 FROM ${table}
       WHERE ${column}::pg_catalog.text IS DISTINCT FROM ((${expression!})::${type})::pg_catalog.text LIMIT 1`,
    );
    if (stale.rows.length > 0)
      await session.run(pg`ALTER TABLE ${table} ALTER ${column} SET EXPRESSION AS (${expression!})`);
  }
}

async function constrain(session: WithSql, made: Made): Promise<void> {
  const { source, schema, rename } = made;
  const table = quoteName(made);
  const { rows } = await session.host.query(
    pg`SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attnotnull`,
    [made.target],
  );
  const notNull = source.columns.filter(
    ({ name, isNotNull }) => isNotNull && rows.some(([nullable]) => nullable === name),
  );
  const actions = notNull.map(({ name }) => pg`ALTER ${pg.identifier(name)} SET NOT NULL`);
  for (const { name, kind, definition } of source.constraints.filter(({ kind }) => kind !== "f")) {
    actions.push(
      pg`ADD CONSTRAINT ${pg.identifier(kind === "c" ? name : await freeName(session, schema, rename(name)))} ${definition}`,
    );
  }
  if (actions.length > 0) await session.run(pg`ALTER TABLE ${table} ${actions}`);
  for (const { name, isUnique, definition } of source.indexes) {
    const own = pg.identifier(await freeName(session, schema, rename(name)));
    await session.run(pg`CREATE ${isUnique ? "UNIQUE " : ""}INDEX ${own} ON ${table} ${definition}`);
  }
}

/** All in one statement, and so as of one snapshot. Rows that are no longer placed as their table is are written anew. */
async function linkRows(
  session: Session,
  families: readonly Made[][],
  moment: string,
  wereDropped: boolean,
): Promise<void> {
  const { history, tables } = manifestOf(session);
  const { cluster, storage } = session.services;
  const fit = async (family: readonly Made[]): Promise<boolean> => {
    const { policy, segments } = family[0].source.placement;
    if (moment === NOW) return true;
    if (policy === "replicated" || (wereDropped && segments !== cluster.segments)) return false;
    return !(await history.wereMovedSince(
      family.map(({ source }) => source.oid),
      moment,
    ));
  };
  const [fitting, scattered]: Made[][][] = [[], []];
  for (const family of families) ((await fit(family)) ? fitting : scattered).push(family);
  for (const [{ source, target }] of fitting)
    await tables.place(target, source.placement.segments, source.placement.fingerprint);
  await history.link(fitting.flat(), moment, false);
  await history.link(scattered.flat(), moment, true);
  for (const [{ target }] of scattered) {
    await rewriteTable(session, { ...(await describeTable(session, target)), placement: pastPlacement(cluster) });
  }
  for (const [{ target }] of families) await storage.noteWrite(session, await describeTable(session, target));
}

function comments(table: PgSql, { comment, columns }: TableDefinition): PgSql[] {
  const objects = [
    [pg`TABLE ${table}`, comment] as const,
    ...columns.map((one) => [pg`COLUMN ${table}.${pg.identifier(one.name)}`, one.comment] as const),
  ];
  return objects.flatMap(([object, text]) => (text === null ? [] : [pg`COMMENT ON ${object} IS ${pg.literal(text)}`]));
}

/** The other table may have gone or changed, which must not keep the rows from coming back. */
async function addForeignKey(
  session: WithSql & WithStatement,
  table: PgSql,
  { name, definition, parent, parentName }: TableDefinition["constraints"][number],
  made: readonly Made[],
): Promise<void> {
  const add = async (): Promise<void> => {
    // By identity, since another table may have taken the name.
    const back = made.find(({ source }) => source.oid === parent);
    const found = back ?? (await manifestOf(session).tables.find(parent));
    if (!found) throw new SqlError(SQLSTATE.undefinedTable, `the table that was ${parentName} is gone`);
    const bound = definition.replace(`) REFERENCES ${parentName}(`, () => `) REFERENCES ${quoteName(found)}(`);
    await session.run(pg`ALTER TABLE ${table} ADD CONSTRAINT ${pg.identifier(name)} ${deparsed(bound)}`);
  };
  await orElse(session.host, add, (error) => {
    const message = `foreign key "${name}" is left out: ${error.message}`;
    session.notice({ severity: "WARNING", code: "01000", message, detail: definition });
  });
}

async function freeName(session: WithHost, schema: string, wanted: string): Promise<string> {
  for (let attempt = 0; ; attempt++) {
    const suffix = attempt === 0 ? "" : String(attempt);
    const name = truncateName(wanted, MOST_NAME_BYTES - suffix.length) + suffix;
    if ((await findRelation(session, { schema, name })) === undefined) return name;
  }
}

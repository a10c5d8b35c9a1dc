// Classic partition maintenance, as PostgreSQL statements that run with the user's own privileges.
import { randomBytes } from "node:crypto";
import { SqlError, SQLSTATE, unsupported } from "../../../../proto/errors.ts";
import { deparsed, pg } from "../../../../proto/sql.ts";
import type { Session, WithSql } from "../../../context/session.ts";
import type { PartitionAction, PartitionItem } from "../../../base/syntax/greenplum/clauses.ts";
import { MOST_NAME_BYTES, truncateName } from "../../../base/syntax/token-cursor.ts";
import { withSetting } from "../../../context/host/local-setting.ts";
import type { WithHost } from "../../../context/host/host.ts";
import { fullName, ownerOf, quoteName } from "../../../data/catalog/names.ts";
import type { DistributedRelation } from "../../../data/manifest/tables.ts";
import type { RelationName } from "../../../base/plan/table.ts";
import { partitionTableName, planPartitions } from "./create.ts";
import { followName } from "./follow.ts";
import { storeLevels } from "./levels.ts";
import { copyPrivileges } from "../../../data/catalog/roles.ts";
import { describeMissing, describeParent, findChild, partitionLabel, type Child, type Parent } from "./select.ts";
import { splitItems } from "./split.ts";
import { manifestOf } from "../../../data/manifest/manifest.ts";
import { writableColumns } from "../../../data/catalog/columns.ts";
import { clashingIndexes } from "../../../data/catalog/constraints.ts";

export async function maintainPartitions(
  session: Session,
  table: DistributedRelation,
  action: PartitionAction,
): Promise<void> {
  const parent = await describeParent(session, table);
  if (action.kind === "add") return addPartitions(session, parent, [action.item]);
  if (action.kind === "template") return setTemplate(session, parent, action.items);
  const child = await findChild(session, parent, action.partition);
  if (!child) {
    const message = describeMissing(parent, action.partition);
    if (action.kind !== "drop" || !action.ifExists) throw new SqlError(SQLSTATE.undefinedObject, message);
    return session.notice({ severity: "NOTICE", code: "00000", message: `${message}, skipping` });
  }
  switch (action.kind) {
    case "alter": {
      const own = await manifestOf(session).tables.find(child.oid);
      if (own) return maintainPartitions(session, own, action.action);
      throw new SqlError(SQLSTATE.wrongObjectType, `table "${child.name}" is not partitioned`);
    }
    case "drop":
    case "truncate": {
      if (action.kind === "drop") await manifestOf(session).history.rememberBeforeDrop([child.oid], []);
      const verb = action.kind === "drop" && child.isExternal ? "drop FOREIGN" : action.kind;
      return void (await session.host.query(pg`${verb} TABLE ${quoteName(child)} ${action.cascade ? "CASCADE" : ""}`));
    }
    case "rename": {
      const { name } = await rename(session, child, partitionTableName(table.name, parent.depth, action.name));
      return followName(session, child, name);
    }
    case "exchange":
      return exchange(session, parent, child, action.table);
    case "split":
      requireLeaf(child, "splitting");
      if (child.isExternal) throw unsupported("splitting an external partition");
      return split(session, parent, child, await splitItems(session, parent, child, action));
  }
}

async function addPartitions(session: WithSql, parent: Parent, items: readonly PartitionItem[]): Promise<void> {
  const { table, levels, depth, children } = parent;
  const lastNumber = children.reduce((last, { name }) => Math.max(last, Number(partitionLabel(name)) || 0), 0);
  const owner = await ownerOf(session, table.oid);
  const planned = await planPartitions(session, table, levels, depth, items, lastNumber + 1);
  for (const { name, statement } of planned) {
    await session.run(statement);
    await session.host.query(pg`ALTER TABLE ${quoteName(name)} OWNER TO ${pg.identifier(owner)}`);
  }
  await copyPrivileges(
    session,
    table.oid,
    planned.map(({ name }) => name),
  );
}

async function setTemplate(
  session: WithHost,
  { table, root, depth, levels, declared }: Parent,
  items: readonly PartitionItem[],
): Promise<void> {
  if (levels.length < 2) {
    throw new SqlError(SQLSTATE.undefinedObject, `table "${table.name}" was not created with SUBPARTITION BY`);
  }
  await storeLevels(
    session,
    root,
    declared.with(depth, { ...levels[1], template: items.length > 0 ? items : undefined }),
  );
}

async function rename(session: WithHost, table: RelationName, name: string): Promise<RelationName> {
  await session.host.query(pg`ALTER TABLE ${quoteName(table)} RENAME TO ${pg.identifier(name)}`);
  return { ...table, name };
}

function setAside(session: WithHost, table: RelationName): Promise<RelationName> {
  return rename(session, table, `aside_${randomBytes(8).toString("hex")}`);
}

function requireLeaf(child: Child, action: string): void {
  if (child.partitioning) throw unsupported(`${action} a partition that has subpartitions`);
}

/** The two tables swap places and names. No row is copied unless their distributions differ. */
async function exchange(session: WithSql, { table }: Parent, child: Child, parts: readonly string[]): Promise<void> {
  const { host } = session;
  requireLeaf(child, "exchanging");
  const named = { schema: parts.at(-2), name: parts.at(-1)! };
  const [[oid]] = (await host.query(pg`SELECT $1::pg_catalog.regclass::pg_catalog.oid`, [quoteName(named)])).rows;
  const other = { oid: Number(oid), ...(await fullName(session, Number(oid))) };
  const printBound = pg`SELECT pg_catalog.pg_get_expr(relpartbound, oid) FROM pg_catalog.pg_class WHERE oid = $1`;
  const [[bound]] = (await host.query(printBound, [child.oid])).rows;
  await session.run(pg`ALTER TABLE ${quoteName(table)} DETACH PARTITION ${quoteName(child)}`);
  const leaving = { ...child, ...(await setAside(session, child)) };
  await move(session, { ...other, ...(await setAside(session, other)) }, child);
  await move(session, leaving, other);
  await session.run(pg`ALTER TABLE ${quoteName(table)} ATTACH PARTITION ${quoteName(child)} ${deparsed(bound!)}`);
  await copyPrivileges(session, table.oid, [child]);
}

/** Indexes move with their table, so one whose name is taken there gets another. */
async function move(
  session: WithHost,
  table: Pick<Child, "oid" | "schema" | "name">,
  { schema, name }: Required<RelationName>,
): Promise<void> {
  if (table.schema !== schema) {
    const clashing = await clashingIndexes(session, table.oid, schema);
    for (const { index, oid } of clashing) {
      const free = `${truncateName(index, MOST_NAME_BYTES - oid.length - 1)}_${oid}`;
      await rename(session, { schema: table.schema, name: index }, free);
    }
    await session.host.query(pg`ALTER TABLE ${quoteName(table)} SET SCHEMA ${pg.identifier(schema)}`);
  }
  await rename(session, { schema, name: table.name }, name);
}

async function split(session: WithSql, parent: Parent, child: Child, items: readonly PartitionItem[]): Promise<void> {
  const table = quoteName(parent.table);
  await session.run(pg`ALTER TABLE ${table} DETACH PARTITION ${quoteName(child)}`);
  const old = quoteName(await setAside(session, child));
  await addPartitions(session, { ...parent, levels: parent.levels.slice(0, 1) }, items);
  const columns = await writableColumns(session, child.oid);
  const move = pg`INSERT INTO ${table} (${columns}) OVERRIDING SYSTEM VALUE SELECT ${columns} FROM ${old}`;
  await withSetting(session, "row_security", "off", () => session.run(move));
  await session.host.query(pg`DROP TABLE ${old}`);
}

import type { AlterTableCmd, AlterTableStmt, AlterTableType } from "libpg-query";
import { unsupported } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { describeTable } from "../../data/catalog/tables.ts";
import type { Session } from "../../context/session.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { fillColumns } from "./add-column.ts";
import { changeTypes } from "./change-type.ts";
import { recordSortOrder } from "./cluster.ts";
import { Tokens } from "../../base/syntax/greenplum/tokens.ts";
import { findDistributed, findRelation, nameOf, quoteName } from "../../data/catalog/names.ts";
import type { DistributedRelation } from "../../data/manifest/tables.ts";
import { nodesOf } from "../../base/syntax/tree.ts";
import { readTableOptions } from "./options.ts";
import { completeAttach } from "./partitions/attach.ts";
import { prepareDetach } from "./partitions/detach.ts";
import { followOwner } from "./partitions/follow.ts";
import { withKeysOnAllPartitions } from "./partitions/keys.ts";
import { maintainPartitions } from "./partitions/maintain.ts";
import { redistribute } from "./redistribute.ts";
import { validateNewConstraints, validateReferences } from "./validate.ts";
import { listConstraints } from "../../data/catalog/constraints.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";
import { clearOwnOptions } from "../../data/catalog/overrides.ts";

export async function alterTable(session: Session, statement: Statement, alter: AlterTableStmt): Promise<string> {
  const { host } = session;
  const { greenplum } = statement;
  const table = await findDistributed(session, nameOf(alter.relation!));
  if (!table || greenplum.redistribute || greenplum.partitionActions) {
    const { tag } = await host.query(statement.hostText);
    // The name may have come to mean another table while the host waited for its lock.
    const locked = await findDistributed(session, nameOf(alter.relation!));
    if (locked && greenplum.redistribute) await redistribute(session, locked, greenplum);
    else if (locked && greenplum.partitionActions) {
      for (const action of greenplum.partitionActions) await maintainPartitions(session, locked, action);
    } else if (locked) throw unsupported("altering a table that was created during the statement");
    return tag;
  }

  const commands = nodesOf(alter.cmds, "AlterTableCmd");
  const ofKind = (...kinds: AlterTableType[]): AlterTableCmd[] =>
    commands.filter(({ subtype }) => kinds.includes(subtype!));
  const [partitionCommand] = nodesOf([commands[0].def ?? { List: {} }], "PartitionCmd");
  const written = partitionCommand?.concurrent
    ? await prepareDetach(session, table, partitionCommand, statement.hostText)
    : statement.hostText;
  if (ofKind("AT_AttachPartition").length > 0) {
    return attachPartition(
      session,
      statement.hostText,
      table,
      await findRelation(session, nameOf(partitionCommand.name!)),
    );
  }

  const setsOptions = ofKind("AT_SetRelOptions", "AT_ResetRelOptions").length > 0;
  // The host would refuse the option that it does not know. The event trigger puts it back.
  if (setsOptions) await clearOwnOptions(session, table.oid);
  const text = setsOptions
    ? withoutOwnOptions(statement.hostText)
    : await withKeysOnAllPartitions(session, table, alter, written);
  const changesColumns = ofKind("AT_AddColumn", "AT_AlterColumnType", "AT_SetExpression").length > 0;
  const tag =
    changesColumns && table.kind !== "materialized"
      ? await alterColumns(session, table, text, ofKind)
      : await runAndValidate(session, table.oid, text);

  // A writer whose snapshot is older would go on routing rows to it.
  if (ofKind("AT_DetachPartition").length > 0) {
    await manifestOf(session).tables.seal((await findRelation(session, nameOf(partitionCommand.name!)))!);
    await validateReferences(session, table.oid);
  }
  if (ofKind("AT_ChangeOwner").length > 0 && alter.relation!.inh) await followOwner(session, table.oid);
  for (const { name } of ofKind("AT_ClusterOn", "AT_DropCluster")) await recordSortOrder(session, table, name);
  for (const { def, subtype } of ofKind("AT_SetRelOptions", "AT_ResetRelOptions")) {
    const option = nodesOf(nodesOf([def!], "List")[0].items, "DefElem").find(
      ({ defname }) => defname === "history_retention",
    );
    const value =
      option?.arg &&
      (nodesOf([option.arg], "String")[0]?.sval ?? String(nodesOf([option.arg], "Integer")[0]?.ival ?? 0));
    if (option)
      await manifestOf(session).history.setRetention(table.oid, subtype === "AT_SetRelOptions" ? (value ?? "") : null);
  }
  return tag;
}

/** Runs a statement that may add constraints, and holds the rows to them. */
export async function runAndValidate(session: Session, oid: number, text: PgSql): Promise<string> {
  const known = await listConstraints(session, oid);
  const { tag } = await session.host.query(text);
  await validateNewConstraints(session, oid, known);
  return tag;
}

async function alterColumns(
  session: Session,
  table: DistributedRelation,
  text: PgSql,
  ofKind: (...kinds: AlterTableType[]) => AlterTableCmd[],
): Promise<string> {
  const { oid } = table;
  // An action that does nothing, once the host has checked the owner and taken the lock.
  await session.host.query(pg`ALTER TABLE ${quoteName(table)} SET WITHOUT OIDS`);
  await manifestOf(session).tables.seal(oid);
  const before = await describeTable(session, oid);
  if (before.rows === 0) {
    // Stripes whose rows are all deleted would keep the old types.
    await manifestOf(session).stripes.forget(oid);
    return runAndValidate(session, oid, text);
  }
  const known = await listConstraints(session, oid);
  const typeChanges = ofKind("AT_AlterColumnType");
  if (typeChanges.length > 0) await changeTypes(session, before, text, typeChanges);
  else await session.host.query(text);

  const after = await describeTable(session, oid);
  const namesOf = (commands: readonly AlterTableCmd[]): string[] => commands.map(({ name }) => name!);
  const isOld = (attnum: number): boolean => before.columns.some((column) => column.attnum === attnum);
  await fillColumns(session, after, {
    added: after.columns.filter(({ attnum }) => !isOld(attnum)).map(({ name }) => name),
    identified: namesOf(ofKind("AT_AddIdentity")),
    recomputed: namesOf(ofKind("AT_SetExpression")),
    redefaulted: namesOf(ofKind("AT_ColumnDefault")),
  });
  // USING can turn a value into NULL.
  const stillKnown = known.filter(({ kind, name }) => kind !== "notNull" || !namesOf(typeChanges).includes(name));
  await validateNewConstraints(session, oid, stillKnown);
  await validateReferences(session, oid, namesOf(ofKind("AT_AlterColumnType", "AT_SetExpression")));
  return "ALTER TABLE";
}

async function attachPartition(
  session: Session,
  text: PgSql,
  parent: DistributedRelation,
  child?: number,
): Promise<string> {
  const known = child === undefined ? [] : await listConstraints(session, child);
  const { tag } = await session.host.query(text);
  await completeAttach(session, parent.oid, child!, known);
  return tag;
}

/** Takes Greenplum's storage options out of each SET (...) and RESET (...). */
export function withoutOwnOptions(text: PgSql): PgSql {
  const tokens = new Tokens(text);
  while (!tokens.atEnd) {
    const start = tokens.index;
    const verb = tokens.peek(1) === "(" ? tokens.acceptOneOf("set", "reset") : undefined;
    if (!verb) {
      tokens.skip();
      continue;
    }
    const { kept, own } = readTableOptions(tokens);
    if (own.distribution ?? own.levels)
      throw unsupported("changing the distribution or the partitioning by an option", { hint: "Use SET DISTRIBUTED." });
    tokens.replace(start, tokens.index, kept.length > 0 ? pg`${verb} (${kept})` : pg`RESET (appendonly)`);
  }
  return tokens.edited();
}

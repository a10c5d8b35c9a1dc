import { isDeepStrictEqual } from "node:util";
import type { CreateStmt } from "libpg-query";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { Session } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { announceDefault, setPolicy, wantsRandomDefault } from "./distribution.ts";
import type { Policy } from "../../data/manifest/tables.ts";
import type { Distribution } from "../../base/syntax/greenplum/clauses.ts";
import { findCreated, findRelation, nameOf } from "../../data/catalog/names.ts";
import { nodesOf } from "../../base/syntax/tree.ts";
import { withoutOwnOptions } from "./options.ts";
import { createClassicPartitions } from "./partitions/create.ts";
import { storeLevels } from "./partitions/levels.ts";
import { validateDefaultPartition } from "./partitions/attach.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";

export async function createTable(session: Session, statement: Statement, create: CreateStmt): Promise<string> {
  const { host } = session;
  const { partitions, distribution: clause } = statement.greenplum;
  const relation = create.relation!;
  const options: ReturnType<typeof withoutOwnOptions> = create.options
    ? withoutOwnOptions(statement.hostText, create.partspec !== undefined)
    : { text: statement.hostText };
  if (create.if_not_exists && (await findCreated(session, relation))) return (await host.query(options.text)).tag;
  // Before the new table can hide the one that it is like.
  const model = await policyOfModel(session, create);
  const { tag } = await host.query(options.text);
  const table = await manifestOf(session).tables.find(await findCreated(session, relation));
  if (!table) return tag;

  const named = clause ?? options.distribution;
  if (table.parent !== undefined) {
    if (named) await requireParentsDistribution(session, table.oid, named);
    await validateDefaultPartition(session, table.parent, table.oid);
  } else if (named) {
    await setPolicy(session, table.oid, { distribution: named, isDeclared: clause !== undefined });
  } else if (model) {
    await setPolicy(session, table.oid, model);
  } else if (await wantsRandomDefault(session)) {
    await setPolicy(session, table.oid, { distribution: { kind: "random" }, isDeclared: false });
  } else {
    announceDefault(session, table.name, (await manifestOf(session).tables.policy(table.oid))!.distribution);
  }
  if (create.oncommit === "ONCOMMIT_DELETE_ROWS") await manifestOf(session).tables.emptyOnCommit(table.oid);
  if (options.retention) await manifestOf(session).history.setRetention(table.oid, options.retention);
  if (options.levels) await storeLevels(session, table.oid, options.levels);
  if (partitions) await createClassicPartitions(session, table, partitions);
  return tag;
}

async function policyOfModel(session: WithHost, create: CreateStmt): Promise<Policy | undefined> {
  const [like] = nodesOf(create.tableElts, "TableLikeClause");
  const model = like && (await findRelation(session, nameOf(like.relation!)));
  const policy = model ? await manifestOf(session).tables.policy(model) : undefined;
  return policy && { ...policy, isDeclared: false };
}

export async function requireParentsDistribution(session: WithHost, oid: number, wanted: Distribution): Promise<void> {
  if (isDeepStrictEqual((await manifestOf(session).tables.policy(oid))!.distribution, wanted)) return;
  throw new SqlError(SQLSTATE.invalidTableDefinition, "a partition must be distributed as its parent is");
}

// CREATE, ALTER and DROP SUBSCRIPTION. The host keeps the catalog and checks privileges, but never reaches the publisher.
import type { AlterSubscriptionStmt, CreateSubscriptionStmt, Node } from "libpg-query";
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { abortable } from "../../../runtime/abort.ts";
import { namesOf } from "../../base/syntax/tree.ts";
import { withSetting } from "../../context/host/local-setting.ts";
import type { Session, StatementHandler } from "../../context/session.ts";
import * as catalog from "../../data/subscriptions/catalog.ts";
import { parseConninfo, withoutPassword } from "../../data/subscriptions/conninfo.ts";
import { createSlot, dropSlot } from "../../data/subscriptions/published.ts";
import { withPublisher } from "../../data/subscriptions/publisher.ts";
import { command } from "../commands.ts";
import { requireOwnTransaction } from "../commands.ts";
import { SubscriptionOptions } from "./options.ts";
import { refreshTables } from "./tables.ts";

const PUBLICATION_VERBS: Readonly<Record<string, "SET" | "ADD" | "DROP">> = {
  ALTER_SUBSCRIPTION_SET_PUBLICATION: "SET",
  ALTER_SUBSCRIPTION_ADD_PUBLICATION: "ADD",
  ALTER_SUBSCRIPTION_DROP_PUBLICATION: "DROP",
};

export interface SubscriptionWorkers {
  /** Stops a subscription's worker. After `resume` it has one again, if it is enabled by then. */
  pause(oid: number): Readonly<{ stopped: Promise<void>; resume(): void }>;
}

export const subscriptionHandler =
  (workers: SubscriptionWorkers): StatementHandler =>
  async (session, { ast, hostText }) => {
    const tagged = (tag: string, run: () => Promise<void>): ReturnType<typeof command> =>
      command(() => run().then(() => `${tag} SUBSCRIPTION`));
    if ("CreatePublicationStmt" in ast || "AlterPublicationStmt" in ast) {
      throw unsupported("publishing distributed tables", {
        hint: "Damson can subscribe to a PostgreSQL's publication.",
      });
    }
    if ("CreateSubscriptionStmt" in ast)
      return tagged("CREATE", () => create(session, workers, ast.CreateSubscriptionStmt));
    if ("AlterSubscriptionStmt" in ast)
      return tagged("ALTER", () => alter(session, workers, ast.AlterSubscriptionStmt, hostText));
    if ("DropSubscriptionStmt" in ast)
      return tagged("DROP", () => drop(session, workers, ast.DropSubscriptionStmt.subname!, hostText));
    return undefined;
  };

async function create(
  session: Session,
  workers: SubscriptionWorkers,
  statement: CreateSubscriptionStmt,
): Promise<void> {
  const options = new SubscriptionOptions(statement.options);
  const connects = options.take("connect") ?? true;
  const [isEnabled, createsSlot, copiesData] = ["enabled", "create_slot", "copy_data"].map((name) => {
    const value = options.take(name) ?? connects;
    if (connects || !value) return value;
    throw new SqlError(SQLSTATE.syntaxError, `connect = false and ${name} = true are mutually exclusive options`);
  });
  const createsTables = options.take("create_tables") ?? false;
  if (createsSlot) requireOwnTransaction(session, "CREATE SUBSCRIPTION ... WITH (create_slot = true)");

  const name = pg.identifier(statement.subname!);
  const conninfo = parseConninfo(statement.conninfo ?? "");
  const sql = pg`CREATE SUBSCRIPTION ${name} CONNECTION ${pg.literal(withoutPassword(conninfo))}
    PUBLICATION ${listOf(statement.publication)} ${options.forHost(pg`connect = false`)}`;
  // The host warns that it has not connected.
  await withSetting(session, "client_min_messages", connects ? "error" : "warning", () => session.host.query(sql));
  const { oid } = (await takeOver(session, workers, statement.subname!))!;
  await catalog.recordCreation(session, oid, createsTables);
  await catalog.storePassword(session, oid, conninfo.password);
  if (isEnabled) await session.host.query(pg`ALTER SUBSCRIPTION ${name} ENABLE`);
  if (!connects) return;

  const subscription = (await catalog.readSubscription(session, { oid }))!;
  await withPublisher(subscription, session.current.signal, async (publisher) => {
    await refreshTables(session, subscription, publisher, copiesData);
    if (!createsSlot || subscription.slot === null) return;
    // Last, since no rollback takes it back.
    await createSlot(publisher, subscription.slot);
    const message = `created replication slot "${subscription.slot}" on publisher`;
    session.notice({ severity: "NOTICE", code: "00000", message });
  });
}

async function alter(
  session: Session,
  workers: SubscriptionWorkers,
  statement: AlterSubscriptionStmt,
  text: PgSql,
): Promise<void> {
  const found = await takeOver(session, workers, statement.subname!);
  const altering = pg`ALTER SUBSCRIPTION ${pg.identifier(statement.subname!)}`;
  if (!found) throw new SqlError(SQLSTATE.undefinedObject, `subscription "${statement.subname}" does not exist`);
  if (statement.kind === "ALTER_SUBSCRIPTION_CONNECTION") {
    const conninfo = parseConninfo(statement.conninfo ?? "");
    await session.host.query(pg`${altering} CONNECTION ${pg.literal(withoutPassword(conninfo))}`);
    return catalog.storePassword(session, found.oid, conninfo.password);
  }
  const options = new SubscriptionOptions(statement.options);
  const verb = PUBLICATION_VERBS[statement.kind!];
  if (!verb && statement.kind !== "ALTER_SUBSCRIPTION_REFRESH") return void (await session.host.query(text));

  const [refreshes = true, copiesData = true] = [options.take("refresh"), options.take("copy_data")];
  const publications = verb ? listOf(statement.publication) : pg.join(found.publications.map(pg.identifier), ", ");
  await session.host.query(
    pg`${altering} ${verb ?? "SET"} PUBLICATION ${publications} ${options.forHost(pg`refresh = false`)}`,
  );
  if (!refreshes) return;
  const subscription = (await catalog.readSubscription(session, found))!;
  await withPublisher(subscription, session.current.signal, (publisher) =>
    refreshTables(session, subscription, publisher, copiesData),
  );
}

async function drop(session: Session, workers: SubscriptionWorkers, name: string, text: PgSql): Promise<void> {
  const subscription = await takeOver(session, workers, name);
  if (subscription?.slot) requireOwnTransaction(session, "DROP SUBSCRIPTION");
  if (subscription) {
    // With no slot and no tables, the host has no cause to connect.
    await session.host.query(pg`ALTER SUBSCRIPTION ${pg.identifier(name)} DISABLE`);
    await session.host.query(pg`ALTER SUBSCRIPTION ${pg.identifier(name)} SET (slot_name = NONE)`);
    await catalog.forgetSubscription(session, subscription.oid);
  }
  await session.host.query(text);
  if (!subscription?.slot) return;
  const { slot } = subscription;
  await withPublisher(subscription, session.current.signal, (publisher) => dropSlot(publisher, slot)).catch(
    (error: SqlError) => {
      const hint = "To leave the slot behind, DISABLE the subscription and SET (slot_name = NONE) first.";
      throw new SqlError(error.code, error.message, { hint });
    },
  );
  session.notice({ severity: "NOTICE", code: "00000", message: `dropped replication slot "${slot}" on publisher` });
}

/** Stops the subscription's worker until the transaction ends, so that it then starts with what was committed. */
async function takeOver(
  session: Session,
  workers: SubscriptionWorkers,
  name: string,
): Promise<catalog.Subscription | undefined> {
  const subscription = await catalog.readSubscription(session, { name });
  if (!subscription) return undefined;
  const { rows } = await session.host.query(pg`SELECT pg_catalog.pg_has_role($1, 'USAGE')`, [subscription.owner]);
  if (rows[0][0] !== "t") throw new SqlError(SQLSTATE.insufficientPrivilege, `must be owner of subscription ${name}`);
  const { stopped, resume } = workers.pause(subscription.oid);
  session.onTransactionEnd(resume);
  await abortable(stopped, session.current.signal);
  return subscription;
}

function listOf(publications: readonly Node[] | undefined): PgSql {
  return pg.join(namesOf(publications).map(pg.identifier), ", ");
}

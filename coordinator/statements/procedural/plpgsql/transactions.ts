// Exception blocks, which are savepoints, and COMMIT and ROLLBACK.
import { SqlError, SQLSTATE, toSqlError } from "../../../../proto/errors.ts";
import { pg } from "../../../../proto/sql.ts";
import { isFatal } from "../../../../postgres/wire/reports.ts";
import { isRefusal } from "../errors.ts";
import { forgetCatalog } from "../inner-statement.ts";
import { withChanges } from "../run.ts";
import { Namespace, variableOf } from "../scope.ts";
import type { Branch, StepOf } from "../syntax/steps.ts";
import { TEXT } from "../values.ts";
import { textOf } from "./evaluate.ts";
import type { Frame, Jump } from "./frame.ts";
import { runOnHost, SIGNAL } from "./host-block.ts";
import { runSteps } from "./steps.ts";

const SAVEPOINT = '"damson exception block"';
const CHARACTERISTICS = [pg`transaction_isolation`, pg`transaction_read_only`, pg`transaction_deferrable`];

export async function runWithHandlers(
  frame: Frame,
  scope: Namespace,
  { body, handlers }: StepOf<"block">,
): Promise<Jump | undefined> {
  const { run } = frame;
  const { session } = run;
  await session.run(pg`SAVEPOINT ${SAVEPOINT}`);
  frame.catchers++;
  const [outcome] = await Promise.allSettled([
    withChanges(run, { subtransactions: run.subtransactions + 1 }, () => runSteps(frame, scope, body)),
  ]);
  frame.catchers--;
  if (outcome.status === "fulfilled") {
    await session.run(pg`RELEASE ${SAVEPOINT}`);
    return outcome.value;
  }
  const error = toSqlError(outcome.reason);
  if (session.current.signal.aborted || isFatal(error)) throw error;
  await session.backend.idle();
  await session.run(pg`ROLLBACK TO ${SAVEPOINT}`);
  await session.run(pg`RELEASE ${SAVEPOINT}`);
  forgetCatalog(run);
  const handler = isRefusal(error) ? undefined : await handlerFor(frame, handlers, error);
  if (!handler) throw error;
  const constant = (name: string, text: string): ReturnType<typeof variableOf> => ({
    ...variableOf(name, { type: TEXT, text }),
    isConstant: true,
  });
  const outer = frame.caught;
  frame.caught = error;
  try {
    return await runSteps(
      frame,
      scope.with(constant("sqlstate", error.code), constant("sqlerrm", error.message)),
      handler.body,
    );
  } finally {
    frame.caught = outer;
  }
}

/** The host knows the names of the conditions, and their classes. */
async function handlerFor(frame: Frame, handlers: readonly Branch[], { code }: SqlError): Promise<Branch | undefined> {
  const choices = handlers.map(({ condition }, at) => pg`WHEN ${textOf(frame, condition)} THEN ${SIGNAL} := ${at};`);
  const signal = await runOnHost(frame, new Namespace(), {
    text: pg`BEGIN RAISE SQLSTATE ${pg.literal(code)};
      EXCEPTION ${pg.join(choices, " ")} WHEN OTHERS OR query_canceled OR assert_failure THEN END;`,
  });
  return signal === null ? undefined : handlers[signal];
}

export async function endTransaction({ run }: Frame, { kind, chains }: StepOf<"commit" | "rollback">): Promise<void> {
  const { host, transaction } = run.session;
  if (!run.mayCommit) throw new SqlError(SQLSTATE.invalidTransactionTermination, "invalid transaction termination");
  if (run.subtransactions > 0) {
    const verb = kind === "commit" ? "commit" : "roll back";
    throw new SqlError(SQLSTATE.invalidTransactionTermination, `cannot ${verb} while a subtransaction is active`);
  }
  const kept = chains ? await Promise.all(CHARACTERISTICS.map((name) => host.query(pg`SHOW ${name}`))) : [];
  await (kind === "commit" ? transaction.commitImplicit() : transaction.abort());
  forgetCatalog(run);
  for (const [at, { rows }] of kept.entries())
    await host.query(pg`SET LOCAL ${CHARACTERISTICS[at]} = ${pg.literal(rows[0][0] as string)}`);
}

// SECURITY DEFINER and SET clauses. Both are local settings of the host's, so the rollback that must follow any error
// takes them back.
import { pg } from "../../../../proto/sql.ts";
import type { Routine } from "../../../base/plan/routine.ts";
import { withChanges, type Run } from "../run.ts";
import { actAs } from "../../../context/act-as.ts";

const SET = pg`SELECT pg_catalog.pg_current_setting($1, true), pg_catalog.pg_set_config($1, $2, true)`;

export async function withEnvironment(run: Run, routine: Routine, work: () => Promise<void>): Promise<void> {
  if (routine.definer === null) return withSettings(run, routine, work);
  await actAs(run.session, routine.definer, () => withSettings(run, routine, work));
  run.session.markChanged();
}

async function withSettings(run: Run, routine: Routine, work: () => Promise<void>): Promise<void> {
  const { session } = run;
  const { definer, settings, isProcedure, isVolatile, language } = routine;
  const set = async (name: string, value: string | null): Promise<string | null> =>
    (await session.host.query(SET, [name, value])).rows[0][0];
  const isPlain = definer === null && settings.length === 0;
  const before: [string, string | null][] = [];
  for (const setting of settings) {
    const [name] = setting.split("=", 1);
    before.unshift([name, await set(name, setting.slice(name.length + 1))]);
  }
  if (!isPlain) session.markChanged();
  const mayCommit = run.mayCommit && isPlain && isProcedure && language === "plpgsql";
  await withChanges(run, { mayCommit, isReadOnly: !isVolatile }, work);
  for (const [name, value] of before) await set(name, value);
  if (!isPlain) session.markChanged();
}

// Runs the optimizer for a session, and shows its workings where the session's settings ask for that.
import { mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { writeMinidump } from "../optimizer/minidump.ts";
import type { OptimizeOptions } from "../optimizer/optimize.ts";
import type { Plan } from "../../base/plan/physical.ts";
import type { Query } from "../../base/plan/relation.ts";
import type { Session, WithServices } from "../../context/session.ts";
import type { Settings } from "../../base/types/index.ts";
import { withVerdicts } from "./query-verdicts.ts";

const KEPT_MINIDUMPS = 50;

export async function planInSession(session: Session, given: Query, overrides?: Settings): Promise<Plan> {
  const [query, own] = await Promise.all([withVerdicts(session, given), session.settings()]);
  const settings = { ...own, ...overrides };
  const notify = (message: string): void => session.notice({ severity: "NOTICE", code: "00000", message });
  const options = { segments: session.services.cluster.segments, settings };
  const dump = async (): Promise<void> => notify(`minidump written to ${await saveMinidump(session, query, options)}`);
  if (settings.optimizer_minidump === "always") await dump();
  try {
    return { ...(await session.services.planner.optimize(query, options, session.current.signal, notify)), query };
  } catch (error) {
    session.current.signal.throwIfAborted();
    const isFault = !(error instanceof SqlError) || error.code === SQLSTATE.internalError;
    if (isFault && settings.optimizer_minidump !== "always") await dump();
    throw error;
  }
}

async function saveMinidump(session: WithServices, query: Query, options: OptimizeOptions): Promise<string> {
  const folder = join(session.services.dataDirectory, "minidumps");
  const path = join(folder, `${new Date().toISOString().replaceAll(":", "")}-${session.id}.json`);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFile(path, writeMinidump(query, options), { mode: 0o600 });
  const oldest = (await readdir(folder)).sort().slice(0, -KEPT_MINIDUMPS);
  await Promise.all(oldest.map((file) => rm(join(folder, file), { force: true })));
  return path;
}

import { join } from "node:path";
import { replicationService } from "../../postgres/replication.ts";
import { Door } from "../../runtime/door.ts";
import { SYSTEM_ROLE } from "../context/host/directory.ts";
import { startAdmin } from "../operations/admin/admin.ts";
import { beginRestore, HOST_FOLDER, refuseLostCatalog, type RestoreOptions } from "../operations/backup/restore.ts";
import { connectCluster, type ClusterOptions } from "../data/cluster/connect.ts";
import { answerAboutOptimizer } from "../statements/explain/views.ts";
import { serveErrorLogs } from "../data/foreign/error-log.ts";
import { listHandlers } from "./handlers.ts";
import type { Passwords } from "../context/host/install.ts";
import { startHost } from "../context/host/server.ts";
import { History } from "./monitor/history.ts";
import { Sessions } from "./session/sessions.ts";
import { answerAboutSettings } from "../statements/settings/answers.ts";
import { readServerSettings } from "../context/settings/server.ts";
import { Workers } from "../operations/subscriptions/workers.ts";
import { openStorage } from "../operations/upkeep/open.ts";
import { serveClients, type ListenOptions } from "./wire/listener.ts";
import { Logins, type LoginOptions } from "./login/logins.ts";
import { Recorder } from "./monitor/recorder.ts";
import { answerAboutSessions } from "./monitor/answers.ts";

export type CoordinatorOptions = ClusterOptions &
  ListenOptions &
  LoginOptions &
  RestoreOptions &
  Passwords &
  Readonly<{ settings?: Readonly<Record<string, string>> }>;

type Part = Readonly<{ stop(): Promise<void> }>;

/** The port opens last, so a client that can connect finds the cluster ready. */
export async function startCoordinator(options: CoordinatorOptions): Promise<Part & { port: number }> {
  const { log, metrics, dataDirectory } = options;
  const settings = readServerSettings(options.settings);
  const parts: Part[] = [];
  const started = <T extends Part>(part: T): T => (parts.push(part), part);
  const stop = async (): Promise<void> => {
    for (const part of parts.splice(0).reverse()) {
      await part.stop().catch((err) => log.error({ err }, "a part of the coordinator did not stop cleanly"));
    }
  };
  try {
    const fillSegments = await beginRestore(options);
    await refuseLostCatalog(dataDirectory);
    const host = started(
      await startHost({ ...options, settings: settings.host, directory: join(dataDirectory, HOST_FOLDER) }),
    );
    const cluster = started(await connectCluster(options, [replicationService(host.socketPath, SYSTEM_ROLE)]));
    await fillSegments?.(cluster);
    const storage = started(openStorage());
    const history = new History(dataDirectory, log);
    await history.load();
    started({ stop: () => history.flush() });
    const recorder = new Recorder(metrics, history);
    const places = {
      long: settings.coordinator.max_running_queries,
      short: settings.coordinator.max_running_short_queries,
    };
    const subscriptions = new Workers();
    const sessions = new Sessions({
      host,
      cluster,
      storage,
      log,
      metrics,
      dataDirectory,
      onStatementEnd: (session, error) => recorder.record(session, error),
      places,
      handlers: listHandlers(subscriptions),
    });
    answerAboutSessions(sessions, history);
    const doorkeeper = await Logins.open(options, sessions);
    answerAboutSettings(sessions);
    answerAboutOptimizer(sessions);
    serveErrorLogs(sessions);
    storage.start(sessions);
    started(subscriptions).start(sessions);
    started(
      await startAdmin({ ...options, scrubInterval: settings.coordinator.scrub_interval }, sessions, cluster, host),
    );
    const door = new Door();
    started(serveClients(doorkeeper, sessions, door));
    const { port } = started(await door.listen(options, log));
    sessions.port = port;
    return { port, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

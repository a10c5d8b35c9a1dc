// What the monitoring views ask the coordinator.
import { sessionOfQuery, userCancel } from "../../context/activity.ts";
import type { LiveSession } from "../session/live-session.ts";
import type { Sessions } from "../session/sessions.ts";
import { storable } from "./history.ts";
import type { Recorder } from "./recorder.ts";

const SHOWN_CHARACTERS = 4_000;

const IDLE_STATES = { I: "idle", T: "idle in transaction", E: "idle in transaction (aborted)" } as const;

export function answerAboutSessions(sessions: Sessions, { history, statistics, tables }: Recorder): void {
  sessions.answer("sessions", () => sessions.clients().map(describeSession));
  sessions.answer("connection", (pid) => {
    const { address, port, server } = sessions.find(Number(pid))?.client ?? {};
    return { address, port, server };
  });
  sessions.answer("query history", (request) => history.page(JSON.parse(request)));
  sessions.answer("statement statistics", () => statistics.list());
  sessions.answer("statement statistics info", () => statistics.info);
  sessions.answer("reset statement statistics", (which) => statistics.reset(JSON.parse(which)));
  sessions.answer("running slices", async () =>
    (await sessions.cluster.runningTasks()).map((task) => ({ ...task, pid: sessionOfQuery(task.query) })),
  );
  sessions.answer("groups", () => sessions.admission.describeGroups());
  sessions.answer("table work", (database) => tables.of(Number(database)));
  sessions.answer("copies", () =>
    sessions
      .clients()
      .flatMap(({ id, database, current }) => (current.copying ? [{ pid: id, database, ...current.copying }] : [])),
  );
  sessions.answer("cancel", (pid) => {
    const session = sessions.find(Number(pid));
    session?.cancel(userCancel());
    return session !== undefined;
  });
}

function describeSession(session: LiveSession): object {
  const { current, isRunning, client, backend } = session;
  const [waitType, wait] = waitOf(session) ?? [];
  return {
    pid: session.id,
    client_addr: client?.address,
    client_port: client?.port,
    state: isRunning ? "active" : IDLE_STATES[backend.status],
    state_change: current.endedAt ?? current.startedAt,
    query_start: current.text === "" ? null : current.startedAt,
    query: storable(current.text, SHOWN_CHARACTERS),
    wait_event_type: waitType,
    wait_event: wait,
  };
}

/** Undefined while the backend is at work, and so knows better. */
function waitOf({ current, isRunning, client, backend }: LiveSession): [type: string, event: string] | undefined {
  if (!isRunning) return ["Client", "ClientRead"];
  if (current.isQueued) return ["ResourceQueue", "Admission"];
  const awaited = client?.isAwaited();
  if (awaited) return ["Client", awaited];
  return backend.isBusy ? undefined : ["IPC", "Segments"];
}

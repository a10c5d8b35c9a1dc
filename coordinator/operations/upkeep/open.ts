// The storage as statements see it, and the background work that keeps it small: flushes, merges, sweeps and statistics.
import { Transactions } from "./transactions.ts";
import { sessionOfQuery } from "../../context/activity.ts";
import type { Services } from "../../context/session.ts";
import { PLACEMENT_FINGERPRINT } from "../../base/types/index.ts";
import { Maintenance } from "./maintenance.ts";
import { KnownStripes } from "../../data/storage/known-stripes.ts";
import { Pins } from "../../data/storage/pins.ts";
import { segmentConfiguration } from "../../data/cluster/segment-configuration.ts";
import { takeSnapshot } from "../../data/storage/snapshot.ts";
import type { Storage } from "../../context/storage.ts";
import { listLiveFiles } from "./live-files.ts";
import { countScans, countWrites } from "../../data/storage/table-work.ts";
import { keepPlacements, recordWrites } from "../../data/storage/writes.ts";
import { AutomaticStatistics } from "./automatic-statistics.ts";
import { withMoreKeys } from "../../data/catalog/constraints.ts";
import { checkAdded, checkLatest } from "../../execution/keys/unique-keys.ts";
import { withForeignKeys } from "../../execution/keys/foreign/enforce.ts";
import type { Changes } from "../../data/manifest/locks.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";

export type OpenStorage = Storage & Readonly<{ start(services: Services): void; stop(): Promise<void> }>;

/** The services need the storage and it needs them, hence `start`, which comes before the first session. */
export function openStorage(): OpenStorage {
  const pins = new Pins();
  const known = new KnownStripes();
  const statistics = new AutomaticStatistics();
  const transactions = new Transactions((database, entries) =>
    started!.maintenance.flusher.noteWrite(database, entries),
  );
  let started: Readonly<{ services: Services; maintenance: Maintenance }> | undefined;
  return {
    prepareWrite: keepPlacements,
    noteLocks: (session, leaves) => leaves.forEach((leaf) => transactions.of(session).locked.add(leaf)),
    isCrowded: (session, table) => transactions.of(session).isCrowded(table),
    awaitRoom: ({ database, current }) => started!.maintenance.flusher.awaitRoom(database, current.signal),
    snapshot(session, reads, rewritten) {
      countScans(session, reads);
      return takeSnapshot(session, reads, { pins, known }, rewritten);
    },
    reserveFilePrefix(session) {
      const [prefix, release] = pins.reserve();
      session.onTransactionEnd(() => {
        release();
        started!.maintenance.noteWrite(session.database);
      });
      return prefix;
    },
    async record(session, written, recording = {}) {
      const own = transactions.of(session);
      let changes: Changes;
      await withForeignKeys(session, recording.rewritten ? [] : written, async () => {
        changes = await recordWrites(session, written, recording, own.ids, { withMoreKeys, checkAdded, checkLatest });
        if (!changes) await own.noteBuffered(written);
        return !changes;
      });
      if (!changes && recording.rewritten === undefined) countWrites(session, written);
      return changes;
    },
    noteWrite: (session, table) => statistics.noteWrite(session, table),
    liveFiles: () => listLiveFiles(started!.services),
    holdFiles: () => pins.holdAll(),
    spareStripes: (session, stripes) => session.onTransactionEnd(started!.maintenance.spare(session.database, stripes)),
    flush: ({ database, current }, roots) => started!.maintenance.flusher.flush(database, roots, current.signal),
    vacuum: (session, relations) => started!.maintenance.vacuum(session.database, relations, session.current.signal),
    suspectAllFiles: () => started!.maintenance.sweeper.suspectAll(),
    leaveDatabase: (database) => started!.maintenance.leaveDatabase(database),
    start(services) {
      answerQuestions(services);
      started = { services, maintenance: new Maintenance(services, pins) };
    },
    stop: async () => started?.maintenance.stop(),
  };
}

function answerQuestions(services: Services): void {
  services.answer("placement", () => ({ segments: services.cluster.segments, fingerprint: PLACEMENT_FINGERPRINT }));
  services.answer("segment configuration", () => segmentConfiguration(services));
  services.answer("workfiles", async () =>
    (await services.cluster.workfiles()).map((held) => ({ ...held, pid: held.query && sessionOfQuery(held.query) })),
  );
  services.answer("database size", (database) =>
    services.withSession(database, (session) => manifestOf(session).stripes.bytes()),
  );
}

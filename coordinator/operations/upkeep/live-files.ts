// Which files the manifests of all databases name.
import type { Services } from "../../context/session.ts";
import type { LiveFile } from "../../context/storage.ts";
import type { WithHost } from "../../context/host/host.ts";
import { isGone, listDatabases, listLockedDatabases } from "../../data/catalog/databases.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";

const MOST_LISTINGS = 10;

/**
 * Says whether it could enter them all: an open transaction may have altered one so that nobody can. Starts again if a
 * database goes meanwhile, because it may only have been renamed.
 */
export async function inEachDatabase(services: Services, work: (database: string) => Promise<void>): Promise<boolean> {
  for (let attempt = 1; ; attempt++) {
    try {
      const locked = await listLockedDatabases(services);
      for (const database of await listDatabases(services)) if (!locked.includes(database)) await work(database);
      return locked.length === 0;
    } catch (error) {
      if (!isGone(error) || attempt === MOST_LISTINGS) throw error;
    }
  }
}

export async function listLiveFiles(services: Services): Promise<LiveFile[]> {
  const files = new Map<string, LiveFile>();
  const read = async (session: WithHost): Promise<void> => {
    const { stripes, history } = manifestOf(session);
    // In this order, since a file goes from the first list to the second.
    for (const one of await stripes.files()) files.set(one.file, one);
    for (const one of await history.files()) if (!files.has(one.file)) files.set(one.file, one);
  };
  await inEachDatabase(services, (database) => services.withSession(database, read));
  return [...files.values()];
}

/** Undefined while some database cannot be asked. */
export async function liveAmong(services: Services, files: readonly string[]): Promise<Set<string> | undefined> {
  const live = new Set<string>();
  const read = async (session: WithHost): Promise<void> => {
    for (const file of await manifestOf(session).stripes.namedAmong(files)) live.add(file);
  };
  return (await inEachDatabase(services, (database) => services.withSession(database, read))) ? live : undefined;
}

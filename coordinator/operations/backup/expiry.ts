import { KEYS, listBackups, partsOf, readBackup, timeOf } from "./backup-list.ts";
import { mapToTheEnd } from "./copying.ts";
import type { Repository } from "./repository.ts";

/** A backup stays if it is among the latest `count`, or younger than `milliseconds`. With neither, all stay. */
export type Retention = Readonly<{ count?: number; milliseconds?: number }>;

/** What Damson writes. Anything else in the destination is somebody else's. */
const OWN_NAMES = { catalogs: /^\d{8}T\d{6}\.\d{3}Z\.tar\.gz(\.draft)?$/, files: /^\w+-[\da-f]{16}\.\w+(\.draft)?$/ };

/** Removes the backups past the retention, other than `fresh`, and then what no other needs. Gives their names. */
export async function expireBackups(
  repository: Repository,
  { count = 0, milliseconds = 0 }: Retention,
  fresh: string,
): Promise<string[]> {
  if (count === 0 && milliseconds === 0) return [];
  const expired: string[] = [];
  const needed = new Set<string>();
  let [whole, isNeedUnknown] = [0, false];
  for (const name of (await listBackups(repository)).reverse()) {
    const isYoung = timeOf(name)!.getTime() > timeOf(fresh)!.getTime() - milliseconds;
    if (name !== fresh && whole >= count && !isYoung) {
      expired.push(name);
      continue;
    }
    const backup = await readBackup(repository, name);
    if (backup) whole++;
    else isNeedUnknown = true;
    for (const key of backup ? partsOf(backup).keys() : []) needed.add(key);
  }
  // The lists go first, so that no backup is ever listed without its files.
  await mapToTheEnd(expired, (name) => repository.remove(KEYS.backup(name)));
  if (isNeedUnknown) return expired;
  for (const [folder, pattern] of Object.entries(OWN_NAMES)) {
    const keys = (await repository.list(folder)).flatMap((name) => (pattern.test(name) ? `${folder}/${name}` : []));
    await mapToTheEnd(
      keys.filter((key) => !needed.has(key)),
      (key) => repository.remove(key),
    );
  }
  return expired;
}

import { KEYS, partsOf, readBackup, totalBytes, type Digest } from "./backup-list.ts";
import { findFault, mapToTheEnd, progressMeter, type Progress } from "./copying.ts";
import type { Repository } from "./repository.ts";

export type Fault = Readonly<{ key: string; problem: string; backups: readonly string[] }>;

/** Reads all that the backups need, each file once, and gives what would keep one from being restored. */
export async function verifyBackups(
  repository: Repository,
  names: readonly string[],
  onProgress: (progress: Progress) => void,
): Promise<Fault[]> {
  const faults: Fault[] = [];
  const needs = new Map<string, Digest & Readonly<{ key: string; backups: string[] }>>();
  for (const name of names) {
    const backup = await readBackup(repository, name);
    if (!backup) faults.push({ key: KEYS.backup(name), problem: "is damaged", backups: [name] });
    for (const [key, { bytes, checksum }] of backup ? partsOf(backup) : []) {
      const need = needs.get(key + checksum) ?? { key, bytes, checksum, backups: [] };
      need.backups.push(name);
      needs.set(key + checksum, need);
    }
  }
  const advance = progressMeter(totalBytes(needs.values()), onProgress);
  await mapToTheEnd([...needs.values()], async (need) => {
    const problem = await findFault(repository, need.key, need);
    if (problem) faults.push({ key: need.key, problem, backups: need.backups });
    advance(need.bytes);
  });
  return faults;
}

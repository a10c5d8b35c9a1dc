// `damson backup list` and `verify`, which read a destination and need no cluster.
import bytes from "bytes";
import {
  findBackup,
  listBackups,
  partsOf,
  readBackup,
  totalBytes,
} from "../coordinator/operations/backup/backup-list.ts";
import { openRepository } from "../coordinator/operations/backup/repository.ts";
import { verifyBackups } from "../coordinator/operations/backup/verify.ts";
import { locate } from "./flags.ts";
import { ProgressLine } from "./progress.ts";

export async function list(flags: Readonly<{ from: string }>): Promise<void> {
  const repository = await openRepository(locate(flags.from));
  const names = await listBackups(repository);
  if (names.length === 0) return console.log(`"${repository.location}" holds no backup.`);
  const line = (name: string, ...cells: readonly string[]): void =>
    console.log(name.padEnd(names[0].length) + cells.map((cell) => cell.padStart(10)).join(""));
  line("NAME", "SEGMENTS", "FILES", "SIZE", "NEW");
  const seen = new Set<string>();
  for (const name of names) {
    const backup = await readBackup(repository, name);
    if (!backup) {
      line(name, "damaged");
      continue;
    }
    const parts = partsOf(backup);
    const added = [...parts].flatMap(([key, digest]) => (seen.has(key) ? [] : [digest]));
    for (const key of parts.keys()) seen.add(key);
    const sizes = [parts.values(), added].map((each) => bytes(totalBytes(each))!);
    line(name, String(backup.segments), String(backup.files.length), ...sizes);
  }
}

export async function verify(flags: Readonly<{ from: string; backup?: string }>): Promise<void> {
  const repository = await openRepository(locate(flags.from));
  const all = await listBackups(repository);
  const names = flags.backup || all.length === 0 ? [(await findBackup(repository, flags.backup)).name] : all;
  const progress = new ProgressLine(process.stderr);
  const faults = await verifyBackups(repository, names, (at) => progress.showBytes(at)).finally(() => progress.end());
  for (const { key, problem } of faults) console.log(`"${key}" ${problem}.`);
  const broken = new Set(faults.flatMap(({ backups }) => backups));
  for (const name of names) console.log(`Backup ${name} ${broken.has(name) ? "cannot be restored" : "is whole"}.`);
  if (broken.size === 0) return;
  throw new Error(
    `${broken.size} of ${names.length} backups cannot be restored: take a new one, which mends the files that it shares with them`,
  );
}

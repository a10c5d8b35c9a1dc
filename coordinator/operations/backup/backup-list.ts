// A repository holds `files/`, which all its backups share, and for each backup `catalogs/NAME.tar.gz` and, written
// last, `backups/NAME.json`.
import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { Repository } from "./repository.ts";

const FORMAT = 2;

const PlainName = z.string().regex(/^\w[\w.-]*$/);
const Digest = z.object({ bytes: z.number(), checksum: z.string() });

const BackupSchema = z.object({
  name: PlainName,
  cluster: z.string().min(1),
  /** The segments that hold files; `target` is fewer while a cluster shrinks. */
  segments: z.number().int().positive(),
  target: z.number().int().positive(),
  catalog: Digest,
  files: z.array(Digest.extend({ file: PlainName, segments: z.array(z.number().int().nonnegative()) })),
});

/** `seal` is the checksum of the rest, which format 1 lacks. */
const Envelope = z.looseObject({ format: z.number().int().positive(), seal: z.string().optional() });

export type Backup = z.infer<typeof BackupSchema>;
export type Digest = z.infer<typeof Digest>;

export const KEYS = {
  backup: (name: string): string => `backups/${name}.json`,
  catalog: (name: string): string => `catalogs/${name}.tar.gz`,
  file: (file: string): string => `files/${file}`,
};

export function nameAt(time: Date): string {
  return time.toISOString().replace(/[-:]/g, "");
}

/** Undefined for a name that no backup was given. */
export function timeOf(name: string): Date | undefined {
  const time = name.replace(/^(\d{4})(\d\d)(\d\dT\d\d)(\d\d)(\d\d\.\d{3}Z)$/, "$1-$2-$3:$4:$5");
  return time === name ? undefined : new Date(time);
}

/** The complete backups, the latest last. */
export async function listBackups(repository: Repository): Promise<string[]> {
  const names = (await repository.list("backups")).flatMap((name) => /^(.*)\.json$/.exec(name)?.[1] ?? []);
  return names.filter(timeOf).sort();
}

/** By default the latest. */
export async function findBackup(repository: Repository, wanted?: string): Promise<Backup> {
  const names = await listBackups(repository);
  const name = wanted ?? names.at(-1);
  if (name === undefined || !names.includes(name)) {
    const others = names.length > 0 ? ` named ${name}; the latest is ${names.at(-1)}` : "";
    throw new SqlError(SQLSTATE.undefinedFile, `"${repository.location}" holds no backup${others}`);
  }
  const backup = await readBackup(repository, name);
  if (backup) return backup;
  throw new SqlError(SQLSTATE.dataCorrupted, `"${KEYS.backup(name)}" in "${repository.location}" is damaged`);
}

/** Undefined if the backup's own list is damaged. */
export async function readBackup(repository: Repository, name: string): Promise<Backup | undefined> {
  const content = await json(repository.read(KEYS.backup(name))).catch((error) => {
    if (!(error instanceof SyntaxError)) throw error;
  });
  const envelope = Envelope.safeParse(content).data;
  if (!envelope) return undefined;
  const { seal, ...sealed } = envelope;
  if (seal === undefined ? sealed.format !== 1 : seal !== sealOf(sealed)) return undefined;
  if (sealed.format > FORMAT) {
    const message = `backup ${name} has format ${sealed.format}, and this release reads up to ${FORMAT}: upgrade Damson`;
    throw new SqlError(SQLSTATE.featureNotSupported, message);
  }
  return BackupSchema.safeParse(sealed).data;
}

export function writeBackup(repository: Repository, backup: Backup): Promise<void> {
  const sealed = { format: FORMAT, ...backup };
  const content = JSON.stringify({ ...sealed, seal: sealOf(sealed) });
  return repository.write(KEYS.backup(backup.name), Readable.from([Buffer.from(content)]));
}

/** Everything that a restore reads, by key. */
export function partsOf({ name, catalog, files }: Backup): Map<string, Digest> {
  return new Map([[KEYS.catalog(name), catalog], ...files.map((file) => [KEYS.file(file.file), file] as const)]);
}

export function totalBytes(parts: Iterable<Pick<Digest, "bytes">>): number {
  return [...parts].reduce((sum, { bytes }) => sum + bytes, 0);
}

function sealOf(content: object): string {
  return `sha256:${createHash("sha256").update(JSON.stringify(content)).digest("hex")}`;
}

// A repository holds `files/`, which all its backups share, and for each backup `catalogs/NAME.tar.gz` and, written
// last, `backups/NAME.json`.
import { createHash } from "node:crypto";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { Repository } from "./repository.ts";

export const BACKUP_FORMAT = 1;

const PlainName = z.string().regex(/^\w[\w.-]*$/);
const Digest = z.object({ bytes: z.number(), checksum: z.string() });

const BackupSchema = z.object({
  format: z.literal(BACKUP_FORMAT),
  name: PlainName,
  cluster: z.string().min(1),
  /** The segments that hold files; `target` is fewer while a cluster shrinks. */
  segments: z.number().int().positive(),
  target: z.number().int().positive(),
  catalog: Digest,
  files: z.array(Digest.extend({ file: PlainName, segments: z.array(z.number().int().nonnegative()) })),
});

export type Backup = z.infer<typeof BackupSchema>;
export type Digest = z.infer<typeof Digest>;

export const KEYS = {
  backup: (name: string): string => `backups/${name}.json`,
  catalog: (name: string): string => `catalogs/${name}.tar.gz`,
  file: (file: string): string => `files/${file}`,
};

/** The complete backups. A name is a time, so the latest is last. */
export async function listBackups(repository: Repository): Promise<string[]> {
  return (await repository.list("backups")).flatMap((name) => /^(.*)\.json$/.exec(name)?.[1] ?? []).sort();
}

/** By default the latest. */
export async function readBackup(repository: Repository, location: string, wanted?: string): Promise<Backup> {
  const names = await listBackups(repository);
  const name = wanted ?? names.at(-1);
  if (name === undefined || !names.includes(name)) {
    const others = names.length > 0 ? ` named ${name}; the latest is ${names.at(-1)}` : "";
    throw new SqlError(SQLSTATE.undefinedFile, `"${location}" holds no backup${others}`);
  }
  try {
    return BackupSchema.parse(await json(repository.read(KEYS.backup(name))));
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof z.ZodError)) throw error;
    throw new SqlError(
      SQLSTATE.dataCorrupted,
      `"${KEYS.backup(name)}" in "${location}" is damaged, or from a later release`,
    );
  }
}

/** Passes the content on, and before its end lets `onEnd` see, or reject, its size and checksum. */
export async function* digested(
  content: AsyncIterable<Buffer>,
  onEnd: (digest: Digest) => void,
): AsyncIterable<Buffer> {
  const hash = createHash("sha256");
  let bytes = 0;
  for await (const chunk of content) {
    hash.update(chunk);
    bytes += chunk.length;
    yield chunk;
  }
  onEnd({ bytes, checksum: `sha256:${hash.digest("hex")}` });
}

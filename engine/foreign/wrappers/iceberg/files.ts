// The data files that a scan reads, each with the delete files that apply to it.
import { setImmediate as pause } from "node:timers/promises";
import pLimit from "p-limit";
import { unsupported } from "../../../../proto/errors.ts";
import { CONTENT, readEntries, valueFor, type Entry, type Manifest, type ManifestReader } from "./manifests.ts";
import { fieldById, specOf, type Metadata } from "./metadata.ts";
import type { Pruner } from "./prune.ts";
import { fromBound, kindOf } from "./values.ts";

const MANIFESTS_AT_ONCE = 8;
const FILES_BETWEEN_PAUSES = 200;
/** The field of a position delete file that names the data file. */
const FILE_PATH_FIELD = 2_147_483_546;
const EVERY_PARTITION = "";

export type DataFile = Readonly<{ entry: Entry; deletes: readonly Entry[] }>;

export async function findFiles(
  reader: ManifestReader,
  metadata: Metadata,
  manifests: readonly Manifest[],
  pruner: Pruner,
): Promise<DataFile[]> {
  const isWanted = (entry: Entry): boolean =>
    pruner.keepsPartition(entry) && (isDelete(entry) || pruner.keepsRows(entry));
  const read = await pLimit(MANIFESTS_AT_ONCE).map(
    manifests.filter((manifest) => pruner.keepsManifest(manifest)),
    async (manifest) => (await pause(), (await readEntries(reader, manifest)).filter(isWanted)),
  );
  const entries = read.flat();
  const deletes = new Map<string, Entry[]>();
  for (const entry of entries.filter(isDelete)) {
    const scope = scopeOf(entry, metadata);
    (deletes.get(scope) ?? deletes.set(scope, []).get(scope)!).push(entry);
  }
  const files: DataFile[] = [];
  for (const entry of entries.filter((each) => !isDelete(each))) {
    const scopes = [EVERY_PARTITION, partitionKey(entry, metadata), entry.file.file_path];
    const own = scopes.flatMap((scope) => deletes.get(scope)?.filter((other) => applies(other, entry)) ?? []);
    [entry, ...own].forEach(checkReadable);
    if (files.push({ entry, deletes: own }) % FILES_BETWEEN_PAUSES === 0) await pause();
  }
  return files;
}

function isDelete({ file }: Entry): boolean {
  return (file.content ?? CONTENT.data) !== CONTENT.data;
}

/** One data file's path, one partition, or all of them. */
function scopeOf(entry: Entry, metadata: Metadata): string {
  if (entry.file.content === CONTENT.equalityDeletes) {
    const isPartitioned = specOf(metadata, entry.spec).some(({ transform }) => transform !== "void");
    return isPartitioned ? partitionKey(entry, metadata) : EVERY_PARTITION;
  }
  const [first, last] = pathBounds(entry);
  return (
    entry.file.referenced_data_file ?? (last && first?.equals(last) ? first.toString() : partitionKey(entry, metadata))
  );
}

/** A value has one spelling, whether it was written before or after its type was widened. */
function partitionKey({ spec, partition }: Entry, metadata: Metadata): string {
  const spelled = specOf(metadata, spec).map(({ "source-id": source }, at) => {
    const value = partition[at];
    if (!Buffer.isBuffer(value)) return value === null ? null : String(value);
    const { type } = fieldById(metadata, source);
    return kindOf(type) === "decimal" ? String(fromBound(value, type)) : value.toString("hex");
  });
  return JSON.stringify([spec, spelled]);
}

function pathBounds({ file }: Entry): (Buffer | undefined)[] {
  return [file.lower_bounds, file.upper_bounds].map((bounds) => valueFor(bounds, FILE_PATH_FIELD));
}

/** An equality delete spares the rows of its own commit, and a position delete does not. */
function applies(deletes: Entry, data: Entry): boolean {
  if (deletes.file.content === CONTENT.equalityDeletes) return data.sequence < deletes.sequence;
  const [path, [first, last]] = [Buffer.from(data.file.file_path), pathBounds(deletes)];
  return data.sequence <= deletes.sequence && path.compare(first ?? path) >= 0 && path.compare(last ?? path) <= 0;
}

function checkReadable({ file }: Entry): void {
  if (file.key_metadata) throw unsupported("an encrypted Iceberg table");
  if (file.file_format.toUpperCase() !== "PARQUET")
    throw unsupported(`an Iceberg file in the format ${file.file_format}`);
  if ((file.content ?? 0) > CONTENT.equalityDeletes) throw unsupported(`an Iceberg file with content ${file.content}`);
}

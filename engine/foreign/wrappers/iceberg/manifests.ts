// Manifest lists and manifests, which are Avro.
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { inflateRaw } from "node:zlib";
import type { Schema } from "avsc";
import { LRUCache } from "lru-cache";
import { SqlError, unsupported } from "../../../../proto/errors.ts";
import { unzstd } from "../../io/zstd.ts";
import { damaged, type Snapshot } from "./metadata.ts";
import type { Store } from "./store.ts";

export const CONTENT = { data: 0, positionDeletes: 1, equalityDeletes: 2 } as const;
const DELETED_ENTRY = 2;
/** Of Avro. Decoded, it takes some tens of times as much. */
const CACHED_BYTES = 4 * 2 ** 20;
const SYNC_BYTES = 16;

export type PartitionSummary = Readonly<{
  contains_null: boolean;
  lower_bound?: Buffer | null;
  upper_bound?: Buffer | null;
}>;

/** An entry of a manifest list. */
export type Manifest = Readonly<{
  manifest_path: string;
  manifest_length: bigint;
  partition_spec_id: number;
  /** Not 0 for a manifest of delete files. */
  content?: number;
  sequence_number?: bigint;
  added_rows_count?: bigint | null;
  existing_rows_count?: bigint | null;
  partitions?: readonly PartitionSummary[] | null;
  key_metadata?: Buffer | null;
}>;

type ByField<Value> = readonly Readonly<{ key: number; value: Value }>[] | null;

export type ContentFile = Readonly<{
  content?: number;
  file_path: string;
  file_format: string;
  partition: Readonly<Record<string, unknown>>;
  record_count: bigint;
  file_size_in_bytes: bigint;
  null_value_counts?: ByField<bigint>;
  lower_bounds?: ByField<Buffer>;
  upper_bounds?: ByField<Buffer>;
  equality_ids?: readonly (number | bigint)[] | null;
  referenced_data_file?: string | null;
  key_metadata?: Buffer | null;
}>;

/** `partition` has a value for each field of the spec. */
export type Entry = Readonly<{ file: ContentFile; spec: number; partition: readonly unknown[]; sequence: bigint }>;

type StoredEntry = Readonly<{ status: number; sequence_number?: bigint | null; data_file: ContentFile }>;

/** Decoded files, by `Store.identify`. No writer changes such a file, or uses its name twice. */
export class DecodedFiles extends LRUCache<string, readonly unknown[]> {
  constructor() {
    super({ maxSize: CACHED_BYTES });
  }
}

/** A statement's way to a table's manifests. */
export type ManifestReader = Readonly<{ store: Store; decoded: DecodedFiles }>;

export async function readManifestList(reader: ManifestReader, snapshot?: Snapshot): Promise<readonly Manifest[]> {
  if (!snapshot) return [];
  if (!snapshot["manifest-list"]) throw unsupported("an Iceberg snapshot that has no manifest list");
  return readAvro<Manifest>(reader, snapshot["manifest-list"]);
}

/** The files that are in the snapshot. */
export async function readEntries(reader: ManifestReader, manifest: Manifest): Promise<Entry[]> {
  if (manifest.key_metadata) throw unsupported("an encrypted Iceberg table");
  const stored = await readAvro<StoredEntry>(reader, manifest.manifest_path, Number(manifest.manifest_length));
  return stored
    .filter(({ status }) => status !== DELETED_ENTRY)
    .map(({ data_file: file, sequence_number: own }) => ({
      file,
      spec: manifest.partition_spec_id,
      partition: Object.values(file.partition),
      sequence: own ?? manifest.sequence_number ?? 0n,
    }));
}

export function valueFor<Value>(values: ByField<Value> | undefined, field: number): Value | undefined {
  return values?.find(({ key }) => key === field)?.value;
}

async function readAvro<Item>(
  { store, decoded }: ManifestReader,
  path: string,
  length?: number,
): Promise<readonly Item[]> {
  const key = store.identify(path);
  const known = decoded.get(key);
  if (known) return known as Item[];
  const bytes = await store.read(path);
  const items = await decode(bytes, length).catch((error: Error) => {
    throw error instanceof SqlError ? error : damaged(path, error.message);
  });
  decoded.set(key, items, { size: bytes.length });
  return items as Item[];
}

async function decode(bytes: Buffer, length = bytes.length): Promise<unknown[]> {
  const { default: avro } = await import("avsc");
  const long = avro.types.LongType.__with({
    fromBuffer: (value: Buffer) => value.readBigInt64LE(),
    toBuffer: (value: bigint) => Buffer.from(BigInt64Array.of(value).buffer),
    fromJSON: BigInt,
    toJSON: Number,
    isValid: (value: unknown) => typeof value === "bigint",
    compare: (a: bigint, b: bigint) => Math.sign(Number(a - b)),
  });
  const decoder = new avro.streams.BlockDecoder({
    parseHook: (schema: Schema) =>
      avro.Type.forSchema(schema, {
        typeHook: (part) => (part === "long" || (part as { type?: unknown }).type === "long" ? long : undefined),
      }),
    codecs: {
      ...avro.streams.BlockDecoder.defaultCodecs(),
      deflate: inflateRaw,
      zstandard: (block, done) => buffer(unzstd(Readable.from([block]))).then((plain) => done(null, plain), done),
      snappy: (_, done) => done(unsupported("an Iceberg manifest compressed with Snappy")),
    },
  });
  let sync: Buffer | undefined;
  decoder.on("metadata", (_type, _codec, header: { sync: Buffer }) => (sync = header.sync));
  const items: unknown[] = await decoder.end(bytes).toArray();
  // The library takes a file that is cut short for one with fewer records.
  if (bytes.length < length || !sync?.equals(bytes.subarray(-SYNC_BYTES))) throw new Error("It is cut short.");
  return items;
}

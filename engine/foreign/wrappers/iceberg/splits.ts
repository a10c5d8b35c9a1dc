// A scan's files as plain data for the segments, and as the batches that they read.
import { unsupported } from "../../../../proto/errors.ts";
import type { DeleteFile, FieldIdentity, FileBatch, PlannedSplit, ScanRequest } from "../../wrapper.ts";
import { splitFiles, type FileSplit } from "../locations/protocol.ts";
import { identifier } from "./columns.ts";
import type { DataFile } from "./files.ts";
import type { Loaded } from "./locate.ts";
import { CONTENT, type Entry } from "./manifests.ts";
import { fieldById, schemaOf, specOf, type Field, type Metadata } from "./metadata.ts";
import { Store, type StoreSettings } from "./store.ts";
import { toText } from "./values.ts";

/** `deletes` are indexes into the split's. */
type PlannedFile = FileSplit & Readonly<{ constants: Readonly<Record<number, string>>; deletes: readonly number[] }>;
type PlannedDelete = Readonly<{ path: string; size: number; equalFields?: readonly FieldIdentity[] }>;

/** One worker's files, which share what is said of the table. */
export type Split = Readonly<{
  settings: StoreSettings;
  fields: readonly FieldIdentity[];
  files: PlannedFile[];
  deletes: PlannedDelete[];
}>;

export function planSplits(
  { metadata, settings }: Loaded,
  fields: readonly Field[],
  files: readonly DataFile[],
  request: ScanRequest,
): PlannedSplit<Split>[] {
  const identify = identifier(metadata);
  const groups = Array.from({ length: request.nodes.length * request.workers }, (_, at) => ({
    split: { settings, fields: fields.map(identify), files: [], deletes: [] } as Split,
    node: at % request.nodes.length,
    bytes: 0,
    places: new Map<Entry, number>(),
  }));
  const listed = files.map(({ entry: { file } }, index) => ({
    name: file.file_path,
    relativePath: "",
    size: Number(file.file_size_in_bytes),
    index,
  }));
  for (const { split: part, bytes = 0, node } of splitFiles(listed, request, false).sort(
    (a, b) => b.bytes! - a.bytes!,
  )) {
    const { entry, deletes } = files[part.index];
    const group = groups
      .filter((each) => each.node === (node ?? each.node))
      .reduce((a, b) => (b.bytes < a.bytes ? b : a));
    const placeOf = (other: Entry): number => {
      if (!group.places.has(other))
        group.places.set(other, group.split.deletes.push(planDelete(other, metadata, identify)) - 1);
      return group.places.get(other)!;
    };
    group.split.files.push({ ...part, constants: identityValues(entry, metadata), deletes: deletes.map(placeOf) });
    group.bytes += bytes;
  }
  return groups.filter(({ split }) => split.files.length > 0).map(({ split, node, bytes }) => ({ split, node, bytes }));
}

export async function* readSplit(split: Split, request: ScanRequest, signal: AbortSignal): AsyncGenerator<FileBatch> {
  const store = new Store(request.table, split.settings, signal);
  const deleteFiles = await Promise.all(
    split.deletes.map(async ({ path, size, equalFields }): Promise<DeleteFile> => ({
      ...(await store.open(path, { size }, request)),
      equalFields,
    })),
  );
  for (const { name, constants, deletes, ...part } of split.files) {
    const identity = { path: name, fields: split.fields, constants, deletes: deletes.map((at) => deleteFiles[at]) };
    yield { ...(await store.open(name, part, request)), identity };
  }
}

function planDelete({ file }: Entry, metadata: Metadata, identify: (field: Field) => FieldIdentity): PlannedDelete {
  const planned = { path: file.file_path, size: Number(file.file_size_in_bytes) };
  if (file.content !== CONTENT.equalityDeletes) return planned;
  const fields = (file.equality_ids ?? []).map((id) => fieldById(metadata, Number(id)));
  const schemas = metadata.schemas ?? [schemaOf(metadata)];
  const isColumn = (field: Field): boolean => schemas.some((schema) => schema.fields.includes(field));
  if (fields.length === 0 || !fields.every((field) => isColumn(field) && typeof field.type === "string"))
    throw unsupported("an Iceberg equality delete on a nested field");
  return { ...planned, equalFields: fields.map(identify) };
}

/** A file that came from a Hive table has these only in its partition. */
function identityValues({ spec, partition }: Entry, metadata: Metadata): Record<number, string> {
  return Object.fromEntries(
    specOf(metadata, spec).flatMap(({ "source-id": id, transform }, at) =>
      transform === "identity" && partition[at] !== null
        ? [[id, toText(partition[at], fieldById(metadata, id).type)]]
        : [],
    ),
  );
}

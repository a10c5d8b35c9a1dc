// A table's metadata file: its schemas, partition specs and snapshots.
import { SqlError, SQLSTATE, unsupported } from "../../../../proto/errors.ts";

const NEWEST_VERSION = 2;

export type IcebergType =
  | string
  | Readonly<
      | { type: "struct"; fields: readonly Field[] }
      | { type: "list"; "element-id": number; element: IcebergType }
      | { type: "map"; "key-id": number; key: IcebergType; "value-id": number; value: IcebergType }
    >;
export type Field = Readonly<{ id: number; name: string; type: IcebergType }>;
export type Schema = Readonly<{ "schema-id"?: number; fields: readonly Field[] }>;
export type PartitionField = Readonly<{ "source-id": number; transform: string }>;

export type Snapshot = Readonly<{ "snapshot-id": string; "manifest-list"?: string; "schema-id"?: number }>;

/** Version 1 may have one schema and one spec in place of the lists. */
export type Metadata = Readonly<{
  "format-version": number;
  location: string;
  schema?: Schema;
  schemas?: readonly Schema[];
  "current-schema-id"?: number;
  "partition-spec"?: readonly PartitionField[];
  "partition-specs"?: readonly Readonly<{ "spec-id": number; fields: readonly PartitionField[] }>[];
  "current-snapshot-id"?: string | null;
  snapshots?: readonly Snapshot[];
  "snapshot-log"?: readonly Readonly<{ "snapshot-id": string; "timestamp-ms": number }>[];
  properties?: Readonly<Record<string, string | undefined>>;
}>;

/** Makes strings of snapshots' ids, which have more digits than a JavaScript number. */
export function quoteSnapshotIds(json: string): string {
  return json.replace(/([{,]\s*"(?:current-)?snapshot-id"\s*:\s*)(-?\d+)/g, '$1"$2"');
}

export function parseMetadata(json: string, file: string): Metadata {
  try {
    return checkVersion(JSON.parse(quoteSnapshotIds(json)) as Metadata, file);
  } catch (error) {
    throw error instanceof SqlError ? error : damaged(file, (error as Error).message);
  }
}

export function checkVersion(metadata: Metadata, file: string): Metadata {
  const version = metadata["format-version"];
  if (typeof version !== "number") throw damaged(file, "It has no format-version.");
  if (version <= NEWEST_VERSION) return metadata;
  throw unsupported(`Iceberg's format version ${version}, which has deletion vectors and default values,`);
}

export function damaged(file: string, detail: string): SqlError {
  return new SqlError(SQLSTATE.dataException, `"${file}" is not whole Iceberg metadata`, { detail });
}

export function schemaOf(metadata: Metadata, id = metadata["current-schema-id"]): Schema {
  return metadata.schemas?.find((schema) => schema["schema-id"] === id) ?? metadata.schema!;
}

export function specOf(metadata: Metadata, id: number): readonly PartitionField[] {
  const specs = metadata["partition-specs"] ?? [{ "spec-id": 0, fields: metadata["partition-spec"] ?? [] }];
  const spec = specs.find((candidate) => candidate["spec-id"] === id);
  if (!spec) throw damaged(metadata.location, `It has no partition spec ${id}.`);
  return spec.fields;
}

/** The snapshot that was current at a time in milliseconds, or that is now. A table that was never written has none. */
export function snapshotOf(metadata: Metadata, asOf?: number): Snapshot | undefined {
  const log = metadata["snapshot-log"] ?? [];
  const id =
    asOf === undefined
      ? metadata["current-snapshot-id"]
      : log.findLast((entry) => entry["timestamp-ms"] <= asOf)?.["snapshot-id"];
  const snapshot = metadata.snapshots?.find((candidate) => candidate["snapshot-id"] === id);
  if (snapshot || (asOf === undefined && (id ?? "-1") === "-1")) return snapshot;
  if (asOf === undefined) throw damaged(metadata.location, `It has no snapshot ${id}.`);
  const detail =
    log.length > 0 ? `Its history starts at ${new Date(log[0]["timestamp-ms"]).toISOString()}.` : undefined;
  throw new SqlError(SQLSTATE.invalidParameterValue, "the Iceberg table has no snapshot for that time", { detail });
}

/** From the newest schema that has it, at any depth of structs. */
export function fieldById(metadata: Metadata, id: number): Field {
  const within = (fields: readonly Field[]): Field[] =>
    fields.flatMap((field) => [
      field,
      ...(typeof field.type !== "string" && field.type.type === "struct" ? within(field.type.fields) : []),
    ]);
  for (const { fields } of [schemaOf(metadata), ...(metadata.schemas ?? []).toReversed()]) {
    const found = fields.find((field) => field.id === id) ?? within(fields).find((field) => field.id === id);
    if (found) return found;
  }
  throw damaged(metadata.location, `No schema has the field ${id}.`);
}

// Finds a table's current metadata from its location.
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { decompress } from "../../io/compression.ts";
import type { ForeignTable } from "../../wrapper.ts";
import { badLocation } from "../locations/protocol.ts";
import { parseS3Location } from "../locations/s3-client.ts";
import { parseMetadata, type Metadata } from "./metadata.ts";
import { Store, type StoreSettings } from "./store.ts";

const METADATA_FILE = /\.metadata\.json(\.gz)?$/;
/** `v3.metadata.json` without a catalog, and `00003-<uuid>.metadata.json` under one. */
const VERSION = /^v?(\d+)[-.]/;

export type Loaded = Readonly<{ metadata: Metadata; settings: StoreSettings }>;

export function parseLocation(location: string): Readonly<{ path: string; settings: StoreSettings }> {
  const [, local] = /^file:\/\/(?:localhost)?(\/.*?)\/*$/is.exec(location) ?? [];
  if (local) return { path: local, settings: { mayReadFiles: true } };
  if (!/^s3:/i.test(location))
    throw badLocation("an Iceberg table's is file://localhost/path or s3://endpoint/bucket/path");
  const { endpoint, bucket, prefix, parameters } = parseS3Location(location);
  const spelled = Object.entries(parameters).map(([name, value]) => ` ${name}=${value}`);
  const path = `s3://${bucket}/${prefix}`.replace(/\/+$/, "");
  return { path, settings: { mayReadFiles: false, s3: { endpoint, parameters: spelled.join("") } } };
}

export async function loadFromLocation(location: string, table: ForeignTable, signal: AbortSignal): Promise<Loaded> {
  const { path, settings } = parseLocation(location);
  const store = new Store(table, settings, signal);
  const file = METADATA_FILE.test(path) ? path : await newestIn(store, `${path}/metadata`);
  const metadata = parseMetadata(await text(decompress(Readable.from([await store.read(file)]), file)), file);
  const [from, to] = [metadata.location.replace(/\/+$/, ""), /^(.*)\/metadata\/[^/]*$/s.exec(file)?.[1]];
  const isLaidOutAsUsual = metadata.snapshots?.at(-1)?.["manifest-list"]?.startsWith(`${from}/metadata/`);
  return { metadata, settings: to && isLaidOutAsUsual ? { ...settings, moved: { from, to } } : settings };
}

async function newestIn(store: Store, folder: string): Promise<string> {
  const versions: (readonly [version: number, name: string])[] = [];
  for await (const name of store.namesIn(folder)) {
    if (METADATA_FILE.test(name) && VERSION.test(name)) versions.push([Number(VERSION.exec(name)![1]), name]);
  }
  const hint = "Give the location of the table's current metadata file, or read it through its catalog.";
  if (versions.length === 0)
    throw new SqlError(SQLSTATE.undefinedFile, `"${folder}" has no Iceberg metadata`, { hint });
  versions.sort(([a], [b]) => b - a);
  // Two newest files come from a race between commits, and two first ones from two tables.
  const rivals = [versions.slice(0, 2), versions.filter(([version]) => version === 0)].find(
    (pair) => pair.length > 1 && pair[0][0] === pair[1][0],
  );
  if (!rivals) return `${folder}/${versions[0][1]}`;
  const detail = `It has both ${rivals[0][1]} and ${rivals[1][1]}.`;
  throw new SqlError(SQLSTATE.dataException, `only a catalog knows which metadata in "${folder}" is current`, {
    detail,
    hint,
  });
}

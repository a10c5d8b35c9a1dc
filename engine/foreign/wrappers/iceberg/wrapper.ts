// Reads Iceberg tables, from a location or through a REST catalog.
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { columnNames } from "../../sniff/names.ts";
import type { Access, Estimate, ForeignDataWrapper, ForeignTable, ImportedTable } from "../../wrapper.ts";
import type { PlannedSplit, ScanRequest, Traits } from "../../wrapper.ts";
import { checkPrefix, locationsOf, protocolOf } from "../external.ts";
import { badLocation } from "../locations/protocol.ts";
import { usesOwnIdentity } from "../locations/s3-client.ts";
import { s3Protocol } from "../locations/s3.ts";
import { CATALOG_OPTIONS, connectCatalog, readsFiles } from "./catalog.ts";
import { columnType, fieldsFor } from "./columns.ts";
import { estimateFrom } from "./estimate.ts";
import { findFiles } from "./files.ts";
import { loadFromLocation, parseLocation, type Loaded } from "./locate.ts";
import { DecodedFiles, readManifestList } from "./manifests.ts";
import { schemaOf, snapshotOf } from "./metadata.ts";
import { Pruner } from "./prune.ts";
import { planSplits, readSplit, type Split } from "./splits.ts";
import { Store } from "./store.ts";
import { floorDivide, microsecondsOf } from "./values.ts";

export class IcebergWrapper implements ForeignDataWrapper<Split> {
  readonly name = "iceberg_fdw";
  readonly options = [
    "location_uris",
    "location_prefix",
    "namespace",
    "table_name",
    ...CATALOG_OPTIONS,
    ...s3Protocol.options,
  ];
  readonly format = { kind: "parquet" } as const;
  readonly scan = readSplit;
  /** A statement has one object for each of its tables, so all of its scans see one snapshot. */
  readonly #loaded = new WeakMap<ForeignTable, Loaded>();
  readonly #decoded = new DecodedFiles();

  validate(table: ForeignTable): Traits {
    return {
      access: table.options.location_uris === undefined ? validateCatalog(table) : validateLocation(table),
      runsOn: "all segments",
      isParallel: true,
      hasHistory: true,
      label: "iceberg",
      pushdown: { filter: ({ op }) => (op === "<>" ? undefined : "inexact") },
    };
  }

  async estimate(table: ForeignTable, signal: AbortSignal): Promise<Estimate> {
    const { metadata, settings } = await this.#load(table, signal);
    const reader = { store: new Store(table, settings, signal), decoded: this.#decoded };
    const manifests = await readManifestList(reader, snapshotOf(metadata));
    return estimateFrom(reader, manifests, fieldsFor(table.columns, metadata), table.columns);
  }

  async plan(request: ScanRequest, signal: AbortSignal): Promise<PlannedSplit<Split>[]> {
    const { table, filters, asOf } = request;
    const found = await this.#load(table, signal);
    const { metadata, settings } = found;
    const snapshot = snapshotOf(metadata, asOf === undefined ? undefined : millisecondsOf(asOf));
    const fields = fieldsFor(table.columns, metadata, asOf === undefined ? undefined : snapshot);
    const reader = { store: new Store(table, settings, signal), decoded: this.#decoded };
    const pruner = new Pruner(metadata, fields, table.columns, filters);
    const files = await findFiles(reader, metadata, await readManifestList(reader, snapshot), pruner);
    return planSplits(found, fields, files, request);
  }

  async importSchema(
    schema: string,
    template: ForeignTable,
    signal: AbortSignal,
    isWanted: (table: string) => boolean,
  ): Promise<ImportedTable[]> {
    if (template.options.location_uris !== undefined) return [imported(schema, await this.#load(template, signal), {})];
    const catalog = await connectCatalog(template, signal);
    const tables: ImportedTable[] = [];
    for (const name of (await catalog.tablesIn(schema)).filter(isWanted)) {
      tables.push(imported(name, await catalog.load(schema, name), { namespace: schema, table_name: name }));
    }
    return tables;
  }

  async #load(table: ForeignTable, signal: AbortSignal): Promise<Loaded> {
    if (this.#loaded.has(table)) return this.#loaded.get(table)!;
    const { location_uris: location, namespace = table.schema, table_name: name = table.name } = table.options;
    const found = await (location === undefined
      ? (await connectCatalog(table, signal)).load(namespace, name)
      : loadFromLocation(locationsOf(table)[0], table, signal));
    // Another scan of the statement may have loaded it meanwhile.
    if (!this.#loaded.has(table)) this.#loaded.set(table, found);
    return this.#loaded.get(table)!;
  }
}

function validateLocation(table: ForeignTable): readonly Access[] {
  const [location, ...others] = locationsOf(table);
  if (location === undefined || others.length > 0) throw badLocation("an Iceberg table has one");
  parseLocation(location);
  checkPrefix(location, table);
  return protocolOf(location).validate(location, table, "read");
}

function validateCatalog(table: ForeignTable): readonly Access[] {
  const { options, serverOptions } = table;
  const invalid = (message: string): SqlError => new SqlError(SQLSTATE.invalidParameterValue, message);
  const misplaced = CATALOG_OPTIONS.find((name) => options[name] !== serverOptions[name]);
  if (misplaced) throw invalid(`${misplaced} must be an option of the server`);
  if (options.catalog_uri === undefined)
    throw invalid("an Iceberg table needs location_uris, or a server with a catalog_uri");
  const isUrl = (text: string): boolean => /^https?:\/\/[^@]*$/i.test(text) && URL.canParse(text);
  const bad = ["catalog_uri", "oauth_uri", "s3_endpoint"].find(
    (name) => options[name] !== undefined && !isUrl(options[name]),
  );
  if (bad) throw invalid(`${bad} must be an http:// or https:// URL with no credentials in it`);
  usesOwnIdentity(table);
  return readsFiles(table) ? ["network", "readFiles"] : ["network"];
}

function imported(name: string, { metadata }: Loaded, options: ImportedTable["options"]): ImportedTable {
  const { fields } = schemaOf(metadata);
  const names = columnNames(
    fields.map((field) => field.name),
    true,
  );
  const columns = fields.map((field, at) => ({
    name: names[at],
    sourceName: field.name,
    type: columnType(field.type),
  }));
  return { name, options, columns };
}

/** A time with any other spelling is before or after all history. */
function millisecondsOf(time: string): number {
  const microseconds = microsecondsOf(time);
  if (microseconds !== undefined) return Number(floorDivide(microseconds, 1000n));
  return /^-|BC$/.test(time) ? -Infinity : Infinity;
}

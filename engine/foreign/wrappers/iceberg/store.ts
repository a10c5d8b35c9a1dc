// Reaches the files that a table's metadata names, which whoever wrote it could have pointed anywhere.
import { posix } from "node:path";
import { SqlError, SQLSTATE, unsupported } from "../../../../proto/errors.ts";
import type { FileBatch, ForeignTable, Options, ScanRequest } from "../../wrapper.ts";
import { checkPrefix } from "../external.ts";
import { fileProtocol } from "../locations/file.ts";
import type { FileSplit, FileProtocol } from "../locations/protocol.ts";
import { s3Protocol } from "../locations/s3.ts";

/** Plain data, with credentials in it. */
export type StoreSettings = Readonly<{
  mayReadFiles: boolean;
  /** `parameters` follow a location, as in ` region=eu-west-1`. `options` win over the user mapping's. */
  s3?: Readonly<{ endpoint: string; parameters: string; options?: Options }>;
  /** For a table that was copied or moved: where it was written, and where it is. */
  moved?: Readonly<{ from: string; to: string }>;
}>;

type Place = Readonly<{ protocol: FileProtocol<unknown>; location: string; name: string }>;

/** Paths are Iceberg's: `/path`, `file:/path` or `s3://bucket/key`. */
export class Store {
  readonly #table: ForeignTable;
  readonly #settings: StoreSettings;
  readonly #signal: AbortSignal;

  constructor(table: ForeignTable, settings: StoreSettings, signal: AbortSignal) {
    this.#table = { ...table, userOptions: { ...table.userOptions, ...settings.s3?.options } };
    this.#settings = settings;
    this.#signal = signal;
  }

  read(path: string): Promise<Buffer> {
    const { protocol, location, name } = this.#find(path);
    return protocol.read(location, name, this.#table, this.#signal);
  }

  namesIn(folder: string): AsyncIterable<string> {
    const { protocol, location, name } = this.#find(`${folder}/`);
    return protocol.namesIn(location, name, this.#table, this.#signal);
  }

  async open(path: string, part: Pick<FileSplit, "size" | "share">, request: ScanRequest): Promise<FileBatch> {
    const { protocol, location, name } = this.#find(path);
    const split = { name, relativePath: "", size: part.size, share: part.share };
    const batch = await protocol.open(location, split, { ...request, table: this.#table }, this.#signal);
    return batch.path ? batch : { ...batch, keptAs: `${this.identify(path)} ${part.size}` };
  }

  /** The same only for one file as one user reaches it. */
  identify(path: string): string {
    const { database, serverName, user } = this.#table;
    const { location, name } = this.#find(path);
    return JSON.stringify([database, serverName, user.name, location, name]);
  }

  #find(written: string): Place {
    const { mayReadFiles, s3, moved } = this.#settings;
    const path = moved && written.startsWith(`${moved.from}/`) ? moved.to + written.slice(moved.from.length) : written;
    const [, bucket, key] = /^s3[an]?:\/\/([\w.-]+)\/(.*)$/s.exec(path) ?? [];
    if (bucket && s3) {
      checkPrefix(`s3://${s3.endpoint}/${bucket}/${key}`, this.#table);
      return { protocol: s3Protocol, location: `s3://${s3.endpoint}/${bucket}/${s3.parameters}`, name: key };
    }
    const [, local] = /^(?:file:(?:\/\/(?:localhost)?)?)?(\/.*)$/s.exec(path) ?? [];
    if (local && mayReadFiles) {
      const name = posix.normalize(local);
      checkPrefix(`file://localhost${name}`, this.#table);
      return { protocol: fileProtocol, location: "file://localhost/", name };
    }
    if (!bucket && !local) throw unsupported(`an Iceberg file at "${path}", which is neither on S3 nor a local file,`);
    throw new SqlError(SQLSTATE.insufficientPrivilege, `the Iceberg table names "${path}", which is out of its reach`, {
      hint: "A table on S3 reads only S3, and one in files only files. A catalog's server reads files below its location_prefix.",
    });
  }
}

// The places that external tables read and write, in a file for each scheme.
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { CHUNK_BYTES } from "../../text/cut.ts";
import type {
  Access,
  Batch,
  FileBatch,
  ForeignTable,
  PlannedSplit,
  ScanRequest,
  Staged,
  WriteRequest,
} from "../../wrapper.ts";

/** A file that a listing found. `relativePath` is the part below the location. `version` changes when its content does. */
export type Listed = Readonly<{ name: string; relativePath: string; size: number; version?: string }>;

/** One scheme of an external table's locations. */
export interface Protocol<Split = unknown> {
  readonly options: readonly string[];
  readonly isParallel: boolean;
  /** Checks a location, and says what it takes to use it. */
  validate(location: string, table: ForeignTable, use: "read" | "write"): readonly Access[];
  /** Where the coordinator can tell what a location holds. */
  list?(location: string, table: ForeignTable, signal: AbortSignal): Promise<readonly Listed[] | undefined>;
  /** The last parts of the names in a folder, which is spelled as a listed name is, with a final slash. */
  namesIn?(location: string, folder: string, table: ForeignTable, signal: AbortSignal): AsyncIterable<string>;
  plan(location: string, request: ScanRequest, signal: AbortSignal): Promise<readonly PlannedSplit<Split>[]>;
  scan(location: string, split: Split, request: ScanRequest, signal: AbortSignal): AsyncIterable<Batch>;
  write?(location: string, request: WriteRequest, signal: AbortSignal): Promise<Staged | void>;
}

/** A protocol that also reaches files by their listed names. */
export interface FileProtocol<Split = FileSplit> extends Protocol<Split> {
  namesIn: NonNullable<Protocol["namesIn"]>;
  read(location: string, name: string, table: ForeignTable, signal: AbortSignal): Promise<Buffer>;
  open(location: string, file: FileSplit, request: ScanRequest, signal: AbortSignal): Promise<FileBatch>;
}

export type FileSplit = Listed & Pick<FileBatch, "share">;

/**
 * A split for each file. A large file is given to every node where they can each read their own part, or where reading
 * all of it costs little.
 */
export function splitFiles<File extends Listed>(
  files: readonly File[],
  request: ScanRequest,
  isCheapToRead: boolean,
): PlannedSplit<File & FileSplit>[] {
  const { length: of } = request.nodes;
  const total = files.reduce((sum, { size }) => sum + size, 0);
  const mayShare = of > 1 && (isCheapToRead || request.table.format.kind === "parquet");
  return files.flatMap((file): PlannedSplit<File & FileSplit>[] => {
    if (!mayShare || file.size <= Math.max(2 * CHUNK_BYTES, total / of / 2)) return [{ split: file, bytes: file.size }];
    return request.nodes.map((_, index) => ({
      split: { ...file, share: { index, of } },
      bytes: file.size / of,
      node: index,
    }));
  });
}

/** Writers of folders leave markers and unfinished files under these names. */
export function isHidden(relativePath: string): boolean {
  return /(^|\/)(\.|_(?![^/]*=))|_\$folder\$$/.test(relativePath);
}

export function noFiles(location: string): SqlError {
  return new SqlError(SQLSTATE.undefinedFile, `no file matches ${location}`);
}

export function badLocation(cause: string, hint?: string): SqlError {
  return new SqlError(SQLSTATE.syntaxError, `invalid location: ${cause}`, { hint });
}

/** The scheme is replaced, since URL treats only a few as having a host and a path. */
export function toHttpUrl(location: string, isSecure: boolean): URL {
  const address = location.replace(/^\w+:/, isSecure ? "https:" : "http:");
  if (!URL.canParse(address) || /^\w+:\/\/(\/|$)/.test(address)) throw badLocation("it is not a URL with a host");
  return new URL(address);
}

/** A user mapping's secret goes to the location's host, so the server's owner must have said which that may be. */
export function requirePinnedServer({ serverOptions }: ForeignTable, secret: string | undefined): void {
  if (secret === undefined || serverOptions.location_prefix !== undefined) return;
  throw new SqlError(SQLSTATE.insufficientPrivilege, "this user mapping needs a server with a location_prefix", {
    hint: "The server's location_prefix option says where its credentials may be sent.",
  });
}

// The Parquet files of an Iceberg or Delta table include rows that were deleted, and files that were never committed.
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import type { ScanRequest } from "../../wrapper.ts";
import type { Listed, Protocol } from "./protocol.ts";

/** Each look is a request, so only a sample of a scan's folders gets one. */
const FOLDERS_LOOKED_AT = 4;
const NAMES_LOOKED_AT = 20;
const ICEBERG_METADATA = /\.metadata\.json(\.gz)?$|^snap-.*\.avro$|-m\d+\.avro$/;
const DELTA_LOG = /^\d{20}\./;

/** Gives the files back, unless they are such a table's. */
export async function plainFiles(
  { namesIn }: Protocol,
  location: string,
  files: readonly Listed[],
  { table }: ScanRequest,
  signal: AbortSignal,
): Promise<readonly Listed[]> {
  const isOneNamedFile = files.length === 1 && location.split(/\s+\w+=/)[0].endsWith(files[0].name);
  if (!namesIn || isOneNamedFile || table.format.kind !== "parquet") return files;
  const holds = async (folder: string, pattern: RegExp): Promise<boolean> => {
    let seen = 0;
    for await (const name of namesIn(location, folder, table, signal)) {
      if (pattern.test(name)) return true;
      if (++seen === NAMES_LOOKED_AT) break;
    }
    return false;
  };
  const look = async (format: string, root: string | undefined, folder: string, pattern: RegExp): Promise<void> => {
    // The reader may have no right to anything but the files.
    if (root === undefined || !(await holds(root + folder, pattern).catch(() => false))) return;
    const hint =
      format === "an Iceberg" ? "Give the table's own folder as the location, with format 'iceberg'." : undefined;
    const detail = "Read as plain Parquet, they would include deleted and uncommitted rows.";
    const message = `the files below "${root}" are ${format} table's`;
    throw new SqlError(SQLSTATE.wrongObjectType, message, { detail, hint });
  };
  const folders = [...new Set(files.map(({ name }) => name.replace(/([^/]*=[^/]*\/)*[^/]*$/, "")))];
  const sample = folders.filter((_, at) => at % Math.ceil(folders.length / FOLDERS_LOOKED_AT) === 0);
  await Promise.all(
    sample.flatMap((folder) => [
      look("an Iceberg", /^(.*\/|)(data|metadata)\//s.exec(folder)?.[1], "metadata/", ICEBERG_METADATA),
      // With column mapping, Delta's files are in folders of two random characters.
      look("a Delta", folder, "_delta_log/", DELTA_LOG),
      look("a Delta", /^(.*\/|)\w\w\/$/s.exec(folder)?.[1], "_delta_log/", DELTA_LOG),
    ]),
  );
  return files;
}

// The manifest says how each distributed table is placed, which files and buffered rows make it up, and who has locked
// what. It is a few tables in the host, read and written in the session's transaction. No other folder names them.
import { ManifestBuffer } from "./buffer.ts";
import { ManifestHistory } from "./history.ts";
import { ManifestLocks } from "./locks.ts";
import type { WithHost } from "../../context/host/host.ts";
import { ManifestStripes } from "./stripes.ts";
import { ManifestTables } from "./tables.ts";

export type Manifest = Readonly<{
  tables: ManifestTables;
  stripes: ManifestStripes;
  buffer: ManifestBuffer;
  locks: ManifestLocks;
  history: ManifestHistory;
}>;

/** Checks no privileges, and keeps no state. */
export function manifestOf({ host }: WithHost): Manifest {
  return {
    tables: new ManifestTables(host),
    stripes: new ManifestStripes(host),
    buffer: new ManifestBuffer(host),
    locks: new ManifestLocks(host),
    history: new ManifestHistory(host),
  };
}

// The manifest says how each distributed table is placed, and which files hold its rows. It is a few tables in the host
// (context/host/schema/manifest.sql), read and written in the session's transaction. No other folder names them.
import type { WithHost } from "../../context/host/host.ts";
import { ManifestStripes } from "./stripes.ts";
import { ManifestTables } from "./tables.ts";

export type Manifest = Readonly<{ tables: ManifestTables; stripes: ManifestStripes }>;

/** Checks no privileges, and keeps no state. */
export function manifestOf({ host }: WithHost): Manifest {
  return { tables: new ManifestTables(host), stripes: new ManifestStripes(host) };
}

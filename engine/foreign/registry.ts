import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import type { ForeignDataWrapper, Options } from "./wrapper.ts";
import { externalWrapper } from "./wrappers/external.ts";
import { IcebergWrapper } from "./wrappers/iceberg/wrapper.ts";
import { postgresWrapper } from "./wrappers/postgres.ts";
import { pxfWrappers } from "./wrappers/pxf.ts";

const icebergWrapper = new IcebergWrapper();
const BUILT_IN: readonly ForeignDataWrapper[] = [externalWrapper, icebergWrapper, postgresWrapper, ...pxfWrappers];

/** A built-in wrapper, or the default export of one of the modules in DAMSON_WRAPPERS. */
export async function findWrapper(name: string, { format }: Options = {}): Promise<ForeignDataWrapper | undefined> {
  // To users, Iceberg is also one of an external table's formats.
  if (name === externalWrapper.name && format?.toLowerCase() === "iceberg") return icebergWrapper;
  const isNamed = (wrapper: ForeignDataWrapper): boolean => wrapper.name === name;
  const modules = (process.env.DAMSON_WRAPPERS ?? "").split(",").map((module) => module.trim());
  return BUILT_IN.find(isNamed) ?? (await Promise.all(modules.filter(Boolean).map(load))).find(isNamed);
}

export async function requireWrapper(name: string): Promise<ForeignDataWrapper> {
  const wrapper = await findWrapper(name);
  if (wrapper) return wrapper;
  throw new SqlError(SQLSTATE.fdwError, `foreign-data wrapper "${name}" is not installed on a segment`, {
    hint: "Give every process of the cluster the same DAMSON_WRAPPERS.",
  });
}

async function load(module: string): Promise<ForeignDataWrapper> {
  try {
    const paths = [process.cwd(), fileURLToPath(new URL(".", import.meta.url))];
    const path = createRequire(join(paths[0], "index.js")).resolve(module, { paths });
    const { default: wrapper } = (await import(pathToFileURL(path).href)) as { default?: ForeignDataWrapper };
    const missing = (["name", "options", "validate", "plan", "scan"] as const).find((member) => !wrapper?.[member]);
    if (missing) throw new Error(`its default export has no "${missing}"`);
    return wrapper!;
  } catch (error) {
    const [cause] = (error as Error).message.split("\n");
    throw new SqlError(SQLSTATE.fdwError, `could not load "${module}" from DAMSON_WRAPPERS: ${cause}`);
  }
}

/** Gives a wrapper's own errors a SQLSTATE, and says whose they are. */
export function wrapperError(error: unknown, subject: string): SqlError {
  if (error instanceof SqlError) return SqlError.fromData({ context: subject, ...error.toData() });
  return new SqlError(SQLSTATE.fdwError, error instanceof Error ? error.message : String(error), { context: subject });
}

import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** The public data sets and cases live beside the project, in ../shared. */
export function sharedPath(...parts: string[]): string {
  return join(fileURLToPath(new URL("../../../shared", import.meta.url)), ...parts);
}

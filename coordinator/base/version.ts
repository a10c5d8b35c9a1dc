import { createRequire } from "node:module";

export const VERSION = (createRequire(import.meta.url)("damsondb/package.json") as { version: string }).version;

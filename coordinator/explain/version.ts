import { createRequire } from "node:module";

const { version } = createRequire(import.meta.url)("damsondb/package.json") as { version: string };

export const OPTIMIZER_VERSION = `Damson Cascades ${version}`;

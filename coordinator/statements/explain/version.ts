import { VERSION } from "../../base/version.ts";

export const OPTIMIZER_VERSION = `Damson Cascades ${VERSION}`;

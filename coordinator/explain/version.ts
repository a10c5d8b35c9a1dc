import { VERSION } from "../version.ts";

export const OPTIMIZER_VERSION = `Damson Cascades ${VERSION}`;

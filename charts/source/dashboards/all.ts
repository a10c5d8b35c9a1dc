import { anser } from "./anser.ts";
import { cancellation } from "./cancellation.ts";
import { interconnect } from "./interconnect.ts";
import { overview } from "./overview.ts";
import { scans } from "./scans.ts";

export const DASHBOARDS = [overview, scans, anser, cancellation, interconnect];

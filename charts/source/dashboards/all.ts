import { anser } from "./anser.ts";
import { cancellation } from "./cancellation.ts";
import { copies } from "./copies.ts";
import { interconnect } from "./interconnect.ts";
import { overview } from "./overview.ts";
import { scans } from "./scans.ts";
import { writes } from "./writes.ts";

export const DASHBOARDS = [overview, writes, copies, scans, anser, cancellation, interconnect];
